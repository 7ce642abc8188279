"""The course for its readers: a student's own copy, and a site that needs no network."""

import shutil
import subprocess
import sys
import tomllib
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from docutils import nodes
from latex2mathml.converter import convert
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from nbgrader.utils import is_grade, is_solution

from gcsa_lite.classroom.notebooks import SET_UP, SKIP, read_masters, remove_widgets, student_copy, tags_of, title_of
from gcsa_lite.errors import GcsaError, log
from gcsa_lite.outputs import output
from gcsa_lite.resources import DOCS, NOTEBOOKS, replacing, template, write_whole

# Only this folder travels with the notebooks, since others may hold solutions or marks.
FILES = "files"
ONE_FILE = "gcsa_from_scratch.py"
START = "00_start.ipynb"
PROGRESS = "progress"  # the tag of its cell that lists the exercises
NUMBERED = "[0-9][0-9]_*"
# The theme links each page to the next, and papermill's parameters are no part of a lesson.
_LEFT_OUT = {"injected-parameters", "next-link"}
_FOLD = '<details class="solution"><summary>Solution</summary>'


def write_handout(source: Path, out: Path, cloud_source: str | None = None) -> None:
    """A file that is already in `out` may hold a student's work, so it is never replaced.

    With `cloud_source`, each notebook begins with a cell that installs this package from there on Colab or Kaggle.
    """
    masters = read_masters(source)
    if out.resolve() == source.resolve():
        raise GcsaError(f"{out} holds the masters themselves; choose another folder with --out")
    kept = [name for name in masters if (out / name).exists()]
    for name in masters.keys() - kept:
        notebook = student_copy(masters[name])
        if cloud_source:
            set_up = template("set_up_cell.txt").render(source=repr(cloud_source))
            notebook.cells.insert(0, new_code_cell(set_up, metadata={"tags": [SKIP, SET_UP]}))
        with replacing(out / name) as draft:
            nbformat.write(notebook, draft)
    copy_files(source, out)
    if source == NOTEBOOKS or any("](../docs/" in cell.source for master in masters.values() for cell in master.cells):
        shutil.copytree(DOCS, out / "docs", copy_function=_copy_if_new, dirs_exist_ok=True)
    if (source / ONE_FILE).exists():
        _copy_if_new(str(source / ONE_FILE), str(out / ONE_FILE))
    if source == NOTEBOOKS and not (out / START).exists():
        text = template("start.md").render(chapters=[(name, title_of(master)) for name, master in masters.items()])
        metadata = {"kernelspec": next(iter(masters.values())).metadata.kernelspec}
        cells = [new_markdown_cell(text), new_code_cell("!gcsa doctor")]
        cells.append(new_markdown_cell("## Your progress\n\nSave your notebooks, and run this cell to renew the list."))
        cells.append(new_code_cell("!gcsa progress .", metadata={"tags": [PROGRESS]}))
        start = new_notebook(cells=cells, metadata=metadata)
        with replacing(out / START) as draft:
            nbformat.write(start, draft)
    log.info("Notebooks written to %s: %d.", out, len(masters) - len(kept))
    if kept:
        log.info("Already there, and left alone: %d. For a fresh copy of one, move it away and run again.", len(kept))


def copy_files(source: Path, out: Path) -> None:
    if (source / FILES).is_dir():
        shutil.copytree(source / FILES, out / FILES, copy_function=_copy_if_new, dirs_exist_ok=True)


def _copy_if_new(original: str, copy: str) -> None:
    if not Path(copy).exists():
        shutil.copyfile(original, copy)


def write_site(out: Path) -> None:
    """A page for each executed notebook in `out`, with the contents, the manual and a search."""
    with TemporaryDirectory() as scratch:
        source, built, chapters, profiles = Path(scratch, "source"), Path(scratch, "html"), [], set()
        shutil.copytree(DOCS, source / "docs")
        shutil.copy(NOTEBOOKS / ONE_FILE, source)
        for path in sorted(path for path in out.glob(f"{NUMBERED}.ipynb") if ".kept-" not in path.name):
            notebook = nbformat.read(path, as_version=4)
            finished = all(cell.metadata.get("papermill", {}).get("status") == "completed" for cell in notebook.cells)
            profiles.add(notebook.metadata.get("papermill", {}).get("parameters", {}).get("profile"))
            nbformat.write(for_readers(notebook, path.stem), source / path.name)
            chapters.append((path.stem, finished))
        contents = template("contents.md").render(chapters=chapters, profiles=sorted(filter(None, profiles)))
        write_whole(source / "index.md", contents)
        write_whole(source / "conf.py", f"globals().update({tomllib.loads(template('sphinx.toml').render())})")
        write_whole(source / "_static" / "site.css", template("site.css").render())
        command = [
            sys.executable,
            "-P",
            "-m",
            "sphinx",
            "-q",
            "-d",
            str(Path(scratch, "trees")),
            str(source),
            str(built),
        ]
        if (done := subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")).returncode:
            raise GcsaError(f"the notebooks are in {out}, but their pages could not be built: {done.stderr[-500:]}")
        for page in (path for path in built.rglob("*") if path.is_file()):
            with output(out / page.relative_to(built)) as draft:
                shutil.copyfile(page, draft)


def for_readers(executed: NotebookNode, name: str) -> NotebookNode:
    """As the handout, but with the lesson's outputs, and each solution folded under its question."""
    notebook = deepcopy(executed)
    remove_widgets(notebook)
    cells = [] if title_of(notebook) else [new_markdown_cell(f"# {name}")]
    for cell, blank in zip(notebook.cells, student_copy(notebook).cells, strict=True):
        if not _LEFT_OUT.isdisjoint(tags_of(cell)):
            continue
        if is_solution(cell):
            cells += [blank, _folded(cell)] if cell.cell_type == "code" else [_folded(cell)]
        elif cell.cell_type != "code":
            cells.append(blank)
        elif is_grade(cell):
            # Under the fold, a check would look like the solution itself.
            cells.insert(-1 if cells and cells[-1].source.startswith(_FOLD) else len(cells), blank)
        else:
            cell.outputs = [_with_alt_text(shown) for shown in cell.outputs if shown.get("name") != "stderr"]
            cells.append(cell)
    notebook.cells = cells
    return notebook


def _folded(solution: NotebookNode) -> NotebookNode:
    text = "\n".join(line for line in solution.source.splitlines() if not line.strip().endswith(" SOLUTION"))
    body = f"````python\n{text}\n````" if solution.cell_type == "code" else text
    return new_markdown_cell(f"{_FOLD}\n\n{body}\n\n</details>")


def _with_alt_text(shown: NotebookNode) -> NotebookNode:
    """The course's style gives each figure a description as its plain text."""
    if "image/png" in shown.get("data", {}):
        image = template("figure.html").render(png=shown.data["image/png"], alt=shown.data.get("text/plain", ""))
        shown.data = {"text/html": image}
    return shown


def _write_math(writer: Any, node: nodes.math | nodes.math_block) -> None:
    mathml = convert(node.astext(), display="inline" if isinstance(node, nodes.math) else "block")
    writer.body.append(mathml if isinstance(node, nodes.math) else f'<div class="equation">{mathml}</div>')
    raise nodes.SkipNode


def setup(app: Any) -> None:
    """Sphinx calls this, since the module is among its extensions."""
    app.add_html_math_renderer("mathml", (_write_math, None), (_write_math, None))
