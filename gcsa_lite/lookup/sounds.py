"""Finding entries by their sound: homophones, and pinyin typed in Latin letters."""

import re
from collections.abc import Iterable
from functools import cache

from ahocorasick_rs import AhoCorasick

from gcsa_lite.lookup.matcher import cuts_a_word, is_noise
from gcsa_lite.text.folding import fold
from gcsa_lite.text.spans import Match


@cache
def syllable(character: str) -> str:
    """The commonest reading, without its tone. What is not Chinese reads as itself."""
    from pypinyin import lazy_pinyin

    return "".join(lazy_pinyin(character)) or character


@cache
def _blurred(character: str) -> str:
    """Many speakers do not tell zh, ch and sh from z, c and s, or -ng from -n, and puns follow them."""
    return re.sub("(?<=[zcs])h|(?<=n)g", "", syllable(character))


class SoundMatcher:
    """Too loose to flag anything alone, since many words sound alike. A model weighs what it finds."""

    def __init__(self, entries: Iterable[str]) -> None:
        entries_of: dict[str, list[str]] = {}
        for entry in entries:
            if len(entry) > 1 and not entry.isascii():
                for key in dict.fromkeys("".join(map(read, fold(entry))) for read in (_blurred, syllable)):
                    entries_of.setdefault(key, []).append(entry)
        self._entries = list(entries_of.values())
        self._automaton = AhoCorasick(list(entries_of))

    def find_all(self, text: str) -> list[Match]:
        folded = fold(text)
        sounds, starts, ends, length = [], {}, {}, 0
        for place, character in enumerate(folded):
            if not is_noise(character):
                sounds.append(_blurred(character))
                starts[length] = place
                length += len(sounds[-1])
                ends[length] = place + 1
        matches = [
            Match(starts[start], ends[end], entry)
            for number, start, end in self._automaton.find_matches_as_indexes("".join(sounds), overlapping=True)
            if start in starts and end in ends
            for entry in self._entries[number]
        ]
        return [
            m for m in matches if len(m) > 1 and not cuts_a_word(folded, m.start) and not cuts_a_word(folded, m.end)
        ]
