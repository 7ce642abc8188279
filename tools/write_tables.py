"""Rewrite the tables and figures in the README and the docs from the files in data/results.

A table stands between a line `<!-- table: NAME -->` and a line `<!-- end -->`. `NAME zh` gives it in Chinese.
Usage: python tools/write_tables.py
"""

import json
import re
from collections.abc import Callable
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from gcsa_lite.course.charts import use_course_style
from gcsa_lite.course.result_figures import draw_findings, draw_steps
from gcsa_lite.language import tr
from gcsa_lite.moderation.comments import recorded_topic_results
from gcsa_lite.reproduction import tables
from gcsa_lite.reproduction.claims import CLAIMS, CONTROLS, PARTS, STRONGEST_FIRST, Part, findings, in_words
from gcsa_lite.reproduction.counting import Difference, split_interval
from gcsa_lite.reproduction.protocol import SWAP_METRICS, SWAPS
from gcsa_lite.reproduction.results import difference, means, recorded_results, runs_minus
from gcsa_lite.resources import BUNDLED_DATA

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "README.zh-CN.md", *sorted((ROOT / "docs").glob("*.md"))]
HEADLINE = ["f1", "unseen_recall", "clean_false_alarms"]
FEW_SHOT = ["lookup", "gcsa-sigmoid", "cosine", "no GCN", "no attention", "gcsa-fewshot"]
BESIDE_THE_DETECTOR = ["dfa", "lookup", "linear", "gcsa", "detector"]

CHINESE = {
    "method": "方法",
    "| lookup |": "| 词库匹配 |",
    "| game | position | scene | abuse |": "| 游戏 | 职位 | 景点 | 辱骂 |",
    "claim": "主张",
    "verdict": "结论",
    **{name: tr(name, language="zh") for name in (*CLAIMS.values(), *STRONGEST_FIRST)},
}

TOPICS = ["sms-gambling", "sms-invoices", "complaints", "gambling", "fraud"]
LABELS = "200 labels, picked"


def topic_table(givens: list[str], topics: list[str]) -> pd.DataFrame:
    """Lookup makes no use of labels, so it is left out of the rows that have them."""
    f1 = recorded_topic_results().pivot_table("f1", ["given", "method"], "topic")[topics]
    rows = [(given, method) for given in givens for method in ("lookup", "baseline", "topic model")]
    rows = [(given, method) for given, method in rows if method != "lookup" or "labels" not in given]
    return f1.loc[rows].reset_index("method").rename_axis(columns=None)


def evidence_table(results: pd.DataFrame, parts: list[Part]) -> pd.DataFrame:
    found = findings(results, parts).set_index("claim")
    leads = [in_words(Difference(part.difference, part.low, part.high), part.ratio) for part in found.itertuples()]
    table = pd.DataFrame({"evidence": found.part, "ours, with its 95% interval": leads})
    papers = [f"{100 * part.size:+.1f}" if part.is_claimed else "no figure" for part in parts]
    return table.assign(**{"the paper": papers, "it says": found.verdict}) if parts is PARTS else table


def by_seed_table(results: pd.DataFrame) -> pd.DataFrame:
    table = tables.verdict_table(results)[["claim"]].join(tables.verdicts_by_seed(results))
    table.loc[table.index.str.startswith("F"), table.columns.str.startswith("seed")] = None
    return table


def with_lead(value: float, lead: Difference) -> str:
    return f"**{value:.2f}**<br>{in_words(lead, is_ratio=False)}"


def swap_table(results: pd.DataFrame) -> pd.DataFrame:
    figures = means(results, "lexicon swap")

    def cell(swap: str, metric: str) -> str:
        if swap == SWAPS[0]:
            return f"**{figures.at[swap, metric]:.2f}**"
        return with_lead(figures.at[swap, metric], difference(results, "lexicon swap", metric, swap, SWAPS[0]))

    return tables.readable(pd.DataFrame({m: {swap: cell(swap, m) for swap in SWAPS} for m in SWAP_METRICS})).T


def few_shot_lead_table(results: pd.DataFrame) -> pd.DataFrame:
    """The wider of two intervals: over the seeds, and over the lists."""
    figures = few_shot_table(results, "f1_", FEW_SHOT)

    def cell(method: str, task: str) -> str:
        if method in ("lookup", "gcsa-fewshot"):
            return f"**{figures.at[method, task]:.2f}**"
        leads = runs_minus(results, "few-shot", f"f1_{task}", "gcsa-fewshot", method, None)
        lead = split_interval(leads.groupby("seed").mean(), leads.groupby("fold").mean())
        return with_lead(figures.at[method, task], lead)

    return pd.DataFrame({task: {method: cell(method, task) for method in FEW_SHOT} for task in figures.columns})


def ranged_table(results: pd.DataFrame, methods: list[str], metrics: list[str]) -> pd.DataFrame:
    """A method that has several seeds shows their range too."""

    def cell(values: pd.Series) -> str:
        return f"{values.mean():.2f}" + (f" ({values.min():.2f} to {values.max():.2f})" if len(values) > 1 else "")

    table = results[results.experiment == "benchmark"].pivot_table("value", "method", "metric", cell)
    return tables.readable(table.loc[methods, metrics])


def elsewhere_table(results: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "everyday comments": ("everyday", "flagged"),
        "news articles": ("news", "articles_flagged"),
        "edited: unseen recall": ("edited", "unseen_recall"),
        "edited: clean false alarms": ("edited", "clean_false_alarms"),
    }
    return pd.DataFrame({name: means(results, test)[metric] for name, (test, metric) in columns.items()})


def few_shot_table(results: pd.DataFrame, metric: str, methods: list[str]) -> pd.DataFrame:
    return means(results, "few-shot").loc[methods].filter(like=metric).rename(columns=lambda name: name[len(metric) :])


def run_record() -> dict:
    return json.loads((BUNDLED_DATA / "results" / "cpu.json").read_bytes())


def run_table() -> pd.DataFrame:
    record = run_record()
    row = {
        "commit": record["commit"][:7],
        "processor": f"{record['processor']}, {record['cores']} cores",
        "time since it was resumed" if record["resumed"] else "time": f"{record['seconds'] / 60:.0f} min",
        "memory": f"{record['peak_memory_gb']:.1f} GB",
    }
    return pd.DataFrame(row, index=pd.Index(["notebooks 09 and 12, under `cpu`"], name="the recorded run"))


def time_table() -> pd.DataFrame:
    minutes = pd.Series(run_record()["processor_seconds"]) / 60
    minutes["all"] = minutes.sum()
    return minutes.rename_axis("experiment").to_frame("minutes of processor time")


# Each table, and the decimals that it shows.
TABLES: dict[str, tuple[Callable[[pd.DataFrame], pd.DataFrame], int]] = {
    "claims": (lambda results: tables.verdict_table(results)[["claim", "verdict"]], 0),
    "evidence": (lambda results: evidence_table(results, PARTS), 0),
    "controls": (lambda results: evidence_table(results, CONTROLS), 0),
    "swap": (swap_table, 0),
    "few_shot_leads": (few_shot_lead_table, 0),
    "by_seed": (by_seed_table, 0),
    "run": (lambda _: run_table(), 0),
    "times": (lambda _: time_table(), 1),
    "same_inputs": (tables.same_inputs_table, 3),
    "real_shares": (tables.real_share_table, 1),
    "benchmark": (lambda results: ranged_table(results, BESIDE_THE_DETECTOR, ["precision", "recall", *HEADLINE]), 0),
    "parsers": (tables.parser_table, 3),
    "disguises": (tables.disguise_table, 2),
    "cold": (tables.cold_table, 3),
    "topics": (lambda _: topic_table(["the list", LABELS, "a rare topic"], TOPICS), 2),
    "few_shot": (lambda results: few_shot_table(results, "f1_", ["lookup", "gcsa-fewshot"]), 2),
    "few_shot_words": (lambda results: few_shot_table(results, "new_words_", ["cosine", "gcsa-fewshot"]), 2),
    "elsewhere": (elsewhere_table, 3),
}


def markdown(table: pd.DataFrame, decimals: int) -> str:
    def cell(value: object) -> str:
        return "" if pd.isna(value) else f"{value:z.{decimals}f}" if isinstance(value, float) else str(value)

    header = [table.index.name or "", *table.columns]
    first, *rest = (f"| {' | '.join(map(cell, row))} |\n" for row in (header, *table.itertuples()))
    return first + "|---" * len(header) + "|\n" + "".join(rest)


def with_tables(page: str, results: pd.DataFrame) -> str:
    def filled(found: re.Match[str]) -> str:
        table, decimals = TABLES[found[1]]
        text = markdown(table(results), decimals)
        for english in sorted(CHINESE, key=len, reverse=True) if found[2] else ():
            text = text.replace(english, CHINESE[english])
        return f"<!-- table: {found[1]}{found[2]} -->\n\n{text}\n<!-- end -->"

    return re.sub(r"<!-- table: (\w+)((?: zh)?) -->.*?<!-- end -->", filled, page, flags=re.DOTALL)


if __name__ == "__main__":
    for path in PAGES:
        text = with_tables(path.read_text(encoding="utf-8"), recorded_results())
        path.write_text(text, encoding="utf-8", newline="\n")
    use_course_style()
    for name, draw in (("findings", draw_findings), ("steps", draw_steps)):
        draw(recorded_results())
        plt.savefig(ROOT / "docs" / f"{name}.png")
