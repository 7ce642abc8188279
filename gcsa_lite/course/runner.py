"""Executing notebooks through papermill, each in a fresh kernel."""

import logging
import sys
import time
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from nbconvert import HTMLExporter

from gcsa_lite.errors import GcsaError
from gcsa_lite.resources import NOTEBOOKS

_NUMBERED = "[0-9][0-9]_*"

log = logging.getLogger(__name__)


class _ThisPython(AsyncKernelManager):
    """Ignores installed kernels, since one called python3 may belong to another environment."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


def choose_notebooks(numbers: Sequence[str]) -> list[Path]:
    notebooks = {path.name[:2]: path for path in sorted(NOTEBOOKS.glob(f"{_NUMBERED}.ipynb"))}
    for number in numbers:
        if number.zfill(2) not in notebooks:
            raise GcsaError(f"there is no notebook {number}; choose from {' '.join(notebooks)}")
    return [notebooks[number.zfill(2)] for number in numbers or notebooks]


def run_notebooks(notebooks: Sequence[Path], out: Path, parameters: Mapping[str, str]) -> None:
    """Stop at the first failure. Each notebook is given those of `parameters` that it declares."""
    if any(notebook.parent.resolve() == out.resolve() for notebook in notebooks):
        raise GcsaError(f"{out} holds the notebooks themselves; choose another folder with --out")
    out.mkdir(parents=True, exist_ok=True)
    for notebook in notebooks:
        started = time.monotonic()
        try:
            _execute(notebook, out / notebook.name, parameters)
        finally:
            if (out / notebook.name).exists():
                _write_page(out / notebook.name)
                _write_index(out)
        log.info("%s ran in %.0f s", notebook.name, time.monotonic() - started)


def _execute(notebook: Path, result: Path, parameters: Mapping[str, str]) -> None:
    # papermill would log a failure that we report ourselves.
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    declared = papermill.inspect_notebook(str(notebook))
    try:
        papermill.execute_notebook(
            notebook,
            result,
            parameters={name: value for name, value in parameters.items() if name in declared},
            kernel_name="python3",
            kernel_manager_class=_ThisPython,
            extra_arguments=["--IPKernelApp.log_level=ERROR"],
            progress_bar={"desc": notebook.stem, "leave": False, "disable": not sys.stderr.isatty()},
        )
    except papermill.PapermillExecutionError as error:
        cause = f"{error.ename}: {error.evalue}".partition("\n")[0]
        raise GcsaError(
            f"{notebook.name} failed in cell In [{error.exec_count}] with {cause}; its output so far is in {result}"
        ) from error
    except DeadKernelError as error:
        raise GcsaError(
            f"{notebook.name} failed in cell In [{_mark_dead_cell(result)}]: the kernel died, "
            f"perhaps for lack of memory; its output so far is in {result}"
        ) from error


def _mark_dead_cell(result: Path) -> int:
    """papermill records a cell that killed its kernel as completed. Correct that, and return its number."""
    notebook = nbformat.read(result, as_version=4)
    started = [cell for cell in notebook.cells if cell.cell_type == "code" and cell.metadata.papermill.start_time]
    started[-1].metadata.papermill.status = "failed"
    nbformat.write(notebook, result)
    return len(started)


def _write_page(notebook: Path) -> None:
    exporter = HTMLExporter()
    exporter.log.setLevel(logging.ERROR)
    page, _ = exporter.from_filename(str(notebook))
    notebook.with_suffix(".html").write_text(page, encoding="utf-8")


def _write_index(out: Path) -> None:
    items = []
    for page in sorted(out.glob(f"{_NUMBERED}.html")):
        if not page.with_suffix(".ipynb").exists():
            continue
        notebook = nbformat.read(page.with_suffix(".ipynb"), as_version=4)
        title = next((cell.source[2:].partition("\n")[0] for cell in notebook.cells if cell.source[:2] == "# "), "")
        finished = all(cell.metadata.get("papermill", {}).get("status") == "completed" for cell in notebook.cells)
        link = f'<a href="{quote(page.name)}">{escape(title or page.stem)}</a>'
        items.append(f"<p>{link}{'' if finished else ' <b>(did not finish)</b>'}</p>")
    (out / "index.html").write_text(
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>gcsa-lite</title>\n'
        '<body style="font: 18px/1.5 sans-serif; margin: 2em auto; max-width: 40em">\n'
        "<h1>Finding sensitive words in Chinese text</h1>\n" + "\n".join(items) + "\n</body></html>\n",
        encoding="utf-8",
    )
