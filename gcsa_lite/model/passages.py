"""Cutting a text into the passages that a model reads: its lines, and parts of any line that is very long."""

import re
from collections.abc import Callable, Iterator, Sequence

from gcsa_lite.text.segmenting import lines, segment
from gcsa_lite.text.spans import Span

# The time of segmenting, and the memory of parsing and of the networks, grow faster than a passage does.
LONGEST = 1000
_NEAR = 50
_BREAKS = (re.compile("[。！？!?]+[”’」』）]*"), re.compile("[，,；;：:、]"))


def passages(text: str, keep_whole: Callable[[str], Sequence[Span]]) -> Iterator[Span]:
    """`keep_whole` finds the spans of a text that a cut should spare, such as entries."""
    for line in lines(text):
        start = line.start
        while line.end - start > LONGEST:
            end = start + _best_cut(text[start : min(line.end, start + LONGEST + _NEAR)], keep_whole)
            yield Span(start, end)
            start = end
        yield Span(start, line.end)


def _best_cut(text: str, keep_whole: Callable[[str], Sequence[Span]]) -> int:
    """After the last sentence that fits, or else the last clause, or else the last word."""
    inside = {place for span in keep_whole(text) for place in range(span.start + 1, span.end)}
    fitting = range(LONGEST // 2, LONGEST + 1)
    for pattern in _BREAKS:
        if cuts := [end for found in pattern.finditer(text) if (end := found.end()) in fitting and end not in inside]:
            return cuts[-1]
    tail = LONGEST - 2 * _NEAR
    cuts = [tail + word.end for word in segment(text[tail:]) if tail + word.end in fitting]
    return ([cut for cut in cuts if cut not in inside] or cuts or [LONGEST])[-1]
