"""The one long table of results: writing it, and reading figures from it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd
from filelock import FileLock

from gcsa_lite.model.networks import METHODS
from gcsa_lite.moderation.comments import TOPICS
from gcsa_lite.outputs import is_our_output, output
from gcsa_lite.reproduction import counting, protocol
from gcsa_lite.reproduction.benchmark import COSTS
from gcsa_lite.reproduction.counting import Difference, Measures
from gcsa_lite.reproduction.protocol import THE_NETWORKS, TRIALS
from gcsa_lite.reproduction.study import Study
from gcsa_lite.resources import BUNDLED_DATA

_ON_FOLDS = ("same inputs", "paper ablations", "tuning")


def save_results(study: Study) -> pd.DataFrame:
    """Write `results.csv` with all that the study has measured so far, and return it."""
    table = counting.long_table(study.measures)
    rows = [
        (experiment, name, share, None, f"{metric}_{end}", figure, None)
        for experiment, name, share, metric, gap in _differences(study.measures, table)
        for end, figure in gap._asdict().items()
    ]
    results = pd.DataFrame([*table.itertuples(index=False), *rows], columns=counting.COLUMNS)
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


def _comparisons() -> Iterator[tuple[str, str, str, str, float | None]]:
    """Each row with its baseline, and the methods with one another. No share means the mean over the shares."""
    for experiment in protocol.EXPERIMENTS:
        yield from ((experiment, "f1", row, baseline, 1.0) for row, baseline in protocol.baselines(experiment).items())
    for row, whole in protocol.baselines("paper ablations").items():
        yield from (("paper ablations", metric, whole, row, 1.0) for metric in ("f1", "unseen_accuracy"))
    rivals = ("fss-gcn", "tpc-gcn", "linear")
    pairs = [(name, "dfa") for name in (*METHODS, THE_NETWORKS)] + [("tpc-gcn", "fss-gcn"), ("detector", "gcsa")]
    pairs += [(name, rival) for name in METHODS if name not in rivals for rival in rivals]
    wanted: list[tuple[str, str, Sequence[float | None]]] = [
        ("benchmark", "f1", [1.0]),
        ("same inputs", "f1", [*protocol.LEXICON_SHARES, None]),
        *((name, "unseen_accuracy", [1.0]) for name in ("same inputs", *TOPICS)),
        ("planted", "outside_accuracy", [protocol.MAIN_SHARE]),
        ("planted", "accuracy", [*protocol.PLANTED_SHARES, None]),
    ]
    yield from ((name, metric, *pair, share) for name, metric, shares in wanted for share in shares for pair in pairs)


def _differences(measures: Measures, table: pd.DataFrame) -> Iterator[tuple[str, str, float | None, str, Difference]]:
    """Only those for which both sides were measured."""
    comparisons = list(_comparisons())
    # A method's first word there is the benchmark's method that it is compared with.
    parsed = table.method[table.experiment == "parsers"].unique()
    for experiment, metric, first, second, share in comparisons + [
        ("parsers", "f1", n, n.split()[0], 1.0) for n in parsed
    ]:
        name = f"{first} minus {second}"
        if experiment in _ON_FOLDS:
            with suppress(KeyError):
                leads = runs_minus(table, experiment, metric, first, second, share)
                yield experiment, name, share, metric, counting.fold_interval(leads)
            continue
        sides = ((experiment, first), ("benchmark" if experiment == "parsers" else experiment, second))
        if all(counts := [counting.by_run(measures, *side, metric, share) for side in sides]):
            yield experiment, name, share, metric, counting.paired_difference(*counts)
    for cost in COSTS:
        if sizes := [measures[key] for key in measures if (key.experiment, key.metric) == ("tree", cost)]:
            yield "growth", "largest over smallest", 1.0, cost, counting.paired_ratio(sizes[-1], sizes[0])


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


def runs_minus(
    results: pd.DataFrame, experiment: str, metric: str, first: str, second: str, share: float | None
) -> pd.Series:
    """The lead in each fold and seed. With no `share`, a method has its mean over those with which it was run.

    Raises KeyError if the run lacks a method.
    """
    rows = results[(results.experiment == experiment) & (results.metric == metric)].fillna({"fold": 0})
    table = (rows[rows.lexicon_share == share] if share else rows).pivot_table("value", ["fold", "seed"], "method")
    leads = (table[_members(first)].mean(axis=1, skipna=False) - table[second]).dropna()
    if experiment in _ON_FOLDS and len(leads) < 2:
        raise KeyError(first)
    return leads


def _members(method: str) -> list[str]:
    return ["gcsa-sigmoid", "fss-gcn", "tpc-gcn"] if method == THE_NETWORKS else [method]
