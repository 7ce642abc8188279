"""Self-training: each round learns from the last one's alarms, and the list or the labels set their number."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import median_abs_deviation
from sklearn.linear_model import LogisticRegression

from gcsa_lite.training.metrics import text_f1

FOLDS, LIST_ROUNDS, LABEL_ROUNDS = 5, 6, 4
LABEL_WEIGHT = 10
FIRST_C, LIST_C, LAST_C = 0.012, 0.7, 0.25  # the lower, the less is learnt by heart
DEVIATIONS = 3.5  # by which an alarm must stand above the ordinary text
# Where nine in ten of the best texts hold an entry, the list misses little, and a looser cut would only add harm.
GOOD_LIST, GOOD_LIST_SHARE = 0.9, 0.75
LOWEST_HIT_SHARE = 0.05  # below it, the alarms have drifted to another subject


class Ranking(NamedTuple):
    """A topic model's numbers. `logits` has those of the pile's texts, each from regressions that never saw it."""

    weights: np.ndarray
    bias: float
    logits: np.ndarray
    entry_floor: float = 0
    entry_bonus: float = 0

    def flags(self, hits: np.ndarray) -> np.ndarray:
        return (self.logits + self.entry_bonus * hits >= 0) | (hits & (self.entry_floor >= 0.5))

    def rescaled(self, scale: float, cut: float = 0) -> "Ranking":
        return Ranking(scale * self.weights, scale * (self.bias - cut), scale * (self.logits - cut))


NO_RANKING = Ranking(np.zeros(1), 0, np.zeros(1))


class Pile:
    """The texts' n-grams as sparse rows, with their entries `visible` and `hidden`. A missing label is NaN."""

    def __init__(self, visible: Any, hidden: Any, entries: Sequence[set[str]], labels: np.ndarray, seed: int) -> None:
        # Seen whole, the entries would explain every hit, and nothing else would be learnt.
        self.rows, self.hidden, self.entries, self.labels = (visible + hidden) / 2, hidden, entries, labels
        self.hits, self.is_labelled = np.array(list(map(bool, entries))), ~np.isnan(labels)
        self.clues, self.folds = self.with_labels(self.hits), np.empty(len(labels), dtype=int)
        # Dealt in turn, so that each fold has its share of the clues.
        order = np.lexsort((np.random.default_rng(seed).random(len(labels)), self.clues))
        self.folds[order] = np.arange(len(labels)) % FOLDS

    def with_labels(self, guesses: np.ndarray) -> np.ndarray:
        return np.where(self.is_labelled, self.labels == 1, guesses)

    def labelled_f1(self, flags: np.ndarray) -> float:
        return text_f1((self.labels[self.is_labelled] == 1).tolist(), flags[self.is_labelled].tolist())

    def rank(self, targets: np.ndarray, freedom: float, last: Ranking = NO_RANKING, weights: Any = 1.0) -> Ranking:
        """`freedom` is scikit-learn's C. Half of the `last` ranking is added, which keeps the rounds steady."""
        weights = np.where(self.is_labelled, LABEL_WEIGHT, weights)
        weights = weights / np.where(targets, weights[targets].sum(), weights[~targets].sum()) * len(targets) / 2
        slopes, bias, logits = np.zeros(self.rows.shape[1]), 0.0, np.empty(len(targets))
        for number in range(FOLDS):
            rest, model = self.folds != number, LogisticRegression(C=freedom, solver="liblinear", intercept_scaling=30)
            model.fit(self.rows[rest], targets[rest], sample_weight=weights[rest])
            slopes, bias = slopes + model.coef_[0] / FOLDS, bias + model.intercept_[0] / FOLDS
            logits[~rest] = model.decision_function(self.hidden[~rest])
        new = Ranking(slopes, bias, logits).rescaled(1 / max(logits.std(), 1e-6))
        return Ranking(new.weights + last.weights / 2, new.bias + last.bias / 2, new.logits + last.logits / 2)


def by_list(pile: Pile) -> Ranking | None:
    """Every text that holds an entry stays flagged. None if the clues lead to no topic."""
    # An entry that is found everywhere should not drown the others, so at first each of its n texts weighs 1 / √n.
    counts = Counter(entry for found in pile.entries for entry in found)
    weights = np.array([max((counts[entry] ** -0.5 for entry in found), default=1) for found in pile.entries])
    ranking, targets, rounds = NO_RANKING, pile.clues, []
    for number in range(LIST_ROUNDS):
        ranking = pile.rank(targets, LIST_C, ranking) if number else pile.rank(targets, FIRST_C, weights=weights)
        if not number:
            best = np.argsort(-ranking.logits)[: pile.clues.sum() // 2]
            is_good_list = pile.clues[best].mean() >= GOOD_LIST
        rounds.append(_cut_by_clues(ranking, pile.clues, ~targets, is_good_list))
        targets = pile.with_labels(rounds[-1].flags(pile.hits))
        if (~targets).sum() < 2 * FOLDS:
            return None
    alarms = rounds[-1].logits >= 0
    if (alarms & pile.clues).sum() < max(FOLDS, LOWEST_HIT_SHARE * alarms.sum()):
        return None
    # A round that drifts gains alarms and no clues, and so is worth less.
    worths = [_worth(pile.clues[each.logits >= 0].sum(), (each.logits >= 0).sum()) for each in rounds]
    return [each for each, worth in zip(rounds, worths, strict=True) if worth >= 0.9 * max(worths)][-1]


def _worth(clues: Any, alarms: Any) -> Any:
    """It rises for as long as further alarms hold a third as many clues as those above them."""
    return clues**3 / np.maximum(alarms, 1)


def _cut_by_clues(ranking: Ranking, clues: np.ndarray, ordinary: np.ndarray, is_good_list: bool) -> Ranking:
    """Put the logit 0 where the alarms are worth most, but well above the `ordinary` texts."""
    order = np.argsort(-ranking.logits)
    found, alarms = np.cumsum(clues[order]), np.arange(1, len(order) + 1)
    last_alarm = order[(found - GOOD_LIST_SHARE * alarms if is_good_list else _worth(found, alarms)).argmax()]
    lowest = np.median(ranking.logits[ordinary]) + DEVIATIONS * _deviation(ranking, ordinary)
    cut = max(ranking.logits[last_alarm], lowest)
    return ranking.rescaled(1 / _deviation(ranking, ordinary), cut)._replace(entry_floor=0.5)


def _deviation(ranking: Ranking, ordinary: np.ndarray) -> float:
    return max(median_abs_deviation(ranking.logits[ordinary], scale="normal"), 1e-3)


def by_alarms(pile: Pile, alarms: np.ndarray) -> Ranking:
    """Learn the `alarms`, and cut where as many texts that hold no entry are flagged."""
    ranking = pile.rank(alarms, LAST_C)
    cut = -np.sort(-ranking.logits[~pile.hits])[max(alarms[~pile.hits].sum() - 1, 0)]
    return ranking.rescaled(1 / _deviation(ranking, ~alarms), cut)._replace(entry_floor=0.5)


def by_labels(pile: Pile, flags: np.ndarray) -> Ranking:
    """The labels overrule `flags`. They may also teach that an entry is no proof."""
    ranking = NO_RANKING
    for _ in range(LABEL_ROUNDS):
        targets = pile.with_labels(flags)
        ranking = pile.rank(targets, LAST_C, ranking)
        # An alarm raises F1 if its chance of being right is over half of F1.
        final = _cut_by_chance(ranking, pile.hits, targets, needed=max(pile.labelled_f1(flags) / 2, 0.2))
        flags = final.flags(pile.hits)
        if min(flags.sum(), (~flags).sum()) < 2 * FOLDS:
            break
    return final


def _cut_by_chance(ranking: Ranking, hits: np.ndarray, targets: np.ndarray, needed: float) -> Ranking:
    """Learn what a hit adds. Put the logit 0 where the share of targets falls below what is `needed`."""
    slope, bonus = LogisticRegression().fit(np.c_[ranking.logits, hits], targets).coef_[0]
    slope = max(slope, 0.1)
    logits = slope * ranking.logits + bonus * hits
    order = np.argsort(-logits)
    last_alarm = order[np.cumsum(targets[order] - needed).argmax()]
    return ranking.rescaled(slope, logits[last_alarm] / slope - 1e-6)._replace(entry_bonus=bonus)
