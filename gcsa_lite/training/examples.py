"""From a data set to the graphs that training reads. They are made once, however many networks learn from them."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from itertools import repeat
from typing import Any

import torch
from torch import Tensor

from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.features import FeatureConfig, Features, MatchCounts, TextGraph, relation_labels
from gcsa_lite.model.pipeline import Model
from gcsa_lite.text.parsing import Parser
from gcsa_lite.text.spans import Document, Found, Span, characters, half_covered, label_of, merge_words
from gcsa_lite.text.words import fold, lines
from gcsa_lite.training.datasets import Dataset, thread_digit
from gcsa_lite.training.metrics import labelled_words

# For each training line, the tenth of the data that its text lies in.
Folds = dict[Document, int]


class Split:
    """Labelled texts that are scored again and again, such as dev. They are read once, just as `detect` reads them."""

    def __init__(self, documents: Sequence[Document], features: Features) -> None:
        self.documents, self.features = documents, features
        self.passages = features.passages([document.text for document in documents])
        self.parses = features.parser.parse([passage.text for passage in self.passages.distinct])
        self.graphs = features.graphs(self.parses)

    def with_features(self, features: Features) -> "Split":
        """For another lexicon, which changes only the hits."""
        hits = features.hits.tensors(self.parses, repeat(features.config.match_counts))
        changed = copy(self)
        changed.features = features
        changed.graphs = [copy(graph).update(new) for graph, new in zip(self.graphs, hits, strict=True)]
        return changed


class Scored:
    """A model's scores on a split, with the split's lexicon. Any threshold can be tried on them."""

    def __init__(self, model: Model, split: Split) -> None:
        self.split, self._model = split, replace(model, features=split.features)
        self.scores = self._model.scores(split.graphs)

    def spans(self, threshold: float | None) -> Found:
        model = replace(self._model, threshold=threshold)
        return self.split.passages.by_text(list(map(model.spans, self.split.parses, self.scores)))


@dataclass(frozen=True, repr=False)
class Examples:
    """Each graph of `train` has the targets `y`, and the entries that are `visible` to it."""

    dataset: Dataset
    features: Features
    train: list[TextGraph]
    dev: Split
    everyday: Split | None


def make_examples(
    dataset: Dataset, encoder: Encoder, parser: Parser, tuned_layers: int = 0, disguised: float = 0
) -> Examples:
    """`disguised` is the share of labelled lines that get a disguised copy."""
    fold_of = distinct_lines(document for document in dataset.train if not is_sensitive_somewhere(document))
    hints = sorted({*dataset.hints, *(word for word in labelled_words(dataset.train) if len(word) == 1)})
    all_counts, counts_without = count_matches(fold_of, [*dataset.lexicon, *hints])
    visible = out_of_fold_entries(fold_of, list(dataset.lexicon)) if dataset.hide_own_labels else {}
    fold_of |= {copy: fold_of[line] for line, copy in disguised_copies(list(fold_of), disguised)}
    # These come after the counts, since nobody knows which of their matches are sensitive.
    sensitive_texts = {text: thread_digit(text.text) for text in dataset.train if is_sensitive_somewhere(text)}
    fold_of |= sensitive_texts

    parses = parser.parse([line.text for line in fold_of])
    config = FeatureConfig(relation_labels(parses), list(dataset.lexicon), hints, all_counts, tuned_layers)
    features = Features(config, encoder, parser, dataset.lexicon)
    counts = [counts_without.get(number, all_counts) for number in fold_of.values()]
    graphs = features.graphs(parses, match_counts=counts)
    for graph, parse, line in zip(graphs, parses, fold_of, strict=True):
        graph.y = torch.tensor(half_covered(parse.words, line.spans), dtype=torch.bool)
        graph.visible = visible.get(fold_of[line], torch.ones(1, len(dataset.lexicon), dtype=torch.bool))
        if sensitive_texts:
            graph.somewhere = torch.tensor([line in sensitive_texts])
    graphs = [graph for graph in graphs if graph.num_nodes]
    everyday = Split([Document("", text) for text in dataset.everyday], features) if dataset.everyday else None
    return Examples(dataset, features, graphs, Split(dataset.dev, features), everyday)


def is_sensitive_somewhere(document: Document) -> bool:
    return bool(label_of(document)) and not document.spans


def distinct_lines(documents: Iterable[Document]) -> Folds:
    fold_of: Folds = {}
    for document in documents:
        for line in lines(document.text):
            clipped = (Span(max(s.start, line.start), min(s.end, line.end)) for s in document.spans)
            spans = tuple(Span(s.start - line.start, s.end - line.start) for s in clipped if s.start < s.end)
            fold_of.setdefault(Document("", line.of(document.text), spans), thread_digit(document.text))
    return fold_of


def count_matches(fold_of: Folds, words: Iterable[str]) -> tuple[MatchCounts, dict[int, MatchCounts]]:
    """The counts of all folds together, and for each fold the counts of all the others."""
    matcher, matches = Matcher(words), []
    for (line, number), found in zip(fold_of.items(), matcher.find_in([line.text for line in fold_of]), strict=True):
        for match in found:
            is_labelled = any(span.start <= match.start and match.end <= span.end for span in line.spans)
            matches.append((number, fold(match.entry), is_labelled))

    def without(left_out: int | None) -> MatchCounts:
        seen = Counter(word for number, word, _ in matches if number != left_out)
        labelled = Counter(word for number, word, is_labelled in matches if is_labelled and number != left_out)
        return {word: (labelled[word], total) for word, total in sorted(seen.items())}

    return without(None), {number: without(number) for number in set(fold_of.values())}


def out_of_fold_entries(fold_of: Folds, entries: Sequence[str]) -> dict[int, Tensor]:
    """For each fold, [1, entries]: False for an entry that is labelled in that fold alone.

    A lexicon made from the labels holds every training answer. Unless those are hidden, the model learns
    to copy lookup, and never meets a word that the lexicon lacks.
    """
    labelled_in: dict[str, set[int]] = {}
    for line, number in fold_of.items():
        for span in line.spans:
            labelled_in.setdefault(fold(span.of(line.text)), set()).add(number)
    entry_folds = [labelled_in.get(fold(entry)) for entry in entries]
    return {number: torch.tensor([[folds != {number} for folds in entry_folds]]) for number in set(fold_of.values())}


def _readings(word: str) -> list[str]:
    """One item for each character, read in the context of the word."""
    from pypinyin import lazy_pinyin

    return lazy_pinyin(word, errors=list)  # type: ignore[arg-type]


@cache
def _characters_by_sound() -> dict[str, list[str]]:
    # The first level of GB 2312 holds the 3,755 commonest characters.
    codes = b"".join(bytes([row, cell]) for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF))
    table: dict[str, list[str]] = {}
    for character in codes[: 2 * 3755].decode("gb2312"):
        table.setdefault(_readings(character)[0], []).append(character)
    return table


def _homophones(word: str, rng: random.Random) -> str:
    disguised = ""
    for character, sound in zip(word, _readings(word), strict=True):
        others = [other for other in _characters_by_sound().get(sound, []) if other != character]
        disguised += character if sound == character else rng.choice(others or [character])
    return disguised


@cache
def _traditional() -> Any:
    from opencc import OpenCC

    return OpenCC("s2t")


DISGUISES: dict[str, Callable[[str, random.Random], str]] = {
    "homophones": _homophones,
    "pinyin": lambda word, rng: "".join(_readings(word)),
    "symbols": lambda word, rng: rng.choice("*.-_/~#@ ").join(word),
    "traditional": lambda word, rng: _traditional().convert(word),
}


def disguise(document: Document, kind: str, rng: random.Random) -> Document:
    """Disguise every labelled word, as a writer who dodges a filter would. Labels that overlap or touch become one."""
    places = sorted(characters(document.spans))
    text, spans, done = "", [], 0
    for span in merge_words(document.text, [Span(place, place + 1) for place in places], [True] * len(places)):
        text += document.text[done : span.start]
        word = DISGUISES[kind](span.of(document.text), rng)
        spans.append(Span(len(text), len(text) + len(word)))
        text, done = text + word, span.end
    return replace(document, text=text + document.text[done:], spans=tuple(spans))


def disguised_copies(documents: Sequence[Document], share: float) -> list[tuple[Document, Document]]:
    """(original, copy) for a share of the labelled texts. Folding already undoes traditional characters."""
    rng, labelled = random.Random(0), [document for document in documents if document.spans]
    chosen = rng.sample(labelled, round(share * len(labelled)))
    return [(line, disguise(line, rng.choice(["homophones", "pinyin", "symbols"]), rng)) for line in chosen]
