"""Figures of results. `runs` maps a name to a table like results.csv, so that several stand side by side."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from html import escape
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import ScalarFormatter

from gcsa_lite.course.charts import BLUE, GREY, ORANGE, PALE_BLUE, PALETTE, RED
from gcsa_lite.errors import GcsaError
from gcsa_lite.language import tr
from gcsa_lite.reproduction.claims import INCONCLUSIVE, NOT_REPRODUCED, REPRODUCED, SMALLER, findings
from gcsa_lite.reproduction.results import means
from gcsa_lite.reproduction.role_trial import DISTANCES
from gcsa_lite.reproduction.tables import step_table

Runs = Mapping[str, pd.DataFrame]
Table = Callable[[pd.DataFrame], pd.DataFrame]

_MARKERS = "osD^vPX"  # seven, so that with eight colours no style comes again before the 57th
_STYLES = {REPRODUCED: (BLUE, "o"), SMALLER: (ORANGE, "^"), NOT_REPRODUCED: (RED, "s"), INCONCLUSIVE: (GREY, "D")}


def _tables(runs: Runs, table: Table) -> dict[str, pd.DataFrame]:
    """The later runs are there for comparison, so one that lacks this experiment is left out."""
    first, *others = runs
    tables = {first: table(runs[first])}
    for name in others:
        with suppress(KeyError, AttributeError):
            tables[name] = table(runs[name])
    return tables


def side_by_side(runs: Runs, table: Table) -> HTML:
    parts = []
    for name, rows in _tables(runs, table).items():
        html = rows.rename(index=tr, columns=tr).map(tr).to_html(na_rep="", index_names=False, border=0)
        parts.append(f"<div><b>{escape(name)}</b>{html}</div>")
    return HTML(f'<div style="display: flex; flex-wrap: wrap; gap: 1em 3em">{"".join(parts)}</div>')


def _panels(runs: Runs, title: str, height: float = 2.8) -> Iterator[tuple[Axes, pd.DataFrame]]:
    figure, panels = plt.subplots(len(runs), figsize=(7, height * len(runs)), sharex=True, squeeze=False)
    figure.suptitle(title, x=0.01, ha="left")
    for axes, (name, results) in zip(panels[:, 0], runs.items(), strict=True):
        axes.set_title(name, color=GREY, fontsize=10)
        yield axes, results


def _styles(runs: Runs, experiment: str, metric: str) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each method of the first run. The other runs are shown for comparison with it."""
    first = next(iter(runs.values()))
    if not (methods := list(_rows(first, experiment, metric).method.unique())):
        raise GcsaError(f"the results have no {metric!r} for the experiment {experiment!r}")
    styles = zip(methods, cycle(PALETTE), cycle(_MARKERS))
    return {method: {"color": colour, "marker": marker} for method, colour, marker in styles}


def _rows(results: pd.DataFrame, experiment: str, metric: str) -> pd.DataFrame:
    return results[(results.experiment == experiment) & (results.metric == metric)]


def draw_by_distance(runs: Runs, methods: list[str], title: str) -> None:
    """The F1 for a verb's arguments, by how far from it they stand."""
    for axes, results in _panels(runs, title):
        f1 = means(results, "roles").reindex(index=methods, columns=[f"f1_at_{name}" for name in DISTANCES])
        for method, colour, marker in zip(methods, PALETTE, _MARKERS, strict=False):
            axes.plot(list(DISTANCES), f1.loc[method], color=colour, marker=marker, label=tr(method))
        axes.set(xlabel=tr("words from the verb"), ylabel="F1")
        axes.label_outer()
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _label(metric: str) -> str:
    return tr(metric.replace("_", " ").replace("f1", "F1"))


def draw_seeds(runs: Runs, metric: str, title: str) -> None:
    styles = _styles(runs, "benchmark", metric)
    for axes, results in _panels(runs, title, height=0.9 + 0.25 * len(styles)):
        rows = _rows(results, "benchmark", metric)
        for place, (method, style) in enumerate(styles.items()):
            values = rows.value[rows.method == method]
            axes.scatter(values, [place] * len(values), s=50, alpha=0.6, color=style["color"])
        axes.set_yticks(range(len(styles)), list(map(tr, styles)))
        axes.grid(axis="y", alpha=0.3)
        axes.set(xlabel=_label(metric), ylim=(len(styles) - 0.5, -0.5))


def draw_intervals(runs: Runs, table: Table, title: str) -> None:
    """`table` gives the columns difference, low and high. An interval that excludes zero is orange."""
    tables = {name: rows.rename(index=tr) for name, rows in _tables(runs, table).items()}
    for axes, rows in _panels(tables, title, height=1 + 0.25 * max(map(len, tables.values()))):
        colours = [GREY if low <= 0 <= high else ORANGE for low, high in zip(rows.low, rows.high, strict=True)]
        axes.hlines(rows.index, rows.low, rows.high, colors=colours, linewidth=2)
        axes.scatter(rows.difference, rows.index, color=colours, zorder=3)
        axes.axvline(0, color="black", linewidth=1)
        axes.locator_params(axis="x", nbins=5)
        axes.set(xlabel=tr("difference"), ylim=(len(rows) - 0.5, -0.5))


def draw_lines(runs: Runs, experiment: str, metric: str, title: str) -> None:
    styles, lines = _styles(runs, experiment, metric), {}
    for axes, results in _panels(runs, title, height=max(2.8, 0.6 + 0.27 * len(styles))):
        by_share = _rows(results, experiment, metric).pivot_table("value", "lexicon_share", "method", sort=False)
        # Markers are hollow, since two lines can coincide.
        for method in by_share.columns.intersection(list(styles)):
            [lines[method]] = axes.plot(by_share[method].dropna(), fillstyle="none", **styles[method])
        axes.set(xlabel=tr("share of the words in the lexicon"), ylabel=_label(metric), xticks=by_share.index)
        axes.label_outer()
    axes.legend(lines.values(), list(map(tr, lines)), loc="upper left", bbox_to_anchor=(1, 1))


def draw_findings(results: pd.DataFrame, title: str = "") -> None:
    parts = findings(results).dropna()
    leads, ratios = parts[~parts.ratio], parts[parts.ratio]
    heights = [len(leads) + 1, len(ratios) + 1]
    figure, (above, below) = plt.subplots(2, figsize=(8, 2.2 + 0.28 * len(parts)), height_ratios=heights)
    figure.suptitle(title or tr("The evidence for each claim, with 95% intervals"), x=0.01, ha="left")
    _draw_parts(above, leads, scale=100, no_effect=0)
    _draw_parts(below, ratios, scale=1, no_effect=1)
    above.set_xlabel(tr("lead, in points of F1 (of accuracy, for E)"))
    below.set(xscale="log", xlabel=tr("growth in times, with 300 times the entries"))
    below.xaxis.set_major_formatter(ScalarFormatter())
    keys = [Line2D([], [], color=colour, marker=marker, label=tr(name)) for name, (colour, marker) in _STYLES.items()]
    size = Line2D([], [], color="black", marker="|", ms=12, linestyle="", label=tr("size claimed, or that matters"))
    floor = Line2D([], [], color="black", linestyle=":", linewidth=1, label=tr("higher bar to clear"))
    figure.legend(handles=[*keys, size, floor], loc="outside lower center", ncols=3, columnspacing=1)


def _draw_parts(axes: Axes, parts: pd.DataFrame, scale: float, no_effect: float) -> None:
    for row, part in enumerate(parts.itertuples()):
        colour, marker = _STYLES[part.verdict]
        axes.hlines(row, scale * part.low, scale * part.high, color=colour, linewidth=2)
        axes.plot(scale * part.difference, row, color=colour, marker=marker, markersize=5)
        axes.plot(scale * part.size, row, color="black", marker="|", markersize=12)
        if part.floor:
            axes.vlines(scale * part.floor, row - 0.5, row + 0.5, color="black", linestyle=":", linewidth=1)
        if part.claim in ("B", "D", "E(ii)", "F(ii)"):
            axes.axhspan(row - 0.5, row + 0.5, color="#f2f2f2", linewidth=0, zorder=0)
    names = [f"{tr(part.part)}   {part.claim}" for part in parts.itertuples()]
    axes.set_yticks(range(len(parts)), names)
    axes.axvline(no_effect, color=GREY, linewidth=1)
    axes.set_ylim(len(parts) - 0.5, -0.5)


def draw_steps(results: pd.DataFrame, title: str = "") -> None:
    steps = step_table(results).rename(index=tr)
    _, axes = plt.subplots(figsize=(8.5, 3.4))
    axes.barh(steps.index, steps.F1, color=PALE_BLUE)
    axes.barh(steps.index, steps.difference, left=steps.F1 - steps.difference, color=BLUE, height=0.35)
    for row, step in enumerate(steps.itertuples()):
        change = tr("   {:+.3f} ({:+.3f} to {:+.3f})", step.difference, step.low, step.high) if row else ""
        axes.text(steps.F1.max() + 0.02, row, f"{step.F1:.3f}{change}", va="center", fontsize=10)
    axes.set_title(title or tr("From the paper to gcsa, one change at a time"))
    axes.set(xlabel=tr("F1, and each step's change with its 95% interval"), xlim=(0, steps.F1.max() + 0.65))
    axes.set_xticks([0, 0.2, 0.4, 0.6, 0.8])
    axes.invert_yaxis()
