"""Finding the entries of a lexicon in a text. Notebooks 01 and 02 teach it. Nothing here imports torch."""

from .automata import DEAD, DFA, AhoCorasick, Trie, WordGraph
