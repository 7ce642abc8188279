"""The metrics, and the choice of a threshold. They count characters, so they favour no way of cutting words."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence

from gcsa_lite.text.spans import Document, Found, Span, characters, half_covered, label_of

METRICS = ("precision", "recall", "f1", "unseen_recall", "clean_false_alarms")
# Nearest to 0.5 first, so that a tie on dev goes to the least extreme threshold.
THRESHOLDS = sorted((step / 20 for step in range(1, 20)), key=lambda threshold: abs(threshold - 0.5))


def labelled_words(documents: Iterable[Document]) -> set[str]:
    return {span.of(document.text).lower() for document in documents for span in document.spans}


def f1_fraction(hits: float, labelled: float, flagged: float) -> tuple[float, float]:
    """F1's numerator and denominator, whether these count characters or texts."""
    return 2 * hits, labelled + flagged


def fractions(document: Document, spans: Sequence[Span], known: Collection[str] = ()) -> list[tuple[float, float]]:
    """What one text adds to the numerator and the denominator of each of the METRICS."""
    labelled, flagged = characters(document.spans), characters(spans)
    hits = len(labelled & flagged)
    unseen = half_covered((span for span in document.spans if span.of(document.text).lower() not in known), spans)
    return [
        (hits, len(flagged)),
        (hits, len(labelled)),
        f1_fraction(hits, len(labelled), len(flagged)),
        (sum(unseen), len(unseen)),
        (0, 0) if labelled else (bool(flagged), 1),
    ]


def score(documents: Sequence[Document], found: Found, known: Collection[str] = ()) -> dict[str, float]:
    """Character precision, recall and F1, and two rates, each NaN where it has nothing to count.

    unseen_recall: labelled spans whose words are not in `known`, with at least half their characters flagged.
    clean_false_alarms: texts with no label in which anything is flagged.
    """
    rows = [fractions(document, spans, known) for document, spans in zip(documents, found, strict=True)]
    scores = {}
    for column, metric in enumerate(METRICS):
        above, below = (sum(row[column][part] for row in rows) for part in (0, 1))
        if_empty = 0.0 if metric in ("precision", "recall", "f1") else math.nan
        scores[metric] = above / below if below else if_empty
    return scores


def f1(documents: Sequence[Document], found: Found) -> float:
    """Over characters. Where no words are labelled, it is over whole texts."""
    if any(document.spans for document in documents):
        return score(documents, found)["f1"]
    return text_f1([bool(label_of(document)) for document in documents], list(map(bool, found)))


def text_f1(labels: Sequence[bool], flags: Sequence[bool]) -> float:
    hits = sum(label and flag for label, flag in zip(labels, flags, strict=True))
    above, below = f1_fraction(hits, sum(labels), sum(flags))
    return above / (below or 1)


def best_threshold(quality: Callable[[float], float], lowest: float = 0) -> float:
    return max((threshold for threshold in THRESHOLDS if threshold >= lowest), key=quality)
