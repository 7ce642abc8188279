"""What users stored with a release must open in every later one. Never make the files in stored/ again.

format-1 holds a committee on a tiny random encoder, and what `gcsa detect` printed for some of the sample.
"""

import json
from pathlib import Path

import pytest

from gcsa_lite import Detector


def test_a_model_of_format_1_gives_the_answers_that_it_gave(monkeypatch):
    monkeypatch.chdir(Path(__file__).parent / "stored" / "format-1")
    records = [json.loads(line) for line in Path("found.jsonl").read_text(encoding="utf-8").splitlines()]
    found = Detector.load("model", device="cpu").detect(record["text"] for record in records)
    assert any(found)
    for record, spans in zip(records, found, strict=True):
        assert [vars(span) for span in spans] == [pytest.approx(span, abs=1e-3) for span in record["spans"]]
