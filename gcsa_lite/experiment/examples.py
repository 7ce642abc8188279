"""From a data set to the graphs that training reads. They are made once, however many networks learn from them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from gcsa_lite.experiment.datasets import Dataset
from gcsa_lite.experiment.disguises import disguised_copies
from gcsa_lite.experiment.metrics import labelled_words, score
from gcsa_lite.experiment.toxirewrite import thread_digit
from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.graph import TextGraph, relation_labels
from gcsa_lite.model.hits import TrackRecord
from gcsa_lite.model.networks import flag_words
from gcsa_lite.model.tagger import Blueprint, Tagger
from gcsa_lite.text.folding import fold
from gcsa_lite.text.parsing import Parser
from gcsa_lite.text.segmenting import lines
from gcsa_lite.text.spans import Document, Span, half_covered, merge_words
from gcsa_lite.text.trees import Parse

# Nearest to 0.5 first, so that a tie on dev goes to the least extreme threshold.
THRESHOLDS = sorted((step / 20 for step in range(1, 20)), key=lambda threshold: abs(threshold - 0.5))


@dataclass(frozen=True, repr=False)
class Split:
    """Labelled texts, ready for a network to score."""

    documents: Sequence[Document]
    parses: Sequence[Parse]
    graphs: Sequence[TextGraph]
    entry_vectors: Tensor

    @classmethod
    def of(cls, documents: Sequence[Document], tagger: Tagger) -> "Split":
        parses = tagger.parser.parse([document.text for document in documents])
        return cls(documents, parses, tagger.graphs(parses), tagger.entry_vectors)

    def spans(self, scores: Sequence[Sequence[float]], threshold: float | None) -> list[list[Span]]:
        return [
            merge_words(parse.text, parse.words, flag_words(own, parse.sentence_of, threshold))
            for parse, own in zip(self.parses, scores, strict=True)
        ]

    def best_f1(self, scores: Sequence[Sequence[float]], argmax: bool = False) -> tuple[float, float | None]:
        """The highest F1, and the threshold that gives it. The paper's `argmax` has no threshold."""
        choices = [None] if argmax else THRESHOLDS
        outcomes = [(score(self.documents, self.spans(scores, choice))["f1"], choice) for choice in choices]
        return max(outcomes, key=lambda outcome: outcome[0])


@dataclass(frozen=True, repr=False)
class Examples:
    """`tagger` is untrained. Each graph of `train` has the targets `y`, and the entries that are `visible` to it."""

    tagger: Tagger
    train: list[TextGraph]
    dev: Split


def make_examples(
    dataset: Dataset, encoder: Encoder, parser: Parser, tuned_layers: int = 0, disguised: float = 0
) -> Examples:
    """`disguised` is the share of labelled lines that get a disguised copy."""
    fold_of = distinct_lines(dataset.train)
    hints = sorted({*dataset.hints, *(word for word in labelled_words(dataset.train) if len(word) == 1)})
    whole, without_fold = track_records(fold_of, [*dataset.lexicon, *hints])
    visible = out_of_fold_entries(fold_of, list(dataset.lexicon), dataset.hide_own_labels)
    fold_of |= {copy: fold_of[line] for line, copy in disguised_copies(list(fold_of), disguised)}

    parses = parser.parse([line.text for line in fold_of])
    blueprint = Blueprint(
        "gcsa", dataset.name, tuned_layers, relation_labels(parses), list(dataset.lexicon), hints, whole
    )
    tagger = Tagger(blueprint, encoder, parser, dataset.lexicon)
    graphs = tagger.graphs(parses, records=[without_fold[own] for own in fold_of.values()])
    for graph, parse, (line, own) in zip(graphs, parses, fold_of.items(), strict=True):
        graph.y = torch.tensor(half_covered(parse.words, line.spans), dtype=torch.bool)
        graph.visible = visible[own]
    return Examples(tagger, [graph for graph in graphs if graph.num_nodes], Split.of(dataset.dev, tagger))


def distinct_lines(documents: Iterable[Document]) -> dict[Document, int]:
    """Each line once, with its fold: the tenth of the data that its text lies in."""
    fold_of: dict[Document, int] = {}
    for document in documents:
        for line in lines(document.text):
            clipped = (Span(max(s.start, line.start), min(s.end, line.end)) for s in document.spans)
            spans = tuple(Span(s.start - line.start, s.end - line.start) for s in clipped if s.start < s.end)
            fold_of.setdefault(Document("", line.of(document.text), spans), thread_digit(document.text))
    return fold_of


def track_records(fold_of: dict[Document, int], words: Iterable[str]) -> tuple[TrackRecord, dict[int, TrackRecord]]:
    """The record of all folds together, and for each fold the record of all the others."""
    matcher = Matcher(words)
    labelled: dict[int, Counter[str]] = {own: Counter() for own in fold_of.values()}
    seen: dict[int, Counter[str]] = {own: Counter() for own in fold_of.values()}
    for line, own in fold_of.items():
        matches = matcher.find_all(line.text)
        seen[own].update(fold(match.entry) for match in matches)
        inside = (m for m in matches if any(s.start <= m.start and m.end <= s.end for s in line.spans))
        labelled[own].update(fold(match.entry) for match in inside)

    def without(left_out: int | None) -> TrackRecord:
        hits, totals = (sum((c[own] for own in c if own != left_out), Counter[str]()) for c in (labelled, seen))
        return {word: (hits[word], total) for word, total in sorted(totals.items())}

    return without(None), {own: without(own) for own in seen}


def out_of_fold_entries(fold_of: dict[Document, int], entries: Sequence[str], hide: bool = True) -> dict[int, Tensor]:
    """For each fold, [1, entries]: False for an entry that is labelled in that fold alone.

    A lexicon made from the labels holds every training answer. Unless those are hidden, the model learns
    to copy lookup, and never meets a word that the lexicon lacks.
    """
    folds_of: dict[str, set[int]] = {}
    for line, own in fold_of.items() if hide else ():
        for span in line.spans:
            folds_of.setdefault(fold(span.of(line.text)), set()).add(own)
    return {own: torch.tensor([[folds_of.get(fold(e)) != {own} for e in entries]]) for own in set(fold_of.values())}
