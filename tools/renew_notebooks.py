"""Run notebooks in both languages, and store them with their outputs, less what belongs to that one run.

Usage: python tools/renew_notebooks.py [NUMBER ...]
"""

import shutil
import subprocess
import sys
from pathlib import Path

import nbformat

from gcsa_lite.classroom.execution import choose_notebooks
from gcsa_lite.classroom.notebooks import edition_in, remove_widgets, tags_of
from gcsa_lite.language import LANGUAGES, language_of
from gcsa_lite.resources import BUNDLED_DATA, NOTEBOOKS


def tag_slides(notebook: nbformat.NotebookNode) -> None:
    """A heading starts a slide. Each later cell gets a slide below it, but short code stays with its text."""
    is_shown, follows_text = True, False
    for cell in notebook.cells:
        is_short_code = cell.cell_type == "code" and not cell.outputs and cell.source.count("\n") < 10
        kind = "-" if follows_text and is_short_code else "subslide"
        if cell.cell_type == "markdown" and cell.source.startswith("#"):
            is_shown, kind = not cell.source.startswith(("## Appendix", "## 附录")) and is_shown, "slide"
        is_set_up = cell.cell_type == "code" and "use_course_style(" in cell.source
        is_left_out = is_set_up or "nbgrader" in cell.metadata or {"parameters", "next-link"} & {*tags_of(cell)}
        if is_left_out or not is_shown:
            kind = "skip"
        else:
            follows_text = cell.cell_type == "markdown"
        cell.metadata.slideshow = {"slide_type": kind}


def keep_outputs(executed: Path) -> None:
    notebook = nbformat.read(executed, as_version=4)
    remove_widgets(notebook)
    notebook.metadata = {key: notebook.metadata[key] for key in ("kernelspec", "language_info")}
    notebook.cells = [cell for cell in notebook.cells if "injected-parameters" not in cell.metadata.tags]
    for cell in notebook.cells:
        cell.metadata = {key: cell.metadata[key] for key in ("lang", "nbgrader", "tags") if cell.metadata.get(key)}
    for count, cell in enumerate((cell for cell in notebook.cells if cell.cell_type == "code"), start=1):
        cell.execution_count = count
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
    tag_slides(notebook)
    nbformat.write(notebook, edition_in(language_of(notebook), NOTEBOOKS) / executed.name)


if __name__ == "__main__":
    numbers = sys.argv[1:]
    for language in LANGUAGES:
        # Before the English, it names what needs translating. Before the Chinese, it copies the English metadata.
        if subprocess.run([sys.executable, Path(__file__).with_name("translate.py")]).returncode:
            sys.exit(1)
        out = Path("runs", "sample")
        command = [sys.executable, "-m", "gcsa_lite", "run", *numbers, "--language", language, "--out", str(out)]
        if subprocess.run(command).returncode:
            sys.exit(1)
        for master in choose_notebooks(numbers):
            keep_outputs(out / master.name)
    if not numbers:
        shutil.copyfile(out / "results.csv", BUNDLED_DATA / "results" / "sample.csv")
