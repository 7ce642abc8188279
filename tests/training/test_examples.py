import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypinyin import lazy_pinyin

from gcsa_lite.text.spans import Document, Span
from gcsa_lite.training.examples import DISGUISES, count_matches, disguise, distinct_lines, out_of_fold_entries
from gcsa_lite.training.loop import MAX_WORDS, share_of, shuffled_batches

FOLDS = {Document(1, "骗子赌场", (Span(0, 2), Span(2, 4))): 0, Document(2, "骗子看赌场", (Span(0, 2),)): 1}


def test_an_entry_labelled_only_in_a_texts_own_fold_is_hidden_from_it():
    masks = out_of_fold_entries(FOLDS, ["骗子", "赌场", "回扣"])
    assert {fold: mask.tolist() for fold, mask in masks.items()} == {0: [[True, False, True]], 1: [[True] * 3]}


def test_a_folds_match_counts_know_nothing_of_its_own_labels():
    whole, without = count_matches(FOLDS, ["赌场"])
    assert (whole, without) == ({"赌场": (1, 2)}, {0: {"赌场": (0, 1)}, 1: {"赌场": (1, 1)}})


def test_a_line_that_several_texts_quote_is_learnt_once_with_its_own_offsets():
    documents = [Document(1, "你好\n 是骗子", (Span(5, 7),)), Document(2, "你好\n再见")]
    lines = [(line.text, line.spans) for line in distinct_lines(documents)]
    assert lines == [("你好", ()), ("是骗子", (Span(1, 3),)), ("再见", ())]


@given(st.lists(st.integers(1, 300), min_size=1, max_size=80), st.integers(1, 4))
def test_an_epoch_covers_every_line_and_every_process_takes_as_many_steps(lengths, processes):
    batches = shuffled_batches(lengths, 32, random.Random(0))
    assert sorted(line for batch in batches for line in batch) == list(range(len(lengths)))
    assert max(sum(lengths[line] for line in batch) for batch in batches) <= 1.3 * MAX_WORDS
    shares = [share_of(batches, process, processes) for process in range(processes)]
    assert len(set(map(len, shares))) == 1
    assert {line for share in shares for batch in share for line in batch} == set(range(len(lengths)))


@pytest.mark.parametrize("kind", DISGUISES)
def test_a_disguise_changes_the_labelled_words_alone_and_moves_their_spans(kind):
    document = disguise(Document(1, "骗子这样赌钱", (Span(0, 2), Span(4, 6), Span(4, 5))), kind, random.Random(0))
    first, second = document.spans
    assert (first.start, document.text[first.end : second.start], second.end) == (0, "这样", len(document.text))
    word = first.of(document.text)
    assert word != "骗子"
    assert "".join(lazy_pinyin("".join(filter(str.isalpha, word)))) == "pianzi"
