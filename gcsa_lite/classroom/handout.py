"""A student's own copy of the course, with the manual inside it."""

import re
import shutil
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from gcsa_lite.classroom.notebooks import (
    ONE_FILE,
    SET_UP,
    SKIP,
    edition_in,
    read_masters,
    read_notebook,
    relinked,
    student_copy,
    title_of,
)
from gcsa_lite.errors import GcsaError, log
from gcsa_lite.language import ENGLISH, language_of, tr
from gcsa_lite.resources import DOCS, NOTEBOOKS, replacing, template, write_whole

# Only this folder travels with the notebooks, since others may hold solutions or marks.
FILES = "files"
START = "00_start.ipynb"
PROGRESS = "progress"  # the tag of its cell that lists the exercises


def write_handout(source: Path, out: Path, cloud_source: str | None = None, language: str = ENGLISH) -> None:
    """A file that is already in `out` may hold a student's work, so it is never replaced.

    With `cloud_source`, each notebook begins with a cell that installs this package from there on Colab or Kaggle.
    """
    masters = read_masters(edition_in(language, source))
    if out.resolve() in (source.resolve(), edition_in(language, source).resolve()):
        raise GcsaError(f"{out} holds the masters themselves; choose another folder with --out")
    kept = [name for name in masters if (out / name).exists()]
    if source == NOTEBOOKS and (out / START).exists() and language != _language_of_start(out):
        log.warning(tr("{} holds the other edition. For this one, move it away or use --out.", out, language=language))
    for name in masters.keys() - kept:
        notebook = student_copy(masters[name])
        if cloud_source:
            set_up = template("set_up_cell.txt", language).render(source=repr(cloud_source))
            notebook.cells.insert(0, new_code_cell(set_up, metadata={"tags": [SKIP, SET_UP]}))
        with replacing(out / name) as draft:
            nbformat.write(notebook, draft)
    copy_files(source, out)
    if source == NOTEBOOKS or any("../docs/" in cell.source for master in masters.values() for cell in master.cells):
        shutil.copytree(DOCS, out / "docs", copy_function=_copy_doc, dirs_exist_ok=True)
    if (source / ONE_FILE).exists():
        _copy_if_new(str(source / ONE_FILE), str(out / ONE_FILE))
    if source == NOTEBOOKS and not (out / START).exists():
        write_whole(out / START, nbformat.writes(_start_page(masters, language)))
    log.info("Notebooks written to %s: %d.", out, len(masters) - len(kept))
    if kept:
        log.info("Already there, and left alone: %d. For a fresh copy of one, move it away and run again.", len(kept))


def _start_page(masters: dict[str, NotebookNode], language: str) -> NotebookNode:
    text = template("start.md", language).render(
        chapters=[(name, title_of(master)) for name, master in masters.items()]
    )
    progress = tr("## Your progress\n\nSave your notebooks, and run this cell to renew the list.", language=language)
    cells = [
        new_markdown_cell(text, metadata={"lang": language}),
        new_code_cell("!gcsa doctor"),
        new_markdown_cell(progress),
        new_code_cell("!gcsa progress .", metadata={"tags": [PROGRESS]}),
    ]
    return new_notebook(cells=cells, metadata={"kernelspec": next(iter(masters.values())).metadata.kernelspec})


def _language_of_start(out: Path) -> str:
    with suppress(GcsaError):  # a start page that the student has broken
        return language_of(read_notebook(out / START))
    return ENGLISH


def copy_files(source: Path, out: Path) -> None:
    if (source / FILES).is_dir():
        shutil.copytree(source / FILES, out / FILES, copy_function=_copy_if_new, dirs_exist_ok=True)


def _copy_if_new(original: str, copy: str) -> None:
    if not Path(copy).exists():
        shutil.copyfile(original, copy)


def _copy_doc(original: str, copy: str) -> None:
    if original.endswith(".md") and not Path(copy).exists():
        write_whole(Path(copy), _with_lab_anchors(relinked(Path(original).read_text(encoding="utf-8"))))
    _copy_if_new(original, copy)


def _with_lab_anchors(markdown: str) -> str:
    """JupyterLab names sections otherwise than our links do, and does not decode a link's Chinese."""

    def anchored(found: re.Match[str]) -> str:
        slug = re.sub(r"[^\w -]", "", found[1] or "").lower().replace(" ", "-")
        return f'<div id="{quote(slug)}"></div>\n\n{found[0]}' if slug else found[0]

    return re.sub(r"(?s:```.*?```)|^##+ (.+)", anchored, markdown, flags=re.MULTILINE)
