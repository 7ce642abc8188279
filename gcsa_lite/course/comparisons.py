"""Several runs' results, side by side. `runs` maps a name to a table like results.csv."""

from collections.abc import Callable, Iterator, Mapping
from html import escape

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML
from matplotlib.axes import Axes

from gcsa_lite.course.style import BLUE, GREEN, GREY, ORANGE, RED
from gcsa_lite.reproduction.methods import LOOKUPS, NEURAL

Runs = Mapping[str, pd.DataFrame]
Table = Callable[[pd.DataFrame], pd.DataFrame]

_COLOURS = dict(zip((*LOOKUPS, *NEURAL), (GREY, "#bbbbbb", "black", GREEN, RED, ORANGE, BLUE), strict=True))


def side_by_side(runs: Runs, table: Table) -> HTML:
    parts = (
        f"<div><b>{escape(name)}</b>{table(results).to_html(na_rep='', index_names=False, border=0)}</div>"
        for name, results in runs.items()
    )
    return HTML(f'<div style="display: flex; flex-wrap: wrap; gap: 1em 3em">{"".join(parts)}</div>')


def _panels(runs: Runs, title: str, height: float = 3.4) -> Iterator[tuple[Axes, pd.DataFrame]]:
    figure, panels = plt.subplots(1, len(runs), figsize=(4.8 * len(runs), height), sharey=True, squeeze=False)
    figure.suptitle(title, x=0.01, ha="left")
    for axes, (name, results) in zip(panels[0], runs.items(), strict=True):
        axes.set_title(name, color=GREY, fontsize=10)
        yield axes, results


def draw_seeds(runs: Runs, metric: str, title: str) -> None:
    for axes, results in _panels(runs, title):
        rows = results[(results.experiment == "benchmark") & (results.metric == metric)]
        for method, colour in _COLOURS.items():
            values = rows.value[rows.method == method]
            axes.scatter(values, [method] * len(values), s=50, alpha=0.6, color=colour)
        axes.grid(axis="y", alpha=0.3)
        axes.set(xlabel=metric.replace("_", " ").replace("f1", "F1"), ylim=(len(_COLOURS) - 0.5, -0.5))


def draw_intervals(runs: Runs, table: Table, title: str) -> None:
    """`table` gives the columns difference, low and high. An interval that excludes zero is orange."""
    for axes, results in _panels(runs, title, height=3.8):
        rows = table(results)
        colours = [GREY if low <= 0 <= high else ORANGE for low, high in zip(rows.low, rows.high, strict=True)]
        axes.hlines(rows.index, rows.low, rows.high, colors=colours, linewidth=2)
        axes.scatter(rows.difference, rows.index, color=colours, zorder=3)
        axes.axvline(0, color="black", linewidth=1)
        axes.locator_params(axis="x", nbins=5)
        axes.set(xlabel="difference", ylim=(len(rows) - 0.5, -0.5))


def draw_lines(runs: Runs, experiment: str, metric: str, title: str) -> None:
    for axes, results in _panels(runs, title):
        rows = results[(results.experiment == experiment) & (results.metric == metric)]
        by_share = rows.pivot_table("value", "lexicon_share", "method", sort=False)
        for method in by_share:
            # The two lookups can coincide, and the first must still show.
            axes.plot(by_share[method], ":." if method == "lookup" else "-o", label=method, color=_COLOURS[str(method)])
        axes.set(xlabel="share of the words in the lexicon", ylabel=metric, xticks=by_share.index)
        axes.label_outer()
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
