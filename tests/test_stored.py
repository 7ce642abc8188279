"""What users stored with a release must open in every later one. Never make the files in stored/ again.

Each format's folder holds models on the tiny random encoder in format-1, and what they found in some of the sample.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import gcsa_lite
from gcsa_lite import Detector
from gcsa_lite.errors import GcsaError
from gcsa_lite.reproduction import findings, tables
from gcsa_lite.reproduction.results import difference, means, read_results, recorded_results
from gcsa_lite.resources import BUNDLED_DATA
from gcsa_lite.text.words import segment

STORED = Path(__file__).parent / "stored"
METHODS = ["gcsa", "gcsa-paper", "fss-gcn", "tpc-gcn", "linear", "committee", "paper-committee"]


@pytest.fixture(autouse=True)
def beside_the_encoder(monkeypatch):
    monkeypatch.chdir(STORED / "format-1")


def assert_finds(detector, answers, field="spans"):
    records = [json.loads(line) for line in Path(answers).read_text(encoding="utf-8").splitlines()]
    found = detector.detect(record["text"] for record in records)
    assert any(found)
    for record, spans in zip(records, found, strict=True):
        assert [vars(span) for span in spans] == [pytest.approx(span, abs=1e-3) for span in record[field]]


def test_a_model_of_format_1_gives_the_answers_that_it_gave():
    assert_finds(Detector.load("model", device="cpu"), "found.jsonl")


@pytest.mark.parametrize("method", METHODS)
def test_each_method_of_format_1_gives_the_answers_that_it_gave(method, sample):
    assert_finds(Detector.load(f"methods/{method}", device="cpu"), f"methods/{method}.jsonl")
    lexicon = sample.lexicon | {"面包": "food"}
    edited = Detector.load(f"methods/{method}", lexicon=lexicon, allow=["垃圾分类"], device="cpu")
    assert_finds(edited, f"methods/{method}.jsonl", "edited")


def test_a_model_of_format_2_gives_the_answers_that_it_gave():
    assert_finds(Detector.load("../format-2/model", device="cpu"), "../format-2/found.jsonl")


@pytest.mark.parametrize(
    "name",
    [
        *("format-2/two-views", "format-2/only-lookup"),
        *("format-3/n-grams", "format-3/labelled-topic", "format-3/network"),
        *("format-4/n-grams", "format-4/few-shot"),
    ],
)
def test_a_later_model_gives_the_answers_that_it_gave(name):
    folder = f"../{name}"
    assert_finds(Detector.load(folder, device="cpu"), f"{folder}.jsonl")
    edited = Detector.load(folder, add_lexicon={"面包": "food"}, allow=["充值"], device="cpu")
    assert_finds(edited, f"{folder}.jsonl", "edited")


def copy_of(folder, tmp_path, **changes):
    copied = shutil.copytree(folder, tmp_path / "model")
    config = json.loads((copied / "config.json").read_bytes())
    (copied / "config.json").write_text(json.dumps(config | changes), encoding="utf-8")
    return copied


@pytest.mark.parametrize("folder", ["methods/gcsa-paper", "../format-2/two-views"])
def test_a_stored_model_does_not_follow_todays_stop_words(folder, tmp_path):
    package = shutil.copytree(Path(gcsa_lite.__file__).parent, tmp_path / "gcsa_lite").parent
    records = [json.loads(line) for line in Path(f"{folder}.jsonl").read_text(encoding="utf-8").splitlines()]
    flagged = {word.of(span["text"]) for row in records for span in row["spans"] for word in segment(span["text"])}
    (shutil.copytree(BUNDLED_DATA, tmp_path / "data") / "stop_words.txt").write_text(
        " ".join(flagged), encoding="utf-8"
    )
    command = [sys.executable, "-m", "gcsa_lite", "detect", f"{folder}.jsonl", "--model", folder, "--device", "cpu"]
    found = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(package)}).splitlines()
    words = [[[span["text"] for span in row["spans"]] for row in rows] for rows in (map(json.loads, found), records)]
    assert words[0] == words[1]


@pytest.mark.parametrize("folder", ["model", "methods/linear", "../format-2/model", "../format-2/two-views"])
def test_weights_that_are_half_zeros_are_refused_though_the_folder_has_no_hash(folder, tmp_path):
    weights = copy_of(folder, tmp_path) / "weights.safetensors"
    content = weights.read_bytes()
    half = (len(content) - int.from_bytes(content[:8], "little")) // 2
    weights.write_bytes(content[:-half] + bytes(half))
    with pytest.raises(GcsaError, match="weights.safetensors is damaged"):
        Detector.load(weights.parent, device="cpu")


@pytest.mark.parametrize("folder", ["model", "../format-2/model", "../format-2/two-views"])
def test_a_wrong_type_under_any_key_is_named(folder, tmp_path):
    keys = set(json.loads(Path(folder, "config.json").read_bytes())) - {"lexicon_sha256"}
    for key in keys:
        with pytest.raises(GcsaError, match=rf"config\.json, {key}: "):
            Detector.load(copy_of(folder, tmp_path / key, **{key: [[0.5]]}), device="cpu")


def test_a_moved_encoder_is_named_with_the_mend(tmp_path):
    with pytest.raises(GcsaError, match="no such folder; if it has moved.*config.json"):
        Detector.load(copy_of("model", tmp_path, encoder=str(tmp_path / "gone")), device="cpu")


@pytest.mark.parametrize("release", ["8482d2d", "2490664", "5d15e7a"])
def test_a_releases_results_open_whole(release):
    path = STORED / "results" / f"{release}.csv"
    written, results = pd.read_csv(path), read_results(path)
    assert results.value.equals(written.value) and len(tables.benchmark_table(results)) >= 8
    assert len(findings(results)) == len(findings(recorded_results()))


def test_the_second_releases_results_have_todays_names():
    results = read_results(STORED / "results" / "2490664.csv")
    assert set(findings(results).dropna().claim) == set(findings(recorded_results()).claim)
    assert len(tables.paper_ablation_table(results)) == 5
    assert tables.step_table(results).F1.notna().all()
    assert set(results.query("experiment == 'same inputs'").fold.dropna()) == {0, 1, 2}
    assert (
        "gcsa-sigmoid" in tables.same_inputs_table(results).index and "gcsa-paper" in means(results, "benchmark").index
    )
    stored = (0.2468, 0.1649, 0.3286)
    assert list(difference(results, "same inputs", "f1", "gcsa-sigmoid", "dfa")) == pytest.approx(
        list(stored), abs=1e-3
    )
