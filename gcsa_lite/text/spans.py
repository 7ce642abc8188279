"""Spans of a text. Offsets count code points, and the end is exclusive."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar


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


@dataclass(frozen=True)
class Document:
    """A text with its labelled spans. `kind` says what a sample sentence is an example of."""

    id: str | int
    text: str
    spans: tuple[Span, ...] = ()
    kind: str | None = None


AnySpan = TypeVar("AnySpan", bound=Span)


def characters(spans: Iterable[Span]) -> set[int]:
    return {position for span in spans for position in range(span.start, span.end)}


def half_covered(targets: Iterable[Span], spans: Iterable[Span]) -> list[bool]:
    """For each target, whether at least half of its characters lie in `spans`."""
    covered = characters(spans)
    return [2 * len(characters([target]) & covered) >= len(target) for target in targets]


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
            merged[-1] = Span(merged[-1].start, word.end)
        else:
            merged.append(word)
    return merged
