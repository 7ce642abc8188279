import base64

import ipywidgets
import matplotlib.pyplot as plt

from gcsa_lite.course import panel


def test_the_picture_follows_the_box_and_the_first_one_stays_for_readers_with_no_kernel(monkeypatch):
    plt.switch_backend("agg")
    shown, made = [], []
    monkeypatch.setattr(panel, "display", lambda bundle, raw: shown.append(bundle))
    monkeypatch.setattr(ipywidgets.Widget, "_widget_construction_callback", made.append)
    panel.typing_panel(lambda text: plt.plot([0, 1 / (len(text) - 1)]), "first")
    [(box, note, picture)] = [widget.children for widget in made if isinstance(widget, ipywidgets.VBox)]
    first = bytes(picture.value)
    box.value = "another"
    assert bytes(picture.value) != first and not plt.get_fignums()
    box.value = "x"
    assert "division by zero" in note.value

    notebook = {"metadata": {}, "cells": [{"outputs": [{"data": shown[0]}, {"data": {panel.WIDGET_VIEW: "a bar"}}]}]}
    panel.remove_widgets(notebook)
    assert notebook["cells"][0]["outputs"] == [{"data": {"image/png": base64.b64encode(first).decode()}}]
