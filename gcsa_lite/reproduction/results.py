"""The one long table of results: writing it, and reading figures from it."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, pairwise, product
from pathlib import Path

import pandas as pd
from filelock import FileLock

from gcsa_lite.moderation.comments import TOPICS
from gcsa_lite.outputs import output
from gcsa_lite.reproduction import counting
from gcsa_lite.reproduction.benchmark import COSTS
from gcsa_lite.reproduction.counting import Difference, Measures
from gcsa_lite.reproduction.protocol import EXPERIMENTS, MAIN_SHARE, SWAP_METRICS, SWAPS, THE_NETWORKS, TRIALS
from gcsa_lite.reproduction.runs import Study
from gcsa_lite.resources import BUNDLED_DATA, write_whole

_ON_FOLDS = ("same inputs", "paper ablations", "tuning")
Gap = tuple[str, str, float | None, str, Difference]  # experiment, name, lexicon share, metric, and the difference


def save_results(study: Study) -> pd.DataFrame:
    """Write `results.csv` with all that the study has measured so far, and return it."""
    table = counting.long_table(study.measures)
    rows = [
        (experiment, name, share, None, f"{metric}_{end}", figure, None)
        for experiment, name, share, metric, gap in _differences(study.measures)
        for end, figure in gap._asdict().items()
    ]
    results = pd.DataFrame([*table.itertuples(index=False), *rows], columns=counting.COLUMNS)
    return _save(results, study.out_dir / "results.csv", are_roles=False)


def save_trials(scores: pd.DataFrame, out_dir: str | Path) -> None:
    """Add notebook 09's scores to `results.csv`, in place of its earlier ones, and its time to the run's record."""
    write_whole(Path(out_dir, "steps", "roles.json"), json.dumps({"label": "roles", "seconds": time.process_time()}))
    _save(scores.reindex(columns=counting.COLUMNS), Path(out_dir, "results.csv"), are_roles=True)


def _save(results: pd.DataFrame, path: Path, are_roles: bool) -> pd.DataFrame:
    """Notebooks 09 and 12 share the file, and may run at the same time. Each replaces only its own rows."""
    results = results.astype({"lexicon_share": float, "seed": "Int64", "fold": "Int64"})
    with FileLock(path.with_name(".results.lock")):
        with suppress(OSError, ValueError, AttributeError):  # it may be missing, or not be such a table
            earlier = read_results(path)
            results = pd.concat([earlier[(earlier.experiment == "roles") != are_roles], results])
        results = results.sort_values("experiment", key=lambda names: names.isin(TRIALS), kind="stable")
        with output(path) as draft:
            results.round(4).to_csv(draft, index=False, lineterminator="\n")
        return read_results(path)


def _differences(measures: Measures) -> Iterator[Gap]:
    """Those on one split. Their intervals come from each text's counts, which results.csv does not keep."""
    for experiment in ("steps", "tree control"):
        for before, row in pairwise(EXPERIMENTS[experiment]):
            yield from _gap(measures, experiment, row, before, "f1", 1.0)
    for first, second in combinations(("detector", "gcsa", "gcsa-paper", "linear", "dfa"), 2):
        yield from _gap(measures, "benchmark", first, second, "f1", 1.0)
        yield from _gap(measures, "planted", first, second, "accuracy", None)
        yield from _gap(measures, "planted", first, second, "outside_accuracy", MAIN_SHARE)
    for swap, metric in product(SWAPS[1:], SWAP_METRICS):
        yield from _gap(measures, "lexicon swap", swap, SWAPS[0], metric, 1.0)
    for name in dict.fromkeys(key.method for key in measures if key.experiment == "parsers"):
        yield from _gap(measures, "parsers", name, name.split()[0], "f1", 1.0)
    for cost in COSTS:
        if sizes := [measures[key] for key in measures if (key.experiment, key.metric) == ("tree", cost)]:
            yield "growth", "largest over smallest", 1.0, cost, counting.paired_ratio(sizes[-1], sizes[0])


def _gap(measures: Measures, experiment: str, first: str, second: str, metric: str, share: float | None) -> list[Gap]:
    """Empty unless both sides were measured. Another parser is compared with the benchmark's own."""
    ours = counting.by_run(measures, experiment, first, metric, share)
    theirs = counting.by_run(measures, "benchmark" if experiment == "parsers" else experiment, second, metric, share)
    if not (ours and theirs):
        return []
    return [(experiment, f"{first} minus {second}", share, metric, counting.paired_difference(ours, theirs))]


def read_results(path: str | Path) -> pd.DataFrame:
    """An earlier release's table has no `fold`. It gave that as the seed, and had other names for some methods."""
    results = pd.read_csv(path, dtype={"seed": "Int64", "fold": "Int64"})
    results["method"] = results.method.str.replace("the paper as written", "the paper as we read it")
    if "fold" not in results:
        results["fold"] = results.seed.where(results.experiment.isin(_ON_FOLDS))
        renamed = results.experiment.isin([*_ON_FOLDS, *TOPICS])
        results.loc[renamed, "method"] = results.method.str.replace("gcsa-paper", "gcsa-sigmoid")
        results["method"] = results.method.replace("(clean texts in training)(?!:)", r"\1: gcsa-sigmoid", regex=True)
    return results


def recorded_results(profile: str = "cpu") -> pd.DataFrame:
    """The results of a full run, which ship with the package. Those of `cpu` come with the model card's."""
    names = [profile, "detector"] if profile == "cpu" else [profile]
    return pd.concat([read_results(BUNDLED_DATA / "results" / f"{name}.csv") for name in names], ignore_index=True)


def means(results: pd.DataFrame, experiment: str, share: float | None = None) -> pd.DataFrame:
    """Methods by metrics, averaged over the seeds, and over the lexicon shares unless one is given."""
    rows = results[(results.experiment == experiment) & results.seed.notna()]
    rows = rows if share is None else rows[rows.lexicon_share == share]
    return rows.pivot_table("value", "method", "metric", sort=False).rename_axis(columns=None)


def difference(
    results: pd.DataFrame, experiment: str, metric: str, first: str, second: str, share: float | None = 1.0
) -> Difference:
    """As the table has it, or else from its folds. Raises KeyError if the run did not make this comparison."""
    name, methods = f"{first} minus {second}", set(results.method[results.experiment == experiment])
    if experiment in _ON_FOLDS and name not in methods:
        return counting.fold_interval(runs_minus(results, experiment, metric, first, second, share))
    return interval(results, experiment, metric, name, share)


def interval(results: pd.DataFrame, experiment: str, metric: str, method: str, share: float | None = 1.0) -> Difference:
    rows = results[(results.experiment == experiment) & (results.method == method)]
    figures = rows[rows.lexicon_share.isna() if share is None else rows.lexicon_share == share].set_index("metric")
    return Difference(*(float(figures.value[f"{metric}_{name}"]) for name in Difference._fields))


def runs_minus(
    results: pd.DataFrame, experiment: str, metric: str, first: str, second: str, share: float | None
) -> pd.Series:
    """The lead in each fold and seed. With no `share`, a method has its mean over those with which it was run.

    Raises KeyError if the run lacks a method.
    """
    rows = results[(results.experiment == experiment) & (results.metric == metric)].fillna({"fold": 0})
    table = (rows[rows.lexicon_share == share] if share else rows).pivot_table("value", ["fold", "seed"], "method")
    members = ["gcsa-sigmoid", "fss-gcn", "tpc-gcn"] if first == THE_NETWORKS else [first]
    leads = (table[members].mean(axis=1, skipna=False) - table[second]).dropna()
    if experiment in _ON_FOLDS and len(leads) < 2:
        raise KeyError(first)
    return leads
