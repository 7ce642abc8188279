"""A model reads a text in passages: its lines, and parts of any line that is very long."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gcsa_lite.text.spans import AnySpan, Found, Judgement, Span, moved
from gcsa_lite.text.words import lines, segment

# The time of segmenting, and the memory of parsing and of the networks, grow faster than a passage does.
LONGEST = 1000
_NEAR = 50
_BREAKS = (re.compile("[。！？!?]+[”’」』）]*"), re.compile("[，,；;：:、]"))

# Finds the spans of a text that a cut should spare, such as entries.
Finder = Callable[[str], Sequence[Span]]


class Passage(NamedTuple):
    text: str
    allowed: tuple[Span, ...]


class Passages:
    """Those of some texts. A passage that is repeated stands once in `distinct`."""

    def __init__(self, texts: Sequence[str], allowed: Found, keep_whole: Finder, longest: int) -> None:
        self._by_start = [
            _with_allowed(text, list(cut(text, keep_whole, longest)), allowed_spans)
            for text, allowed_spans in zip(texts, allowed or [()] * len(texts), strict=True)
        ]
        every = dict.fromkeys(passage for passages in self._by_start for passage in passages.values())
        # Those of like length go together, to spare padding.
        self.distinct = sorted(every, key=lambda passage: len(passage.text))

    def by_text(self, found: Sequence[Sequence[AnySpan]]) -> list[list[AnySpan]]:
        """From the spans of each distinct passage to those of each text, with offsets into the text."""
        spans_of = dict(zip(self.distinct, found, strict=True))
        return [
            [moved(span, start) for start, passage in passages.items() for span in spans_of[passage]]
            for passages in self._by_start
        ]

    def judgements(self, judged: Sequence[Judgement]) -> list[Judgement]:
        """The same for judgements. A text has the score of its highest passage."""
        score_of = {passage: judgement.score for passage, judgement in zip(self.distinct, judged, strict=True)}
        scores = [max((score_of[passage] for passage in text.values()), default=0.0) for text in self._by_start]
        return list(map(Judgement, self.by_text([judgement.spans for judgement in judged]), scores))


def _with_allowed(text: str, places: list[Span], allowed: Sequence[Span]) -> dict[int, Passage]:
    starts = [place.start for place in places]
    covers: dict[int, list[Span]] = {start: [] for start in starts}
    for span in allowed:
        for start in starts[max(0, bisect_right(starts, span.start) - 1) : bisect_left(starts, span.end)]:
            covers[start].append(moved(span, -start))
    return {place.start: Passage(place.of(text), tuple(covers[place.start])) for place in places}


def cut(text: str, keep_whole: Finder, longest: int = LONGEST) -> Iterator[Span]:
    for line in lines(text):
        start = line.start
        while line.end - start > longest:
            end = start + _best_cut(text[start : min(line.end, start + longest + _NEAR)], keep_whole, longest)
            yield Span(start, end)
            start = end
        yield Span(start, line.end)


def _best_cut(text: str, keep_whole: Finder, longest: int) -> int:
    """After the last sentence that fits, or else the last clause, or else the last word."""
    inside = {place for span in keep_whole(text) for place in range(span.start + 1, span.end)}
    fitting = range(longest // 2, longest + 1)
    for pattern in _BREAKS:
        if cuts := [end for found in pattern.finditer(text) if (end := found.end()) in fitting and end not in inside]:
            return cuts[-1]
    tail = longest - 2 * _NEAR
    cuts = [tail + word.end for word in segment(text[tail:]) if tail + word.end in fitting]
    return ([end for end in cuts if end not in inside] or cuts or [longest])[-1]
