import importlib
import io
import json
import logging
import shutil
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest
import torch
from torch import nn

import gcsa_lite
from gcsa_lite import Detector, GcsaError, evaluate
from gcsa_lite.course.result_figures import draw_lines, draw_seeds
from gcsa_lite.fingerprints import fingerprint
from gcsa_lite.model import save_model
from gcsa_lite.model.layers import RelationGCN
from gcsa_lite.reproduction import compare, variant
from gcsa_lite.reproduction.benchmark import run_benchmark
from gcsa_lite.reproduction.results import means, save_results
from gcsa_lite.reproduction.study import Study
from gcsa_lite.resources import BUNDLED_DATA
from gcsa_lite.text import Span
from gcsa_lite.training import score

CELL = """
from torch import nn
from torch_geometric.nn import GATConv

WIDTH = 16

def squash(h):
    return h.relu()

class Mine(nn.Module):
    def __init__(self, size, relations):
        super().__init__()
        self.gat, self.norm = GATConv(size, WIDTH), nn.BatchNorm1d(WIDTH)
        self.output = nn.Linear(size + WIDTH, 1)

    def forward(self, batch, entries):
        import torch
        h = squash(self.norm(self.gat(batch.x, batch.edge_index)))
        return self.output(torch.cat([batch.x, h], dim=1)).squeeze(1)
"""


def from_a_cell(source=CELL):
    names = {"__name__": "__main__"}
    exec(source, names)
    return names["Mine"]


@pytest.fixture
def quickly(tiny_encoder, tmp_path):
    def run(methods, **options):
        usual = {"seeds": [0], "out": tmp_path, "epochs": 1, "encoder": tiny_encoder, "parser": "bundled"}
        return compare(methods, device="cpu", **usual | options)

    return run


@pytest.fixture
def trains(quickly, caplog):
    """Whether a comparison had to train anything."""
    caplog.set_level(logging.INFO)

    def run(methods, **options):
        caplog.clear()
        quickly(methods, **options)
        return "epoch 1" in caplog.text

    return run


def test_a_network_from_a_cell_is_treated_as_a_built_in_is(quickly, tiny_encoder, tmp_path):
    class Copy(variant("gcsa").network):
        pass

    result = quickly({"mine": from_a_cell(), "gcsa": "gcsa", "copy": Copy, "exact": "dfa"}, epochs=6)
    assert list(result.table.index) == ["mine", "gcsa", "copy", "exact"]
    assert result.difference("copy", "gcsa") == (0, 0, 0)
    difference, low, high = result.difference("mine", "gcsa")
    assert low < difference < high and difference == pytest.approx(result.table.f1["mine"] - result.table.f1["gcsa"])
    assert difference != 0 and result.table.loc["mine", "f1"] > 0
    with pytest.raises(GcsaError, match="no 'theirs'"):
        result.difference("mine", "theirs")

    study = Study("sample", tmp_path / "study", encoder=tiny_encoder, parser="bundled", device="cpu")
    run_benchmark(study, ["gcsa"])
    assert means(save_results(study), "benchmark").f1["gcsa"] == pytest.approx(result.table.f1["gcsa"], abs=1e-4)


def test_either_output_rule_fits_any_network(quickly):
    methods = {"mine": variant(from_a_cell(), output="softmax"), "paper": variant("gcsa-paper", output="sigmoid")}
    result = quickly(methods)
    assert list(result.table.index) == ["mine", "paper"]
    alarms = result.results[result.results.metric == "clean_false_alarms"].set_index("method").value
    assert list(alarms.index) == ["mine", "mine argmax", "paper"] and alarms["mine argmax"] > 0.95


def test_a_run_is_repeated_only_if_what_it_depends_on_has_changed(trains, tmp_path):
    assert trains({"mine": from_a_cell()})
    assert not trains({"renamed": from_a_cell("# A comment, and an unrelated name.\nunused = 1\n" + CELL)})
    for old, new in (("WIDTH = 16", "WIDTH = 8"), ("h.relu()", "h.tanh()"), ("[batch.x, h]", "[h, batch.x]")):
        assert trains({"mine": from_a_cell(CELL.replace(old, new))}), new
    for options in ({"seeds": [1]}, {"epochs": 2}, {"parser": "chain"}, {"layers": 1}, {"lexicon": ["赌场"]}):
        assert trains({"mine": from_a_cell()}, **options), options
    assert not trains({"mine": from_a_cell()})
    for record in tmp_path.rglob("*.json"):
        record.write_bytes(record.read_bytes()[:-3])
    assert trains({"mine": from_a_cell()})


def test_the_users_files_are_a_data_set_and_an_edit_to_one_counts(quickly, trains, tmp_path):
    folder = shutil.copytree(BUNDLED_DATA / "sample", tmp_path / "mine")
    files = {split: str(folder / f"{split}.jsonl") for split in ("train", "dev", "test")}
    assert trains({"linear": "linear"}, data=files) and not trains({"linear": "linear"}, data=files)
    with (folder / "test.jsonl").open("a", encoding="utf-8") as file:
        file.write(json.dumps({"text": "你好", "spans": []}) + "\n")
    assert trains({"linear": "linear"}, data=files)
    for data, cause in ((files["train"], "no test split"), ({"train": files["train"]}, "each of train, dev and test")):
        with pytest.raises(GcsaError, match=cause):
            quickly({"linear": "linear"}, data=data)


def test_edits_to_the_package_count_unless_they_are_to_the_course(tiny_encoder, tmp_path):
    package = shutil.copytree(Path(gcsa_lite.__file__).parent, tmp_path / "gcsa_lite")
    shutil.copytree(BUNDLED_DATA, tmp_path / "data")
    methods = {"linear": "linear", "gcsa": "gcsa"}
    program = (
        f"from gcsa_lite.reproduction import compare; compare({methods}, seeds=[0], epochs=1, encoder={tiny_encoder!r})"
    )

    def runs_kept_after(*edits):
        for file, old, new in edits:
            source = (package / file).read_text(encoding="utf-8")
            assert old in source
            (package / file).write_text(source.replace(old, new), encoding="utf-8")
        subprocess.run([sys.executable, "-B", "-c", program], cwd=tmp_path, check=True)
        return len(list(tmp_path.glob("runs/compare/steps/*.json")))

    assert runs_kept_after() == 2
    figure, grader = ("course/charts.py", "0.26", "0.27"), ("classroom/gradebook.py", "60, 5", "61, 5")
    assert runs_kept_after(figure, grader) == 2
    assert runs_kept_after(("training/loop.py", "ENTRY_DROPOUT = 0.2", "ENTRY_DROPOUT = 0.3")) == 4


def giving(change):
    class Network(nn.Module):
        def __init__(self, size, relations):
            super().__init__()
            self.output = nn.Linear(size, 1)

        def forward(self, batch, entries):
            return change(self.output(batch.x))

    return Network


ONE_NETWORK = giving(torch.flatten)(32, 2)


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        ("no-such-model", "no method called 'no-such-model'; choose from"),
        (giving(lambda logits: logits), r"'mine'.* one logit a word.* gave the shape \[\d+, 1\]"),
        (giving(lambda logits: logits.mean()), r"gave the shape \[\]"),
        (giving(lambda logits: (logits, None)), "gave a tuple"),
        (giving(lambda logits: logits.flatten().detach()), "cannot learn"),
        (ONE_NETWORK, "not an instance"),
        (lambda size, relations: ONE_NETWORK, "a new network"),
        (lambda size: None, r"cannot be made as .*\(size, relations\)"),
        (lambda size, relations: None, "must be an nn.Module"),
        (variant("gcsa", without=["gcn"]), "cannot go without"),
    ],
)
def test_a_faulty_method_is_refused_before_any_is_trained(quickly, tmp_path, method, cause):
    with pytest.raises(GcsaError, match=cause):
        quickly({"gcsa": "gcsa", "mine": method})
    assert not list(tmp_path.iterdir())


def test_a_network_that_diverges_gets_no_score(quickly):
    with pytest.raises(GcsaError, match="NaN"):
        quickly({"mine": giving(lambda logits: logits.flatten().log())})


@pytest.mark.parametrize("count", [1, 20])
def test_figures_show_any_number_of_methods(count):
    names = ["no GCN", *(f"method {number}" for number in range(1, count))]
    rows = [("benchmark", name, share, 0, "f1", share) for name in names for share in (0.5, 1.0)]
    runs = {"run": pd.DataFrame(rows, columns=["experiment", "method", "lexicon_share", "seed", "metric", "value"])}
    plt.switch_backend("agg")
    draw_seeds(runs, "f1", "")
    assert [label.get_text() for label in plt.gca().get_yticklabels()] == names
    draw_lines(runs, "benchmark", "f1", "")
    assert len({(line.get_color(), line.get_marker()) for line in plt.gca().lines}) == count
    plt.savefig(io.BytesIO())
    plt.close("all")


def test_what_a_network_takes_from_outside_its_code_counts(tmp_path):
    class Scaled(nn.Module):
        def __init__(self):
            super().__init__()
            self.scale = json.loads((tmp_path / "scale.json").read_text())

    keys = set()
    for scale in ("1", "2", "1"):
        (tmp_path / "scale.json").write_text(scale)
        keys.add(fingerprint(Scaled()))
    assert len(keys) == 2
    first, second = (Namespace(activation=from_a_cell(CELL.replace("relu", name))) for name in ("relu", "tanh"))
    assert fingerprint(first) != fingerprint(second)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"layers": -1}, "layers must"),
        ({"epochs": "2"}, "epochs must"),
        ({"seeds": 3}, "list of seeds"),
        ({"data": "Sample"}, "by name"),
    ],
)
def test_a_bad_argument_is_named(quickly, options, cause):
    with pytest.raises(GcsaError, match=cause):
        quickly({"gcsa": "gcsa"}, **options)


def test_a_networks_own_loss_is_used_or_is_said_not_to_be(quickly, caplog):
    usual = giving(torch.flatten)

    class FlagsAll(usual):
        def loss(self, logits, batch):
            return (logits - 9).square().sum()

    class Unlike(usual):
        def loss(self, prediction, target, weight):
            raise NotImplementedError

    result = quickly({"usual": usual, "own": FlagsAll})
    assert result.difference("own", "usual") != (0, 0, 0) and "loss" not in caplog.text
    assert quickly({"usual": usual, "unlike": Unlike}).difference("unlike", "usual") == (0, 0, 0)
    assert "own loss is not used" in caplog.text


def test_a_built_in_layer_that_is_edited_in_memory_is_trained_again(trains, monkeypatch):
    assert trains({"gcsa": "gcsa"}) and not trains({"gcsa": "gcsa"})

    def message(self, x_j, alpha):
        return 2 * alpha[:, None] * x_j

    monkeypatch.setattr(RelationGCN, "message", message)
    assert trains({"gcsa": "gcsa"})


def test_a_module_of_the_users_counts_and_one_that_pip_put_in_any_folder_is_a_library(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "installed-1.dist-info").mkdir()
    (tmp_path / "installed-1.dist-info" / "METADATA").write_text("Name: installed")
    (tmp_path / "installed-1.dist-info" / "top_level.txt").write_text("installed")

    def keys(module):
        for body in ("h.relu()", "h.tanh()"):
            (tmp_path / f"{module}.py").write_text(f"def squash(h): return {body}")
            importlib.invalidate_caches()
            importlib.reload(importlib.import_module(module))
            yield fingerprint(
                from_a_cell(CELL.replace("import torch\n", f"import torch; from {module} import squash\n"))
            )

    assert len(set(keys("my_helpers"))) == 2 and len(set(keys("installed"))) == 1


class OwnNetwork(nn.Module):
    def __init__(self, size, relations):
        super().__init__()
        self.output = nn.Linear(size, 1)

    def forward(self, batch, entries):
        return self.output(batch.x).squeeze(1) + 4 * batch.hit


def test_a_comparison_keeps_its_predictions_and_its_weights(sample, tiny_encoder, tmp_path):
    methods = {"dfa": "dfa", "own": OwnNetwork, "rival": "tpc-gcn"}
    options = {"seeds": [0, 1], "out": tmp_path, "epochs": 1, "encoder": tiny_encoder, "parser": "bundled"}
    compare(methods, **options)
    result, texts = compare(methods, **options), [document.text for document in sample.test]
    for method, seed in (("dfa", 0), ("own", 0), ("own", 1), ("rival", 1)):
        rows = result.predictions(method, seed)
        found = [[Span(*place) for place in places] for places in rows.found]
        [f1] = result.results.query("method == @method and seed == @seed and metric == 'f1'").value
        assert list(rows.text) == texts and score(sample.test, found)["f1"] == pytest.approx(f1, abs=0.002)
    assert result.predictions("dfa").missed.map(len).sum() > 20 < result.predictions("dfa").false_alarms.map(len).sum()

    spans = result.detector("own").detect(texts)
    assert [[(span.start, span.end) for span in each] for each in spans] == list(result.predictions("own").found)
    assert evaluate(result.detector("own"), [{"text": text, "label": 1} for text in texts]).flagged == sum(
        map(bool, spans)
    )
    save_model(result.model("rival"), tmp_path / "saved")
    assert Detector.load(tmp_path / "saved", parser="bundled").judge(texts) == result.detector("rival").judge(texts)
    assert (result.table.exact_f1 <= result.ceiling["exact_f1"]).all() and 0.8 < result.ceiling["f1"] < 1
    for call, message in ((lambda: result.model("dfa"), "no weights"), (lambda: result.model("own", 7), "from 0, 1")):
        with pytest.raises(GcsaError, match=message):
            call()
