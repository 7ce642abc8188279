"""Finding entries by their sound: homophones, and pinyin typed in Latin letters."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache

from gcsa_lite.lookup.characters import crosses_a_full_stop, cuts_a_word, is_latin, is_noise, joins_two_words
from gcsa_lite.text.spans import Match
from gcsa_lite.text.words import fold

_PART = 4000  # characters


@cache
def syllable(character: str) -> str:
    """The commonest reading, without its tone. What is not Chinese reads as itself."""
    from pypinyin import lazy_pinyin

    return "".join(lazy_pinyin(character)) or character


@cache
def _blurred(character: str) -> str:
    """Many speakers do not tell zh, ch and sh from z, c and s, or -ng from -n, and puns follow them."""
    return re.sub("(?<=[zcs])h|(?<=n)g", "", syllable(character))


@cache
def _toneless(character: str) -> str:
    """As `syllable`, and a letter loses its tone mark. Keyboards have v for ü."""
    if not is_latin(character):
        return syllable(character)
    parts = unicodedata.normalize("NFD", character)
    return "v" if parts.startswith("u\u0308") else parts[0]


class SoundMatcher:
    """Too loose to flag anything alone, since many words sound alike. A model weighs what it finds."""

    _sound_of = staticmethod(_blurred)  # a character of a text

    def __init__(self, entries: Iterable[str]) -> None:
        from ahocorasick_rs import AhoCorasick

        entries_of: dict[str, list[str]] = {}
        for entry in entries:
            # Dozens of characters share each syllable, so one alone would match everywhere.
            if len(entry) > 1 and not entry.isascii():
                for key in dict.fromkeys(filter(None, self._keys(entry))):
                    entries_of.setdefault(key, []).append(entry)
        self._entries, self._automaton = list(entries_of.values()), AhoCorasick(list(entries_of))

    def _keys(self, entry: str) -> list[str]:
        """The ways in which an entry may sound."""
        return ["".join(map(sound_of, fold(entry))) for sound_of in (_blurred, syllable)]

    def find_all(self, text: str) -> list[Match]:
        folded, matches = fold(text), list[Match]()
        sounds, starts, ends, length = [], {}, {}, 0
        for place, character in enumerate(folded):
            if not is_noise(character):
                sounds.append(self._sound_of(character))
                starts[length] = place
                length += len(sounds[-1])
                ends[length] = place + 1
        for number, first, last in self._automaton.find_matches_as_indexes("".join(sounds), overlapping=True):
            if first in starts and last in ends:
                start, end = starts[first], ends[last]
                if end - start > 1 and not cuts_a_word(folded, start) and not cuts_a_word(folded, end):
                    matches += [Match(start, end, entry) for entry in self._entries[number]]
        return matches


class PinyinMatcher(SoundMatcher):
    """Stricter, for lookup: each character of an entry is there as itself, as a homophone or as its pinyin."""

    _sound_of = staticmethod(_toneless)

    def __init__(self, entries: Iterable[str]) -> None:
        self._readings = {entry: _reading(entry) for entry in entries}
        self._overlap = 100 + 8 * max(map(len, self._readings), default=0)  # room for any entry in pinyin
        super().__init__(self._readings)

    def _keys(self, entry: str) -> list[str]:
        reading = self._readings[entry]
        # A text's 行 is read as xing even where the entry has it as hang.
        as_texts_read = "".join(_toneless(character) for character, _ in reading)
        return ["".join(sound for _, sound in reading), as_texts_read] if len(reading) > 1 else []

    def find_all(self, text: str) -> list[Match]:
        matches = (match for match in super().find_all(text) if self._spells(fold(match.of(text)), match.entry))
        # Pinyin is written with blanks, so only Chinese words are kept apart by one.
        return [
            match
            for match in matches
            if any(map(is_latin, fold(match.of(text))))
            or not joins_two_words(f" {text} ", match.start + 1, match.end + 1, match.entry)
        ]

    def find_longest(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The longest match at each start, from left to right. A long text is read in parts, to spare memory."""
        for first in range(0, len(text), _PART):
            before, longest = min(first, 1), dict[int, Match]()
            for match in self.find_all(text[first - before : first + _PART + self._overlap]):
                if before <= match.start < before + _PART and len(match) > len(longest.get(match.start, "")):
                    longest[match.start] = match
            shift = first - before
            yield from ((start + shift, match.end + shift, match.entry) for start, match in sorted(longest.items()))

    def _spells(self, found: str, entry: str) -> bool:
        """The letters agree already, but 先人 must not pass for 西安人, nor 银杏 for 银行."""
        rest = "".join(_toneless(c) if is_latin(c) else c for c in found if not is_noise(c))
        for character, sound in self._readings[entry]:
            if rest.startswith(sound):
                rest = rest[len(sound) :]
            elif rest and (rest[0] == character or _toneless(rest[0]) == sound):
                rest = rest[1:]
            else:
                return False
        return not rest and not crosses_a_full_stop(found, entry)


def _reading(entry: str) -> list[tuple[str, str]]:
    """Each character with its sound in this word."""
    from pypinyin import lazy_pinyin

    characters = fold(entry).replace(" ", "")
    # Each character that is not Chinese stays an item of its own.
    sounds = lazy_pinyin(characters, errors=lambda other: [*map(_toneless, other)])  # type: ignore
    return list(zip(characters, sounds, strict=True))
