"""Dependency trees, the parsers that make them, and CoNLL-U, the file format of Universal Dependencies."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from gcsa_lite.charsets import read_text
from gcsa_lite.errors import GcsaError, explained, warn_once
from gcsa_lite.progress import progress
from gcsa_lite.resources import BUNDLED_DATA, fetch, is_fetched, sha256
from gcsa_lite.text import ddparser
from gcsa_lite.text.spans import Span
from gcsa_lite.text.words import fold, segment, sentences

ROOT = -1
TREEBANK = "ud-gsdsimp"
SPACY_MODEL = "zh_core_web_sm"
SAMPLE_TREES = BUNDLED_DATA / "sample" / "trees.conllu"
_INSTALL_IT = f"install it with: python -m spacy download {SPACY_MODEL}"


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


def _from_conll(heads: list[int], relations: list[str]) -> Arcs:
    """CoNLL counts words from 1, and gives a root the head 0."""
    return Arcs([head - 1 for head in heads], relations)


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
        return one_tree(sentence, words, *_from_conll([row["head"] for row in rows], [row["deprel"] for row in rows]))


def to_conllu(trees: Iterable[Parse]) -> str:
    """Write one-sentence parses in the form that `Treebank` reads."""
    lines = []
    for tree in trees:
        lines.append(f"# text = {tree.text}")
        for number, (form, head, relation) in enumerate(zip(tree.forms, tree.heads, tree.relations, strict=True), 1):
            lines.append(f"{number}\t{form}\t_\t_\t_\t_\t{head + 1}\t{relation}\t_\t_")
        lines.append("")
    return "\n".join(lines) + "\n"


def gold_trees(split: str = "test") -> list[Parse]:
    """Trees that people drew: UD Chinese GSDSimp's. Empty unless it has been fetched, since nothing is downloaded."""
    if not is_fetched(TREEBANK):
        return []
    return Treebank(fetch(TREEBANK) / f"zh_gsdsimp-ud-{split}.conllu").trees()


@dataclass(frozen=True)
class Parser:
    """`load_parser(parser.name)` gives the same parser again. Stored trees cannot `attach` other words.

    `source` is a hash of a file of trees, so that work done with it is not reused once it is edited.
    """

    name: str
    trees: Callable[[list[str]], list[Parse]]
    split: Callable[[str], list[Span]] = sentences
    attach: Attach | None = None
    source: str = ""

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        texts_and_places = [(text, self.split(text)) for text in texts]
        trees = iter(self.trees([place.of(text) for text, places in texts_and_places for place in places]))
        return [join(text, [(place, next(trees)) for place in places]) for text, places in texts_and_places]


def load_parser(name: str = "auto") -> Parser:
    """`spacy`, `ddparser`, `chain`, `bundled` or a CoNLL-U file. `auto` is spaCy if it is installed, else `bundled`."""
    if name == "auto":
        name = "spacy" if find_spec(SPACY_MODEL) else "bundled"
    if name == "spacy":
        if not find_spec(SPACY_MODEL):
            raise GcsaError(f"spaCy's Chinese model is missing; {_INSTALL_IT}")
        return _on_jiebas_words(name, _spacy_arcs)
    if name == "chain":
        return _on_jiebas_words(name, _chains)
    if name == "bundled":
        return _stored_trees(name, SAMPLE_TREES)
    if name.lower().endswith(".conllu"):
        return _stored_trees(str(Path(name).resolve()), Path(name))
    if name.partition(":")[0] == ddparser.NAME:
        name, attach = ddparser.load(name)
        return _on_jiebas_words(name, lambda batch: [_from_conll(*columns) for columns in attach(batch)])
    choices = "auto, spacy, ddparser, chain, bundled or a .conllu file"
    raise GcsaError(f"there is no parser called {name!r}; choose {choices}")


def installed_parsers() -> dict[str, Parser]:
    """The parsers that can take any words and need no download, by their labels. The chain comes last."""
    parsers = {"spaCy": load_parser("spacy")} if find_spec(SPACY_MODEL) else {}
    if ddparser.is_installed():
        parser = load_parser(ddparser.NAME)
        parsers[ddparser.label(parser.name)] = parser
    return parsers | {"a chain": load_parser("chain")}


def _on_jiebas_words(name: str, attach: Attach) -> Parser:
    def attach_folded(batch: list[list[str]]) -> list[Arcs]:
        return attach([[fold(word) if word.isalnum() else word for word in words] for words in batch])

    def trees(batch: list[str]) -> list[Parse]:
        cut = [(sentence, segment(sentence)) for sentence in batch]
        attached = attach_folded([[word.of(sentence) for word in words] for sentence, words in cut])
        return [one_tree(sentence, words, *arcs) for (sentence, words), arcs in zip(cut, attached, strict=True)]

    return Parser(name, trees, attach=attach_folded)


def _chains(batch: list[list[str]]) -> list[Arcs]:
    """No syntax at all: each word hangs on the one before it."""
    return [Arcs(list(range(ROOT, len(words) - 1)), ["ROOT"] + ["dep"] * (len(words) - 1)) for words in batch]


@cache
def _spacy() -> Any:
    import spacy

    return spacy.load(SPACY_MODEL, exclude=["tagger", "attribute_ruler", "ner"])


def _spacy_arcs(batch: list[list[str]]) -> list[Arcs]:
    from spacy.tokens import Doc

    nlp = _spacy()
    # Left to itself, spaCy may cut a sentence into several trees.
    docs = (
        Doc(nlp.vocab, words=words, spaces=[False] * len(words), sent_starts=[True] + [False] * (len(words) - 1))
        for words in batch
    )
    # Outside a zone, spaCy keeps every word that it meets, and a long stream fills the memory.
    with nlp.memory_zone():
        return [
            Arcs([ROOT if token.head == token else token.head.i for token in doc], [token.dep_ for token in doc])
            for doc in progress(nlp.pipe(docs, batch_size=64), "parsing", len(batch))
        ]


def _stored_trees(name: str, path: Path) -> Parser:
    """Where the sample has no tree for a sentence, a chain stands in. A user's file must have them all."""
    treebank = Treebank(path)

    def tree(sentence: str) -> Parse:
        if sentence in treebank:
            return treebank.tree(sentence)
        if name != "bundled":
            raise GcsaError(f"{path} has no tree for the sentence {sentence[:40]!r}")
        warn_once(f"Text outside the sample is parsed as a chain. Real trees need spaCy's model: {_INSTALL_IT}")
        return load_parser("chain").trees([sentence])[0]

    def split(text: str) -> list[Span]:
        # A treebank's idea of one sentence may be several of ours.
        return [Span(0, len(text))] if name != "bundled" and text in treebank else sentences(text)

    return Parser(name, lambda batch: list(map(tree, batch)), split, source=sha256(path.read_bytes()))
