"""Aho-Corasick: a trie with failure links, which reads each character of the text once."""

from collections import deque
from collections.abc import Iterable

from gcsa_lite.lookup.trie import Trie
from gcsa_lite.text.spans import Match


class AhoCorasick:
    """`failure[n]` is the node of the longest proper suffix of n's prefix that is itself a prefix."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.trie = Trie(entries)
        self.failure = [0] * len(self.trie)
        self.outputs = [[self.trie.ends[node]] if node in self.trie.ends else [] for node in range(len(self.trie))]
        # Breadth first, because a node's link needs the links of all shallower nodes.
        queue = deque(self.trie.children[0].values())
        while queue:
            node = queue.popleft()
            for character, child in self.trie.children[node].items():
                self.failure[child] = self.step(self.failure[node], character)
                self.outputs[child] += self.outputs[self.failure[child]]
                queue.append(child)

    def step(self, node: int, character: str) -> int:
        while node and character not in self.trie.children[node]:
            node = self.failure[node]
        return self.trie.children[node].get(character, 0)

    def find_all(self, text: str) -> list[Match]:
        """All matches, in the order in which they end."""
        matches, node = [], 0
        for end, character in enumerate(text, start=1):
            node = self.step(node, character)
            matches += [Match(end - len(entry), end, entry) for entry in self.outputs[node]]
        return matches
