"""What a character passes for, what a match may skip, and where it may begin and end.

`plain` goes further than `fold`, which also feeds the encoder, and so must leave a text as its author meant it.
One character always gives one, so offsets hold.
"""

import re
import sys
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from gcsa_lite.text.words import fold_character, segment, word_count

# As in LATIN SMALL LETTER A WITH ACUTE, LATIN LETTER SMALL CAPITAL A and NEGATIVE CIRCLED LATIN CAPITAL LETTER A.
_LATIN_NAME = re.compile(r"LATIN (?:SMALL |CAPITAL )?LETTER (?:SMALL CAPITAL )?([A-Z])(?: WITH (?!SMALL LETTER).*)?$")
APOSTROPHES = "'’ʼ´"
# A full stop is not here: between Chinese characters it is a disguise.
_CLAUSE_ENDS = frozenset(",;:!?。、…\t\n\v\f\r\x85\u2028\u2029")
_FULL_STOP = re.compile(r"\.\s")
# One point in a number, or one apostrophe in a word, belongs there. Several are a disguise.
_JOINED = re.compile(r"(?<![\d.])\d+(\.)\d+(?!\.?\d)|(?<![a-z'])[a-z]+(')[a-z]+(?!'?[a-z])")
# A number with commas between its thousands, or three groups of digits or more, as a date has.
_GROUPED = re.compile(r"(?<!\d)(\d{1,3}(,\d{3})+(?!\d)|\d+([-/.:]\d+){2,})")
_DATE = re.compile(r"\d{1,2}[-/:]\d{1,2}")
# What follows a link's host: its path, and then perhaps an id that is random letters.
_INSIDE_A_LINK = re.compile(r"[a-z0-9]\.[a-z]{2,}[/?][!-~]*$", re.IGNORECASE)
_GAP = re.compile(r"([a-z]+)\s+(?=([a-z]+))")
_WORD = re.compile("(?=..).*[aeiouy]")  # two letters or more, and a vowel: ck and s are no words
_SHORT_ENTRY, _LONGEST_LINK = 4, 300  # characters
_CONTEXT = 24  # characters
# A symbol is a number for a folded character. Those that no entry holds share one symbol for each class.
UNSEEN, BLANK, NOISE = range(3)
# What kind of word a character can be a part of. For an apostrophe, a point or what is invisible, that depends.
NO_WORD, LATIN, DIGIT, UNSURE = range(4)

Numbers = NDArray[np.integer]


def _is_usual(character: str) -> bool:
    return character.isascii() or "\u4e00" <= character <= "\u9fff"


@cache
def is_invisible(character: str) -> bool:
    """It takes no room of its own: a zero-width code or filler, an accent, an emoji's selector."""
    if _is_usual(character):
        return False
    import regex  # unlike unicodedata, it has the property Default_Ignorable_Code_Point

    return bool(regex.match(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Mn}\p{Me}]", character))


@cache
def plain_character(character: str) -> str:
    """`á`, Cyrillic `а` and `🅐` give `a`, and `❽` gives `8`."""
    folded = fold_character(character)
    if folded in APOSTROPHES:
        return "'"
    if _is_usual(folded) or is_invisible(folded):
        return folded
    if (digit := unicodedata.digit(folded, None)) is not None:
        return str(digit)
    if letter := _LATIN_NAME.search(name := unicodedata.name(folded, "")):
        return letter[1].lower()
    # Other symbols stay noise, which a match may skip. Taking × for x would let it hide a word.
    return _confusable(folded) if folded.isalpha() or name.startswith("CJK RADICAL") else folded


def _confusable(character: str) -> str:
    """By the table of UTS 39. Both cases of a letter get one answer, so that case still does not matter."""
    from confusable_homoglyphs.confusables import confusables_data

    for form in (character, character.upper()):
        for twin in (entry["c"] for entry in confusables_data.get(form, ())):
            if len(twin) == 1 and twin.isalpha() and _is_usual(twin):
                return fold_character(twin)
    return character


def plain(text: str) -> str:
    return "".join(map(plain_character, text))


def is_noise(character: str) -> bool:
    """What a match may skip. This and the next four expect folded text."""
    return is_invisible(character) or (not character.isalnum() and character not in _CLAUSE_ENDS)


def is_blank(character: str) -> bool:
    """Noise that takes no ink of its own: a space, a zero-width or control code, an accent, an emoji's selector."""
    return is_invisible(character) or (unicodedata.category(character) in ("Zs", "Cc") and is_noise(character))


def is_latin(character: str) -> bool:
    return character.isalpha() and (character < "\u0250" or "\u1e00" <= character < "\u1f00")


def cuts_a_word(text: str, position: int) -> bool:
    """Whether `position` lies inside a Latin word or a number."""
    pair = text[position - 1 : position + 1] if position else ""
    return len(pair) == 2 and (all(map(is_latin, pair)) or pair.isdecimal())


def crosses_a_full_stop(found: str, entry: str) -> bool:
    """With a space after it, a full stop does end a sentence, unless the entry has one too."""
    return "." not in entry and bool(_FULL_STOP.search(found))


def stands_alone(text: str, start: int, end: int, entry: str) -> bool:
    """Whether a match is whole words and numbers as a reader sees them: not the sb of it's B, nor the 88 of 8.8."""
    for number in _GROUPED.finditer(text, max(0, start - _CONTEXT), end + _CONTEXT):
        if number.start() < start < number.end() or number.start() < end < number.end():
            return False
    before = _visible(text, range(start - 1, -1, -1), _CONTEXT)[::-1]
    found, after = _visible(text, range(start, end), end - start), _visible(text, range(end, len(text)), _CONTEXT)
    context, start, end = before + found + after, len(before), len(before + found)
    if cuts_a_word(context, start) or cuts_a_word(context, end) or (_DATE.fullmatch(found) and entry.isdecimal()):
        return False
    for word in _JOINED.finditer(context):
        place = word.start(word.lastindex or 0)
        is_inside = start <= place < end and context[place] not in plain(entry)
        # A word may end at an apostrophe, as in scam's.
        if is_inside or place == start - 1 or (place == end and context[place] == "."):
            return False
    return True


def is_in_a_link(text: str, start: int, entry: str) -> bool:
    """There, a short Latin entry or a number falls by chance."""
    is_short = len(entry) <= _SHORT_ENTRY and entry.isascii()
    return is_short and bool(_INSIDE_A_LINK.search(text, max(0, start - _LONGEST_LINK), start))


def joins_two_words(text: str, start: int, end: int, entry: str) -> bool:
    """Whether a blank inside a match parts real words, as in pen is and 打赌 博主, and not letters, as in 赌 博."""
    for left, right in (gap.groups() for gap in _GAP.finditer(plain(text[start:end]))):
        if _WORD.match(left) and _WORD.match(right) and f"{left[-1]} {right[0]}" not in plain(entry):
            return True
    # Chinese words must both reach out of the match. The dictionary takes a second to load, so it is asked last.
    pieces = text[start:end].split()
    if len(pieces) != 2 or " " in entry or not (text[start - 1] + text[end]).isalpha():
        return False
    before, after = text[max(0, start - _CONTEXT) : start] + pieces[0], pieces[1] + text[end : end + _CONTEXT]
    words = segment(before)[-1].of(before), segment(after)[0].of(after)
    return all(len(word) > len(piece) for word, piece in zip(words, pieces, strict=True)) and any(
        map(word_count, words)
    )


def _visible(text: str, places: Iterable[int], most: int) -> str:
    characters = (plain_character(text[place]) for place in places)
    return "".join(islice((character for character in characters if not is_invisible(character)), most))


def code_points(text: str) -> Numbers:
    return np.frombuffer(text.encode("utf-32-le"), dtype="<u4")


@cache
def word_kind(character: str) -> int:
    """A Cyrillic letter of an entry is no Latin one, though it may look like it."""
    folded = fold_character(character) if character else " "
    return LATIN if is_latin(folded) else DIGIT if folded.isdigit() else NO_WORD


class Alphabet:
    """Numbers the characters of some entries, in as few bytes as will hold them, since the automaton reads bytes.

    Symbols below `first_solid` are noise, which a match may skip. That symbol itself is any other unused character.
    """

    def __init__(self, characters: str) -> None:
        inked = {folded for folded in map(plain_character, set(characters)) if not is_blank(folded)}
        noise = sorted(filter(is_noise, inked))
        self._symbol_of = {character: symbol for symbol, character in enumerate(noise, start=NOISE + 1)}
        self.first_solid = NOISE + 1 + len(noise)
        self._symbol_of |= {c: symbol for symbol, c in enumerate(sorted(inked - set(noise)), self.first_solid + 1)}
        self._symbols = np.zeros(sys.maxunicode + 1, dtype=np.min_scalar_type(self.first_solid + len(inked)))
        self.letters = [symbol for character, symbol in self._symbol_of.items() if "a" <= character <= "z"]
        self.word_kinds = np.zeros(sys.maxunicode + 1, dtype=np.uint8)

    def read(self, points: Numbers) -> Numbers:
        symbols = self._symbols.take(points)
        # Folding all of Unicode would take seconds, so a character is folded when it is first met.
        if not symbols.all():
            for point in np.flatnonzero(np.bincount(points[symbols == UNSEEN])).tolist():
                self._learn(point)
            symbols = self._symbols.take(points)
        return symbols

    def _learn(self, point: int) -> None:
        folded = plain_character(chr(point))
        self.word_kinds[point] = UNSURE if folded in "'.,-/:_=?&" or is_invisible(folded) else word_kind(folded)
        otherwise = BLANK if is_blank(folded) else NOISE if is_noise(folded) else self.first_solid
        self._symbols[point] = self._symbol_of.get(folded, otherwise)
