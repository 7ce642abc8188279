"""Copy a run's executed notebooks over notebooks/, less what belongs to that one run.

Usage: python tools/keep_outputs.py runs/sample
"""

import sys
from pathlib import Path

import nbformat

from gcsa_lite.classroom.notebooks import remove_widgets
from gcsa_lite.resources import NOTEBOOKS


def keep_outputs(executed: Path) -> None:
    notebook = nbformat.read(executed, as_version=4)
    remove_widgets(notebook)
    notebook.metadata = {key: notebook.metadata[key] for key in ("kernelspec", "language_info")}
    notebook.cells = [cell for cell in notebook.cells if "injected-parameters" not in cell.metadata.tags]
    for cell in notebook.cells:
        cell.metadata = {key: cell.metadata[key] for key in ("nbgrader", "tags") if cell.metadata.get(key)}
    for count, cell in enumerate((cell for cell in notebook.cells if cell.cell_type == "code"), start=1):
        cell.execution_count = count
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
    nbformat.write(notebook, NOTEBOOKS / executed.name)


if __name__ == "__main__":
    for master in NOTEBOOKS.glob("*.ipynb"):
        keep_outputs(Path(sys.argv[1]) / master.name)
