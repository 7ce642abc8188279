"""Texts: spans, words and dependency trees. Notebooks 02 and 04 teach them."""

from .parsing import Parse, gold_trees, installed_parsers, load_parser, to_conllu
from .spans import Document, Span, characters, half_covered, leftmost_longest, merge_words
from .words import fold, preprocess, segment, stop_words, word_count
