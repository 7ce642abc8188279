import io
import json
import re
import warnings

import matplotlib.pyplot as plt
import nbformat
import papermill
import pytest
from nbconvert import SlidesExporter

from gcsa_lite.classroom.execution import choose_notebooks, run_notebooks
from gcsa_lite.course.charts import draw_spans, use_course_style
from gcsa_lite.errors import GcsaError
from gcsa_lite.reproduction import findings, means, read_results

NOTEBOOKS = choose_notebooks([])


def code_cells(path):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]


def outputs(path):
    return [output for cell in code_cells(path) for output in cell.outputs]


def count_figures(path):
    return sum("image/png" in output.get("data", {}) for output in outputs(path))


def complaints(path):
    """Warnings, such as that of a missing glyph, and checks that an exercise's own solution fails."""
    # The project's text tells of this one.
    return [o.text for o in outputs(path) if re.search("Warning(?!: nothing was learnt)|findfont|✗", o.get("text", ""))]


def test_the_whole_course_runs(gcsa, assert_no_drift, tmp_path):
    result = gcsa("run", "--out", tmp_path)
    assert result.returncode == 0, result.stderr
    assert len(NOTEBOOKS) == 14
    for master in NOTEBOOKS:
        executed = tmp_path / master.name
        assert min(count_figures(executed), count_figures(master)) >= 6, master.name
        # Notebook 04 draws a tree for each installed parser, and scores only if the treebank is fetched.
        assert count_figures(executed) == count_figures(master) or master.name.startswith("04"), master.name
        assert not complaints(executed), master.name
        assert executed.with_suffix(".html").exists()
        assert f"{master.stem}.html" in (tmp_path / "index.html").read_text(encoding="utf-8")

    # Each is of one seed, and another processor's rounding moves a seed's F1 by up to 0.03.
    printed = "".join(output.get("text", "") for output in outputs(tmp_path / "08_training.ipynb"))
    solution, package = map(float, re.findall(r"Test F1 (0\.\d+), and the package's is (0\.\d+)", printed)[0])
    assert printed.count(": yours") == 5 and min(solution, package) > 0.8

    results = read_results(tmp_path / "results.csv")
    assert list(results) == ["experiment", "method", "lexicon_share", "seed", "metric", "value", "fold"]
    assert findings(results).difference.notna().all()
    assert means(results, "new kinds").f1["cosine"] > means(results, "new kinds").f1["no attention"] + 0.2
    assert {"none", "chain", "parsed"} < set(means(results, "roles").index)
    assert not json.loads((tmp_path / "run.json").read_bytes())["resumed"]
    assert_no_drift(results, "sample", ["linear", "gcsa"], tolerance=0.04)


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


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_has_questions_and_makes_slides_that_give_away_no_solution(path):
    notebook = nbformat.read(path, as_version=4)
    [questions] = [cell.source for cell in notebook.cells if cell.source.startswith("## Check your understanding")]
    assert questions.count("<details>") in (3, 4)
    slides, _ = SlidesExporter().from_notebook_node(notebook)
    shown = [cell.source for cell in notebook.cells if cell.metadata.slideshow.slide_type != "skip"]
    assert slides.count("<section") > 20 and not [source for source in shown if "BEGIN SOLUTION" in source]


@pytest.mark.parametrize("number", [9, 10, 14])
def test_a_notebook_goes_on_with_our_sentences_if_it_cannot_fetch(number, monkeypatch, capsys):
    def offline(name):
        raise GcsaError("no network")

    monkeypatch.setattr("gcsa_lite.reproduction.trials.fetch", offline)
    monkeypatch.setattr("gcsa_lite.course.project.fetch", offline)
    sources = [cell.source for cell in code_cells(NOTEBOOKS[number - 1])]
    loading = [source for source in sources if "except GcsaError" in source or source.startswith("topic = ")]
    with plt.rc_context():
        exec("\n".join([*sources[:2], *loading]), names := {})
    assert names["profile"] == "cpu" and "We go on with" in capsys.readouterr().out
    assert names.get("real") is False or len(names["to_label"]) == 100


def test_figures_have_chinese_glyphs_and_keep_dollar_signs_as_text():
    plt.switch_backend("agg")
    with plt.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("error", message="Glyph")
        use_course_style()
        draw_spans([(r"$\nonsense$", "赌场賭場", [])], "敏感词")
        plt.savefig(io.BytesIO())
        assert "CJK SC" in plt.gca().texts[-1].get_fontproperties().get_name()
    plt.close()


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_no_parameter_is_misspelt(path):
    """A run would leave it at its default, in silence."""
    readers = {"glove_file", "my_network"}
    assert set(papermill.inspect_notebook(str(path))) <= {"profile", "device", "parser", "encoder", "out_dir", *readers}
