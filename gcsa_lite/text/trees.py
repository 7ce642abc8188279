"""The dependency trees of a text, whichever parser made them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from gcsa_lite.text.spans import Span

ROOT = -1


class Arcs(NamedTuple):
    """The head and the relation of each word of one sentence."""

    heads: list[int]
    relations: list[str]


# The heart of a parser: from sentences, as lists of words, to their arcs.
Attach = Callable[[list[list[str]]], list[Arcs]]


@dataclass(frozen=True)
class Parse:
    """One tree per sentence. Word i depends on word `heads[i]`, or is the root of its sentence."""

    text: str
    words: tuple[Span, ...]
    heads: tuple[int, ...]
    relations: tuple[str, ...]
    sentence_of: tuple[int, ...]

    @property
    def forms(self) -> list[str]:
        return [word.of(self.text) for word in self.words]

    @property
    def arcs(self) -> list[tuple[int, int, str]]:
        """(head, dependent, relation) for every word but the roots."""
        return [(head, word, self.relations[word]) for word, head in enumerate(self.heads) if head != ROOT]


def one_tree(text: str, words: Iterable[Span], heads: Iterable[int], relations: Iterable[str]) -> Parse:
    words = tuple(words)
    return Parse(text, words, tuple(heads), tuple(relations), (0,) * len(words))


def join(text: str, trees: Iterable[tuple[Span, Parse]]) -> Parse:
    """Put the trees of a text's sentences, each given with its place in the text, into one parse."""
    words: list[Span] = []
    heads: list[int] = []
    relations: list[str] = []
    sentence_of: list[int] = []
    for number, (sentence, tree) in enumerate(trees):
        heads += [head if head == ROOT else head + len(words) for head in tree.heads]
        words += [Span(sentence.start + word.start, sentence.start + word.end) for word in tree.words]
        relations += tree.relations
        sentence_of += [number] * len(tree.words)
    return Parse(text, tuple(words), tuple(heads), tuple(relations), tuple(sentence_of))
