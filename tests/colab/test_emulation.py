"""An emulation of Colab: its Python and its versions of the packages that matter, under a real kernel of its age."""

import json
import re
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZipFile

import nbformat
import pytest
from nbclient import NotebookClient

from gcsa_lite.classroom.cloud import PARSER
from gcsa_lite.classroom.notebooks import read_masters, read_notebook
from gcsa_lite.resources import NOTEBOOKS

CHECKOUT = Path(__file__).resolve().parents[2]
COLAB = CHECKOUT / ".venv-colab" / "bin" / "python"
LIST = "import json, importlib.metadata as m; print(json.dumps({d.name: m.version(d.name) for d in m.distributions()}))"

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not COLAB.exists(), reason="make test-colab builds its Python")]


def versions(python):
    return json.loads(subprocess.check_output([python, "-I", "-c", LIST]))


def parser_wheel(folder):
    """This environment's copy of spaCy's model stands in for the download."""
    model = distribution(PARSER)
    path = folder / f"{PARSER}-{model.version}-py3-none-any.whl"
    with ZipFile(path, "w") as wheel:
        for file in model.files:
            if file.suffix != ".pyc" and file.locate().is_file():
                wheel.write(file.locate(), file.as_posix())
    return path


@pytest.fixture(scope="module")
def runtime(tmp_path_factory, gcsa):
    """A fresh layer on Colab's packages, and a handout for it."""
    folder = tmp_path_factory.mktemp("colab")
    subprocess.run([COLAB, "-m", "venv", "--system-site-packages", "--without-pip", folder / "env"], check=True)
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, CHECKOUT], check=True)
    assert gcsa("handout", "--out", folder / "course", "--cloud", *folder.glob("gcsa_lite*.whl")).returncode == 0
    python = folder / "env" / "bin" / "python"
    (kernel := folder / "kernels" / "colab").mkdir(parents=True)
    argv = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (kernel / "kernel.json").write_text(json.dumps({"argv": argv, "display_name": "Colab", "language": "python"}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_PATH", str(folder))
        patch.setenv("COLAB_RELEASE_TAG", "emulation")
        patch.setenv("GCSA_SPACY_MODEL", str(parser_wheel(folder)))
        yield folder, python, versions(python)
    shutil.rmtree(folder)


@pytest.mark.parametrize("name", read_masters(NOTEBOOKS))
def test_a_notebook_runs_after_its_set_up_cell_with_no_restart_and_no_package_changed(runtime, name):
    folder, python, before = runtime
    notebook = read_notebook(NOTEBOOKS / name)
    notebook.cells.insert(0, read_notebook(folder / "course" / name).cells[0])
    notebook.cells.append(nbformat.v4.new_code_cell(f"import {PARSER}, torchvision"))
    NotebookClient(notebook, kernel_name="colab", resources={"metadata": {"path": folder / "course"}}).execute()
    printed = "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", []))
    assert "Ready." in printed and "✓" in printed
    # Notebook 14 says why its topic model learns nothing from the worked example's list.
    assert not re.search("✗|findfont|Warning(?!: nothing was learnt)", printed)
    assert before.items() <= versions(python).items()
    assert before["ipython"].startswith("7.") and "gcsa-lite" not in before
