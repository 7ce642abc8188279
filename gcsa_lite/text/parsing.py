"""Dependency parsers. Each turns sentences into trees, and `Parser` joins those into texts."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gcsa_lite.errors import GcsaError
from gcsa_lite.progress import progress
from gcsa_lite.resources import BUNDLED_DATA
from gcsa_lite.text.folding import fold
from gcsa_lite.text.segmenting import segment, sentences
from gcsa_lite.text.spans import Span
from gcsa_lite.text.treebank import Treebank
from gcsa_lite.text.trees import ROOT, Parse, join, one_tree

SPACY_MODEL = "zh_core_web_sm"
SAMPLE_TREES = BUNDLED_DATA / "sample" / "trees.conllu"
_INSTALL_SPACY_MODEL = f"install it with: python -m spacy download {SPACY_MODEL}"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Parser:
    """`load_parser(parser.name)` gives the same parser again."""

    name: str
    trees: Callable[[list[str]], list[Parse]]
    split: Callable[[str], list[Span]] = sentences

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        places = [self.split(text) for text in texts]
        trees = iter(self.trees([place.of(text) for text, own in zip(texts, places, strict=True) for place in own]))
        return [join(text, [(place, next(trees)) for place in own]) for text, own in zip(texts, places, strict=True)]


def load_parser(name: str = "auto") -> Parser:
    """`spacy`, `chain`, `bundled` or a CoNLL-U file. `auto` is spaCy where it is installed, and else `bundled`."""
    if name == "auto":
        name = "spacy" if find_spec(SPACY_MODEL) else "bundled"
    if name == "spacy":
        if not find_spec(SPACY_MODEL):
            raise GcsaError(f"spaCy's Chinese model is missing; {_INSTALL_SPACY_MODEL}")
        return Parser(name, _spacy_trees)
    if name == "chain":
        return Parser(name, lambda batch: [_chain(sentence) for sentence in batch])
    if name == "bundled":
        return Parser(name, partial(_bundled_trees, Treebank(SAMPLE_TREES)))
    if name.lower().endswith(".conllu"):
        return _file_parser(Path(name))
    raise GcsaError(f"there is no parser called {name!r}; choose auto, spacy, chain, bundled or a .conllu file")


def _chain(sentence: str) -> Parse:
    """No syntax at all: each word hangs on the one before it."""
    words = segment(sentence)
    return one_tree(sentence, words, range(ROOT, len(words) - 1), ["ROOT"] + ["dep"] * (len(words) - 1))


@cache
def _spacy() -> Any:
    import spacy

    return spacy.load(SPACY_MODEL, exclude=["tagger", "attribute_ruler", "ner"])


def _spacy_trees(batch: list[str]) -> list[Parse]:
    from spacy.tokens import Doc

    nlp, segmented = _spacy(), [segment(sentence) for sentence in batch]
    docs = (
        Doc(
            nlp.vocab,
            words=[fold(word.of(sentence)) if word.of(sentence).isalnum() else word.of(sentence) for word in words],
            spaces=[False] * len(words),
            # Left to itself, spaCy may cut a sentence into several trees.
            sent_starts=[True] + [False] * (len(words) - 1),
        )
        for sentence, words in zip(batch, segmented, strict=True)
    )
    return [
        one_tree(sentence, words, [ROOT if t.head == t else t.head.i for t in doc], [t.dep_ for t in doc])
        for sentence, words, doc in zip(
            progress(batch, "parsing"), segmented, nlp.pipe(docs, batch_size=64), strict=True
        )
    ]


def _bundled_trees(treebank: Treebank, batch: list[str]) -> list[Parse]:
    if not all(sentence in treebank for sentence in batch):
        _say_chains_are_used()
    return [treebank.tree(sentence) if sentence in treebank else _chain(sentence) for sentence in batch]


@cache
def _say_chains_are_used() -> None:
    log.warning("Text outside the sample is parsed as a chain. Real trees need spaCy's model: %s", _INSTALL_SPACY_MODEL)


def _file_parser(path: Path) -> Parser:
    treebank = Treebank(path)

    def trees(batch: list[str]) -> list[Parse]:
        for sentence in batch:
            if sentence not in treebank:
                raise GcsaError(f"{path} has no tree for the sentence {sentence[:40]!r}")
        return [treebank.tree(sentence) for sentence in batch]

    # A treebank's idea of one sentence may be several of ours.
    return Parser(
        str(path.resolve()), trees, lambda text: [Span(0, len(text))] if text in treebank else sentences(text)
    )
