"""Folding case, width and traditional characters. One character always gives one, so offsets hold."""

import unicodedata
from functools import cache

from opencc import OpenCC


@cache
def _simplifier() -> OpenCC:
    return OpenCC("t2s")


@cache
def _fold_character(character: str) -> str:
    for step in (lambda c: unicodedata.normalize("NFKC", c), str.lower, _simplifier().convert):
        if len(folded := step(character)) == 1:
            character = folded
    return character


def fold(text: str) -> str:
    """`ＤＩＹ電腦` becomes `diy电脑`."""
    return "".join(map(_fold_character, text))
