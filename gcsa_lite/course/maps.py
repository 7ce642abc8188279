"""Diagrams of boxes: the map of the course, a transformer's layer, and GCSA's architecture."""

from collections.abc import Collection, Mapping, Sequence

from matplotlib.axes import Axes

from gcsa_lite.course.charts import BLUE, GREY, ORANGE, canvas
from gcsa_lite.course.diagrams import Point, draw_arrow, draw_node
from gcsa_lite.language import tr

# The boxes of the map that each notebook is about, from the first notebook on.
_LIT = ["xl", "le", "r", "t", "v", "g", "a", "gaor", "tg", "xag", "vr", "e", "ge", "sxfe"]


def _draw_boxes(
    axes: Axes, boxes: Mapping[str, tuple[Point, str]], arrows: str, lit: Collection[str], size: int = 12
) -> None:
    """Each box has a letter. `arrows` has the letters of each arrow's two ends, as in "ab bc"."""
    drawn = {}
    for letter, (at, label) in boxes.items():
        draw_node(axes, at, label, letter in lit, "round", size)
        drawn[letter] = axes.texts[-1].get_bbox_patch()
    for start, end in map(tuple, arrows.split()):
        arrow = {"arrowstyle": "-|>", "color": GREY, "patchA": drawn[start], "patchB": drawn[end]}
        axes.annotate("", boxes[end][0], boxes[start][0], arrowprops=arrow, zorder=4)


def draw_map(notebook: int) -> None:
    """The whole method, with that notebook's part in orange."""
    boxes = {
        "s": ((0, 1), tr("text")),
        "t": ((1, 2), tr("words\nand tree")),
        "v": ((2, 2), tr("word\nvectors")),
        "g": ((3, 2), tr("GCN")),
        "a": ((4, 2), tr("attention")),
        "o": ((5, 2), tr("a score for\neach word")),
        "r": ((3.5, 3), tr("training")),
        "x": ((3, 1), tr("lexicon")),
        "l": ((3, 0), tr("lookup")),
        "f": ((5, 0), tr("flagged\nwords")),
        "e": ((6.1, 0), tr("how good\nis it?")),
    }
    axes = canvas(7, 2.3, tr("The method, with this notebook's part in orange"))
    axes.set(xlim=(-0.4, 6.6), ylim=(-0.5, 3.4))
    _draw_boxes(axes, boxes, "st tv vg ga ao of sl xl xa lf fe rg ra", _LIT[notebook - 1], size=9)


def draw_transformer_layer(tokens: Sequence[str], title: str) -> None:
    """Tokens hear each other only in self-attention. The first token's paths are orange."""
    axes = canvas(7.5, 3.8, title)
    axes.set(xlim=(-2.3, len(tokens) - 0.5), ylim=(-0.4, 2.4))
    steps = [
        tr("vectors come in"),
        tr("1. self-attention:\neach hears them all"),
        tr("2. a small network:\neach by itself"),
    ]
    for row, step in enumerate(steps):
        axes.text(-0.6, row, step, ha="right", va="center", color=BLUE)
        for place, token in enumerate(tokens):
            draw_node(axes, (place, row), token, row > 0 and place == 0, "round")
    for place in range(len(tokens)):
        colour = ORANGE if place == 0 else "#cccccc"
        for other in range(len(tokens)):
            draw_arrow(axes, (other, 0.15), (place, 0.85), colour, gap=0)
        draw_arrow(axes, (place, 1.15), (place, 1.85), colour, gap=0)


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
    sized = {
        name: (at, f"{label}\n{name}: {' × '.join(map(str, shapes[name]))}") for name, (at, label) in boxes.items()
    }
    _draw_boxes(axes, sized, "xh ck hr kr hp rp", "p")
