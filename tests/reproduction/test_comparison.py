import io
import json
import logging
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest
import torch
from torch import nn

import gcsa_lite
from gcsa_lite import Detector, GcsaError, evaluate
from gcsa_lite.course.result_figures import draw_lines, draw_seeds
from gcsa_lite.model import save_model
from gcsa_lite.reproduction import compare, variant
from gcsa_lite.reproduction.benchmark import run_benchmark
from gcsa_lite.reproduction.results import means, save_results
from gcsa_lite.reproduction.runs import Study
from gcsa_lite.resources import BUNDLED_DATA
from gcsa_lite.text import Span
from gcsa_lite.training import models, score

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
    with pytest.raises(GcsaError, match="no method 'theirs'"):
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


def test_a_built_in_method_is_trained_again_only_if_what_it_depends_on_has_changed(trains, tmp_path):
    assert trains({"mine": "linear"}) and not trains({"renamed": "linear"})
    assert trains({"mine": variant("linear", output="softmax")})
    for options in ({"seeds": [1]}, {"epochs": 2}, {"parser": "chain"}, {"layers": 1}, {"lexicon": ["赌场"]}):
        assert trains({"mine": "linear"}, **options), options
    assert not trains({"mine": "linear"})
    for record in tmp_path.rglob("*.json"):
        record.write_bytes(record.read_bytes()[:-3])
    assert trains({"mine": "linear"})


def test_a_users_own_network_is_always_trained(trains):
    class Subclass(variant("linear").network):
        pass

    assert trains({"mine": Subclass}) and trains({"mine": Subclass})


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


def test_an_edit_to_the_packages_training_code_counts(trains, monkeypatch):
    loop, figures = (Path(gcsa_lite.__file__).parent / name for name in ("training/loop.py", "course/charts.py"))
    assert loop.read_bytes() in models._SOURCE and figures.read_bytes() not in models._SOURCE
    assert trains({"linear": "linear"})
    monkeypatch.setattr(models, "_SOURCE", [*models._SOURCE, b"an edit"])
    assert trains({"linear": "linear"})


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


def test_a_lazy_layer_trains_and_a_cached_one_is_named(quickly):
    assert quickly({"lazy": from_a_cell(CELL.replace("GATConv(size,", "GATConv(-1,"))}) is not None
    cached = CELL.replace("GATConv(size, WIDTH)", "GATConv(size, WIDTH, cached=True)").replace("GATConv", "GCNConv")
    with pytest.raises(IndexError, match="the method 'kept'"):
        quickly({"kept": from_a_cell(cached)})
