"""Reading texts, word lists and labels as users save them, and writing what was found."""

from .labels import read_labelled
from .texts import read_texts
from .word_lists import read_lexicon, starter_lexicon
