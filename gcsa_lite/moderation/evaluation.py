"""`evaluate`: how a detector does on the user's own labels, as text, as JSON or as a page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass
from operator import truediv
from pathlib import Path
from typing import Any, NamedTuple

from gcsa_lite.errors import GcsaError
from gcsa_lite.files.labels import read_labelled
from gcsa_lite.files.reports import as_json, on_one_line, pieces, span_fields, with_visible_marks
from gcsa_lite.files.texts import Texts, name_of
from gcsa_lite.moderation.detector import Detector
from gcsa_lite.moderation.reviewing import check_detector, entries_in, made_by
from gcsa_lite.resources import template
from gcsa_lite.text.spans import Detection, label_of
from gcsa_lite.training.metrics import f1_fraction

WORST = 10
FEWEST = 30
_OTHER_THRESHOLDS = [step / 10 for step in range(1, 10)] + [0.95]


class Rate(NamedTuple):
    """A share, with Wilson's 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Outcome:
    """Over whole texts. A rate is None where it has nothing to count."""

    threshold: float | None
    flagged: int
    precision: Rate | None
    recall: Rate | None
    f1: Rate | None
    false_alarms: Rate | None


class Mistake(NamedTuple):
    id: str | int
    text: str
    score: float
    spans: list[Detection]


class EntryHits(NamedTuple):
    entry: str
    hits: int
    in_harmless_texts: int


@dataclass(frozen=True, repr=False)
class Evaluation(Outcome):
    """The outcome at the detector's own threshold, and at `other_thresholds`."""

    sensitive: int
    harmless: int
    unlabelled: int
    other_thresholds: list[Outcome]
    worst_false_alarms: list[Mistake]
    worst_misses: list[Mistake]
    notes: list[str]
    made_by: str
    entries: list[EntryHits]
    scores_whole_texts: bool

    def __repr__(self) -> str:
        return render(self, "text")


def evaluate(
    detector: Detector,
    data: Texts,
    *,
    column: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    graphemes: bool = False,
) -> Evaluation:
    """A text counts as flagged if it has any span. Texts with no label are left out."""
    check_detector(detector)
    documents = read_labelled(data, graphemes, column, label_column, encoding)
    labelled = [document for document in documents if label_of(document) is not None]
    if not labelled:
        advice = "fill in a label column with 1 and 0, or name yours with --label-column"
        raise GcsaError(f"{name_of(data)} has no labels; {advice}")
    labels, judged = [bool(label_of(text)) for text in labelled], detector.judge(text.text for text in labelled)
    flags, threshold = [bool(spans) for spans, _ in judged], detector.search.threshold
    mistakes = [
        Mistake(text.id, text.text, round(score, 4), spans)
        for text, (spans, score) in zip(labelled, judged, strict=True)
        if bool(spans) != label_of(text)
    ]
    hits, wrong = Counter[str](), Counter[str]()
    entries_of = entries_in(detector)
    for label, (spans, _) in zip(labels, judged, strict=True):
        entries = entries_of(spans)
        hits.update(entries)
        wrong.update([] if label else entries)
    by_harm = sorted(hits.most_common(), key=lambda pair: -wrong[pair[0]])
    is_training_file = isinstance(data, str | Path) and Path(data).name == detector.search.trained_on
    levels = [] if threshold is None else sorted({*_OTHER_THRESHOLDS, threshold})
    return Evaluation(
        **vars(outcome(labels, flags, threshold)),
        sensitive=sum(labels),
        harmless=len(labels) - sum(labels),
        unlabelled=len(documents) - len(labelled),
        other_thresholds=[outcome(labels, [score >= level for _, score in judged], level) for level in levels],
        worst_false_alarms=sorted((m for m in mistakes if m.spans), key=lambda mistake: -mistake.score)[:WORST],
        worst_misses=sorted((m for m in mistakes if not m.spans), key=lambda mistake: mistake.score)[:WORST],
        notes=_notes(labels, len(documents), is_training_file),
        made_by=made_by(detector, name_of(data)),
        entries=[EntryHits(entry, count, wrong[entry]) for entry, count in by_harm],
        scores_whole_texts=getattr(detector.search, "scores_whole_texts", False),
    )


def outcome(labels: Sequence[bool], flags: Sequence[bool], threshold: float | None = None) -> Outcome:
    hits = sum(label and flag for label, flag in zip(labels, flags, strict=True))
    sensitive, flagged = sum(labels), sum(flags)
    # F1 follows from the share of hits among the texts that are sensitive or flagged, and so does its interval.
    overlap = _rate(hits, sensitive + flagged - hits)
    f1 = Rate(*(truediv(*f1_fraction(share, 1, share)) for share in overlap)) if overlap else None
    false_alarms = _rate(flagged - hits, len(labels) - sensitive)
    return Outcome(threshold, flagged, _rate(hits, flagged), _rate(hits, sensitive), f1, false_alarms)


def _rate(count: int, total: int) -> Rate | None:
    from scipy.stats import binomtest

    if not total:
        return None
    return Rate(count / total, *map(float, binomtest(count, total).proportion_ci(method="wilson")))


def _notes(labels: Sequence[bool], rows: int, is_training_file: bool) -> list[str]:
    notes = []
    if is_training_file:
        notes.append("The model was trained on a file of this name. If it is this one, these figures flatter it.")
    if len(labels) < rows:
        notes.append(
            f"Only {len(labels):,} of the {rows:,} texts have a label. Unless they were chosen at random, "
            "these figures do not hold for the rest: labelling only the alarms hides every miss."
        )
    for kind, count in (("sensitive", sum(labels)), ("harmless", len(labels) - sum(labels))):
        if count < FEWEST:
            notes.append(f"There are too few {kind} texts to judge by: {count}. Label at least {FEWEST}.")
    return notes


def render(evaluation: Evaluation, form: str) -> str:
    """As `text`, `json` or `html`."""
    if form == "json":
        return as_json(_plain(evaluation))
    page = template(f"evaluation.{form}").render(vars(evaluation), pieces=pieces, one_line=on_one_line)
    return with_visible_marks(page) if form == "html" else page


def _plain(value: Any) -> Any:
    if isinstance(value, Detection):
        return span_fields(value)
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple):
        return {name: _plain(item) for name, item in value._asdict().items()}  # type: ignore[attr-defined]
    return list(map(_plain, value)) if isinstance(value, list) else value
