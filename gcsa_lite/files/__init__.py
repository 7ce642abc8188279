"""Reading texts, word lists and labels as users save them, and writing what was found."""

from .texts import read_texts
from .word_lists import read_lexicon, starter_lexicon

__all__ = ["read_lexicon", "read_texts", "starter_lexicon"]
