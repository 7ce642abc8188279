from collections import Counter
from itertools import combinations, pairwise, product

import pytest

from gcsa_lite import GcsaError
from gcsa_lite.training.datasets import load_dataset


def test_the_sample_has_600_sentences_and_every_kind_in_every_split(sample):
    assert len({document.text for document in sample.train + sample.dev + sample.test}) >= 600
    for split in (sample.train, sample.dev, sample.test):
        counts = Counter(document.kind for document in split)
        assert set(counts) == {"listed", "two", "unlisted", "disguised", "innocent", "clean"}
        assert min(counts.values()) >= 10


def test_each_sample_sentence_is_of_the_kind_that_it_claims(sample):
    for document in sample.train + sample.dev + sample.test:
        holds_an_entry = any(entry in document.text for entry in sample.lexicon)
        assert len(document.spans) == {"two": 2, "innocent": 0, "clean": 0}.get(document.kind, 1), document
        if document.kind != "two":
            assert holds_an_entry == (document.kind in ("listed", "innocent")), document


def frame(document):
    """The character pairs of a sentence, with its labelled words blanked."""
    text = document.text
    for span in reversed(document.spans):
        text = text[: span.start] + "_" + text[span.end :]
    return set(pairwise(text))


def test_no_sentence_frame_is_on_both_sides_of_the_samples_split(sample):
    splits = [[frame(document) for document in split] for split in (sample.train, sample.dev, sample.test)]
    assert max(len(a & b) / len(a | b) for sides in combinations(splits, 2) for a, b in product(*sides)) < 0.25


def test_a_tenth_of_a_file_is_held_out_and_gives_nothing_to_the_lexicon(write_jsonl):
    records = [{"text": f"词{n:02}", "spans": [{"start": 0, "end": 3}] * (n % 2)} for n in range(100)]
    dataset = load_dataset(str(write_jsonl(records * 2)))
    assert (len(dataset.train), len(dataset.dev)) == (180, 20)
    assert not {document.text for document in dataset.dev} & {document.text for document in dataset.train}
    assert set(dataset.lexicon) == {document.text for document in dataset.train if document.spans}


def test_a_file_with_no_labels_is_refused(write_jsonl):
    with pytest.raises(GcsaError, match="labelled span"):
        load_dataset(str(write_jsonl([{"text": "你好", "spans": []}] * 20)))
