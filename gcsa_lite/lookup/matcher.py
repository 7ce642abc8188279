"""The lookup that the detector uses: it folds, skips noise, and takes Latin entries as whole words.

A batch of texts is searched as one array, so that Python does some work for each match and none for each character.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
from more_itertools import sliced, split_when

from gcsa_lite.lookup import characters
from gcsa_lite.lookup.characters import NO_WORD, NOISE, Numbers, plain
from gcsa_lite.progress import batches_of
from gcsa_lite.text.spans import Match
from gcsa_lite.text.words import fold

# No match can cross it, since it ends a clause and no entry holds it.
_BETWEEN_TEXTS = "\n"
# A full table of transitions is the quickest form, but takes up to 1 kB for each byte of the keys.
_TABLE_KEY_BYTES = 50_000
# Nested entries can match many times at each place, so a long text is searched in parts of at most this many matches.
_MATCHES_AT_ONCE = 400_000
_AROUND_A_STRETCH = 60  # characters
_RUN = re.compile(r"([a-z])\1*|.", re.DOTALL)
_LETTER_RUN = re.compile(r"([a-z])\1*")

Place = tuple[int, int, str]
# The columns of an array of matches. ENTRY is the entry's number, and SKIPPED counts the noise inside the match.
START, END, ENTRY, SKIPPED = range(4)


class _Automaton:
    """Finds keys among the symbols from `first_kept` up, and skips the others."""

    def __init__(self, number_of: dict[bytes, int], first_kept: int) -> None:
        from ahocorasick_rs import BytesAhoCorasick, Implementation

        self._numbers = np.array(list(number_of.values()))
        form = Implementation.DFA if sum(map(len, number_of)) <= _TABLE_KEY_BYTES else Implementation.ContiguousNFA
        self._automaton = BytesAhoCorasick(list(number_of), implementation=form)
        self._first_kept = first_kept
        lengths = set(map(len, number_of))
        self._longest, self._part = max(lengths), _MATCHES_AT_ONCE // len(lengths)

    def search(self, symbols: Numbers) -> Iterator[Numbers]:
        """Parts of [matches, 4]."""
        kept, width = symbols >= self._first_kept, symbols.itemsize
        haystack = _as_bytes(symbols[kept])
        # For each skipped symbol, how many kept ones come before it.
        gaps = np.flatnonzero(~kept)
        gaps -= np.arange(len(gaps))
        step = self._part * width
        found = (self._found_in(haystack, first, step) for first in range(0, len(haystack), step))
        for parts in batches_of(found, len, _MATCHES_AT_ONCE // 4):  # parts with few matches are handed on together
            rows = np.concatenate(parts)
            # A symbol may take several bytes, and a match must not begin in the middle of one.
            keys, starts, ends = rows[rows[:, 1] % width == 0].T
            starts, ends = starts // width, ends // width
            before_start, before_end = gaps.searchsorted(starts, "right"), gaps.searchsorted(ends, "left")
            skipped = before_end - before_start
            yield np.column_stack([starts + before_start, ends + before_end, self._numbers[keys], skipped])

    def _found_in(self, haystack: bytes, first: int, size: int) -> Numbers:
        """The key, the first byte and the end of each match that begins in this part."""
        found = self._automaton.find_matches_as_indexes(haystack[first : first + size + self._longest], True)
        rows = np.fromiter(chain.from_iterable(found), dtype=np.intp, count=3 * len(found)).reshape(-1, 3)
        return rows[rows[:, 1] < size] + (0, first, first)


class Matcher:
    """Finds entries in texts, with offsets into each text as it was given. An entry holds no line feed."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._entries = np.array(list(entries), dtype=object)
        joined = "".join(self._entries)
        self._alphabet = characters.Alphabet(joined)
        symbols = self._alphabet.read(characters.code_points(joined))
        edges, inked = np.cumsum([0, *map(len, self._entries)]), symbols >= NOISE
        keys = _as_bytes(symbols[inked])
        key_edges = _count_before(inked, edges) * symbols.itemsize
        noise_counts = np.diff(_count_before(inked & (symbols < self._alphabet.first_solid), edges))

        # Were its symbols skipped, the entry c++ would match every c. So such an entry skips blanks alone.
        by_first_kept: dict[int, dict[bytes, int]] = {self._alphabet.first_solid: {}, NOISE: {}}
        for number, ((start, end), noisy) in enumerate(zip(pairwise(key_edges.tolist()), noise_counts, strict=True)):
            if start < end:
                by_first_kept[NOISE if noisy else self._alphabet.first_solid].setdefault(keys[start:end], number)
        self._automata = [_Automaton(numbers, first_kept) for first_kept, numbers in by_first_kept.items() if numbers]
        # [entries, 2]: what kind of word each begins and ends with.
        ends = (character for entry in self._entries for character in (entry[:1], entry[-1:]))
        self._edge_kinds = np.fromiter(map(characters.word_kind, ends), dtype=np.uint8).reshape(-1, 2)

    def __reduce__(self) -> tuple[type, tuple[list[str]]]:
        return Matcher, (list(self._entries),)  # the automata cannot be pickled, but are quick to build

    def find_all(self, text: str) -> list[Match]:
        """Every match, overlapping ones too."""
        return self.find_in([text])[0]

    def find_in(self, texts: Sequence[str], longest_only: bool = False) -> list[list[Match]]:
        """As `find_all` for each text, and far quicker."""
        return [[Match(*place) for place in places] for places in self.places_in(texts, longest_only)]

    def places_in(self, texts: Sequence[str], longest_only: bool = False) -> Sequence[Iterable[Place]]:
        """For each text, from left to right. Of those that start together, the longest comes first, or alone."""
        if not self._automata:
            return [[] for _ in texts]
        parts = []
        for rows in self._search(_BETWEEN_TEXTS.join(["", *texts, ""])):
            parts.append(_in_order(rows, longest_only) if len(rows) > _MATCHES_AT_ONCE / 8 else rows)
        rows = _in_order(np.concatenate(parts), longest_only)
        del parts
        text_starts = np.cumsum([1, *(len(text) + 1 for text in texts)])
        first_rows = rows[:, START].searchsorted(text_starts)  # of each text
        rows[:, : END + 1] -= text_starts[:-1].repeat(np.diff(first_rows))[:, None]
        bounds = pairwise(first_rows.tolist())
        if len(rows) > _MATCHES_AT_ONCE / 4:  # as tuples, so many would fill the memory
            slices_of_texts = (sliced(rows[first:last], 50_000) for first, last in bounds)
            return [chain.from_iterable(map(self._as_places, slices)) for slices in slices_of_texts]
        places = self._as_places(rows)
        return [places[first:last] for first, last in bounds]

    def _as_places(self, rows: Numbers) -> list[Place]:
        """Making an object for each match would take longer than the search does."""
        starts, ends, numbers = rows.T
        return list(zip(starts.tolist(), ends.tolist(), self._entries[numbers].tolist(), strict=True))

    def _search(self, text: str) -> Iterator[Numbers]:
        """Parts of [matches, 3], less those that cut a word or cross a full stop. `text` has no word at its ends."""
        points = characters.code_points(text)
        symbols = self._alphabet.read(points)
        for rows in chain.from_iterable(automaton.search(symbols) for automaton in self._automata):
            # [matches, 2]: the kind of word at each edge of the match, and the kind just outside that edge.
            inside = self._edge_kinds[rows[:, ENTRY]]
            outside = self._alphabet.word_kinds[points[np.c_[rows[:, START] - 1, rows[:, END]]]]
            is_word = inside != NO_WORD
            kept = ~(is_word & (outside == inside)).any(axis=1)
            needs_a_look = (rows[:, SKIPPED] > 0) | (is_word & (outside != NO_WORD)).any(axis=1)
            for row in np.flatnonzero(kept & needs_a_look):
                start, end, number, skipped = rows[row].tolist()
                kept[row] = _is_a_word(text, start, end, self._entries[number], is_word[row].any(), skipped)
            yield rows[kept, :SKIPPED].astype(np.int32)
        yield np.array(list(self._stretched(text, symbols)), dtype=np.int32).reshape(-1, 3)

    def _stretched(self, text: str, symbols: Numbers) -> Iterator[tuple[int, int, int]]:
        """As in scaaaam. Three like letters in a row are rare, so only the text around them is read again."""
        repeats = np.flatnonzero(symbols[1:] == symbols[:-1]) if self._alphabet.letters else np.arange(0)
        repeats = repeats[np.isin(symbols[repeats], self._alphabet.letters)] if len(repeats) else repeats
        triples = repeats[:-1][np.diff(repeats) == 1].tolist()
        if not triples:
            return
        groups = split_when(triples, lambda place, following: following - place > 2 * _AROUND_A_STRETCH)
        windows = [(max(0, group[0] - _AROUND_A_STRETCH), group[-1] + _AROUND_A_STRETCH) for group in groups]
        (matcher, entries_of), pieces = self._squeezed, [plain(text[first:last]) for first, last in windows]
        found = matcher.places_in([*map(squeezed, pieces)])
        for (offset, _), piece, places in zip(windows, pieces, found, strict=True):
            starts = [*(run.start() for run in _RUN.finditer(piece)), len(piece)] if places else []
            for first, last, key in places:
                start, end = starts[first], starts[last]
                numbers = [number for number, entry in entries_of[key] if _stretches(piece[start:end], entry)]
                if numbers and start > 0 and end < len(piece):  # a window's edge may cut a word
                    yield offset + start, offset + end, numbers[0]

    @cached_property
    def _squeezed(self) -> tuple["Matcher", dict[str, list[tuple[int, str]]]]:
        entries_of: dict[str, list[tuple[int, str]]] = {}
        for number, entry in enumerate(map(plain, self._entries)):
            if any("a" <= character <= "z" for character in entry):
                entries_of.setdefault(squeezed(entry), []).append((number, entry))
        return Matcher(entries_of), entries_of


def _is_a_word(text: str, start: int, end: int, entry: str, has_latin_edge: bool, skipped: int) -> bool:
    """As a reader sees it."""
    if has_latin_edge and (
        characters.is_in_a_link(text, start, entry) or not characters.stands_alone(text, start, end, entry)
    ):
        return False
    if skipped and characters.joins_two_words(text, start, end, entry):
        return False
    return not characters.crosses_a_full_stop(fold(text[start:end]), fold(entry))


def _in_order(rows: Numbers, longest_only: bool) -> Numbers:
    rows = rows[np.argsort((rows[:, START].astype(np.int64) << 32) - rows[:, END], kind="stable")]
    return rows[np.diff(rows[:, START], prepend=-1) > 0] if longest_only else rows


def _as_bytes(symbols: Numbers) -> bytes:
    """High byte first. It has few values, so the transitions that are used lie together and stay in the cache."""
    return symbols.astype(symbols.dtype.newbyteorder(">")).tobytes()


def _count_before(flags: np.ndarray, places: Numbers) -> Numbers:
    """For each place, how many flags before it are set."""
    return np.concatenate([[0], flags.cumsum()])[places]


def squeezed(text: str) -> str:
    return _LETTER_RUN.sub(r"\1", text)


def _stretches(found: str, entry: str) -> bool:
    """Three or more of one Latin letter may stand for fewer. Two may not, or good would be god."""
    runs, wanted = ([len(run[0]) for run in _LETTER_RUN.finditer(text)] for text in (found, entry))
    return runs != wanted and all(have == want or have > max(want, 2) for have, want in zip(runs, wanted, strict=False))
