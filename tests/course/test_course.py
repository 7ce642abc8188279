import io
import json
import re
import warnings
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pytest
import torch

from gcsa_lite.classroom.execution import choose_notebooks, run_notebooks
from gcsa_lite.course.charts import draw_spans, use_course_style
from gcsa_lite.course.toys import scrambled
from gcsa_lite.model.graph import collate
from gcsa_lite.model.networks import variant
from gcsa_lite.reproduction.results import findings, read_results
from gcsa_lite.reproduction.study import compare
from gcsa_lite.training.models import prepare_examples
from gcsa_lite.training.settings import Settings

NOTEBOOKS = choose_notebooks([])


def code_cells(path):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]


def outputs(path):
    return [output for cell in code_cells(path) for output in cell.outputs]


def count_figures(path):
    return sum("image/png" in output.get("data", {}) for output in outputs(path))


def complaints(path):
    """Warnings, such as that of a missing glyph, and checks that an exercise's own solution fails."""
    return [output.text for output in outputs(path) if re.search("Warning|findfont|✗", output.get("text", ""))]


def test_the_whole_course_runs(gcsa, assert_no_drift, tmp_path):
    result = gcsa("run", "--out", tmp_path)
    assert result.returncode == 0, result.stderr
    assert len(NOTEBOOKS) == 12
    for master in NOTEBOOKS:
        executed = tmp_path / master.name
        assert min(count_figures(executed), count_figures(master)) >= 6, master.name
        # Notebook 03 draws a tree for each installed parser, and scores only if the treebank is fetched.
        assert count_figures(executed) == count_figures(master) or master.name.startswith("03"), master.name
        assert not complaints(executed), master.name
        assert executed.with_suffix(".html").exists()
        assert f"{master.stem}.html" in (tmp_path / "index.html").read_text(encoding="utf-8")

    # Each is of one seed, and another processor's rounding moves a seed's F1 by up to 0.03.
    printed = "".join(output.get("text", "") for output in outputs(tmp_path / "07_training.ipynb"))
    solution, package = map(float, re.findall(r"Test F1 (0\.\d+), and the package's is (0\.\d+)", printed)[0])
    assert printed.count(": yours") == 4 and min(solution, package) > 0.8

    results = read_results(tmp_path / "results.csv")
    assert list(results) == ["experiment", "method", "lexicon_share", "seed", "metric", "value", "fold"]
    assert findings(results).dropna().claim.nunique() == 6
    assert not json.loads((tmp_path / "run.json").read_bytes())["resumed"]
    assert_no_drift(results, "sample", ["linear", "gcsa", "detector"], tolerance=0.04)


def test_a_missing_glyph_is_noticed(tmp_path):
    notebook = nbformat.read(NOTEBOOKS[0], as_version=4)
    notebook.cells = [
        code_cells(NOTEBOOKS[0])[0],
        nbformat.v4.new_code_cell("draw_spans([('', '\\U00013000', [])], '')"),
    ]
    nbformat.write(notebook, tmp_path / "01_glyph.ipynb")
    run_notebooks([tmp_path / "01_glyph.ipynb"], tmp_path / "out", {})
    assert "missing from font" in complaints(tmp_path / "out" / "01_glyph.ipynb")[0]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_committed_notebooks_were_run_in_order_and_are_tidy(path):
    counts = [cell.execution_count for cell in code_cells(path)]
    assert counts == list(range(1, len(counts) + 1))
    assert "papermill" not in nbformat.read(path, as_version=4).metadata
    assert not [output for output in outputs(path) if output.output_type == "error" or output.get("name") == "stderr"]


def test_figures_have_chinese_glyphs_and_keep_dollar_signs_as_text():
    plt.switch_backend("agg")
    with plt.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("error", message="Glyph")
        use_course_style()
        draw_spans([(r"$\nonsense$", "赌场賭場", [])], "敏感词")
        plt.savefig(io.BytesIO())
        assert "CJK SC" in plt.gca().texts[-1].get_fontproperties().get_name()
    plt.close()


def lessons_network(*more_cells):
    """The classes that notebook 07 defines, as a kernel would have them."""
    names = {"__name__": "__main__"}
    cells = [cell.source for cell in code_cells(NOTEBOOKS[6]) if cell.source.startswith(("import re", "class "))]
    with plt.rc_context():
        for source in (*cells, *more_cells):
            exec(source, names)
    return names


@pytest.mark.parametrize("name", ["GCSA", "MyGCSA"])
def test_the_network_of_notebook_07_is_gcsa_sigmoid(name, sample, tiny_encoder):
    examples = prepare_examples(replace(sample, train=sample.train[:8]), Settings(encoder=tiny_encoder, device="cpu"))
    features, batch = examples.features, collate(examples.train)
    del batch.visible
    ours = scrambled(variant("gcsa-sigmoid").new_network(features)).eval()
    theirs = lessons_network()[name](features.encoder.size, len(features.config.relations)).eval()
    weights = ours.state_dict()
    weights["attention.v_1"], weights["attention.v_2"] = weights.pop("attention.v").chunk(2)
    theirs.load_state_dict(weights)
    torch.testing.assert_close(theirs(batch, features.entry_vectors), ours(batch, features.entry_vectors))


def test_a_students_network_enters_a_comparison_unchanged(tiny_encoder, tmp_path):
    released = (Path(__file__).parents[1] / "stored" / "handout-2490664" / "my_gcsa.txt").read_text(encoding="utf-8")
    methods = {"today's": lessons_network()["MyGCSA"], "reads batch.hit": lessons_network(released)["MyGCSA"]}
    result = compare(methods, seeds=[0], out=tmp_path, epochs=2, encoder=tiny_encoder, parser="bundled", device="cpu")
    assert result.table.f1.min() > 0.1
