import base64
import re

import ipywidgets
import matplotlib.pyplot as plt

from gcsa_lite.classroom.notebooks import remove_widgets
from gcsa_lite.course import charts
from gcsa_lite.course.charts import draw_spans
from gcsa_lite.text.spans import Span


def test_the_picture_follows_the_box_and_the_first_one_stays_for_readers_with_no_kernel(monkeypatch):
    plt.switch_backend("agg")
    shown, made = [], []
    monkeypatch.setattr(charts, "display", lambda bundle, raw: shown.append(bundle))
    monkeypatch.setattr(ipywidgets.Widget, "_widget_construction_callback", made.append)
    charts.typing_panel(lambda text: plt.plot([0, 1 / (len(text) - 1)]), "first")
    [(box, note, picture, _)] = [widget.children for widget in made if isinstance(widget, ipywidgets.VBox)]
    first = bytes(picture.value)
    box.value = "another"
    assert bytes(picture.value) != first and not plt.get_fignums()
    box.value = "x"
    assert "division by zero" in note.value

    notebook = {"metadata": {}, "cells": [{"outputs": [{"data": shown[0]}, {"data": {charts.WIDGET_VIEW: "a bar"}}]}]}
    remove_widgets(notebook)
    [still] = notebook["cells"][0]["outputs"]
    assert (
        base64.b64decode(still["data"]["image/png"]).startswith(b"\x89PNG") and charts.WIDGET_VIEW not in still["data"]
    )


def test_a_long_text_wraps_and_its_emoji_are_left_for_the_browser_to_draw(monkeypatch):
    plt.switch_backend("agg")
    made = []
    monkeypatch.setattr(ipywidgets.Widget, "_widget_construction_callback", made.append)
    charts.typing_panel(lambda text: draw_spans([("", text, [Span(0, len(text))])], ""), "好")
    [(box, _, picture, _)] = [widget.children for widget in made if isinstance(widget, ipywidgets.VBox)]
    box.value = "好" * 99 + "🐷"
    svg = bytes(picture.value).decode()
    assert svg.count(">好<") == 99 and ">🐷<" in svg and float(re.search(r'width="([\d.]+)pt', svg)[1]) < 600
