import nbformat
import pytest

from gcsa_lite.classroom.execution import choose_notebooks, run_notebooks
from gcsa_lite.reproduction.results import read_results


@pytest.mark.slow
def test_a_slice_of_the_cpu_profile_gives_the_committed_numbers(public_data, assert_no_drift, tmp_path):
    notebook = nbformat.read(choose_notebooks(["12"])[0], as_version=4)
    notebook.cells = [cell for cell in notebook.cells if "slice" in cell.metadata.get("tags", [])]
    nbformat.write(notebook, tmp_path / "12_slice.ipynb")
    out = tmp_path / "out"
    run_notebooks([tmp_path / "12_slice.ipynb"], out, {"profile": "cpu", "device": "cpu", "out_dir": str(out)})
    assert_no_drift(read_results(out / "results.csv"), "cpu", ["gcsa"], tolerance=0.02)
