"""Students keep their handouts, so the notebooks of a release must run on every later package."""

import ast
import inspect
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import papermill
import pytest

from gcsa_lite.classroom.kernels import ThisPython

STORED = Path(__file__).parent / "stored"
NOTEBOOKS = {f"{path.parent.name[-7:]} {path.name[:2]}": path for path in sorted(STORED.glob("handout-*/*.ipynb"))}


def code_cells(name):
    return [cell for cell in nbformat.read(NOTEBOOKS[name], as_version=4).cells if cell.cell_type == "code"]


def test_every_notebook_of_both_releases_is_stored():
    assert len(NOTEBOOKS) == 9 + 12


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_its_imports_resolve_and_its_calls_fit_their_signatures(name):
    nodes = list(ast.walk(ast.parse("\n".join(cell.source for cell in code_cells(name)))))
    imported = {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("gcsa_lite"):
            exec(ast.unparse(node), {}, imported)

    def resolve(node):
        if isinstance(node, ast.Attribute) and (owner := resolve(node.value)) is not None:
            return getattr(owner, node.attr)
        return imported.get(node.id) if isinstance(node, ast.Name) else None

    for node in nodes:
        resolve(node)
    calls = [node for node in nodes if isinstance(node, ast.Call) and resolve(node.func)]
    assert calls
    for call in calls:
        keywords = {keyword.arg: None for keyword in call.keywords if keyword.arg}
        signature = inspect.signature(resolve(call.func))
        unpacks = len(keywords) < len(call.keywords) or any(isinstance(value, ast.Starred) for value in call.args)
        (signature.bind_partial if unpacks else signature.bind)(*call.args, **keywords)


@pytest.mark.parametrize(("name", "exercises"), [("8482d2d 06", 3), ("8482d2d 07", 3), ("2490664 06", 4)])
def test_the_notebooks_that_reach_inside_a_model_run_on_a_tiny_encoder(name, exercises, tiny_encoder, capsys):
    plt.switch_backend("agg")
    names = {"__name__": "__main__"}
    with plt.rc_context():
        for cell in code_cells(name):
            exec(cell.source, names)
            names |= {"encoder": tiny_encoder, "device": "cpu"}
    plt.close("all")
    assert capsys.readouterr().out.count("✗ Not answered yet") == exercises


@pytest.mark.slow
@pytest.mark.parametrize("name", NOTEBOOKS)
def test_it_runs_to_its_end(name, tmp_path):
    result = papermill.execute_notebook(
        NOTEBOOKS[name], tmp_path / "out.ipynb", cwd=tmp_path, kernel_name="python3", kernel_manager_class=ThisPython
    )
    assert all(cell.metadata.papermill.status == "completed" for cell in result.cells)
