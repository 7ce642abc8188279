"""What a match may skip, and where it may begin and end. Everything here expects folded text."""

import re
import unicodedata

# A full stop is not here: between Chinese characters it is a disguise.
_CLAUSE_ENDS = frozenset(",;:!?。、…\t\n\v\f\r\x85\u2028\u2029")
_FULL_STOP = re.compile(r"\.\s")


def is_noise(character: str) -> bool:
    return not character.isalnum() and character not in _CLAUSE_ENDS


def is_blank(character: str) -> bool:
    """Noise that takes no ink of its own: a space, a zero-width or control code, an accent, an emoji's selector."""
    return unicodedata.category(character) in ("Zs", "Cc", "Cf", "Mn") and is_noise(character)


def is_latin(character: str) -> bool:
    return character.isalpha() and (character < "\u0250" or "\u1e00" <= character < "\u1f00")


def cuts_a_word(text: str, position: int) -> bool:
    """Whether `position` lies inside a Latin word or a number."""
    pair = text[position - 1 : position + 1] if position else ""
    return len(pair) == 2 and (all(map(is_latin, pair)) or pair.isdecimal())


def crosses_a_full_stop(found: str, entry: str) -> bool:
    """With a space after it, a full stop does end a sentence, unless the entry has one too."""
    return "." not in entry and bool(_FULL_STOP.search(found))
