import numpy as np
import pandas as pd
import pytest

from gcsa_lite.reproduction.counting import (
    counts_of,
    fold_interval,
    paired_difference,
    paired_ratio,
    span_counts,
    split_interval,
    value,
)
from gcsa_lite.reproduction.protocol import LOOKUPS
from gcsa_lite.text.spans import Document, Span
from gcsa_lite.training.metrics import METRICS, score


def right_or_wrong(outcomes):
    return counts_of([(outcome, 1) for outcome in outcomes])


def test_counts_add_up_to_the_scores(sample):
    found = LOOKUPS["lookup"](sample.lexicon, [document.text for document in sample.test])
    counts = span_counts(sample.test, found, sample.known_words)
    assert {name: value(counts[name]) for name in METRICS} == score(sample.test, found, sample.known_words)


def test_the_interval_of_a_paired_mean_is_the_normal_one():
    rng = np.random.default_rng(1)
    first = rng.random(600) < 0.7
    second = first ^ (rng.random(600) < 0.15)
    gaps = first.astype(float) - second
    margin = 1.96 * gaps.std() / 600**0.5
    expected = (gaps.mean(), gaps.mean() - margin, gaps.mean() + margin)
    assert paired_difference([right_or_wrong(first)], [right_or_wrong(second)]) == pytest.approx(expected, abs=0.004)


def test_a_method_does_not_differ_from_itself_on_any_draw():
    own = [right_or_wrong([0, 1] * 20)]
    assert paired_difference(own, own) == (0, 0, 0)


def test_one_lucky_seed_is_no_win():
    usual, lucky = right_or_wrong([0, 1] * 200), right_or_wrong([1] * 400)
    difference, low, _ = paired_difference([usual, usual, lucky], [usual] * 3)
    assert difference == pytest.approx(1 / 6) and low <= 0


def test_the_dfa_keeps_offsets_while_it_ignores_case():
    [[match]] = LOOKUPS["dfa"](["Sb"], ["İ是sB"])
    assert (match.start, match.end) == (2, 4)


def test_an_interval_over_folds_allows_for_their_shared_training_texts():
    runs = pd.MultiIndex.from_product([range(3), range(3)], names=["fold", "seed"])
    reach = 2.306 * 0.00866 * (1 / 9 + 1 / 2) ** 0.5  # Student's t for nine runs, their deviation, and the correction
    assert fold_interval(pd.Series([0.04, 0.05, 0.06] * 3, runs)) == pytest.approx(
        (0.05, 0.05 - reach, 0.05 + reach), abs=1e-4
    )


def test_an_interval_on_one_split_takes_the_greater_luck():
    steady, erratic = pd.Series([0.05] * 3), pd.Series([0, 0.05, 0.1])
    assert (
        split_interval(steady, erratic)
        == split_interval(erratic, steady)
        == pytest.approx((0.05, -0.074, 0.174), abs=1e-3)
    )
    assert split_interval(steady[:1], erratic).low < 0


def test_exact_f1_gives_nothing_for_a_span_that_is_nearly_right():
    counts = span_counts([Document(0, "去大赌场下注", (Span(2, 4), Span(4, 6)))], [[Span(1, 4), Span(4, 6)]])
    assert value(counts["exact_f1"]) == 0.5 and value(counts["f1"]) == 8 / 9


def test_a_slow_round_falls_on_both_sides_of_a_ratio():
    small = [(seconds, 1) for seconds in (1, 1, 5, 2)]
    assert paired_ratio(counts_of([(3 * s, 1) for s, _ in small]), counts_of(small)) == pytest.approx((3, 3, 3))
