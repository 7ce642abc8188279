"""Texts: spans, words and dependency trees. Notebooks 02 and 03 teach them."""

from typing import TYPE_CHECKING

from gcsa_lite.doors import front_door

if TYPE_CHECKING:
    from .parsing import installed_parsers, load_parser
    from .spans import Document, Span, characters, half_covered, leftmost_longest, merge_words
    from .trees import Parse, gold_trees, to_conllu
    from .words import fold, preprocess, segment, stop_words, word_count
if TYPE_CHECKING:  # only for benchmarks/
    from .spans import WholeText

__all__, __getattr__, __dir__ = front_door(__name__)
