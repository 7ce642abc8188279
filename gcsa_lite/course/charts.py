"""The course's style of figure, with a font that has Chinese; its charts; and a panel that draws what is typed."""

import base64
import io
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from unicodedata import east_asian_width

import ipywidgets
import matplotlib
import matplotlib.pyplot as plt
import numpy as np
from fontTools.ttLib import TTCollection
from IPython.display import display
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.rcsetup import cycler
from numpy.typing import ArrayLike

from gcsa_lite.language import CHINESE, VARIABLE, tr, use_language
from gcsa_lite.resources import BUNDLED_DATA, TEMPLATES, cache_dir, replacing
from gcsa_lite.text.spans import Found, Span

# Mostly the Okabe-Ito palette, which was made for readers with colour blindness.
BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#cc3311", "#777777"
PALETTE = [BLUE, ORANGE, GREEN, RED, GREY, "#cc79a7", "#56b4e9", "black"]
PALE_BLUE, PALE_ORANGE = "#dcecf7", "#fbdfa4"
CHINESE_FONT = "Noto Sans CJK SC"
_COLUMNS = 24  # characters, after which a text wraps
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_MOST_CHARACTERS = 1000  # more would take too long to draw


def _chinese_font() -> Path:
    fonts = Path(str(distribution("noto-cjk-sans-otc").locate_file("noto_cjk_sans_otc/NotoSansCJK-Regular.ttc")))
    if matplotlib.__version_info__ >= (3, 11):
        return fonts
    # Colab's matplotlib reads only the first face of a collection, which is the Japanese one.
    if not (chinese := cache_dir() / "NotoSansCJKsc-Regular.otf").exists():
        [face] = [face for face in TTCollection(fonts).fonts if face["name"].getDebugName(1) == CHINESE_FONT]
        face.recalcBBoxes = False
        with replacing(chinese) as draft:
            face.save(draft)
    return chinese


def describe(figure: Figure) -> str:
    """For readers who cannot see it: its titles, what its axes measure, and its legend."""
    parts = [figure.get_suptitle()]
    for axes in figure.axes:
        parts.append(axes.get_title("left"))
        labels = {tr("Across: "): axes.get_xlabel(), tr("Up: "): axes.get_ylabel()}
        parts += [way + label for way, label in labels.items() if label]
        if legend := axes.get_legend():
            parts.append(tr("Series: ") + tr(", ").join(text.get_text() for text in legend.get_texts()))
    return tr("Figure: {}.", tr(". ").join(filter(None, dict.fromkeys(parts))))


def use_course_style(language: str | None = None) -> None:
    """`language` is that of the figures' labels and of the checks: `en` or `zh`."""
    if language:
        use_language(language)
    # IPython stores this as a figure's plain text. Its own registry of formatters is reset at the first figure.
    Figure._repr_pretty_ = lambda figure, printer, _: printer.text(describe(figure))  # type: ignore[attr-defined]
    font_manager.fontManager.addfont(_chinese_font())
    plt.style.use([TEMPLATES / "course.mplstyle", {"axes.prop_cycle": cycler(color=PALETTE)}])


def canvas(width: float, height: float, title: str) -> Axes:
    """Axes with no frame, for a diagram. The size is in inches."""
    _, axes = plt.subplots(figsize=(width, height))
    axes.set_axis_off()
    axes.set_title(title)
    return axes


def draw_spans(rows: Sequence[tuple[str, str, Sequence[Span]]], title: str, labelled: Found = ()) -> None:
    """A line for each (note, text, spans), with the spans shaded. `labelled` spans are underlined in blue.

    In English, one of the course's own sentences has its gloss beneath it.
    """
    glosses = {} if os.environ.get(VARIABLE) == CHINESE else _glosses()
    rows = [(f"{note} {glosses[note]}" if note in glosses else tr(note), text, spans) for note, text, spans in rows]
    margin = 1 + 0.3 * max((_width(note) for note, _, _ in rows), default=0)
    columns = max(margin + min(max((len(text) for _, text, _ in rows), default=0), _COLUMNS), 26)
    axes, y = canvas(0.26 * columns, 1, title), 0.0
    for row, (note, text, spans) in enumerate(rows):
        axes.text(-0.6, y, note, ha="right", va="center", fontsize=9, color=GREY)
        for start in range(0, len(text) or 1, _COLUMNS):
            _draw_line(axes, y, text, start, spans, labelled[row] if labelled else ())
            y += 1
        if text in glosses:
            axes.text(0.1, y - 0.25, glosses[text], va="center", fontsize=9, color=GREY)
            y += 0.6
    axes.set(xlim=(-margin, columns - margin), ylim=(y - 0.3, -0.6))
    plt.gcf().set_figheight(0.5 + 0.4 * y)


def _draw_line(axes: Axes, y: float, text: str, start: int, spans: Sequence[Span], labelled: Sequence[Span]) -> None:
    for x, character in enumerate(text[start : start + _COLUMNS]):
        axes.text(x + 0.5, y, character if character.isprintable() else " ", ha="center", va="center", size=13)
    for span in _on_the_line(spans, start):
        axes.add_patch(Rectangle((span.start + 0.06, y - 0.34), len(span) - 0.12, 0.66, fc=PALE_ORANGE, ec=ORANGE))
    for span in _on_the_line(labelled, start):
        axes.plot([span.start + 0.1, span.end - 0.1], [y + 0.42] * 2, color=BLUE, linewidth=2)


@cache
def _glosses() -> dict[str, str]:
    lines = (BUNDLED_DATA / "sample" / "glosses.tsv").read_text(encoding="utf-8").splitlines()
    return dict(line.split("\t") for line in lines)


def _width(label: str) -> int:
    """In Latin letters. A Chinese character is as wide as two."""
    return sum(1 + (east_asian_width(character) in "WF") for character in label)


def _on_the_line(spans: Sequence[Span], start: int) -> list[Span]:
    clipped = (Span(max(span.start - start, 0), min(span.end - start, _COLUMNS)) for span in spans)
    return [span for span in clipped if span.start < span.end]


def draw_heat_map(values: ArrayLike, rows: Sequence[str], columns: Sequence[str], title: str) -> None:
    """Darker is larger. Each cell shows its value, unless that rounds to zero."""
    table = np.asarray(values, dtype=float)
    _, axes = plt.subplots(figsize=(max(6.5, 1.5 + 0.45 * len(columns)), 1.2 + 0.3 * len(rows)))
    low = table.min() if np.ptp(table) > 0.01 else 0
    axes.imshow(table, cmap="Blues", aspect="auto", vmin=low)
    crowded = len(columns) * max(map(_width, columns)) > 55
    axes.set_xticks(range(len(columns)), columns, rotation=35 if crowded else 0, ha="right" if crowded else "center")
    axes.set_yticks(range(len(rows)), rows)
    axes.set_title(title)
    for (row, column), value in np.ndenumerate(table):
        if shown := round(value, 2):
            colour = "white" if value - low > 0.6 * (table.max() - low) else "black"
            axes.text(column, row, f"{shown:g}", ha="center", va="center", fontsize=8, color=colour)


def draw_bars(series: Mapping[str, Mapping[str, float]], title: str, unit: str) -> None:
    """Bars with their values. `series` maps each series to its value in each group."""
    groups = list(next(iter(series.values())))
    width = 0.8 / len(series)
    _, axes = plt.subplots(figsize=(max(7, 0.95 * len(groups), 0.45 * len(groups) * len(series)), 3.2))
    for number, (name, values) in enumerate(series.items()):
        places = np.arange(len(groups)) + (number + 0.5) * width - 0.4
        bars = axes.bar(places, [values[group] for group in groups], width, label=tr(name))
        axes.bar_label(bars, fmt=lambda value: f"{round(value, 2):g}", fontsize=8)
    axes.set_xticks(range(len(groups)), list(map(tr, groups)), fontsize=10)
    axes.set(title=title, ylabel=unit)
    axes.margins(y=0.12)
    if len(series) > 1:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def draw_speed_and_memory(trials: Mapping[str, tuple[float, float]], title: str) -> None:
    """`trials` maps each name to its texts a second and its gigabytes."""
    figure, panels = plt.subplots(1, 2, figsize=(8, 1.3 + 0.4 * len(trials)), sharey=True)
    figure.suptitle(title, x=0.01, ha="left")
    speeds, memories = zip(*trials.values(), strict=True)
    columns = ((tr("texts a second"), speeds, BLUE, "%.1f"), (tr("peak memory, in GB"), memories, ORANGE, "%.2f"))
    for axes, (unit, values, colour, form) in zip(panels, columns, strict=True):
        axes.bar_label(axes.barh(list(trials), values, height=0.6, color=colour), fmt=form, padding=3, fontsize=9)
        axes.set(xlabel=unit, xlim=(0, 1.2 * max(values)), ylim=(len(trials) - 0.5, -0.5))
        axes.locator_params(axis="x", nbins=4)


def typing_panel(draw: Callable[[str], object], example: str, prompt: str = "") -> None:
    """A box for typing, above the figure that `draw` makes of its text. With no kernel, the example's stands in."""

    def pictures_of(text: str, *formats: str) -> tuple[str, list[bytes]]:
        # The figure goes into the panel, and must not appear below the cell too.
        # In SVG, the browser draws the characters. It has the emoji that our font lacks.
        with plt.ioff(), plt.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")
            draw(text)
            files = [io.BytesIO() for _ in formats]
            for file, format_ in zip(files, formats, strict=True):
                plt.savefig(file, format=format_, bbox_inches="tight")
            description = describe(plt.gcf())
            plt.close()
        return description, [file.getvalue() for file in files]

    description, (svg, png) = pictures_of(example, "svg", "png")
    # Redrawing at each key would interrupt a Chinese input method.
    box = ipywidgets.Text(example, continuous_update=False, layout={"width": "36em", "max_width": "95%"})
    picture = ipywidgets.Image(value=svg, format="svg+xml", layout={"align_self": "flex-start", "max_width": "100%"})
    note = ipywidgets.Label(invitation := prompt or tr("Type a sentence, and press Enter."))
    restart = ipywidgets.Label(tr("If nothing happens, as after a restart, run the cells above and then this one."))

    def redraw(_: object) -> None:
        text = box.value.strip()
        note.value = tr("Working…")
        try:
            picture.value = pictures_of(text[:_MOST_CHARACTERS] or example, "svg")[1][0]
            note.value = tr("The first {:,} characters:", _MOST_CHARACTERS) if text[_MOST_CHARACTERS:] else invitation
        except Exception as error:  # JupyterLab would put it in a log that nobody reads
            note.value = tr("Cannot draw that: {}", error)

    box.observe(redraw, "value")
    panel = ipywidgets.VBox([box, note, picture, restart])
    view = {"version_major": 2, "version_minor": 0, "model_id": panel.model_id}
    display({WIDGET_VIEW: view, "image/png": base64.b64encode(png).decode(), "text/plain": description}, raw=True)
