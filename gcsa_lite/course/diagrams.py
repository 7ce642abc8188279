"""Diagrams of nodes and arrows, each drawn from the object that it shows."""

from collections.abc import Mapping, Sequence
from math import cos, sin, tau
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from gcsa_lite.course.charts import BLUE, GREY, PALE_BLUE, PALE_ORANGE, RED, canvas
from gcsa_lite.language import tr
from gcsa_lite.lookup.automata import DEAD, DFA, Trie, WordGraph
from gcsa_lite.text.parsing import ROOT, Parse
from gcsa_lite.text.spans import Span, half_covered

Point = tuple[float, float]
_ROW_WIDTH = 7  # inches, after which a sentence wraps


def _node(axes: Axes, at: Point, label: str, marked: bool, shape: str = "circle") -> None:
    box = {"boxstyle": f"{shape},pad=0.3", "facecolor": PALE_ORANGE if marked else PALE_BLUE, "edgecolor": GREY}
    axes.text(*at, label, ha="center", va="center", fontsize=12, bbox=box, zorder=3)


def _arrow(axes: Axes, start: Point, end: Point, colour: str = GREY, bend: float = 0, gap: float = 14) -> None:
    shape: Any = {"arrowstyle": "-|>", "mutation_scale": 12, "connectionstyle": f"arc3,rad={bend}"}
    axes.add_patch(FancyArrowPatch(start, end, color=colour, shrinkA=gap, shrinkB=gap, **shape))


def draw_trie(trie: Trie, title: str, failure: Sequence[int] = ()) -> None:
    """Nodes that end an entry are orange. Failure links are red, and those to the root are left out."""
    places: dict[int, Point] = {}
    leaves: list[int] = []

    def place(node: int, depth: int) -> float:
        rows = [place(child, depth + 1) for child in trie.children[node].values()]
        if not rows:
            leaves.append(node)
        places[node] = (depth, sum(rows) / len(rows) if rows else -len(leaves))
        return places[node][1]

    place(0, 0)
    depth = max(x for x, _ in places.values())
    axes = canvas(7, 0.6 + 0.62 * len(leaves), title)
    axes.set(xlim=(-0.4, depth + 0.9), ylim=(-len(leaves) - 0.6, -0.3))
    _node(axes, places[0], "S", False)
    for node, children in enumerate(trie.children):
        axes.annotate(str(node), places[node], (0, 14), textcoords="offset points", ha="center", size=8, color=BLUE)
        for character, child in children.items():
            _arrow(axes, places[node], places[child])
            _node(axes, places[child], character, child in trie.ends)
    for node, target in enumerate(failure):
        if target:
            _arrow(axes, places[node], places[target], RED, bend=-0.15)


def draw_word_graph(graph: WordGraph, title: str, path: str = "") -> None:
    """Characters that can end an entry are orange, and the edges that spell `path` are red."""
    order = sorted(graph.nodes, key=lambda node: (path.index(node) if node in path else len(path), node))
    angles = [tau * (0.5 - number / len(order)) for number in range(len(order))]
    places = {node: (cos(angle), sin(angle)) for node, angle in zip(order, angles, strict=True)}
    axes = canvas(6, 3.8, title)
    axes.set(xlim=(-1.3, 1.3), ylim=(-1.2, 1.2))
    for first, second in sorted(graph.edges):
        _arrow(axes, places[first], places[second], RED if first + second in path else GREY, bend=0.1)
    for node, at in places.items():
        _node(axes, at, node, node in graph.lasts)


def draw_parse(parse: Parse, title: str, marked: Sequence[Span] = (), glosses: Mapping[str, str] | None = None) -> None:
    """An arrow runs from each head to its dependent. Words within `marked` are orange. A long sentence wraps."""
    notes = [(glosses or {}).get(form, "") for form in parse.forms]
    widths = [max(0.19 * len(word) + 0.22, 0.07 * len(notes[number]), 0.7) for number, word in enumerate(parse.words)]
    xs = [sum(widths[:number]) + width / 2 for number, width in enumerate(widths)]
    # An arc stands one level above the highest arc that it encloses.
    levels: dict[tuple[int, int], int] = {}
    for low, high in sorted((sorted(arc[:2]) for arc in parse.arcs), key=lambda ends: ends[1] - ends[0]):
        levels[low, high] = 1 + max((level for (a, b), level in levels.items() if a < high and low < b), default=0)
    top = max(levels.values(), default=0) + 1
    rows = [row.tolist() for row in np.array_split(np.arange(len(widths)), 1 + int(sum(widths) / _ROW_WIDTH))]
    width = max(6, *(sum(widths[word] for word in row) for row in rows))
    _, panels = plt.subplots(len(rows), figsize=(width, 0.4 + len(rows) * (0.8 + 0.25 * top)), squeeze=False)
    panels[0, 0].set_title(title)
    flags = half_covered(parse.words, marked)
    for axes, row in zip(panels[:, 0], rows, strict=True):
        left = sum(widths[: row[0]]) if row else 0
        right = left + sum(widths[word] for word in row)
        axes.set_axis_off()
        axes.set(xlim=(left, left + width), ylim=(-1.8, top + 0.6))
        for word, head in enumerate(parse.heads):
            level = top if head == ROOT else levels[min(head, word), max(head, word)]
            start = xs[word] if head == ROOT else xs[head] + (0.08 if word > head else -0.08)
            # An arc that leaves the row goes on in the next, at the same height.
            axes.plot(np.clip([start, xs[word]], left, right), [level] * 2, color=GREY, linewidth=1)
            if head in row:
                axes.plot([start] * 2, [0.2, level], color=GREY, linewidth=1)
            if word in row:
                _node(axes, (xs[word], -0.4), parse.forms[word], flags[word], "round")
                _arrow(axes, (xs[word], level), (xs[word], 0.2), gap=0)
                axes.text(xs[word], -1.5, notes[word], ha="center", va="center", fontsize=8, color=GREY)
                side = "center" if head == ROOT else "right" if word > head else "left"
                axes.text(xs[word], level + 0.05, parse.relations[word], ha=side, va="bottom", size=8, color=BLUE)


def draw_architecture(shapes: Mapping[str, Sequence[int]], title: str) -> None:
    """GCSA's three layers. `shapes` gives the shapes of x, c, h, k, r and p from a forward pass."""
    boxes = {
        "x": ((0, 1), tr("the text's words\nthrough BERT")),
        "c": ((0, 0), tr("the lexicon's entries\nthrough BERT")),
        "h": ((1, 1), tr("GCN on the\ndependency tree")),
        "k": ((1, 0), tr("the same GCN\non one node")),
        "r": ((2, 0), tr("attention from\nwords to entries")),
        "p": ((3, 1), tr("output layer on\n[h; r; h ⊙ r]")),
    }
    axes = canvas(8.5, 3.6, title)
    axes.set(xlim=(-0.5, 3.5), ylim=(-0.45, 1.75))
    layers = {tr("encoding layer"): (0, 0), tr("integration layer"): (1, 2), tr("output layer"): (3, 3)}
    for name, (first, last) in layers.items():
        axes.axvspan(first - 0.48, last + 0.48, color="#f4f4f4", zorder=0)
        axes.text((first + last) / 2, 1.55, name, ha="center", color=BLUE)
    drawn = {}
    for name, (at, label) in boxes.items():
        _node(axes, at, f"{label}\n{name}: {' × '.join(map(str, shapes[name]))}", name == "p", "round")
        drawn[name] = axes.texts[-1].get_bbox_patch()
    for start, end in ("xh", "ck", "hr", "kr", "hp", "rp"):
        arrow = {"arrowstyle": "-|>", "color": GREY, "patchA": drawn[start], "patchB": drawn[end]}
        axes.annotate("", boxes[end][0], boxes[start][0], arrowprops=arrow, zorder=4)


def draw_runs(dfa: DFA, words: Sequence[str], title: str) -> None:
    """A row of states for each word, with the symbol that is read above each step. Accepting states are orange."""
    longest = max(map(len, words))
    axes = canvas(7, 0.5 + 0.75 * len(words), title)
    axes.set(xlim=(-0.4, longest + 1.3), ylim=(len(words) - 0.5, -0.6))
    for row, word in enumerate(words):
        for step, state in enumerate(dfa.trace(word)):
            _node(axes, (step, row), str(state), state in dfa.accepting)
            if step:
                _arrow(axes, (step - 1, row), (step, row), RED if state == DEAD else GREY)
                axes.text(step - 0.5, row - 0.12, word[step - 1], ha="center", size=12)
        outcome = tr("accepted") if dfa.accepts(word) else tr("rejected")
        axes.text(len(word) + 0.35, row, outcome, va="center", color=GREY)
