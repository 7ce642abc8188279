"""Spans of a text. Offsets count code points, and the end is exclusive."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import ClassVar, NamedTuple, TypeVar


@dataclass(frozen=True)
class Span:
    start: int
    end: int

    def __len__(self) -> int:
        return self.end - self.start

    def of(self, text: str) -> str:
        return text[self.start : self.end]


@dataclass(frozen=True)
class Match(Span):
    """A place where lookup found an entry."""

    entry: str


@dataclass(frozen=True)
class Detection(Span):
    """A flagged span. `nearest` is the closest entry of the lexicon, and `category` is that entry's."""

    text: str
    score: float
    category: str | None
    nearest: str
    is_guess: ClassVar[bool] = False


@dataclass(frozen=True)
class Guess(Detection):
    """A span that holds no entry. A model flagged it, and `nearest` is only the entry that is most like it."""

    is_guess: ClassVar[bool] = True


@dataclass(frozen=True)
class Likeness(Guess):
    """A guess that was flagged because it is like the entries, so its `nearest` is worth showing."""

    is_likeness: ClassVar[bool] = True


class Judgement(NamedTuple):
    """A text's flagged spans, and its score: the highest threshold at which it would have any."""

    spans: list[Detection]
    score: float


@dataclass(frozen=True)
class Document:
    """A text with its labelled spans. `kind` says what a sample sentence is an example of."""

    id: str | int
    text: str
    spans: tuple[Span, ...] = ()
    kind: str | None = None


@dataclass(frozen=True)
class WholeText(Document):
    """A text whose words nobody has labelled. `label` says whether it is sensitive, and is None if that is unknown."""

    label: bool | None = None


def label_of(document: Document) -> bool | None:
    """Whether a text is sensitive, however it was labelled."""
    return document.label if isinstance(document, WholeText) else bool(document.spans)


# The spans of each of several texts.
Found = Sequence[Sequence[Span]]
AnySpan = TypeVar("AnySpan", bound=Span)


def moved(span: AnySpan, by: int) -> AnySpan:
    return replace(span, start=span.start + by, end=span.end + by)


def end_to_end(forms: Iterable[str]) -> tuple[Span, ...]:
    """Where each word lies, in the text that joins them with no spaces."""
    return tuple(Span(*ends) for ends in pairwise(accumulate(map(len, forms), initial=0)))


def characters(spans: Iterable[Span]) -> set[int]:
    return {position for span in spans for position in range(span.start, span.end)}


def half_covered(targets: Iterable[Span], spans: Iterable[Span]) -> list[bool]:
    """For each target, whether at least half of its characters lie in `spans`."""
    covered = characters(spans)
    return [2 * len(characters([target]) & covered) >= len(target) for target in targets]


def covered_by(covers: Sequence[Span]) -> Callable[[int, int], bool]:
    """A test of whether a start and an end lie wholly inside one of `covers`."""
    ordered = sorted(covers, key=lambda cover: cover.start)
    starts = [cover.start for cover in ordered]
    furthest = list(accumulate((cover.end for cover in ordered), max, initial=-1))
    return lambda start, end: end <= furthest[bisect_right(starts, start)]


def outside(spans: Iterable[AnySpan], covers: Sequence[Span]) -> list[AnySpan]:
    """The spans that lie wholly inside none of `covers`."""
    if not covers:
        return list(spans)
    is_covered = covered_by(covers)
    return [span for span in spans if not is_covered(span.start, span.end)]


def leftmost_longest(spans: Iterable[AnySpan]) -> list[AnySpan]:
    """Settle overlaps as a reader would: the earliest start wins, and then the longest span."""
    chosen: list[AnySpan] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not chosen or span.start >= chosen[-1].end:
            chosen.append(span)
    return chosen


def merge_words(text: str, words: Sequence[Span], flags: Sequence[bool]) -> list[Span]:
    """Join flagged words that touch, or that have only spaces between them."""
    merged: list[Span] = []
    for word, flagged in zip(words, flags, strict=True):
        if not flagged:
            continue
        if merged and not text[merged[-1].end : word.start].strip(" \u3000"):
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, word.end))
        else:
            merged.append(word)
    return merged
