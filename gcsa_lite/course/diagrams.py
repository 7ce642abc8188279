"""Diagrams of nodes and arrows, each drawn from the object that it shows."""

from collections.abc import Mapping, Sequence
from math import cos, sin, tau
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from gcsa_lite.course.charts import BLUE, GREY, PALE_BLUE, PALE_ORANGE, RED, canvas
from gcsa_lite.language import tr
from gcsa_lite.lookup.automata import DEAD, DFA, Trie, WordGraph
from gcsa_lite.text.parsing import ROOT, Parse
from gcsa_lite.text.spans import Span, half_covered

Point = tuple[float, float]
_WIDEST_TREE = 10  # inches


def draw_node(axes: Axes, at: Point, label: str, marked: bool, shape: str = "circle", size: int = 12) -> None:
    box = {"boxstyle": f"{shape},pad=0.3", "facecolor": PALE_ORANGE if marked else PALE_BLUE, "edgecolor": GREY}
    axes.text(*at, label, ha="center", va="center", fontsize=size, bbox=box, zorder=3)


def draw_arrow(axes: Axes, start: Point, end: Point, colour: str = GREY, bend: float = 0, gap: float = 14) -> None:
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
    draw_node(axes, places[0], "S", False)
    for node, children in enumerate(trie.children):
        axes.annotate(str(node), places[node], (0, 14), textcoords="offset points", ha="center", size=8, color=BLUE)
        for character, child in children.items():
            draw_arrow(axes, places[node], places[child])
            draw_node(axes, places[child], character, child in trie.ends)
    for node, target in enumerate(failure):
        if target:
            draw_arrow(axes, places[node], places[target], RED, bend=-0.15)


def draw_word_graph(graph: WordGraph, title: str, path: str = "") -> None:
    """Characters that can end an entry are orange, and the edges that spell `path` are red."""
    order = sorted(graph.nodes, key=lambda node: (path.index(node) if node in path else len(path), node))
    angles = [tau * (0.5 - number / len(order)) for number in range(len(order))]
    places = {node: (cos(angle), sin(angle)) for node, angle in zip(order, angles, strict=True)}
    axes = canvas(6, 3.8, title)
    axes.set(xlim=(-1.3, 1.3), ylim=(-1.2, 1.2))
    for first, second in sorted(graph.edges):
        draw_arrow(axes, places[first], places[second], RED if first + second in path else GREY, bend=0.1)
    for node, at in places.items():
        draw_node(axes, at, node, node in graph.lasts)


def draw_parse(parse: Parse, title: str, marked: Sequence[Span] = (), glosses: Mapping[str, str] | None = None) -> None:
    """An arrow runs from each head to its dependent. Words within `marked` are orange. A long tree stands upright."""
    notes = [(glosses or {}).get(form, "") for form in parse.forms]
    widths = [max(0.19 * len(word) + 0.22, 0.07 * len(notes[number]), 0.7) for number, word in enumerate(parse.words)]
    # An arc stands one level above the highest arc that it encloses.
    levels: dict[tuple[int, int], int] = {}
    for low, high in sorted((sorted(arc[:2]) for arc in parse.arcs), key=lambda ends: ends[1] - ends[0]):
        levels[low, high] = 1 + max((level for (a, b), level in levels.items() if a < high and low < b), default=0)
    top, is_upright = max(levels.values(), default=0) + 1, sum(widths) > _WIDEST_TREE
    places = [sum(widths[:number]) + width / 2 for number, width in enumerate(widths)]
    if is_upright:
        places, axes = [0.7 * number for number in range(len(widths))], canvas(7, 0.5 + 0.31 * len(widths), title)
        axes.set(xlim=(-0.55 * top, top + 0.2), ylim=(0.7 * len(widths), -0.6))
    else:
        axes = canvas(max(6, sum(widths)), 1.2 + 0.25 * top, title)
        axes.set(xlim=(0, max(6, sum(widths))), ylim=(-1.8, top + 0.6))

    def at(along: float, level: float) -> Point:
        return (level, along) if is_upright else (along, level)

    for word, (head, is_marked) in enumerate(zip(parse.heads, half_covered(parse.words, marked), strict=True)):
        level, end = top if head == ROOT else levels[min(head, word), max(head, word)], places[word]
        if head != ROOT:
            start = places[head] + (0.1 if word > head else -0.1)
            axes.plot(*zip(at(start, 0.2), at(start, level), at(end, level), strict=True), color=GREY, linewidth=1)
        draw_arrow(axes, at(end, level), at(end, 0.2), gap=0)
        draw_node(axes, at(end, -0.1 * top if is_upright else -0.4), parse.forms[word], is_marked, "round", 10)
        note_at = at(end, -0.22 * top if is_upright else -1.5)
        axes.text(*note_at, notes[word], ha="right" if is_upright else "center", va="center", size=9, color=GREY)
        side = "left" if is_upright or word < head else "center" if head == ROOT else "right"
        axes.text(*at(end, level + 0.05), parse.relations[word], ha=side, va="bottom", size=8, color=BLUE)


def draw_messages(parse: Parse, source: int, title: str, glosses: Mapping[str, str]) -> None:
    """Two steps of a GCN, from left to right. An orange word has heard from word number `source`."""
    axes, arcs = canvas(7.5, 0.9 + 0.5 * len(parse.words), title), [arc[:2] for arc in parse.arcs]
    axes.set(xlim=(-0.7, 2.3), ylim=(len(parse.words) - 0.5, -1.1))
    messages = {*arcs, *((word, head) for head, word in arcs), *((word, word) for word in range(len(parse.words)))}
    reached = {source}
    for step, name in enumerate([tr("at the start"), tr("after one step"), tr("after two steps")]):
        axes.text(step, -0.8, name, ha="center", color=BLUE)
        for word, form in enumerate(parse.forms):
            draw_node(axes, (step, word), form, word in reached, "round")
        for start, end in sorted(messages) if step < 2 else ():
            draw_arrow(axes, (step + 0.15, start), (step + 0.85, end), RED if start in reached else "#dddddd", gap=0)
        reached = {end for start, end in messages if start in reached}
    for word, form in enumerate(parse.forms):
        axes.text(-0.2, word, glosses.get(form, ""), ha="right", va="center", size=9, color=GREY)


def draw_runs(dfa: DFA, words: Sequence[str], title: str) -> None:
    """A row of states for each word, with the symbol that is read above each step. Accepting states are orange."""
    longest = max(map(len, words))
    axes = canvas(7, 0.5 + 0.75 * len(words), title)
    axes.set(xlim=(-0.4, longest + 1.3), ylim=(len(words) - 0.5, -0.6))
    for row, word in enumerate(words):
        for step, state in enumerate(dfa.trace(word)):
            draw_node(axes, (step, row), str(state), state in dfa.accepting)
            if step:
                draw_arrow(axes, (step - 1, row), (step, row), RED if state == DEAD else GREY)
                axes.text(step - 0.5, row - 0.12, word[step - 1], ha="center", size=12)
        outcome = tr("accepted") if dfa.accepts(word) else tr("rejected")
        axes.text(len(word) + 0.35, row, outcome, va="center", color=GREY)
