"""The paper's directed word graph, with one node for each distinct character."""

from collections.abc import Iterable
from itertools import pairwise

from gcsa_lite.text.spans import Match


class WordGraph:
    """Smaller than a trie, but a path can splice two entries and so accept a word that is neither."""

    def __init__(self, entries: Iterable[str]) -> None:
        entries = list(filter(None, entries))
        self.nodes = {character for entry in entries for character in entry}
        self.edges = {pair for entry in entries for pair in pairwise(entry)}
        self.firsts = {entry[0] for entry in entries}
        self.lasts = {entry[-1] for entry in entries}

    def __len__(self) -> int:
        return len(self.nodes)

    def accepts(self, word: str) -> bool:
        return word[:1] in self.firsts and word[-1:] in self.lasts and self.edges.issuperset(pairwise(word))

    def find_all(self, text: str) -> list[Match]:
        """Every stretch of the text that is a path from a first character to a last one."""
        matches = []
        for start in range(len(text)):
            if text[start] not in self.firsts:
                continue
            for end in range(start + 1, len(text) + 1):
                if text[end - 1] in self.lasts:
                    matches.append(Match(start, end, text[start:end]))
                if (text[end - 1], text[end : end + 1]) not in self.edges:
                    break
        return matches
