"""The sensitive-word tree: a trie with one node for each distinct prefix."""

from collections.abc import Iterable

from gcsa_lite.text.spans import Match


class Trie:
    """Nodes are numbers, and 0 is the root. `ends` maps the last node of each entry to that entry."""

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
