"""The benchmark's metrics. They count characters, so they favour no way of cutting words."""

import math
from collections.abc import Collection, Iterable, Sequence

from gcsa_lite.text.spans import Document, Span, characters, half_covered


def labelled_words(documents: Iterable[Document]) -> set[str]:
    return {span.of(document.text).lower() for document in documents for span in document.spans}


def _share(outcomes: list[bool]) -> float:
    return sum(outcomes) / len(outcomes) if outcomes else math.nan


def score(
    documents: Sequence[Document], found: Sequence[Sequence[Span]], known: Collection[str] = ()
) -> dict[str, float]:
    """Character precision, recall and F1, and two rates, each NaN where it has nothing to count.

    unseen_recall: labelled spans whose words are not in `known`, with at least half their characters flagged.
    clean_false_alarms: texts with no label in which anything is flagged.
    """
    hits = gold = claimed = 0
    unseen: list[bool] = []
    clean: list[bool] = []
    for document, spans in zip(documents, found, strict=True):
        labelled, flagged = characters(document.spans), characters(spans)
        hits, gold, claimed = hits + len(labelled & flagged), gold + len(labelled), claimed + len(flagged)
        unseen += half_covered((span for span in document.spans if span.of(document.text).lower() not in known), spans)
        if not labelled:
            clean.append(bool(flagged))
    return {
        "precision": hits / max(claimed, 1),
        "recall": hits / max(gold, 1),
        "f1": 2 * hits / max(gold + claimed, 1),
        "unseen_recall": _share(unseen),
        "clean_false_alarms": _share(clean),
    }
