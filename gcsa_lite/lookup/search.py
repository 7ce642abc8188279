"""Lookup as a detector: from matches to the spans that are reported."""

from collections.abc import Sequence

from gcsa_lite.lookup.lexicon import Lexicon
from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.lookup.sounds import PinyinMatcher
from gcsa_lite.text.spans import Detection, Span, leftmost_longest, outside


class Lookup:
    def __init__(self, lexicon: Lexicon, pinyin: bool) -> None:
        self._lexicon, self._spelling = lexicon, Matcher(lexicon)
        self._pinyin = PinyinMatcher(lexicon) if pinyin else None

    def detect(self, texts: Sequence[str], allowed: Sequence[Sequence[Span]]) -> list[list[Detection]]:
        """The leftmost-longest matches among those that no allowed span contains."""
        detections = []
        for text, matches, covers in zip(texts, self._spelling.find_in(texts), allowed, strict=True):
            if self._pinyin:
                # These come second, so that an entry which is spelt right wins a tie.
                matches += self._pinyin.find_all(text)
            chosen = leftmost_longest(outside(matches, covers)) if matches else []
            detections.append(
                [Detection(m.start, m.end, m.of(text), 1.0, self._lexicon[m.entry], m.entry) for m in chosen]
            )
        return detections
