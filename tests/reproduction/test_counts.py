import numpy as np
import pytest

from gcsa_lite.reproduction.counting import (
    counts_of,
    fold_difference,
    paired_difference,
    paired_ratio,
    span_counts,
    value,
)
from gcsa_lite.reproduction.protocol import LOOKUPS
from gcsa_lite.training.metrics import score


def right_or_wrong(outcomes):
    return counts_of([(outcome, 1) for outcome in outcomes])


def test_counts_add_up_to_the_scores(sample):
    found = LOOKUPS["lookup"](sample.lexicon, [document.text for document in sample.test])
    counts = span_counts(sample.test, found, sample.known_words)
    assert {name: value(own) for name, own in counts.items()} == score(sample.test, found, sample.known_words)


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


def right_on(count):
    return counts_of([(text < count, 1) for text in range(1000)])


def test_an_interval_over_folds_allows_for_the_luck_of_texts_and_of_training():
    theirs = [right_on(500)] * 4
    steady = fold_difference([right_on(550)] * 4, theirs)
    assert steady == pytest.approx((0.05, 0.05 - 0.0068, 0.05 + 0.0068), abs=0.001)  # 1.96 √(0.05 × 0.95 / 4000)
    erratic = fold_difference([right_on(count) for count in (500, 600, 500, 600)], theirs)
    assert erratic == pytest.approx((0.05, 0.05 - 0.0919, 0.05 + 0.0919), abs=0.001)  # 3.18 × 0.0577 / √4


def test_a_slow_round_falls_on_both_sides_of_a_ratio():
    small = [(seconds, 1) for seconds in (1, 1, 5, 2)]
    assert paired_ratio(counts_of([(3 * s, 1) for s, _ in small]), counts_of(small)) == pytest.approx((3, 3, 3))
