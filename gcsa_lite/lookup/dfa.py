"""The trie as a deterministic finite automaton, in the paper's notation (K, Σ, M, S, F)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gcsa_lite.lookup.trie import Trie
from gcsa_lite.text.spans import Match

DEAD = -1


@dataclass(frozen=True)
class DFA:
    """A pair that `transitions` lacks leads to the state DEAD, which nothing leaves."""

    states: frozenset[int]  # K
    symbols: frozenset[str]  # Σ
    transitions: Mapping[tuple[int, str], int]  # M
    start: int  # S
    accepting: frozenset[int]  # F

    @classmethod
    def from_entries(cls, entries: Iterable[str]) -> "DFA":
        trie = Trie(entries)
        transitions = {
            (node, symbol): child for node, children in enumerate(trie.children) for symbol, child in children.items()
        }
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
