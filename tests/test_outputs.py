import subprocess
import sys
from pathlib import Path

import pytest

from gcsa_lite import Detector, GcsaError, evaluate, review
from gcsa_lite.outputs import write_output


@pytest.fixture
def texts(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.csv").write_text("text\n别去赌场\n你好\n", encoding="utf-8")
    return tmp_path / "in" / "a.csv"


def contents(folder):
    return {path.name: path.read_text(encoding="utf-8") for path in folder.iterdir()}


def test_only_our_own_unchanged_file_is_replaced(tmp_path, caplog):
    path = tmp_path / "out.txt"
    path.write_text("theirs")
    for text in ("first", "second"):
        write_output(path, text)
    path.write_text("second, with a note")
    write_output(path, "third")
    assert contents(tmp_path) == {
        "out.txt": "third",
        "out.kept-1.txt": "theirs",
        "out.kept-2.txt": "second, with a note",
    }
    assert "out.kept-1.txt" in caplog.text and "out.kept-2.txt" in caplog.text


def test_without_a_cache_nothing_is_lost_and_the_same_output_is_not_kept_twice(tmp_path, texts, monkeypatch):
    monkeypatch.setenv("GCSA_CACHE_DIR", str(texts))
    for text in ("first", "first", "second"):
        write_output(tmp_path / "out" / "a.txt", text)
    assert contents(tmp_path / "out") == {"a.txt": "second", "a.kept-1.txt": "first"}


def test_output_in_the_input_folder_is_neither_read_back_nor_put_in_an_inputs_place(texts):
    lookup = Detector.from_lexicon(["赌场"])
    for name in ("one.csv", "one.csv", "two.csv"):
        assert len(review(lookup, texts.parent, texts.with_name(name)).read_bytes().splitlines()) == 3
    with pytest.raises(GcsaError, match="also the input"):
        review(lookup, texts.parent, texts)


def test_the_detectors_own_spans_are_no_labels(gcsa, texts, tmp_path, caplog):
    (tmp_path / "found.jsonl").write_text(gcsa("detect", texts).stdout, encoding="utf-8")
    with pytest.raises(GcsaError, match="no labels"):
        evaluate(Detector.from_lexicon(["赌场"]), tmp_path / "found.jsonl")
    assert "that gcsa detect wrote" in caplog.text


def test_a_page_ends_in_htm_too_and_tells_of_skipped_rows(gcsa, texts, tmp_path):
    texts.write_text("text\n别去赌场\n一,二\n", encoding="utf-8")
    assert gcsa("detect", texts, "--skip-bad-rows", "--out", tmp_path / "a.htm").returncode == 0
    assert "could not be read: 1." in (tmp_path / "a.htm").read_text(encoding="utf-8")


@pytest.mark.parametrize(("command", "name"), [("detect", "a.xls"), ("evaluate", "a.xlsx"), ("grade", "a.xlsx")])
def test_a_name_that_promises_another_format_is_refused(gcsa, texts, tmp_path, command, name):
    assert "does not fit the name" in gcsa(command, texts, "--out", tmp_path / name).stderr


def test_marks_never_take_the_place_of_the_hand_ins(gcsa, tmp_path):
    (handed_in := tmp_path / "class.zip").write_text("work")
    assert "also the input" in gcsa("grade", handed_in, "--out", handed_in).stderr
    assert handed_in.read_text() == "work"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_gives_one_line(texts):
    command = [sys.executable, "-m", "gcsa_lite", "detect", texts, "--format", "xlsx"]
    with Path("/dev/full").open("wb") as full:
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1 and result.stderr.count("\n") == 1 and "No space" in result.stderr
