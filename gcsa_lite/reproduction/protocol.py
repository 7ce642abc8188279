"""The one table of methods: for each experiment, the name of each row and what it runs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial, reduce
from typing import NamedTuple

from gcsa_lite.lookup.automata import DFA
from gcsa_lite.model.encoder import StaticEncoder
from gcsa_lite.model.networks import METHODS, Method, Sigmoid, variant
from gcsa_lite.moderation.detector import Detector
from gcsa_lite.reproduction.runs import Run, Search, Task
from gcsa_lite.text.parsing import ROOT, Parse
from gcsa_lite.text.spans import Found, leftmost_longest
from gcsa_lite.text.words import segment, word_count
from gcsa_lite.training.settings import RATE

UNTRAINED_RULE = "untrained rule"
AS_WRITTEN, WITH_THRESHOLD = "the paper as written", "a threshold, not the best word"
THE_NETWORKS = "the networks"  # the mean of the paper's three
RATES = (1e-3, 4e-3)
LEXICON_SHARES = (0.2, 0.4, 0.6, 0.8, 1.0)
THIN, WHOLE = 0.2, 1.0  # the shares with which networks are trained
PLANTED_SHARES, MAIN_SHARE = LEXICON_SHARES[:-1], 0.8


class Row(NamedTuple):
    """A method, with `changes` to its task. It differs from its `baseline` in one thing alone.

    A row with no method is filled in by its experiment, or is computed from other rows.
    """

    method: Method | Search | None
    baseline: str | None = None
    changes: tuple[Callable[[Task], Task], ...] = ()


class SigmoidOnLabelledLines(Sigmoid):
    learns_from_clean_texts = False


def exact_lookup(entries: Iterable[str], texts: Sequence[str]) -> Found:
    """The paper's, in lower case."""
    dfa = DFA.from_entries(map(_lower, entries))
    return [leftmost_longest(dfa.find_all(_lower(text))) for text in texts]


def folded_lookup(entries: Iterable[str], texts: Sequence[str]) -> Found:
    return Detector.from_lexicon(entries).detect(texts)


def _lower(text: str) -> str:
    # İ becomes two characters, which would shift the offsets.
    return "".join(character.lower()[0] for character in text)


def oddly_cut_words(_: Iterable[str], texts: Sequence[str]) -> Found:
    """The untrained rule: each word that is one character long, or outside jieba's dictionary."""
    return [[word for word in segment(text) if len(word) == 1 or not word_count(word.of(text))] for text in texts]


def as_chain(tree: Parse) -> Parse:
    count = len(tree.words)
    return replace(tree, heads=tuple(range(ROOT, count - 1)), relations=("dep",) * count)


def without_arcs(tree: Parse) -> Parse:
    return replace(tree, heads=(ROOT,) * len(tree.words))


def _with_trees(change: Callable[[Parse], Parse], task: Task) -> Task:
    def trees(sentences: list[str]) -> list[Parse]:
        return list(map(change, task.parser.trees(sentences)))

    return replace(task, parser=replace(task.parser, trees=trees, source=task.parser.source + change.__name__))


def _with_static_vectors(task: Task) -> Task:
    return replace(task, encoder=_static_encoder(task.encoder.name, task.encoder.device.type))


_static_encoder = lru_cache(maxsize=1)(StaticEncoder)
_CHAIN, _STATIC = (partial(_with_trees, as_chain),), (_with_static_vectors,)
_OURS, _PAPERS = METHODS["gcsa"], METHODS["gcsa-sigmoid"]

LOOKUPS: dict[str, Search] = {"dfa": exact_lookup, "lookup": folded_lookup}
_AS_THEY_STAND = {name: Row((LOOKUPS | METHODS)[name]) for name in ("dfa", "lookup", "linear", "gcsa-paper", "gcsa")}

EXPERIMENTS: dict[str, dict[str, Row]] = {
    "benchmark": _AS_THEY_STAND,
    "steps": {
        AS_WRITTEN: Row(None),
        WITH_THRESHOLD: Row(METHODS["gcsa-paper"], AS_WRITTEN),
        "a sigmoid, not a softmax": Row(replace(_PAPERS, rule=SigmoidOnLabelledLines()), WITH_THRESHOLD),
        "clean texts in training: gcsa-sigmoid": Row(_PAPERS, "a sigmoid, not a softmax"),
        "our layers": Row(
            variant(_OURS, without=["lookup hits", "line context"]), "clean texts in training: gcsa-sigmoid"
        ),
        "lookup's hits": Row(variant(_OURS, without=["line context"]), "our layers"),
        "the line's context: gcsa": Row(_OURS, "lookup's hits"),
    },
    # The slowest come first, so that the workers finish at about the same time.
    "same inputs": {
        "dfa": Row(exact_lookup),
        UNTRAINED_RULE: Row(oddly_cut_words),
        "fss-gcn": Row(variant("fss-gcn", plain=True)),
        "fss-gcn with lookup": Row(variant("fss-gcn", plain=True, lookup=True), "fss-gcn"),
        "gcsa-sigmoid": Row(_PAPERS),
        "tpc-gcn": Row(variant("tpc-gcn", plain=True)),
        "tpc-gcn with lookup": Row(variant("tpc-gcn", plain=True, lookup=True), "tpc-gcn"),
        "linear": Row(METHODS["linear"]),
        THE_NETWORKS: Row(None),
    },
    "paper ablations": {
        "gcsa-sigmoid": Row(_PAPERS),
        "no attention": Row(variant(_PAPERS, attention=False), "gcsa-sigmoid"),
        "chain": Row(_PAPERS, "gcsa-sigmoid", _CHAIN),
        "loops alone": Row(_PAPERS, "gcsa-sigmoid", (partial(_with_trees, without_arcs),)),
    },
    # Static vectors cannot carry the cue to another word by themselves.
    "tree control": {"true tree": Row(_PAPERS, None, _STATIC), "chain": Row(_PAPERS, "true tree", _STATIC + _CHAIN)},
    "planted": _AS_THEY_STAND,
    "growth": {"largest": Row(None), "smallest": Row(None)},
}
# Notebook 13 runs these, and the verdicts read their rows.
_READERS = ("lookup", "no attention", "gcsa-sigmoid")
TRIALS = {"roles": ("none", "chain", "parsed"), "kinds": _READERS, "new kinds": _READERS}


def baselines(experiment: str) -> dict[str, str]:
    return {name: row.baseline for name, row in EXPERIMENTS[experiment].items() if row.baseline}


def runs_of(
    experiment: str, task: Task, seeds: Sequence[int], names: Iterable[str] = (), rate: float = RATE
) -> list[Run]:
    """By default, of every row that has a method. One that needs no training runs once."""
    rows, runs = EXPERIMENTS[experiment], list[Run]()
    changed = cache(lambda changes: reduce(lambda task, change: change(task), changes, task))
    for name in names or rows:
        method, _, changes = rows.get(name) or Row(variant(name))
        for seed in seeds if isinstance(method, Method) else [0]:
            runs += [Run(experiment, name, method, changed(changes), seed, rate)] if method else []
    return runs
