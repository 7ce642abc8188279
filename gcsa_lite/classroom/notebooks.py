"""Notebooks in nbgrader's format: what their cells' metadata says, and the student's copy of a master."""

import logging
import re
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.nbgraderformat import MetadataValidator, SchemaTooNewError, SchemaTooOldError
from nbgrader.preprocessors import ClearHiddenTests, ClearOutput, ClearSolutions, ComputeChecksums, LockCells
from nbgrader.utils import compute_checksum, is_grade, is_solution, is_task

from gcsa_lite.charsets import read_text
from gcsa_lite.classroom.student_progress import STUB
from gcsa_lite.errors import GcsaError, explained, first_line
from gcsa_lite.language import ENGLISH, language_of, tr

# The tag of a slow lesson cell that no exercise needs.
SKIP = "skip-in-grading"
SET_UP = "cloud-set-up"
ONE_FILE = "gcsa_from_scratch.py"
_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_MASTER_ERRORS = (nbformat.ValidationError, SchemaTooOldError, SchemaTooNewError, RuntimeError, ValueError)
_DEFINITION = re.compile(r"^(?:(?:def|class)\s+(\w+)|(\w+)\s*=(?!=))", re.MULTILINE)


def grade_id(cell: NotebookNode) -> str | None:
    marks = cell.metadata.get("nbgrader")
    return str(marks["grade_id"]) if isinstance(marks, dict) and "grade_id" in marks else None


def grade_ids(notebook: NotebookNode) -> set[str | None]:
    return set(map(grade_id, notebook.cells)) - {None}


def graded_cells(master: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in master.cells if is_grade(cell) or is_task(cell)]


def points_of(cell: NotebookNode) -> float:
    return float(cell.metadata.nbgrader.get("points", 0))


def tags_of(cell: NotebookNode) -> list[str]:
    tags = cell.metadata.get("tags")
    return [str(tag) for tag in tags] if isinstance(tags, list) else []


def defined_names(source: str) -> set[str]:
    """By pattern and not by parsing, since a cell with a syntax error is still somebody's answer."""
    return {function or variable for function, variable in _DEFINITION.findall(source)}


def bound_names(source: str) -> set[str]:
    """Those that it defines, and those that it imports."""
    imports = re.findall(r"^(?:from \S+ )?import (\([^)]*|.*)", source, re.MULTILINE)
    return defined_names(source) | set(re.findall(r"\w+", " ".join(imports))) - {"as"}


def is_edited(cell: NotebookNode) -> bool:
    """Since it was handed out, in whichever release. Each cell of an exercise has a checksum from that time."""
    with suppress(TypeError, ValueError):  # from metadata that was edited too
        return cell.metadata.nbgrader.get("checksum") != compute_checksum(cell)
    return True


def students_cells(work: NotebookNode, handout: NotebookNode) -> list[NotebookNode]:
    """The code that is no part of the handout or of its exercises. That in a Markdown cell counts too."""
    given, ids = {cell.source.strip() for cell in handout.cells} | {""}, grade_ids(handout)
    code = [cell for cell in work.cells if cell.cell_type == "code" or defined_names(cell.source)]
    others = [cell for cell in code if cell.source.strip() not in given and grade_id(cell) not in ids]
    return [cell for cell in others if SET_UP not in tags_of(cell)]


def answers_in(work: NotebookNode, handout: NotebookNode) -> dict[str, NotebookNode]:
    """By the exercise's id: what was written in its cell, or else in another cell that defines the same name."""
    answers, others = {}, students_cells(work, handout)
    for blank in filter(is_solution, handout.cells):
        own = [cell for cell in work.cells if grade_id(cell) == grade_id(blank) and is_edited(cell)]
        written = [cell for cell in own if cell.source.strip() not in ("", blank.source.strip())]
        if written := written or [cell for cell in others if defined_names(cell.source) & defined_names(blank.source)]:
            answers[str(grade_id(blank))] = written[-1]
    return answers


def source_for(blank: NotebookNode, answer: NotebookNode) -> str:
    """What goes into the `blank` cell. Code that was written in a Markdown cell may stand between fences."""
    fenced = re.findall(r"^```[^\n]*\n(.*?)^```", answer.source, re.DOTALL | re.MULTILINE)
    return "\n".join(fenced) if fenced and blank.cell_type == "code" and answer.cell_type != "code" else answer.source


def read_notebook(path: Path) -> NotebookNode:
    text = read_text(path)
    try:
        notebook = nbformat.convert(nbformat.reader.reads(text), 4)
        for cell in notebook.cells:
            if not (isinstance(cell.source, str) and isinstance(cell.metadata, dict) and cell.cell_type):
                raise ValueError("a cell is malformed")
    except Exception as error:  # nbformat raises whatever a damaged file happens to cause
        raise GcsaError(f"{path} is not a valid notebook: {first_line(error)[:80]}") from error
    return notebook


def edition_in(language: str, source: Path) -> Path:
    """A translation of the masters lies in a subfolder of theirs."""
    return source if language == ENGLISH else source / language


def read_masters(source: Path) -> dict[str, NotebookNode]:
    """The notebooks of a folder by file name, each known to give a handout."""
    paths = sorted(source.glob("[!.]*.ipynb"))
    if not paths:
        raise GcsaError(f"there are no notebooks in {source}")
    masters = {path.name: read_notebook(path) for path in paths}
    for name, master in masters.items():
        with explained(str(source / name), *_MASTER_ERRORS):
            MetadataValidator().validate_nb(master)
            student_copy(master)
    return masters


def student_copy(master: NotebookNode) -> NotebookNode:
    """With no solutions, hidden tests or outputs."""
    notebook = deepcopy(master)
    notebook.metadata.pop("widgets", None)
    stub = str(tr(STUB, language=language_of(master)))
    steps = (LockCells(), ClearSolutions(code_stub={"python": stub}), ClearHiddenTests(), ClearOutput())
    for step in (*steps, ComputeChecksums()):
        # What they log, they raise too.
        step.log = logging.Logger("unheard", logging.CRITICAL)
        notebook, _ = step.preprocess(notebook, {})
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = relinked(cell.source)
    return notebook


def relinked(markdown: str) -> str:
    """A copy of the course has its notebooks and the one file at the top, in either language, and the manual inside."""
    markdown = re.sub(rf"\]\((?:\.\./)+(docs/|{ONE_FILE})", r"](\1", markdown)
    return re.sub(r"\.\./notebooks/(?:zh/)?", "../", markdown)


def title_of(notebook: NotebookNode) -> str:
    headings = (cell.source for cell in notebook.cells if cell.cell_type == "markdown" and cell.source[:2] == "# ")
    return next(headings, "")[2:].partition("\n")[0]


def remove_widgets(notebook: dict) -> None:
    """Widgets need a kernel. A panel leaves its still picture, and a progress bar leaves nothing."""
    notebook["metadata"].pop("widgets", None)
    for cell in notebook["cells"]:
        for output in list(cell.get("outputs", [])):
            if output.get("data", {}).pop(_WIDGET_VIEW, None) and "image/png" not in output["data"]:
                cell["outputs"].remove(output)


def before_saving(model: dict, **_: object) -> None:
    """JupyterLab's hook. A widget that was saved would open as "model not found"."""
    if model["type"] == "notebook":
        remove_widgets(model["content"])
