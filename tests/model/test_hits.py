import math

import pytest

from gcsa_lite.model.features import KINDS, NO_ENTRY, HitFinder
from gcsa_lite.text.parsing import ROOT, one_tree
from gcsa_lite.text.spans import Span


def hits(words, entries, hints=(), counts=None, added=()):
    """{(kind, word): (entry number, features)}"""
    ends = [len("".join(words[: number + 1])) for number in range(len(words))]
    spans = [Span(end - len(word), end) for word, end in zip(words, ends, strict=True)]
    parse = one_tree("".join(words), spans, range(ROOT, len(words) - 1), ["dep"] * len(words))
    found = {}
    [tensors] = HitFinder(entries, hints, added).tensors([parse], [counts or {}])
    for word, entry, row in zip(*tensors.values(), strict=True):
        [(kind, features)] = [pair for pair in zip(KINDS, row.chunk(len(KINDS)), strict=True) if pair[1].any()]
        found[kind, words[word]] = (int(entry), features.tolist())
    return found


def test_a_hit_says_how_it_covers_the_word_and_how_its_entry_did_in_training():
    found = hits(["皇马", "的", "赌场"], ["马的", "赌场"], counts={"赌场": (7, 9)})
    assert found["spelling", "赌场"] == (1, pytest.approx([1, 1, 0.5, 0.75, math.log(10) / 4]))
    assert found["spelling", "皇马"] == (0, [0.5, 0, 0.25, 0.25, 0])
    assert found["spelling", "的"] == (0, [1, 0, 0.5, 0.5, 0])


def test_an_added_entry_is_a_hit_as_a_word_or_inside_one_and_not_across_two():
    entries = ["马的", "走私", "赌场"]
    found = hits(["皇马", "的", "走私犯", "赌", "场"], entries, added=entries)
    assert {word for _, word in found} == {"走私犯", "赌", "场"}


def test_a_homophone_is_a_hit_by_sound_alone_and_a_hint_has_no_entry():
    found = hits(["堵厂", "笨蛋"], ["赌场"], hints=["笨蛋"])
    assert {key: entry for key, (entry, _) in found.items()} == {("sound", "堵厂"): 0, ("hint", "笨蛋"): NO_ENTRY}


def test_a_character_is_a_hint_only_where_the_counts_shows_it_labelled():
    assert hits(["滚"], ["赌场"], hints=["滚"], counts={"滚": (0, 3)}) == {}
    assert list(hits(["滚"], ["赌场"], hints=["滚"], counts={"滚": (1, 3)})) == [("character", "滚")]
