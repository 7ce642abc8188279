"""The one table of methods: for each experiment, the name of each row and what it runs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from gcsa_lite.lookup.automata import DFA
from gcsa_lite.model.networks import METHODS, Method, Sigmoid, variant
from gcsa_lite.moderation.detector import Detector
from gcsa_lite.reproduction.runs import Run, Search, Task
from gcsa_lite.text.parsing import ROOT, Parse
from gcsa_lite.text.spans import Found, leftmost_longest
from gcsa_lite.text.words import segment, word_count
from gcsa_lite.training.settings import RATE

UNTRAINED_RULE = "untrained rule"
AS_WE_READ_IT, WITH_THRESHOLD = "the paper as we read it", "a threshold, not the best word"
THE_NETWORKS = "the networks"  # the mean of the paper's three
RATES = (1e-3, 4e-3)
LEXICON_SHARES = (0.2, 0.4, 0.6, 0.8, 1.0)
THIN, WHOLE = 0.2, 1.0  # the shares with which networks are trained
PLANTED_SHARES, MAIN_SHARE = LEXICON_SHARES[:-1], 0.8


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


_OURS, _PAPERS = METHODS["gcsa"], METHODS["gcsa-sigmoid"]
LOOKUPS: dict[str, Search] = {"dfa": exact_lookup, "lookup": folded_lookup}
_AS_THEY_STAND = LOOKUPS | {name: METHODS[name] for name in ("linear", "gcsa-paper", "gcsa")}
# A row with one of these names reads other trees than its task's.
_OTHER_TREES = {"chain": as_chain, "loops alone": without_arcs}

# A row with no method is filled in by its experiment, or is computed from other rows.
EXPERIMENTS: dict[str, Mapping[str, Method | Search | None]] = {
    "benchmark": _AS_THEY_STAND,
    # Each step differs from the one before it in one thing alone.
    "steps": {
        AS_WE_READ_IT: None,
        WITH_THRESHOLD: METHODS["gcsa-paper"],
        "a sigmoid, not a softmax": replace(_PAPERS, rule=SigmoidOnLabelledLines()),
        "clean texts in training: gcsa-sigmoid": _PAPERS,
        "our layers": variant(_OURS, without=["lookup hits", "line context"]),
        "lookup's hits": variant(_OURS, without=["line context"]),
        "the line's context: gcsa": _OURS,
    },
    "same inputs": {
        "dfa": exact_lookup,
        UNTRAINED_RULE: oddly_cut_words,
        "fss-gcn": variant("fss-gcn", plain=True),
        "fss-gcn with lookup": variant("fss-gcn", plain=True, lookup=True),
        "gcsa-sigmoid": _PAPERS,
        "tpc-gcn": variant("tpc-gcn", plain=True),
        "tpc-gcn with lookup": variant("tpc-gcn", plain=True, lookup=True),
        "linear": METHODS["linear"],
        THE_NETWORKS: None,
    },
    "paper ablations": {
        "gcsa-sigmoid": _PAPERS,
        "no attention": variant(_PAPERS, attention=False),
        "chain": _PAPERS,
        "loops alone": _PAPERS,
    },
    "tree control": {"true tree": _PAPERS, "chain": _PAPERS},
    "planted": _AS_THEY_STAND,
    "growth": {"largest": None, "smallest": None},
}
# Each of these has its own module, and the verdicts read their rows.
_READERS = ("lookup", "no attention", "gcsa-sigmoid")
_GRAPHS = ("none", "chain", "parsed", "bert, chain", "bert, parsed", "bert, bilstm")
TRIALS = {"roles": _GRAPHS, "kinds": _READERS, "new kinds": _READERS}
SWAPS = ("its own lexicon", "with the unseen words", "names of places")
SWAP_METRICS = ("f1", "unseen_recall", "clean_false_alarms", "places_flagged")


def runs_of(
    experiment: str, task: Task, seeds: Sequence[int], names: Iterable[str] = (), rate: float = RATE
) -> Iterator[Run]:
    """By default, of every row that has a method. One that needs no training runs once."""
    rows = EXPERIMENTS[experiment]
    for name in names or rows:
        method = rows[name] if name in rows else variant(name)
        row_task = _with_trees(_OTHER_TREES[name], task) if name in _OTHER_TREES else task
        if isinstance(method, Method):
            yield from (Run(experiment, name, method, row_task, seed, rate) for seed in seeds)
        elif method:
            yield Run(experiment, name, method, row_task)
