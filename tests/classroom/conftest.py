import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from gcsa_lite import GcsaError
from gcsa_lite.classroom.sandbox import Sandbox
from gcsa_lite.classroom.site import write_site
from gcsa_lite.resources import NOTEBOOKS


def graded(name, source, points=None, solution=False, new_cell=new_code_cell):
    marks = {"grade_id": name, "schema_version": 3, "solution": solution, "locked": not solution}
    return new_cell(source, metadata={"nbgrader": marks | {"grade": bool(points), "points": points or 0}})


@pytest.fixture(scope="session")
def sandbox():
    """None on a computer that has none. Where `make env` has brought one, it must work."""
    try:
        return Sandbox()
    except GcsaError:
        if Path(sys.prefix, "bin", "bwrap").exists():
            raise
        return None


@pytest.fixture(scope="session")
def own_source(tmp_path_factory):
    """An instructor's own master, with plain asserts, a data file, and a file that students must not get."""
    folder = tmp_path_factory.mktemp("masters")
    cells = [
        new_markdown_cell("# 练习"),
        new_code_cell("two = int(open('files/two.txt').read())", outputs=[new_output("stream", text="a secret")]),
        new_code_cell("import time; time.sleep(600)", metadata={"tags": ["skip-in-grading"]}),
    ]
    for name, sign, points in (("double", "*", 1), ("square", "**", 2)):
        answer = f"def {name}(x):\n    ### BEGIN SOLUTION\n    return x {sign} two  # a secret\n    ### END SOLUTION"
        hidden = f"assert {name}(7) == 7 {sign} 2  # a secret"
        test = f"print({name}(2))\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
        cells += [graded(f"{name}-answer", answer, solution=True), graded(name, test, points)]
    nbformat.write(new_notebook(cells=cells), folder / "week1.ipynb")
    essay = graded("essay", "a secret", 5, solution=True, new_cell=new_markdown_cell)
    nbformat.write(new_notebook(cells=[essay]), folder / "week2.ipynb")
    (folder / "files").mkdir()
    (folder / "files" / "two.txt").write_text("2")
    (folder / "marks.csv").write_text("a secret")
    return folder


@pytest.fixture(scope="session")
def built_site(tmp_path_factory):
    """Of the stored notebooks, in both languages."""
    folder = tmp_path_factory.mktemp("site")
    for path in NOTEBOOKS.glob("*.ipynb"):
        shutil.copy(path, folder)
    write_site(folder)
    return folder
