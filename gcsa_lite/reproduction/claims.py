"""The paper's claims, cut into parts, and the comparison that judges each part.

Claims about GCSA are judged on `gcsa-sigmoid`: the paper's own layers, with the inputs and output rule of its rivals.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gcsa_lite.errors import GcsaError
from gcsa_lite.model.networks import METHODS
from gcsa_lite.moderation.comments import TOPICS
from gcsa_lite.reproduction import protocol
from gcsa_lite.reproduction.benchmark import COSTS

CLAIMS = {
    "A": "The neural models score far more than the DFA",
    "B": "GCSA beats FSS-GCN and TPC-GCN",
    "C": "The dependency tree may be the reason",
    "D": "Over lexicon sizes, the order is GCSA, TPC-GCN, FSS-GCN, DFA",
    "E": "GCSA finds words outside the lexicon",
    "F": "Word trees grow large and slow with the lexicon",
}
# The F1 by which the true tree must beat a chain in the control, before anything is said about trees.
CONTROL_LEAD = 0.2
_METRICS = ("f1", "unseen_accuracy", "accuracy", "outside_accuracy", *COSTS)


@dataclass(frozen=True)
class Contrast:
    """Two rows of one experiment, to be compared. No `share` of the lexicon means the mean over the shares."""

    experiment: str
    first: str
    second: str
    metric: str = "f1"
    share: float | None = 1.0

    def __post_init__(self) -> None:
        """Otherwise a slip would find no evidence, and pass for an inconclusive verdict."""
        has_rows = {self.first, self.second} <= set(protocol.EXPERIMENTS.get(self.experiment, ()))
        if not (has_rows and self.metric in _METRICS and self.share in (None, *protocol.LEXICON_SHARES)):
            raise GcsaError(f"no experiment measures {self}")

    @property
    def is_ratio(self) -> bool:
        return self.experiment == "growth"

    @property
    def name(self) -> str:
        return f"{self.first} {'over' if self.is_ratio else 'minus'} {self.second}"


class Part(NamedTuple):
    """`size` is the effect that the paper claims or, if it gives none, the smallest that would matter.

    To be supported, the effect must lie above the `floor`. That is zero, unless a small effect would not do.
    """

    claim: str
    name: str
    subject: str  # of the sentence that reports it
    contrast: Contrast
    size: float
    is_published: bool = False
    floor: float = 0


def _over_the_dfa(share: float) -> Part:
    """The published lead is the mean of the three networks' in the paper's Table 5."""
    subject = f"With {share:.0%} of the lexicon, the three networks' mean lead in F1 over the DFA"
    contrast = Contrast("same inputs", protocol.THE_NETWORKS, "dfa", share=share)
    return Part("A", f"{share:.0%} of the lexicon", subject, contrast, 0.171, is_published=True, floor=0.10)


def _lead(claim: str, first: str, second: str, published: float) -> Part:
    names = [name.removesuffix("-sigmoid").upper() for name in (first, second)]
    share, setting = (1.0, "With the same inputs") if claim == "B" else (None, "Over five lexicon sizes")
    subject = f"{setting}, {names[0]}'s lead in F1 over {names[1]}"
    contrast = Contrast("same inputs", first, second, share=share)
    return Part(claim, " over ".join(names), subject, contrast, published, is_published=True)


def _tree(vectors: str, with_tree: str, with_chain: str) -> Part:
    subject = f"With {vectors}, the tree's lead in F1 over a chain"
    return Part("C", f"with {vectors}", subject, Contrast("paper ablations", with_tree, with_chain), 0.02)


def _unseen(name: str, texts: str, experiment: str) -> Part:
    """The DFA's false alarms can put it just below chance, so a lead above zero could be had by flagging nothing."""
    contrast = Contrast(experiment, "gcsa-sigmoid", "dfa", "unseen_accuracy")
    return Part("E", name, f"On {texts}, GCSA's lead in accuracy over the DFA", contrast, 0.05, floor=0.05)


def _cost(name: str, metric: str) -> Part:
    contrast = Contrast("growth", "largest", "smallest", metric)
    return Part("F", name, f"With 300 times the entries, {name}", contrast, 10, floor=10)


PARTS = [
    *map(_over_the_dfa, protocol.LEXICON_SHARES),
    _lead("B", "gcsa-sigmoid", "fss-gcn", 0.059),
    _lead("B", "gcsa-sigmoid", "tpc-gcn", 0.046),
    _tree("BERT", "gcsa-sigmoid", "chain"),
    _tree("static vectors", "static vectors", "static vectors, chain"),
    _lead("D", "gcsa-sigmoid", "tpc-gcn", 0.046),
    _lead("D", "tpc-gcn", "fss-gcn", 0.013),
    _lead("D", "fss-gcn", "dfa", 0.147),
    _unseen("abuse", "abusive words that it never met", "same inputs"),
    _unseen("gambling", "gambling comments that hold no entry", "gambling"),
    _unseen("fraud", "fraud comments that hold no entry", "fraud"),
    _cost("storage", "megabytes"),
    _cost("build time", "build_seconds"),
    _cost("scan time", "scan_seconds"),
]
CONTROL = Contrast("tree control", "chain", "true tree")


def contrasts() -> Iterator[Contrast]:
    """All that a study reports: each row with its baseline, the methods with one another, and the claims' parts."""
    for experiment in protocol.EXPERIMENTS:
        yield from (Contrast(experiment, row, baseline) for row, baseline in protocol.baselines(experiment).items())
    yield from (Contrast("paper ablations", whole, row) for row, whole in protocol.baselines("paper ablations").items())
    yield Contrast("benchmark", "detector", "gcsa")
    rivals = ("fss-gcn", "tpc-gcn", "linear")
    pairs = [(name, "dfa") for name in (*METHODS, protocol.THE_NETWORKS)] + [("tpc-gcn", "fss-gcn")]
    pairs += [(name, rival) for name in METHODS if name not in rivals for rival in rivals]
    wanted: list[tuple[str, str, Sequence[float | None]]] = [
        ("benchmark", "f1", [1.0]),
        ("same inputs", "f1", [*protocol.LEXICON_SHARES, None]),
        *((name, "unseen_accuracy", [1.0]) for name in ("same inputs", *TOPICS)),
        ("planted", "outside_accuracy", [protocol.MAIN_SHARE]),
        ("planted", "accuracy", [*protocol.PLANTED_SHARES, None]),
    ]
    for experiment, metric, shares in wanted:
        present = [pair for pair in pairs if set(pair) <= set(protocol.EXPERIMENTS[experiment])]
        yield from (Contrast(experiment, *pair, metric, share) for share in shares for pair in present)
    yield from (part.contrast for part in PARTS)
