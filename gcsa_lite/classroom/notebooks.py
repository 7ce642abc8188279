"""Notebooks in nbgrader's format: what their cells' metadata says, and the student's copy of a master."""

import ast
import logging
import re
from contextlib import suppress
from copy import deepcopy
from itertools import pairwise, takewhile
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.nbgraderformat import MetadataValidator, SchemaTooNewError, SchemaTooOldError
from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme, ClearOutput, ClearSolutions, LockCells
from nbgrader.utils import compute_checksum, is_grade, is_locked, is_solution, is_task

from gcsa_lite.charsets import read_text
from gcsa_lite.course.checks import CHECK_LINE
from gcsa_lite.errors import GcsaError, explained, first_line
from gcsa_lite.language import CHINESE, ENGLISH, Message, language_of, tr

# The tag of a slow lesson cell that no exercise needs.
SKIP = "skip-in-grading"
SET_UP = "cloud-set-up"
ONE_FILE = "gcsa_from_scratch.py"
# nbgrader's own stub raises, which would stop Run All.
_STUB = Message("pass  # Replace this line with your code.")
_THE_CHECK = Message("The check. Write your answer above this line, and run this cell.")
_MARKING_ONLY = Message("# Marking tries more examples here. There is nothing for you to run.")
PICTURE = re.compile(r"data:image/[\w+.-]+;base64,[\w+/=]+", re.ASCII)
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


def answer_and_check(source: str) -> tuple[str, str]:
    """The two parts of an exercise's cell. The second is empty where the check has a cell of its own."""
    answer, line, check = source.partition(CHECK_LINE)
    return answer.rstrip(), line + check


def answers_in(work: NotebookNode, handout: NotebookNode) -> dict[str, NotebookNode]:
    """By the exercise's id: what was written in its cell, or else in another cell that defines the same name."""
    answers, others = {}, students_cells(work, handout)
    for blank in filter(is_solution, handout.cells):
        stub, _ = answer_and_check(blank.source)
        own = [cell for cell in work.cells if grade_id(cell) == grade_id(blank) and is_edited(cell)]
        own = [cell for cell in own if answer_and_check(cell.source)[0].strip() not in ("", stub.strip())]
        if blank.cell_type == "markdown":
            own += _added_below(blank, work, handout)
        if pieces := own or [cell for cell in others if defined_names(cell.source) & defined_names(stub)][-1:]:
            answers[str(grade_id(blank))] = _joined(pieces)
    return answers


def _added_below(blank: NotebookNode, work: NotebookNode, handout: NotebookNode) -> list[NotebookNode]:
    """A written answer may go on in new cells, up to the handout's next one."""
    given = {key for cell in handout.cells for key in (cell.get("id"), cell.source)} - {None, ""}
    places = [place for place, cell in enumerate(work.cells) if grade_id(cell) == grade_id(blank)]
    below = work.cells[places[-1] + 1 :] if places else []
    added = takewhile(lambda cell: not grade_id(cell) and given.isdisjoint((cell.get("id"), cell.source)), below)
    return [cell for cell in added if cell.cell_type != "code" and cell.source.strip()]


def _joined(pieces: list[NotebookNode]) -> NotebookNode:
    """A cell that is split or copied gives its id to each piece. A piece that is not Python spoils no other."""
    if len(pieces) == 1:
        return pieces[0]
    sources = [piece.source for piece in pieces]
    if pieces[-1].cell_type == "code" and not _is_python("\n".join(sources)):
        whole = list(filter(_is_python, sources))
        sources = whole if defined_names("\n".join(whole)) >= defined_names("\n".join(sources)) else sources
    attachments = {name: picture for piece in pieces for name, picture in piece.get("attachments", {}).items()}
    return NotebookNode(pieces[-1], source="\n".join(sources), attachments=attachments)


def _is_python(source: str) -> bool:
    with suppress(SyntaxError, ValueError):
        return bool(ast.parse(source))
    return False


def source_for(blank: NotebookNode, answer: NotebookNode) -> str:
    """What answers the `blank` cell. Code that was written in a Markdown cell may stand between fences."""
    fenced = re.findall(r"^```[^\n]*\n(.*?)^```", answer.source, re.DOTALL | re.MULTILINE)
    return "\n".join(fenced) if fenced and blank.cell_type == "code" and answer.cell_type != "code" else answer.source


def pictures_in(answer: NotebookNode) -> tuple[str, ...]:
    """As data URLs, so that a page needs no other file. JupyterLab attaches a picture, and Colab writes it in."""
    forms = (form for picture in answer.get("attachments", {}).values() for form in picture.items())
    attached = [f"data:{kind};base64,{''.join(''.join(data).split())}" for kind, data in forms]
    return tuple(PICTURE.findall(" ".join([*attached, answer.source])))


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


def read_master(path: Path) -> NotebookNode:
    """One in the Chinese folder is marked as Chinese, and so are the copies that students get."""
    master = read_notebook(path)
    for cell in master.cells if path.parent.name == CHINESE else ():
        cell.metadata.lang = CHINESE
    return master


def read_masters(source: Path) -> dict[str, NotebookNode]:
    """The notebooks of a folder by file name, each known to give a handout."""
    paths = sorted(source.glob("[!.]*.ipynb"))
    if not paths:
        raise GcsaError(f"there are no notebooks in {source}")
    masters = {path.name: read_master(path) for path in paths}
    for name, master in masters.items():
        with explained(str(source / name), *_MASTER_ERRORS):
            MetadataValidator().validate_nb(master)
            student_copy(master)
            if any(re.search(r"^\s*###.*\bAUTOTEST\b", cell.source, re.MULTILINE) for cell in graded_cells(master)):
                raise ValueError("its AUTOTEST lines would test nothing here; write them with check or assert")
    return masters


def without_solutions(master: NotebookNode) -> NotebookNode:
    """Nor has it hidden tests, mark schemes or outputs."""
    notebook = deepcopy(master)
    notebook.metadata.pop("widgets", None)
    solutions = ClearSolutions(code_stub={"python": str(tr(_STUB, language=language_of(master)))})
    for step in (LockCells(), solutions, ClearHiddenTests(), ClearMarkScheme(enforce_metadata=False), ClearOutput()):
        # What they log, they raise too.
        step.log = logging.Logger("unheard", logging.CRITICAL)
        notebook, _ = step.preprocess(notebook, {})
    return notebook


def student_copy(master: NotebookNode) -> NotebookNode:
    """Each check moves into its answer's cell, so that it can never judge an answer that is no longer there."""
    notebook, language = without_solutions(master), language_of(master)
    for answer, test in pairwise(cell for cell in notebook.cells if cell.cell_type == "code"):
        if is_solution(answer) and is_grade(test) and not is_solution(test) and checks_in(test.source):
            answer.source += f"\n\n\n{CHECK_LINE}{tr(_THE_CHECK, language=language)}\n{test.source}"
            test.source, test.metadata.jupyter = str(tr(_MARKING_ONLY, language=language)), {"source_hidden": True}
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = relinked(cell.source)
        if is_solution(cell) or is_grade(cell) or is_locked(cell):
            cell.metadata.nbgrader.update(checksum=compute_checksum(cell), cell_type=cell.cell_type)
    return notebook


def checks_in(source: str) -> int:
    """The calls of `check` that every run of this code makes."""
    return len(re.findall(r"^check\(", source, re.MULTILINE))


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
