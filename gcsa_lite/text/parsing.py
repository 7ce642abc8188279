"""Dependency parsers. Each turns sentences into trees, and `Parser` joins those into texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gcsa_lite.errors import GcsaError, warn_once
from gcsa_lite.progress import progress
from gcsa_lite.resources import BUNDLED_DATA, sha256
from gcsa_lite.text import ddparser
from gcsa_lite.text.spans import Span
from gcsa_lite.text.trees import ROOT, Arcs, Attach, Parse, Treebank, join, one_tree
from gcsa_lite.text.words import fold, segment, sentences

SPACY_MODEL = "zh_core_web_sm"
SAMPLE_TREES = BUNDLED_DATA / "sample" / "trees.conllu"
_INSTALL_IT = f"install it with: python -m spacy download {SPACY_MODEL}"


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
        return _on_jiebas_words(*ddparser.load(name))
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
