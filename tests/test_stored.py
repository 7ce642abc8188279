"""What users stored with a release must open in every later one. Never make the files in stored/ again.

Each format's folder holds models on the tiny random encoder in format-1, and what they found in some of the sample.
"""

import json
from pathlib import Path

import pytest

from gcsa_lite import Detector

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


@pytest.mark.parametrize("name", ["two-views", "only-lookup"])
def test_a_topic_model_of_format_2_gives_the_answers_that_it_gave(name):
    folder = f"../format-2/{name}"
    assert_finds(Detector.load(folder, device="cpu"), f"{folder}.jsonl")
    edited = Detector.load(folder, add_lexicon={"面包": "food"}, allow=["充值"], device="cpu")
    assert_finds(edited, f"{folder}.jsonl", "edited")


@pytest.mark.parametrize("release", ["8482d2d", "2490664"])
def test_every_name_in_a_releases_manual_can_be_imported(release):
    imports = (STORED / "names" / f"{release}.txt").read_text(encoding="utf-8")
    names = {}
    exec(imports, names)
    assert names["Trie"](["赌场"]).find_all("别去赌场")[0].start == 2 and len(names) > 70
