import json
import random

import pytest

from gcsa_lite.text.spans import Document, Span
from gcsa_lite.training.datasets import load_dataset
from gcsa_lite.training.metrics import score


def as_records(documents):
    return [
        {"id": d.id, "text": d.text, "spans": [{"start": s.start, "end": s.end} for s in d.spans]} for d in documents
    ]


def test_split_and_lexicon_equal_the_references(reference):
    dataset = load_dataset("toxirewrite")
    for split in ("train", "dev", "test"):
        assert as_records(getattr(dataset, split)) == reference["documents"](split)
    assert set(dataset.lexicon) == reference["lexicon"]()


def test_metrics_equal_the_references(reference):
    dataset, rng = load_dataset("toxirewrite"), random.Random(0)
    found = [
        [Span(span.start + rng.randrange(2), span.end + rng.randrange(2)) for span in document.spans]
        + [Span(0, 2)] * (rng.random() < 0.2)
        for document in dataset.dev
    ]
    predictions = as_records(Document(d.id, d.text, spans) for d, spans in zip(dataset.dev, found, strict=True))
    assert score(dataset.dev, found, dataset.known_words) == pytest.approx(reference["score"]("dev", predictions))


def test_metrics_on_an_example_worked_by_hand():
    documents = [Document(1, "骗子上赌博网站", (Span(0, 2), Span(3, 7))), Document(2, "倒垃圾"), Document(3, "你好")]
    expected = {"precision": 2 / 4, "recall": 2 / 6, "f1": 4 / 10, "unseen_recall": 1, "clean_false_alarms": 1 / 2}
    assert score(documents, [[Span(3, 5)], [Span(1, 3)], []], known={"骗子"}) == pytest.approx(expected)


@pytest.mark.slow
def test_the_default_training_reaches_f1_075_on_the_benchmark(reference, gcsa, write_jsonl, tmp_path):
    trained = gcsa("train", "--data", "toxirewrite", "--out", tmp_path / "model")
    assert trained.returncode == 0, trained.stderr
    found = gcsa("detect", write_jsonl(reference["documents"]("test")), "--model", tmp_path / "model").stdout
    assert reference["score"]("test", [json.loads(line) for line in found.split("\n") if line])["f1"] >= 0.75
