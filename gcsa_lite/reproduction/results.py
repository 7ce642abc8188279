"""The one long table of results: writing it, reading figures from it, and the verdicts, which rest on it alone."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

from gcsa_lite.moderation.comments import TOPICS
from gcsa_lite.outputs import is_our_output, output
from gcsa_lite.reproduction import counting
from gcsa_lite.reproduction.claims import CONTROL, CONTROL_LEAD, PARTS, Contrast, Part, contrasts
from gcsa_lite.reproduction.counting import Counts, Difference, Measures
from gcsa_lite.reproduction.protocol import THE_NETWORKS
from gcsa_lite.reproduction.study import Study
from gcsa_lite.resources import BUNDLED_DATA

TRIALS = ("roles", "kinds", "new kinds")
_ON_FOLDS = ("same inputs", "paper ablations", "tuning")
SUPPORTED, CONTRADICTED, INCONCLUSIVE = "supported", "contradicted", "inconclusive"
_NO_EVIDENCE = Difference(math.nan, math.nan, math.nan)


def save_results(study: Study) -> pd.DataFrame:
    """Write `results.csv` with all that the study has measured so far, and return it."""
    rows = [
        (experiment, name, share, None, f"{metric}_{end}", figure, None)
        for experiment, name, share, metric, gap in _differences(study.measures)
        for end, figure in gap._asdict().items()
    ]
    results = pd.DataFrame(
        [*counting.long_table(study.measures).itertuples(index=False), *rows], columns=counting.COLUMNS
    )
    return _save(results, study.out_dir / "results.csv", are_trials=False)


def save_trials(scores: pd.DataFrame, out_dir: str | Path) -> None:
    """Add notebook 13's scores to `results.csv`, in place of its earlier ones."""
    _save(scores.reindex(columns=counting.COLUMNS), Path(out_dir, "results.csv"), are_trials=True)


def _save(results: pd.DataFrame, path: Path, are_trials: bool) -> pd.DataFrame:
    """Notebooks 08 and 13 share the file, and may run at the same time. Each replaces only its own rows."""
    results = results.astype({"lexicon_share": float, "seed": "Int64", "fold": "Int64"})
    with FileLock(path.with_name(".results.lock")):
        if is_our_output(path):
            earlier = read_results(path)
            results = pd.concat([earlier[earlier.experiment.isin(TRIALS) != are_trials], results])
        results = results.sort_values("experiment", key=lambda names: names.isin(TRIALS), kind="stable")
        with output(path) as draft:
            results.round(4).to_csv(draft, index=False, lineterminator="\n")
        return read_results(path)


def _differences(measures: Measures) -> Iterator[tuple[str, str, float | None, str, Difference]]:
    """Only those for which both sides were measured."""
    for contrast in dict.fromkeys(contrasts()):
        first, second = (_counts(measures, contrast, name) for name in (contrast.first, contrast.second))
        between = counting.fold_difference if contrast.experiment in _ON_FOLDS else counting.paired_difference
        if first and second:
            gap = counting.paired_ratio(*first, *second) if contrast.is_ratio else between(first, second)
            yield contrast.experiment, contrast.name, contrast.share, contrast.metric, gap
    for name in dict.fromkeys(key.method for key in measures if key.experiment == "parsers"):
        usual = name.split()[0]
        sides = (
            counting.by_run(measures, "parsers", name, "f1", 1.0),
            counting.by_run(measures, "benchmark", usual, "f1", 1.0),
        )
        yield "parsers", f"{name} minus {usual}", 1.0, "f1", counting.paired_difference(*sides)


def _counts(measures: Measures, contrast: Contrast, name: str) -> list[Counts]:
    if contrast.is_ratio:
        sizes = [measures[key] for key in measures if (key.experiment, key.metric) == ("tree", contrast.metric)]
        return sizes[-1:] if name == "largest" else sizes[:1]
    methods = ("gcsa-sigmoid", "fss-gcn", "tpc-gcn") if name == THE_NETWORKS else [name]
    each = [
        counting.by_run(measures, contrast.experiment, method, contrast.metric, contrast.share) for method in methods
    ]
    return [np.concatenate(run, axis=1) for run in zip(*each, strict=True)] if all(each) else []


def read_results(path: str | Path) -> pd.DataFrame:
    """An earlier release's table has no `fold`. It gave that as the seed, and had other names for `gcsa-sigmoid`."""
    results = pd.read_csv(path, dtype={"seed": "Int64", "fold": "Int64"})
    if "fold" not in results:
        results["fold"] = results.seed.where(results.experiment.isin(_ON_FOLDS))
        results["method"] = list(map(_todays_name, results.experiment, results.method))
    return results


def _todays_name(experiment: str, method: str) -> str:
    if experiment in (*_ON_FOLDS, *TOPICS):
        return method.replace("gcsa-paper", "gcsa-sigmoid")
    return re.sub("clean texts in training(?!:)", r"\g<0>: gcsa-sigmoid", method)


def recorded_results(profile: str = "cpu") -> pd.DataFrame:
    """The results of a full run, which ship with the package."""
    return read_results(BUNDLED_DATA / "results" / f"{profile}.csv")


def means(results: pd.DataFrame, experiment: str, share: float | None = None) -> pd.DataFrame:
    """Methods by metrics, averaged over the seeds, and over the lexicon shares unless one is given."""
    rows = results[(results.experiment == experiment) & results.seed.notna()]
    rows = rows if share is None else rows[rows.lexicon_share == share]
    return rows.pivot_table("value", "method", "metric", sort=False).rename_axis(columns=None)


def difference(
    results: pd.DataFrame, experiment: str, metric: str, first: str, second: str, share: float | None = 1.0
) -> Difference:
    """Raises KeyError if the run did not make this comparison."""
    return interval(results, experiment, metric, _todays_name(experiment, f"{first} minus {second}"), share)


def interval(results: pd.DataFrame, experiment: str, metric: str, method: str, share: float | None = 1.0) -> Difference:
    rows = results[(results.experiment == experiment) & (results.method == method)]
    figures = rows[rows.lexicon_share.isna() if share is None else rows.lexicon_share == share].set_index("metric")
    return Difference(*(float(figures.value[f"{metric}_{name}"]) for name in Difference._fields))


def judge(effect: Difference, size: float, floor: float = 0) -> str:
    if effect.low > floor:
        return SUPPORTED
    return CONTRADICTED if effect.high < size else INCONCLUSIVE


def findings(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each part: its verdict, its effect with the 95% interval, the size claimed, and one sentence."""
    rows = []
    for part in PARTS:
        try:
            effect = _effect(results, part.contrast)
            obstacle = _why_trees_cannot_be_judged(results) if part.claim == "C" else None
        except KeyError:
            effect, obstacle = _NO_EVIDENCE, "The run lacks an experiment that this needs."
        verdict = INCONCLUSIVE if obstacle else judge(effect, part.size, part.floor)
        why = obstacle or _sentence(part, effect)
        rows.append((part.claim, part.name, verdict, *effect, part.size, part.floor, part.contrast.is_ratio, why))
    columns = ["claim", "part", "verdict", *Difference._fields, "size", "floor", "ratio", "why"]
    return pd.DataFrame(rows, columns=columns)


def _effect(results: pd.DataFrame, contrast: Contrast) -> Difference:
    return interval(results, contrast.experiment, contrast.metric, contrast.name, contrast.share)


def _why_trees_cannot_be_judged(results: pd.DataFrame) -> str | None:
    if not means(results, "set-up").loc["parser"]["real_trees"]:
        return "The run had no parser, so its trees were chains."
    if _effect(results, CONTROL).difference > -CONTROL_LEAD:
        return "The positive control failed, so this run could not have seen a tree's effect."
    return None


def _sentence(part: Part, effect: Difference) -> str:
    if part.contrast.is_ratio:
        figure, low, high = (f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.1f}" for ratio in effect)
        return f"{part.subject} grows {figure} times ({low} to {high}), where {part.size:.0f} would matter."
    figure, low, high = map(_points, effect)
    size = 100 * part.size
    beside = f"the paper's mean lead is {size:.1f}" if part.is_published else f"{size:.0f} would matter"
    return f"{part.subject} is {figure} points ({low} to {high}), where {beside}."


def _points(gap: float) -> str:
    # A verdict can turn on which side of zero an end lies, so it must not be rounded to zero.
    decimals = 2 if 0 < abs(gap) < 0.0005 else 1
    return f"{100 * gap:+.{decimals}f}".replace("-", "−")
