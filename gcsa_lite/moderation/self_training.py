"""Self-training: each round learns from the last one's alarms. The list or the labels say how far those spread."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import median_abs_deviation
from sklearn.linear_model import LogisticRegression

from gcsa_lite.training.metrics import text_f1

FOLDS, LIST_ROUNDS, LABEL_ROUNDS = 5, 6, 4
LABEL_WEIGHT = 10
FIRST_C, LIST_C, LABEL_C = 0.012, 0.7, 0.25  # the lower, the less is learnt by heart
DEVIATIONS = 3.5  # by which an alarm must stand above the ordinary text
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

    def rank(self, targets: np.ndarray, freedom: float, last: Ranking = NO_RANKING, weights: Any = 1.0) -> Ranking:
        """`freedom` is scikit-learn's C. Half of the `last` ranking is added, which keeps the rounds steady."""
        weights = np.where(self.is_labelled, LABEL_WEIGHT, weights)
        weights = weights / np.where(targets, weights[targets].sum(), weights[~targets].sum()) * len(targets) / 2
        slopes, bias, logits = np.zeros(self.rows.shape[1]), 0.0, np.empty(len(targets))
        for fold in range(FOLDS):
            rest, model = self.folds != fold, LogisticRegression(C=freedom, solver="liblinear", intercept_scaling=30)
            model.fit(self.rows[rest], targets[rest], sample_weight=weights[rest])
            slopes, bias = slopes + model.coef_[0] / FOLDS, bias + model.intercept_[0] / FOLDS
            logits[~rest] = model.decision_function(self.hidden[~rest])
        new = _rescaled(Ranking(slopes, bias, logits), 1 / max(logits.std(), 1e-6))
        return Ranking(new.weights + last.weights / 2, new.bias + last.bias / 2, new.logits + last.logits / 2)


def by_list(pile: Pile) -> Ranking | None:
    """Every text that holds an entry stays flagged. None if the clues lead to no topic."""
    # An entry that is found everywhere should not drown the others, so at first each of its n texts weighs 1 / √n.
    counts = Counter(entry for found in pile.entries for entry in found)
    weights = np.array([max((counts[entry] ** -0.5 for entry in found), default=1) for found in pile.entries])
    ranking, targets, rounds = NO_RANKING, pile.clues, []
    for number in range(LIST_ROUNDS):
        ranking = pile.rank(targets, LIST_C, ranking) if number else pile.rank(targets, FIRST_C, weights=weights)
        order, ordinary = np.argsort(-ranking.logits), ranking.logits[~targets]
        # clues³ / texts rises for as long as the next texts hold a third as many clues as those above them.
        worth = np.cumsum(pile.clues[order]) ** 3 / np.arange(1, len(order) + 1)
        deviation = max(median_abs_deviation(ordinary, scale="normal"), 1e-3)
        cut = max(ranking.logits[order[worth.argmax()]], np.median(ordinary) + DEVIATIONS * deviation)
        final = _rescaled(ranking, 1 / deviation, cut)._replace(entry_floor=0.5)
        rounds.append((worth[max((final.logits >= 0).sum() - 1, 0)], final))
        if (~(targets := pile.with_labels(final.flags(pile.hits)))).sum() < 2 * FOLDS:
            return None
    if ((alarms := final.logits >= 0) & pile.clues).sum() < max(FOLDS, LOWEST_HIT_SHARE * alarms.sum()):
        return None
    # A round that drifts gains alarms and no clues, and so is worth less.
    return [final for worth, final in rounds if worth >= 0.9 * max(worth for worth, _ in rounds)][-1]


def by_labels(pile: Pile, flags: np.ndarray) -> Ranking:
    """The labels overrule `flags`. They may also teach that an entry is no proof."""
    ranking = NO_RANKING
    for _ in range(LABEL_ROUNDS):
        targets = pile.with_labels(flags)
        ranking = pile.rank(targets, LABEL_C, ranking)
        slope, bonus = LogisticRegression().fit(np.c_[ranking.logits, pile.hits], targets).coef_[0]
        logits = (slope := max(slope, 0.1)) * ranking.logits + bonus * pile.hits
        # An alarm raises F1 if its chance of being right is over half of F1. The cut comes where that stops.
        order, needed = np.argsort(-logits), max(labelled_f1(pile, flags) / 2, 0.2)
        cut = logits[order[np.cumsum(targets[order] - needed).argmax()]]
        final = _rescaled(ranking, slope, cut / slope - 1e-6)._replace(entry_bonus=bonus)
        if min((flags := final.flags(pile.hits)).sum(), (~flags).sum()) < 2 * FOLDS:
            break
    return final


def labelled_f1(pile: Pile, flags: np.ndarray) -> float:
    return text_f1((pile.labels[pile.is_labelled] == 1).tolist(), flags[pile.is_labelled].tolist())


def _rescaled(ranking: Ranking, scale: float, cut: float = 0) -> Ranking:
    return Ranking(scale * ranking.weights, scale * (ranking.bias - cut), scale * (ranking.logits - cut))
