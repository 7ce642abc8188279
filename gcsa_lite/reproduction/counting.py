"""Measurements kept text by text, and the 95% intervals that come from drawing the texts again."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from gcsa_lite.text.spans import Document, Found, Span
from gcsa_lite.training.metrics import METRICS, f1_fraction, fractions

# [texts, fractions, 2]: numerators and denominators. Each fraction is summed over the texts, and the value is
# their mean. Most metrics are one fraction; an accuracy that weighs two classes equally is two.
Counts = np.ndarray
DRAWS = 2000
_ENDS = (2.5, 97.5)  # of a 95% interval, as percentiles
COLUMNS = ["experiment", "method", "lexicon_share", "seed", "metric", "value", "fold"]


class Key(NamedTuple):
    experiment: str
    method: str
    lexicon_share: float
    seed: int
    metric: str
    fold: int | None = None


Measures = dict[Key, Counts]


def counts_of(*columns: ArrayLike) -> Counts:
    """Each column is one fraction: a (numerator, denominator) for each text."""
    return np.stack([np.asarray(column, dtype=float).reshape(-1, 2) for column in columns], axis=1)


def single(number: float) -> Counts:
    return counts_of([(number, 1)])


def measures(experiment: str, method: str, metrics: Mapping[str, Counts], share: float = 1) -> Measures:
    return {Key(experiment, method, float(share), 0, metric): counts for metric, counts in metrics.items()}


def span_counts(documents: Sequence[Document], found: Found, known: Collection[str] = ()) -> dict[str, Counts]:
    rows = [fractions(document, spans, known) for document, spans in zip(documents, found, strict=True)]
    counts = {metric: counts_of([row[column] for row in rows]) for column, metric in enumerate(METRICS)}
    pairs = ((_places(document.spans), _places(spans)) for document, spans in zip(documents, found, strict=True))
    return counts | {"exact_f1": counts_of([f1_fraction(len(a & b), len(a), len(b)) for a, b in pairs])}


def _places(spans: Sequence[Span]) -> set[tuple[int, int]]:
    return {(span.start, span.end) for span in spans}


def alarm_counts(documents: Sequence[Document], found: Found) -> dict[str, Counts]:
    """For texts that are taken to be harmless."""
    lengths = [(1000 * len(spans), len(document.text)) for document, spans in zip(documents, found, strict=True)]
    return {"articles_flagged": share_flagged(found), "alarms_per_1000_characters": counts_of(lengths)}


def share_flagged(found: Found) -> Counts:
    return counts_of([(bool(spans), 1) for spans in found])


def drawn_values(counts: Counts, weights: np.ndarray) -> np.ndarray:
    """The value for each row of `weights`, which says how often each text is drawn. NaN if nothing is counted."""
    totals = np.tensordot(weights, counts, axes=1)
    with np.errstate(invalid="ignore"):
        return (totals[..., 0] / totals[..., 1]).mean(axis=-1)


def value(counts: Counts) -> float:
    return float(drawn_values(counts, np.ones(len(counts))))


def long_table(measures: Measures) -> pd.DataFrame:
    rows = [{**key._asdict(), "value": value(counts)} for key, counts in measures.items()]
    return pd.DataFrame(rows, columns=COLUMNS)


def by_run(measures: Measures, experiment: str, method: str, metric: str, share: float | None) -> list[Counts]:
    """For each seed or fold. With no `share`, its counts hold the fractions of every share."""
    runs: dict[object, list[Counts]] = {}
    for key, counts in measures.items():
        if (key.experiment, key.method, key.metric) == (experiment, method, metric) and share in (key[2], None):
            runs.setdefault((key.seed, key.fold), []).append(counts)
    return [np.concatenate(shares, axis=1) for shares in runs.values()]


class Difference(NamedTuple):
    difference: float
    low: float
    high: float


@lru_cache(maxsize=8)
def _draws(texts: int) -> np.ndarray:
    """[DRAWS, texts]: how often each text is drawn."""
    return np.random.default_rng(0).multinomial(texts, np.full(texts, 1 / texts), size=DRAWS).astype(float)


def paired_difference(first: Sequence[Counts], second: Sequence[Counts]) -> Difference:
    """The first method's mean over its seeds minus the second's, with a bootstrap interval.

    Both methods are scored on the same draw of texts. Each method's seeds are drawn too, since they are luck as well.
    """
    rng, weights = np.random.default_rng(1), _draws(len(first[0]))

    def drawn(seeds: Sequence[Counts]) -> np.ndarray:
        values = np.stack([drawn_values(counts, weights) for counts in seeds], axis=1)
        return np.take_along_axis(values, rng.integers(len(seeds), size=values.shape), axis=1).mean(axis=1)

    gap = np.mean(list(map(value, first))) - np.mean(list(map(value, second)))
    return Difference(float(gap), *np.nanpercentile(drawn(first) - drawn(second), _ENDS).tolist())


def fold_interval(leads: pd.Series) -> Difference:
    """From one lead for each fold and seed. Student's interval, as corrected by Nadeau and Bengio (2003).

    The folds train on much the same texts, so their leads agree more than those of new data would. The correction
    adds the ratio of test texts to training texts to the usual 1 / n.
    """
    folds = leads.index.get_level_values("fold").nunique()
    return _around(leads.mean(), leads, 1 / len(leads) + 1 / (folds - 1))


def split_interval(by_seed: pd.Series, by_part: pd.Series) -> Difference:
    """The wider of two of Student's intervals: over the seeds, and over the parts of one test split."""
    intervals = [_around(by_seed.mean(), leads, 1 / len(leads)) for leads in (by_seed, by_part) if len(leads) > 1]
    return max(intervals, key=lambda interval: interval.high)


def _around(mean: float, leads: pd.Series, share_of_variance: float) -> Difference:
    reach = stats.t.ppf(0.975, len(leads) - 1) * (share_of_variance * leads.var()) ** 0.5
    return Difference(float(mean), float(mean - reach), float(mean + reach))


def paired_ratio(first: Counts, second: Counts) -> Difference:
    """The first figure over the second, where both were measured in the same rounds."""
    weights = _draws(len(first))
    ratios = drawn_values(first, weights) / drawn_values(second, weights)
    return Difference(value(first) / value(second), *np.nanpercentile(ratios, _ENDS).tolist())
