"""The lookup that the detector uses: it folds, skips noise, and takes Latin entries as whole words."""

from collections.abc import Iterable, Sequence

from ahocorasick_rs import AhoCorasick

from gcsa_lite.text.folding import fold
from gcsa_lite.text.spans import Match, Span, leftmost_longest

# As they are after folding. A full stop is not here: between Chinese characters it is a disguise.
_CLAUSE_ENDS = frozenset(",;:!?。、…\n\r\t")


def is_noise(character: str) -> bool:
    return not character.isalnum() and character not in _CLAUSE_ENDS


def _is_latin(character: str) -> bool:
    return character.isalpha() and character < "\u0250"


def cuts_a_word(text: str, position: int) -> bool:
    """Whether `position` lies inside a Latin word or a number."""
    pair = text[position - 1 : position + 1] if position else ""
    return len(pair) == 2 and (all(map(_is_latin, pair)) or pair.isdecimal())


class _Automaton:
    def __init__(self, entry_of: dict[str, str]) -> None:
        self._entries = list(entry_of.values())
        self._automaton = AhoCorasick(list(entry_of))

    def search(self, folded: str, places: Sequence[int]) -> list[Match]:
        """Search only the characters at `places`, and give offsets into the whole text."""
        found = self._automaton.find_matches_as_indexes("".join(folded[place] for place in places), overlapping=True)
        return [Match(places[start], places[end - 1] + 1, self._entries[number]) for number, start, end in found]


class Matcher:
    """Finds entries in a text, with offsets into the text as it was given."""

    def __init__(self, entries: Iterable[str]) -> None:
        plain: dict[str, str] = {}
        with_symbols: dict[str, str] = {}
        for entry in filter(None, entries):
            key = fold(entry)
            # Were its symbols skipped, the entry c++ would match every c.
            (with_symbols if any(map(is_noise, key)) else plain).setdefault(key, entry)
        self._plain = _Automaton(plain)
        self._with_symbols = _Automaton(with_symbols) if with_symbols else None

    def find_all(self, text: str) -> list[Match]:
        """Every match, overlapping ones too."""
        folded = fold(text)
        matches = self._plain.search(folded, [place for place, c in enumerate(folded) if not is_noise(c)])
        if self._with_symbols:
            matches += self._with_symbols.search(folded, range(len(folded)))
        return [m for m in matches if not cuts_a_word(folded, m.start) and not cuts_a_word(folded, m.end)]

    def find(self, text: str, allowed: Sequence[Span] = ()) -> list[Match]:
        """The leftmost-longest matches among those that no allowed span contains."""
        return leftmost_longest(match for match in self.find_all(text) if not lies_within(match, allowed))


def lies_within(span: Span, others: Iterable[Span]) -> bool:
    return any(other.start <= span.start and span.end <= other.end for other in others)
