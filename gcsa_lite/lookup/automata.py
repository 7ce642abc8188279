"""Four ways to store a lexicon and find its entries, as notebook 01 builds them. They are plain, and not quick."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

from gcsa_lite.text.spans import Match

DEAD = -1


class Trie:
    """The sensitive-word tree, with one node for each distinct prefix.

    Nodes are numbers, and 0 is the root. `ends` maps the last node of each entry to that entry.
    """

    def __init__(self, entries: Iterable[str]) -> None:
        self.children: list[dict[str, int]] = [{}]
        self.ends: dict[int, str] = {}
        for entry in filter(None, entries):
            node = 0
            for character in entry:
                if character not in self.children[node]:
                    self.children[node][character] = len(self.children)
                    self.children.append({})
                node = self.children[node][character]
            self.ends[node] = entry

    def __len__(self) -> int:
        return len(self.children)

    def find_all(self, text: str) -> list[Match]:
        """Walk down from the root at every position of the text."""
        matches = []
        for start in range(len(text)):
            node = 0
            for position in range(start, len(text)):
                if text[position] not in self.children[node]:
                    break
                node = self.children[node][text[position]]
                if node in self.ends:
                    matches.append(Match(start, position + 1, self.ends[node]))
        return matches


@dataclass(frozen=True)
class DFA:
    """The trie in the paper's notation. A pair that `transitions` lacks leads to DEAD, which nothing leaves."""

    states: frozenset[int]  # K
    symbols: frozenset[str]  # Σ
    transitions: Mapping[tuple[int, str], int]  # M
    start: int  # S
    accepting: frozenset[int]  # F

    @classmethod
    def from_entries(cls, entries: Iterable[str]) -> "DFA":
        trie = Trie(entries)
        nodes = enumerate(trie.children)
        transitions = {(node, symbol): child for node, children in nodes for symbol, child in children.items()}
        symbols = frozenset(symbol for _, symbol in transitions)
        return cls(frozenset(range(len(trie))) | {DEAD}, symbols, transitions, 0, frozenset(trie.ends))

    def step(self, state: int, symbol: str) -> int:
        return self.transitions.get((state, symbol), DEAD)

    def trace(self, word: str) -> list[int]:
        """The start state, and then the state after each symbol."""
        states = [self.start]
        for symbol in word:
            states.append(self.step(states[-1], symbol))
        return states

    def accepts(self, word: str) -> bool:
        return self.trace(word)[-1] in self.accepting

    def find_all(self, text: str) -> list[Match]:
        """Run the automaton from every position until it dies."""
        matches = []
        for start in range(len(text)):
            state, end = self.start, start
            while state != DEAD and end < len(text):
                state, end = self.step(state, text[end]), end + 1
                if state in self.accepting:
                    matches.append(Match(start, end, text[start:end]))
        return matches


class WordGraph:
    """One node for each character. It is smaller than a trie, but a path can splice two entries into a third word."""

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


class AhoCorasick:
    """A trie with failure links, which reads each character of the text once.

    `failure[n]` is the node of the longest proper suffix of n's prefix that is itself a prefix.
    """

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
