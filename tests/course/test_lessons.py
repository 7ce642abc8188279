"""What holds for the lessons of every notebook: their order, the size of their cells, and running a cell again."""

import ast
import re
from collections import Counter
from itertools import pairwise
from statistics import median

import matplotlib.pyplot as plt
import nbformat
import pytest
import torch

from gcsa_lite.classroom.execution import _execute, choose_notebooks
from gcsa_lite.classroom.notebooks import tags_of
from gcsa_lite.course import charts, project_texts, write_label_sheet
from gcsa_lite.model import load_network
from gcsa_lite.reproduction import load_roles

NOTEBOOKS = choose_notebooks([])
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
SCOPES = ast.FunctionDef | ast.ClassDef | ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def lesson(path):
    cells = nbformat.read(path, as_version=4).cells
    code = [cell for cell in cells if cell.cell_type == "code" and "nbgrader" not in cell.metadata]
    return [cell for cell in code if "parameters" not in tags_of(cell) and "use_course_style(" not in cell.source]


@each_notebook
def test_it_opens_with_the_map_and_its_cells_fit_a_slide(path):
    cells = lesson(path)
    assert cells[0].source == f"draw_map(notebook={int(path.name[:2])})"
    assert median(len(cell.source.splitlines()) for cell in cells) <= 8


def test_each_notebook_leads_to_the_next():
    for path, following in pairwise(NOTEBOOKS):
        assert re.findall(r"\((\w+\.ipynb)\)", nbformat.read(path, as_version=4).cells[-1].source) == [following.name]


def bound_and_read(node, local=None):
    """The notebook's own names that the code assigns, and those that it reads."""
    bound, read = set(), set()
    if isinstance(node, SCOPES):
        bound |= {node.name} if hasattr(node, "name") and local is None else set()
        inner = list(ast.walk(node))
        local = {*(local or ()), *(each.arg for each in inner if isinstance(each, ast.arg))}
        local |= {each.id for each in inner if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
    elif isinstance(node, ast.Name) and node.id not in (local or ()):
        (bound if isinstance(node.ctx, ast.Store) else read).add(node.id)
    for child in ast.iter_child_nodes(node):
        more = bound_and_read(child, local)
        bound, read = bound | more[0], read | more[1]
    return bound, read


@each_notebook
def test_a_name_that_cells_share_is_bound_in_one_of_them(path):
    cells = [bound_and_read(ast.parse(cell.source)) for cell in lesson(path)]
    times = Counter(name for bound, _ in cells for name in bound)
    assert not {name for bound, read in cells for name in read - bound if times[name] > 1}


def shown(cell):
    """Less progress bars, and the ids of widgets."""
    outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    data = [output["data"] for output in outputs if "data" in output]
    seen = [each.get("image/png") or each.get("text/html") or each["text/plain"] for each in data if not is_bar(each)]
    return "".join(output.get("text", "") for output in outputs), seen


def is_bar(data):
    return charts.WIDGET_VIEW in data and "image/png" not in data


@pytest.mark.slow
@each_notebook
def test_a_cell_shows_the_same_when_it_is_run_twice_or_gone_back_to(path, tmp_path):
    notebook, cells = nbformat.read(path, as_version=4), []
    again = {cell.id: cell for cell in lesson(path) if not {"timed", "trains-on"} & set(tags_of(cell))}

    def copy(cell):
        return nbformat.v4.new_code_cell(cell.source, metadata={"copy_of": cell.id})

    for cell in notebook.cells:
        cells += [cell, copy(cell)] if cell.id in again else [cell]
    notebook.cells = cells + [copy(cell) for cell in reversed(again.values())]
    nbformat.write(notebook, tmp_path / path.name)
    _execute(tmp_path / path.name, tmp_path / "ran.ipynb", {"profile": "sample", "out_dir": str(tmp_path)}, 1)
    ran = {cell.id: cell for cell in nbformat.read(tmp_path / "ran.ipynb", as_version=4).cells}
    copies = [cell for cell in ran.values() if "copy_of" in cell.metadata]
    assert len(copies) == 2 * len(again)
    assert not [cell.source for cell in copies if shown(cell) != shown(ran[cell.metadata.copy_of])]


def test_the_lessons_few_shot_network_gives_the_packages_logits():
    starts, names = ("import random", "def chain_arcs", "from torch import nn", "class FewShot"), {}
    with plt.rc_context():
        for cell in nbformat.read(NOTEBOOKS[9], as_version=4).cells:
            if cell.source.startswith(starts):
                exec(cell.source, names)
    ours, lessons = load_network(), names["FewShot"](names["MyChainLayer"])
    lessons.load_state_dict(ours.state_dict())
    x, text_of = torch.randn(9, 13), torch.tensor([0, 0, 0, 0, 1, 2, 2, 2, 2])
    assert torch.allclose(lessons(x, text_of), ours(x, text_of), atol=1e-5)


def test_every_text_that_an_error_analysis_can_show_has_a_gloss(sample):
    roles = load_roles()["dev"]
    texts = [*(text.text for text in sample.dev), *(tree.text for tree, _ in roles), *project_texts("ours")[1]]
    assert {*texts, *(tree.forms[verb] for tree, verbs in roles for verb in verbs)} <= charts._glosses().keys()


def test_a_sheet_of_labels_is_never_overwritten_and_holds_no_formula(tmp_path):
    write_label_sheet(["=1+1"], sheet := tmp_path / "labels.csv", {})
    write_label_sheet(["other"], sheet, {})
    assert sheet.read_text(encoding="utf-8-sig").splitlines() == ["text,label", "'=1+1,"]
