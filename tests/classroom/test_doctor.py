import pytest

from gcsa_lite import resources
from gcsa_lite.classroom import doctor
from gcsa_lite.text import parsing


@pytest.fixture(autouse=True)
def no_data(tmp_path, monkeypatch):
    monkeypatch.setenv("GCSA_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setattr(resources, "download", lambda url, *_: pytest.fail(f"would download {url}"))


def test_a_fresh_install_passes_and_is_told_what_to_fetch(gcsa, tmp_path):
    result = gcsa("doctor", env={"HF_HUB_CACHE": str(tmp_path / "empty")})
    assert result.returncode == 0, result.stdout
    subjects = [line.split()[1] for line in result.stdout.splitlines() if line[0] != " "]
    assert {"environment", "parser", "encoder", "data", "device"} <= set(subjects)
    assert "Fix: gcsa fetch encoder" in result.stdout and "Fix: gcsa fetch toxirewrite" in result.stdout


def test_each_fault_gets_its_fix_and_does_not_hide_the_others(tmp_path, monkeypatch):
    (tmp_path / "data" / "encoder").mkdir(parents=True)
    for file in resources.manifest()["encoder"]["files"]:
        (tmp_path / "data" / "encoder" / file).write_text("damaged")
    monkeypatch.setenv("GCSA_CACHE_DIR", str(tmp_path / "data" / "encoder" / "vocab.txt"))
    monkeypatch.setattr(doctor, "requires", lambda _: ["absent-package>=1"])
    monkeypatch.setattr(parsing, "SPACY_MODEL", "absent_model")
    found = {subject: f"{f.level} {f.message} {f.fix}" for subject, f in doctor.examine()}
    expected = {
        "environment": ("FAIL", "absent-package", "pip install"),
        "parser": ("note", "chain", "spacy download"),
        "encoder": ("FAIL", "wrong SHA-256", "gcsa fetch encoder"),
        "cache": ("FAIL", "vocab.txt", "GCSA_CACHE_DIR"),
    }
    for subject, parts in expected.items():
        assert all(part in found[subject] for part in parts), found[subject]


def test_damaged_weights_in_hugging_faces_cache_are_not_called_fine(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    (folder := doctor.resources.encoder_folder()).mkdir(parents=True)
    (folder / "config.json").write_text("half")
    assert doctor._encoder().level == "FAIL"
