"""Dependency trees, whichever parser made them, and CoNLL-U, the file format of Universal Dependencies."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gcsa_lite.charsets import read_text
from gcsa_lite.errors import GcsaError, explained
from gcsa_lite.resources import fetch, is_fetched
from gcsa_lite.text.spans import Span

ROOT = -1
TREEBANK = "ud-gsdsimp"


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


def _squeeze(text: str) -> str:
    return "".join(text.split())


class Treebank:
    """The trees of a file, found by their sentences. The file's own words replace jieba's."""

    def __init__(self, path: Path) -> None:
        import conllu
        from conllu.exceptions import ParseException

        with explained(f"{path} is not CoNLL-U", ParseException):
            blocks = conllu.parse(read_text(path))
        self._rows: dict[str, conllu.TokenList] = {}
        for number, block in enumerate(blocks, start=1):
            # Ranges such as 1-2 and empty nodes such as 1.1 are not words of the tree.
            rows = block.filter(id=lambda id_: isinstance(id_, int))
            if not all(row.get("head") in range(len(rows) + 1) and row.get("deprel") for row in rows):
                raise GcsaError(f"{path}, sentence {number}: a word lacks a relation, or a head within the sentence")
            self._rows[_squeeze("".join(row["form"] for row in rows))] = rows

    def __contains__(self, sentence: str) -> bool:
        return _squeeze(sentence) in self._rows

    def trees(self) -> list[Parse]:
        return [self.tree(sentence) for sentence in self._rows]

    def tree(self, sentence: str) -> Parse:
        rows = self._rows[_squeeze(sentence)]
        places = (place for place, character in enumerate(sentence) if not character.isspace())
        taken = [[next(places) for _ in _squeeze(row["form"])] for row in rows]
        words = [Span(positions[0], positions[-1] + 1) for positions in taken]
        return one_tree(sentence, words, [row["head"] - 1 for row in rows], [row["deprel"] for row in rows])


def to_conllu(trees: Iterable[Parse]) -> str:
    """Write one-sentence parses in the form that `Treebank` reads."""
    lines = []
    for tree in trees:
        lines.append(f"# text = {tree.text}")
        for number, (form, head, relation) in enumerate(zip(tree.forms, tree.heads, tree.relations, strict=True), 1):
            lines.append(f"{number}\t{form}\t_\t_\t_\t_\t{0 if head == ROOT else head + 1}\t{relation}\t_\t_")
        lines.append("")
    return "\n".join(lines) + "\n"


def gold_trees(split: str = "test") -> list[Parse]:
    """Trees that people drew: UD Chinese GSDSimp's. Empty unless it has been fetched, since nothing is downloaded."""
    if not is_fetched(TREEBANK):
        return []
    return Treebank(fetch(TREEBANK) / f"zh_gsdsimp-ud-{split}.conllu").trees()
