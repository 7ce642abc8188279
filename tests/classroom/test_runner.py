import json
import re
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from gcsa_lite import GcsaError
from gcsa_lite.classroom.execution import run_notebooks


def write_notebook(folder, *sources):
    cells = [
        new_markdown_cell("# A & title\nThe price is $x_i$."),
        new_code_cell("profile = 'unset'", metadata={"tags": ["parameters"]}),
    ]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    nbformat.write(
        new_notebook(cells=cells + list(map(new_code_cell, sources)), metadata=metadata), folder / "01_a.ipynb"
    )
    return folder / "01_a.ipynb"


def printed(path):
    cells = nbformat.read(path, as_version=4).cells
    return "".join(output.get("text", "") for cell in cells for output in cell.get("outputs", []))


def test_a_notebook_gets_its_parameters_and_this_python(tmp_path, monkeypatch):
    decoy = tmp_path / "kernels" / "python3"
    decoy.mkdir(parents=True)
    (decoy / "kernel.json").write_text(json.dumps({"argv": ["no-such-python"], "display_name": "Other"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    notebook = write_notebook(tmp_path, "import sys; print(profile, 'device' in dir(), sys.prefix)")
    run_notebooks([notebook], tmp_path / "out", {"profile": "cpu", "device": "cpu"})
    assert printed(tmp_path / "out" / notebook.name) == f"cpu False {sys.prefix}\n"
    assert 'href="01_a.html">A &amp; title</a>' in (tmp_path / "out" / "index.html").read_text("utf-8")


@pytest.mark.parametrize(("source", "cause"), [("1 / 0", "ZeroDivisionError"), ("import os; os._exit(1)", "died")])
def test_a_failing_cell_is_named_and_earlier_output_is_kept(tmp_path, source, cause):
    notebook = write_notebook(tmp_path, "print('before')", source, "print('after')")
    with pytest.raises(GcsaError, match=rf"01_a.ipynb failed in cell In \[3\].*{cause}"):
        run_notebooks([notebook], tmp_path / "out", {})
    assert printed(tmp_path / "out" / notebook.name) == "before\n"
    assert "did not finish" in (tmp_path / "out" / "index.html").read_text("utf-8")


def test_a_page_draws_its_equations_with_nothing_from_the_network(tmp_path):
    run_notebooks([write_notebook(tmp_path, "import ipywidgets; ipywidgets.Text()")], tmp_path / "out", {})
    page = (tmp_path / "out" / "01_a.html").read_text("utf-8")
    assert "<msub><mi>x</mi><mi>i</mi></msub>" in page
    assert not re.search(r"(src=|<link[^>]*href=|url\()[\"']?(https?:)?//", page)


def test_a_run_does_not_overwrite_its_own_source(tmp_path):
    with pytest.raises(GcsaError, match="--out"):
        run_notebooks([write_notebook(tmp_path)], tmp_path, {})
