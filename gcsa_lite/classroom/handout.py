"""A student's own copy of the course, with the manual inside it: writing it, and bringing it up to date."""

import ast
import re
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path
from urllib.parse import quote

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from gcsa_lite.classroom import notebooks
from gcsa_lite.classroom.notebooks import ONE_FILE, SET_UP, SKIP, edition_in, grade_id, grade_ids, read_notebook
from gcsa_lite.errors import GcsaError, log
from gcsa_lite.language import ENGLISH, language_of, tr
from gcsa_lite.resources import DOCS, NOTEBOOKS, sha256, template, write_whole

# Only this folder travels with the notebooks, since others may hold solutions or marks.
FILES = "files"
START = "00_start.ipynb"
PROGRESS = "progress"  # the tag of its cell that lists the exercises
# The kernel's own Python, since `gcsa` may not be on the path. With -P, a student's random.py does no harm.
_GCSA = 'import sys\n\n!"{sys.executable}" -P -m gcsa_lite'
# A key of each notebook's metadata, and its value in an instructor's own notebooks, which are never renewed.
_VERSION, _OWN = "course_version", "own"


def write_handout(source: Path, out: Path, cloud_source: str | None = None, language: str = ENGLISH) -> None:
    """A file that is already in `out` may hold a student's work, so it is never replaced.

    With `cloud_source`, each notebook begins with a cell that installs this package from there on Colab or Kaggle.
    """
    blanks = _blank_notebooks(source, out, language)
    for name, notebook in blanks.items():
        if cloud_source and name != START:
            set_up = template("set_up_cell.txt", language).render(source=repr(cloud_source))
            notebook.cells.insert(0, new_code_cell(set_up, metadata={"tags": [SKIP, SET_UP]}))
    kept = _write_missing(blanks, source, out)
    with suppress(GcsaError):  # it has no start page, or the student has broken it
        if language_of(read_notebook(out / START)) != language:
            advice = tr("{} holds the other edition. For this one, move it away or use --out.", out, language=language)
            log.warning(advice)
    log.info("Notebooks written to %s: %d.", out, len(blanks) - kept)
    if kept:
        log.info("Already there, and left alone: %d. For a fresh copy of one, move it away and run again.", kept)


def renew_course(folder: Path, language: str | None = None) -> str:
    """Bring a student's folder to this release, and to the `language`, by default its own. Return the language.

    Notebooks of another release or language move into a subfolder, and their answers are carried over.
    """
    found = {}
    for path in sorted(folder.glob("[!.]*.ipynb")):
        with suppress(GcsaError):  # one that the student has broken stays where it is
            found[path.name] = read_notebook(path)
    language = language or next(map(language_of, found.values()), ENGLISH)
    blanks = _blank_notebooks(NOTEBOOKS, folder, language)
    exercises, todays = set().union(*map(grade_ids, blanks.values())), blanks[START].metadata[_VERSION]
    of_the_course = {name: work for name, work in found.items() if name == START or grade_ids(work) & exercises}
    old = {name: work for name, work in of_the_course.items() if work.metadata.get(_VERSION) not in (todays, _OWN)}
    if old:
        # Of several copies of a notebook, the one that has kept its name comes last, and counts.
        works = [old[name] for name in sorted(old, key=lambda name: bool(re.fullmatch(r"\d\d_[a-z_]+\.ipynb", name)))]
        carried = sum(_carry_answers(works, notebook) for notebook in blanks.values())
        subfolder = next(path for number in count(1) if not (path := folder / f"old-notebooks-{number}").exists())
        news = template("moved.md", language).render(subfolder=subfolder.name, carried=carried)
        blanks[START].cells.insert(0, new_markdown_cell(news))
        subfolder.mkdir()
        for name in {*old, START, "docs", ONE_FILE}:
            if (folder / name).exists():
                (folder / name).rename(subfolder / name)
        log.info("%s", news)
    _write_missing(blanks, NOTEBOOKS, folder)
    return language


def _carry_answers(works: list[NotebookNode], notebook: NotebookNode) -> int:
    """Fill in a blank notebook, and return the number of its answers."""
    answers: dict[str | None, tuple[NotebookNode, NotebookNode]] = {}
    for work in works:
        if grade_ids(work) & grade_ids(notebook):
            answers |= {id_: (work, answer) for id_, answer in notebooks.answers_in(work, notebook).items()}
    for cell in [cell for cell in notebook.cells if grade_id(cell) in answers]:
        work, answer = answers[grade_id(cell)]
        for helper in _helpers(answer, work, notebook):
            notebook.cells.insert(notebook.cells.index(cell), new_code_cell(helper))
        written, _ = notebooks.answer_and_check(notebooks.source_for(cell, answer))
        cell.source = "\n\n\n".join(filter(None, [written, notebooks.answer_and_check(cell.source)[1]]))
        if "attachments" in answer and cell.cell_type != "code":
            cell.attachments = answer.attachments
    return len(answers)


def _helpers(answer: NotebookNode, work: NotebookNode, notebook: NotebookNode) -> list[str]:
    """The student's other code that makes or changes a name which the answer needs, and the `notebook` lacks."""
    lessons, others = {cell.id for cell in notebook.cells}, list[str]()
    for cell in notebooks.students_cells(work, notebook):
        if cell.cell_type == "code" and cell is not answer:
            # A lesson's cell is not carried whole, but the student may have added a line to it.
            others += _statements(cell.source) if cell.get("id") in lessons else [cell.source]
    given = set().union(*(notebooks.bound_names(cell.source) for cell in notebook.cells if cell.cell_type == "code"))
    needed = [notebooks.answer_and_check(answer.source)[0]]
    for source in needed:  # it grows, as a helper may need another
        names = _names_needed(source) - given
        for other in others:
            changed = set(re.findall(r"^\s*(\w+)(?:[.\[]| [-+|]=)", other, re.MULTILINE))
            if other not in needed and names & (notebooks.bound_names(other) | changed):
                needed.append(other)
    return [source for source in dict.fromkeys(others) if source in needed]


def _statements(source: str) -> list[str]:
    with suppress(SyntaxError, ValueError):
        return [ast.unparse(statement) for statement in ast.parse(source).body]
    return []


def _names_needed(source: str) -> set[str]:
    """Those that the code reads, and neither assigns nor takes as an argument."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return set(re.findall(r"(\w+)\(", source))  # at least what it calls
    names = [node for node in nodes if isinstance(node, ast.Name)]
    assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return {name.id for name in names} - assigned - {node.arg for node in nodes if isinstance(node, ast.arg)}


def _blank_notebooks(source: Path, out: Path, language: str) -> dict[str, NotebookNode]:
    """Each is stamped with the course's version, which is a hash of all its text."""
    if out.resolve() in (source.resolve(), edition_in(language, source).resolve()):
        raise GcsaError(f"{out} holds the masters themselves; choose another folder with --out")
    masters = notebooks.read_masters(edition_in(language, source))
    blanks = {name: notebooks.student_copy(master) for name, master in masters.items()}
    if is_the_course := source == NOTEBOOKS:
        blanks[START] = _start_page(blanks, language)
    version = sha256("".join(cell.source for notebook in blanks.values() for cell in notebook.cells))[:16]
    for notebook in blanks.values():
        notebook.metadata[_VERSION] = version if is_the_course else _OWN
    return blanks


def _write_missing(blanks: dict[str, NotebookNode], source: Path, out: Path) -> int:
    """With the files that go with them. Return how many notebooks were there already."""
    kept = {name for name in blanks if (out / name).exists()}
    for name in blanks.keys() - kept:
        write_whole(out / name, nbformat.writes(blanks[name]).encode(errors="replace"))
    copy_files(source, out)
    if any("](docs/" in cell.source for notebook in blanks.values() for cell in notebook.cells):
        shutil.copytree(DOCS, out / "docs", copy_function=_copy_doc, dirs_exist_ok=True)
    if (source / ONE_FILE).exists():
        _copy_if_new(str(source / ONE_FILE), str(out / ONE_FILE))
    return len(kept)


def _start_page(masters: dict[str, NotebookNode], language: str) -> NotebookNode:
    titles = {name: notebooks.title_of(master) for name, master in masters.items()}
    progress = tr("## Your progress\n\nSave your notebooks, and run this cell to renew the list.", language=language)
    cells = [
        new_markdown_cell(template("start.md", language).render(titles=titles), metadata={"lang": language}),
        new_code_cell(f"{_GCSA} doctor"),
        new_markdown_cell(progress),
        new_code_cell(f"{_GCSA} progress .", metadata={"tags": [PROGRESS]}),
    ]
    return new_notebook(cells=cells, metadata={"kernelspec": next(iter(masters.values())).metadata.kernelspec})


def copy_files(source: Path, out: Path) -> None:
    if (source / FILES).is_dir():
        shutil.copytree(source / FILES, out / FILES, copy_function=_copy_if_new, dirs_exist_ok=True)


def _copy_if_new(original: str, copy: str) -> None:
    if not Path(copy).exists():
        shutil.copyfile(original, copy)


def _copy_doc(original: str, copy: str) -> None:
    if original.endswith(".md") and not Path(copy).exists():
        write_whole(Path(copy), _with_lab_anchors(notebooks.relinked(Path(original).read_text(encoding="utf-8"))))
    _copy_if_new(original, copy)


def _with_lab_anchors(markdown: str) -> str:
    """JupyterLab names sections otherwise than our links do, and does not decode a link's Chinese."""

    def anchored(found: re.Match[str]) -> str:
        slug = re.sub(r"[^\w -]", "", found[1] or "").lower().replace(" ", "-")
        return f'<div id="{quote(slug)}"></div>\n\n{found[0]}' if slug else found[0]

    return re.sub(r"(?s:```.*?```)|^##+ (.+)", anchored, markdown, flags=re.MULTILINE)
