"""Measurements kept text by text, so that the texts can be resampled."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gcsa_lite.experiment.metrics import METRICS, fractions
from gcsa_lite.text.spans import Document, Span

# [texts, fractions, 2]: numerators and denominators. Each fraction is summed over the texts, and the value is
# their mean. Most metrics are one fraction; an accuracy that weighs two classes equally is two.
Tally = np.ndarray
Found = Sequence[Sequence[Span]]
DRAWS = 2000


class Key(NamedTuple):
    experiment: str
    method: str
    lexicon_share: float
    seed: int
    metric: str


Measures = dict[Key, Tally]


def tally(*columns: ArrayLike) -> Tally:
    """Each column is one fraction: a (numerator, denominator) for each text."""
    return np.stack([np.asarray(column, dtype=float).reshape(-1, 2) for column in columns], axis=1)


def single(number: float) -> Tally:
    return tally([(number, 1)])


def measures(experiment: str, method: str, tallies: Mapping[str, Tally], share: float = 1, seed: int = 0) -> Measures:
    return {Key(experiment, method, float(share), seed, metric): own for metric, own in tallies.items()}


def span_tallies(documents: Sequence[Document], found: Found, known: Collection[str] = ()) -> dict[str, Tally]:
    rows = [fractions(document, spans, known) for document, spans in zip(documents, found, strict=True)]
    return {metric: tally([row[column] for row in rows]) for column, metric in enumerate(METRICS)}


def alarm_tallies(texts: Sequence[str], found: Found) -> dict[str, Tally]:
    """For texts that are taken to be harmless."""
    return {
        "articles_flagged": tally([(bool(spans), 1) for spans in found]),
        "alarms_per_1000_characters": tally([(1000 * len(s), len(t)) for t, s in zip(texts, found, strict=True)]),
    }


def _values(counts: Tally, weights: np.ndarray) -> np.ndarray:
    """The value for each row of `weights`, which says how often each text is drawn. NaN if nothing is counted."""
    totals = np.tensordot(weights, counts, axes=1)
    with np.errstate(invalid="ignore"):
        return (totals[..., 0] / totals[..., 1]).mean(axis=-1)


def value(counts: Tally) -> float:
    return float(_values(counts, np.ones(len(counts))))


def paired_difference(first: Sequence[Tally], second: Sequence[Tally]) -> tuple[float, float, float]:
    """The first method's mean over its seeds minus the second's, and the ends of a 95% bootstrap interval.

    Both methods are scored on the same draw of texts. Each method's seeds are drawn too, since they are luck as well.
    """
    rng, texts = np.random.default_rng(0), len(first[0])
    weights = rng.multinomial(texts, np.full(texts, 1 / texts), size=DRAWS).astype(float)

    def drawn(seeds: Sequence[Tally]) -> np.ndarray:
        values = np.stack([_values(counts, weights) for counts in seeds], axis=1)
        return np.take_along_axis(values, rng.integers(len(seeds), size=values.shape), axis=1).mean(axis=1)

    low, high = np.nanpercentile(drawn(first) - drawn(second), [2.5, 97.5])
    return float(np.mean(list(map(value, first))) - np.mean(list(map(value, second)))), float(low), float(high)
