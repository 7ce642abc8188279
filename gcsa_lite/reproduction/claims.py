"""The paper's six claims, the evidence for each, and the rules that turn a table of results into verdicts.

Claims about GCSA are judged on `gcsa-sigmoid`: the paper's own layers, with the output rule of its rivals.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from gcsa_lite.errors import GcsaError
from gcsa_lite.reproduction import counting
from gcsa_lite.reproduction.counting import Difference
from gcsa_lite.reproduction.protocol import EXPERIMENTS, THE_NETWORKS, TRIALS, WHOLE
from gcsa_lite.reproduction.results import interval, means, runs_minus

CLAIMS = {
    "A": "The neural models score far more than the DFA",
    "B": "GCSA beats FSS-GCN and TPC-GCN",
    "C": "The dependency tree could be one reason",
    "D": "GCSA is more robust to an incomplete lexicon",
    "E(i)": "GCSA finds unlisted words",
    "E(ii)": "It owes that to their likeness to the entries",
    "F(i)": "A word tree grows large, and slow to build",
    "F(ii)": "It also grows slow to scan with",
}
STRONGEST_FIRST = ("reproduced", "smaller than claimed", "inconclusive", "not reproduced")
REPRODUCED, SMALLER, INCONCLUSIVE, NOT_REPRODUCED = STRONGEST_FIRST
# The F1 by which the true tree must beat a chain in the control, before anything is said about trees.
CONTROL_LEAD = 0.2
_GCSA, _UNSEEN, _NO_EVIDENCE = "gcsa-sigmoid", "unseen_accuracy", Difference(math.nan, math.nan, math.nan)


@dataclass(frozen=True)
class Part:
    """The lead of `first` over `second`, with a `share` of the lexicon, or as a mean over the shares.

    `size` is the lead that the paper claims or, if it gives none, the smallest that would matter.
    To be real, the lead must lie above the `floor`.
    """

    claim: str
    name: str
    experiment: str
    first: str
    second: str
    metric: str = "f1"
    share: float | None = WHOLE
    size: float = 0.02
    is_claimed: bool = False
    floor: float = 0

    def __post_init__(self) -> None:
        """Otherwise a slip would find no evidence, and pass for an inconclusive verdict."""
        if not {self.first, self.second} <= set({**EXPERIMENTS, **TRIALS}.get(self.experiment, ())):
            raise GcsaError(f"no experiment measures {self}")


def _published(claim: str, name: str, first: str, second: str, size: float) -> Part:
    """The paper's leads are means over its lexicons, so ours are too."""
    return Part(claim, name, "same inputs", first, second, "f1", None, size, is_claimed=True)


def _cost(claim: str, name: str, metric: str) -> Part:
    """The paper gives no size. With 300 times the entries, we take "large" and "slow" to mean ten times."""
    return Part(claim, name, "growth", "largest", "smallest", metric, size=10, floor=10)


PARTS = [
    _published("A", "the networks over the DFA", THE_NETWORKS, "dfa", 0.171),
    _published("B", "GCSA over FSS-GCN", _GCSA, "fss-gcn", 0.059),
    _published("B", "GCSA over TPC-GCN", _GCSA, "tpc-gcn", 0.046),
    Part("C", "tree over chain", "paper ablations", _GCSA, "chain"),
    Part("C", "tree over no arcs", "paper ablations", _GCSA, "loops alone"),
    _published("D", "GCSA over FSS-GCN with lookup", _GCSA, "fss-gcn with lookup", 0.059),
    _published("D", "GCSA over TPC-GCN with lookup", _GCSA, "tpc-gcn with lookup", 0.046),
    _published("D", "GCSA over the DFA", _GCSA, "dfa", 0.206),
    # The DFA's false alarms can put it just below chance, so flagging nothing could beat it by a little.
    Part("E(i)", "unseen words: GCSA over the DFA", "same inputs", _GCSA, "dfa", _UNSEEN, size=0.05, floor=0.05),
    Part("E(ii)", "unseen words: attention over none", "paper ablations", _GCSA, "no attention", _UNSEEN),
    _cost("F(i)", "storage", "megabytes"),
    _cost("F(i)", "build time", "build_seconds"),
    _cost("F(ii)", "scan time", "scan_seconds"),
]
# These tasks were chosen to need a layer. They show that it can help, and no verdict rests on them.
CONTROLS = [
    Part("C", "roles: tree over chain", "roles", "parsed", "chain"),
    Part("C", "roles: tree over no arcs", "roles", "parsed", "none"),
    Part("C", "roles, with BERT: tree over chain", "roles", "bert, parsed", "bert, chain"),
    Part("C", "roles, with BERT: BiLSTM over tree", "roles", "bert, bilstm", "bert, parsed"),
    Part("E(i)", "kinds: GCSA over lookup", "kinds", _GCSA, "lookup"),
    Part("E(i)", "new kinds: GCSA over lookup", "new kinds", _GCSA, "lookup"),
    Part("E(ii)", "kinds: attention over none", "kinds", _GCSA, "no attention"),
    Part("E(ii)", "new kinds: attention over none", "new kinds", _GCSA, "no attention"),
]


def judge(effect: Difference, size: float, floor: float = 0, is_claimed: bool = True) -> str:
    if effect.low > floor:
        return SMALLER if is_claimed and effect.high < size else REPRODUCED
    return NOT_REPRODUCED if effect.high < size else INCONCLUSIVE


def findings(results: pd.DataFrame, parts: Sequence[Part] = PARTS) -> pd.DataFrame:
    """A row for each part: what it shows, its lead with the 95% interval, the size claimed, and one sentence."""
    rows = []
    for part in parts:
        try:
            effect, obstacle = _effect(results, part), _obstacle(results, part)
        except KeyError:
            effect, obstacle = _NO_EVIDENCE, "the run lacks an experiment that this needs"
        verdict = INCONCLUSIVE if obstacle else judge(effect, part.size, part.floor, part.is_claimed)
        is_ratio = part.experiment == "growth"
        outcome = f"not tested, as {obstacle}" if obstacle else in_words(effect, is_ratio)
        why = f"{part.name}: {outcome}."
        rows.append((part.claim, part.name, verdict, *effect, part.size, part.floor, is_ratio, why))
    columns = ["claim", "part", "verdict", *Difference._fields, "size", "floor", "ratio", "why"]
    return pd.DataFrame(rows, columns=columns)


def verdict_table(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each question, which is as strong as its weakest evidence."""
    rows = {}
    for letter, parts in findings(results).groupby("claim"):
        rows[letter] = (CLAIMS[letter], max(parts.verdict, key=STRONGEST_FIRST.index), " ".join(parts.why))
    return pd.DataFrame.from_dict(rows, orient="index", columns=["claim", "verdict", "why"])


def verdicts_by_seed(results: pd.DataFrame) -> pd.DataFrame:
    """Each claim's verdict on all the seeds, and on each alone. An experiment that has one seed counts in each."""
    judged = results.experiment.isin(["same inputs", "paper ablations"]) & (results.method != "linear")
    seeds = sorted(results.seed[judged].dropna().unique())
    alone = {f"seed {seed}": results[~judged | (results.seed == seed)] for seed in seeds}
    return pd.DataFrame({name: verdict_table(rows).verdict for name, rows in ({"all": results} | alone).items()})


def are_opposite(first: str, second: str) -> bool:
    return {first, second} == {REPRODUCED, NOT_REPRODUCED}


def _effect(results: pd.DataFrame, part: Part) -> Difference:
    def leads(metric: str, share: float | None = None) -> pd.Series:
        return runs_minus(results, part.experiment, metric, part.first, part.second, share)

    if part.experiment == "growth":
        return interval(results, "growth", part.metric, f"{part.first} over {part.second}")
    if part.experiment in TRIALS:
        fifths = pd.concat([leads(f"f1_on_fifth_{number}") for number in range(5)], axis=1)
        return counting.split_interval(leads("f1"), fifths.mean())
    return counting.fold_interval(leads(part.metric, part.share))


def _obstacle(results: pd.DataFrame, part: Part) -> str | None:
    if part.claim == "C" and not means(results, "set-up").at["parser", "real_trees"]:
        return "the run had no parser"
    if part.claim == "C" and interval(results, "tree control", "f1", "chain minus true tree")[0] > -CONTROL_LEAD:
        return "the positive control failed"
    if part.second.startswith("tpc-gcn") and (f1 := means(results, "same inputs").f1)["tpc-gcn"] < f1["linear"]:
        return "our TPC-GCN is worse than a linear layer"
    return None


def in_words(effect: Difference, is_ratio: bool) -> str:
    """As `+1.2 (−0.3 to +2.7)`, in points, or as `3.3× (3.2 to 3.5)`."""
    if is_ratio:
        return "{}× ({} to {})".format(*(f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.1f}" for ratio in effect))
    # A verdict can turn on which side of zero an end lies, so it must not be rounded to zero.
    points = (f"{100 * gap:+.{2 if 0 < abs(gap) < 0.0005 else 1}f}".replace("-", "−") for gap in effect)
    return "{} ({} to {})".format(*points)
