"""The tables of notebook 12 and of the report, each made from the table of results."""

from collections.abc import Mapping
from itertools import pairwise

import pandas as pd

from gcsa_lite.reproduction import protocol
from gcsa_lite.reproduction.claims import verdict_table, verdicts_by_seed  # noqa: F401 (they are tables too)
from gcsa_lite.reproduction.counting import Difference
from gcsa_lite.reproduction.results import difference, means
from gcsa_lite.training.metrics import METRICS

# We have the paper's prose but not the cells of its tables, so these are all the figures that we can quote.
PUBLISHED_TEST_ACCURACY = {"dfa": "about 50"}
PUBLISHED_MEANS = {"gcsa-paper": 68.8, "gcsa-sigmoid": 68.8, "tpc-gcn": 64.2, "fss-gcn": 62.9, "dfa": 48.2}
_LIKE_WITH_LIKE = [protocol.UNTRAINED_RULE, "dfa", "linear", "tpc-gcn", "fss-gcn", "gcsa-sigmoid"]
_WITH_LOOKUP = ["tpc-gcn with lookup", "fss-gcn with lookup"]


def readable(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=lambda name: name.replace("_", " ").replace("f1", "F1"))


def accuracy_table(results: pd.DataFrame) -> pd.DataFrame:
    """Like the paper's Table 4: in per cent, with the main share of the pool as the lexicon."""
    names = {"train_accuracy": "train", "accuracy": "test", "outside_accuracy": "outside the lexicon", "top_1": "top-1"}
    table = (100 * means(results, "planted", protocol.MAIN_SHARE)[[*names, "articles_flagged"]]).round(1)
    table = table.rename(columns=names | {"articles_flagged": "untouched articles flagged"})
    return table.assign(published=pd.Series(PUBLISHED_TEST_ACCURACY))


def share_table(results: pd.DataFrame) -> pd.DataFrame:
    """Like the paper's Table 5: test accuracy in per cent, by the share of the pool that the lexicon holds."""
    return _by_share(results, "planted", "accuracy")


def real_share_table(results: pd.DataFrame) -> pd.DataFrame:
    """Table 5 on labelled comments: F1 in per cent, by the share of the benchmark's lexicon that is kept."""
    return _by_share(results, "same inputs", "f1").filter(_LIKE_WITH_LIKE[1:] + _WITH_LOOKUP, axis=0)


def _by_share(results: pd.DataFrame, experiment: str, metric: str) -> pd.DataFrame:
    shares = sorted(results.lexicon_share[results.experiment == experiment].dropna().unique())
    table = pd.DataFrame({f"{share:.0%}": 100 * means(results, experiment, share)[metric] for share in shares})
    return table.assign(mean=table.mean(axis=1), published=pd.Series(PUBLISHED_MEANS)).round(1)


def shortcut_table(results: pd.DataFrame) -> pd.DataFrame:
    """The accuracy, in per cent, of rules that know nothing of meaning. Chance is 50."""
    unmatched = means(results, "dictionary decoys", protocol.MAIN_SHARE).accuracy
    matched = means(results, "planted", protocol.MAIN_SHARE).accuracy[unmatched.index]
    return (100 * pd.DataFrame({"decoys from the dictionary": unmatched, "matched decoys": matched})).round(1)


def same_inputs_table(results: pd.DataFrame) -> pd.DataFrame:
    table = means(results, "same inputs", 1.0).filter(_LIKE_WITH_LIKE + _WITH_LOOKUP, axis=0)[list(METRICS)]
    return readable(table).round(3)


def unlisted_table(results: pd.DataFrame) -> pd.DataFrame:
    """Accuracy in per cent where the lexicon has no answer: the mean of what is found and what is left alone."""
    table = means(results, "same inputs", 1.0).unseen_accuracy[_LIKE_WITH_LIKE].to_frame("abuse")
    if "paper ablations" in set(results.experiment):
        table.loc["no attention", "abuse"] = means(results, "paper ablations", 1.0).unseen_accuracy["no attention"]
    return (100 * table).round(1)


def _changes(results: pd.DataFrame, experiment: str, baselines: Mapping[str, str | None]) -> pd.DataFrame:
    """Each method's F1, and its difference from its baseline's, if it has one, with a 95% interval."""
    f1 = means(results, experiment, 1.0).reindex(index=list(baselines), columns=["f1"])
    gaps = {name: difference(results, experiment, "f1", name, other) for name, other in baselines.items() if other}
    intervals = pd.DataFrame(gaps.values(), index=list(gaps), columns=Difference._fields)
    return readable(f1).join(intervals).rename_axis("change").round(3)


def step_table(results: pd.DataFrame) -> pd.DataFrame:
    baselines = {step: before for before, step in pairwise(protocol.EXPERIMENTS["steps"])}
    return _changes(results, "steps", {protocol.AS_WE_READ_IT: None, **baselines})


def paper_ablation_table(results: pd.DataFrame) -> pd.DataFrame:
    # The rows are read from the results, since an earlier release ran others.
    names = means(results, "paper ablations", 1.0).index.drop("gcsa-sigmoid")
    return _changes(results, "paper ablations", {name: name.rpartition(", ")[0] or "gcsa-sigmoid" for name in names})


def control_table(results: pd.DataFrame) -> pd.DataFrame:
    return _changes(results, "tree control", {"true tree": None, "chain": "true tree"})


def swap_table(results: pd.DataFrame) -> pd.DataFrame:
    return readable(means(results, "lexicon swap").loc[list(protocol.SWAPS), list(protocol.SWAP_METRICS)]).round(2)


def growth_table(results: pd.DataFrame) -> pd.DataFrame:
    table = results[results.experiment == "tree"].pivot_table("value", "lexicon_share", "metric", sort=False)
    return readable(table.astype({"entries": int, "states": int}).set_index("entries")).rename_axis(columns=None)


def benchmark_table(results: pd.DataFrame) -> pd.DataFrame:
    return readable(means(results, "benchmark")[list(METRICS)]).round(3)


def parser_table(results: pd.DataFrame) -> pd.DataFrame:
    """F1 with another parser's trees, and its difference from the same model's with the run's own parser."""
    return _changes(results, "parsers", {name: name.split()[0] for name in means(results, "parsers").index})


def disguise_table(results: pd.DataFrame) -> pd.DataFrame:
    """The share of its recall that a method keeps when every labelled word is disguised."""
    disguised = means(results, "disguised recall")
    return disguised.div(means(results, "benchmark").recall[disguised.index], axis=0).round(2)


def cold_table(results: pd.DataFrame) -> pd.DataFrame:
    """The shares of COLD's offensive and safe comments in which something is flagged, by topic."""
    figures, columns = means(results, "cold"), {}
    for method in ("dfa", "detector"):
        for kind in ("offensive", "safe"):
            shares = figures.loc[method].filter(like=kind)
            columns[f"{method}: {kind}"] = shares.rename(lambda name: name.rpartition("_")[2])
    return pd.DataFrame(columns).rename_axis("topic").round(3)
