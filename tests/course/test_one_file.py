import ast
import json
import re
import runpy
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from transformers import AutoModel

from gcsa_lite.course.toys import scrambled
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.features import collate
from gcsa_lite.model.networks import variant
from gcsa_lite.reproduction.comparison import compare
from gcsa_lite.resources import BUNDLED_DATA, NOTEBOOKS
from gcsa_lite.text.spans import Span
from gcsa_lite.training.metrics import score
from gcsa_lite.training.models import prepare_examples
from gcsa_lite.training.settings import Settings

FILE = NOTEBOOKS / "gcsa_from_scratch.py"


def run(*arguments, texts=""):
    return subprocess.run([sys.executable, FILE, *arguments], input=texts.encode(), capture_output=True)


@pytest.fixture(scope="module")
def names():
    return runpy.run_path(str(FILE))


def test_it_is_short_and_imports_nothing_of_ours():
    source = FILE.read_text(encoding="utf-8")
    imports = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert len(source.splitlines()) <= 300 and not [node for node in imports if "gcsa_lite" in ast.unparse(node)]


def test_the_file_notebook_08_and_the_package_give_the_same_logits(names, lessons_network, sample, tiny_encoder):
    examples = prepare_examples(replace(sample, train=sample.train[:8]), Settings(encoder=tiny_encoder, device="cpu"))
    features, batch = examples.features, collate(examples.train)
    del batch.visible
    ours = scrambled(variant("gcsa-sigmoid").new_network(features)).eval()
    weights = ours.state_dict()
    weights["attention.v_1"], weights["attention.v_2"] = weights.pop("attention.v").chunk(2)
    lesson = lessons_network()
    for network in (names["GCSA"], lesson["GCSA"], lesson["MyGCSA"]):
        theirs = network(features.encoder.size, len(features.config.relations)).eval()
        theirs.load_state_dict(weights)
        torch.testing.assert_close(theirs(batch, features.entry_vectors), ours(batch, features.entry_vectors))


def test_students_networks_enter_a_comparison_unchanged(names, lessons_network, tiny_encoder, tmp_path):
    released = (NOTEBOOKS.parent / "tests" / "stored" / "handout-2490664" / "my_gcsa.txt").read_text(encoding="utf-8")
    methods = {
        "the file's": names["GCSA"],
        "today's": lessons_network()["MyGCSA"],
        "gated": lessons_network()["GatedGCSA"],
        "reads batch.hit": lessons_network(released)["MyGCSA"],
    }
    result = compare(methods, seeds=[0], out=tmp_path, epochs=2, encoder=tiny_encoder, parser="bundled", device="cpu")
    assert result.table.f1.min() > 0.1


@pytest.mark.parametrize("is_bert", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["tiny", "BERT"])
def test_it_learns_the_sample_and_its_model_gives_the_score_that_it_printed(is_bert, tiny_encoder, sample, tmp_path):
    model = tmp_path / "new folder" / "model.pt"
    data, bert = ["--data", BUNDLED_DATA / "sample"], Encoder(layers=0).tokenizer.name_or_path
    if not is_bert:  # the file reads eight layers
        bert = shutil.copytree(tiny_encoder, tmp_path / "encoder")
        torch.manual_seed(0)
        AutoModel.from_pretrained(tiny_encoder, num_hidden_layers=8).save_pretrained(bert)
    trained = run("train", *data, "--lexicon", BUNDLED_DATA / "lexicon.tsv", "--out", model, "--bert", bert)
    assert trained.returncode == 0 and b"Warning" not in trained.stderr, trained.stderr
    printed = float(trained.stdout.split()[-1])
    assert printed > (0.82 if is_bert else 0.2)  # of one seed, which another processor's rounding can move

    odd = ["", "  ", "😀" * 3 + "好" * 600 + "，这个骗子"]
    texts = [*(document.text for document in sample.test), *odd]
    detected = run("detect", "--model", model, texts="\ufeff" + "\r\n".join(texts))
    rows = [json.loads(line) for line in detected.stdout.splitlines()]
    found = [[Span(**span) for span in row["spans"]] for row in rows]
    assert [row["text"] for row in rows] == texts
    assert score(sample.test, found[: -len(odd)])["f1"] == pytest.approx(printed, abs=0.005)
    assert found[-3:-1] == [[], []] and (not is_bert or found[-1][-1].of(odd[-1]) == "骗子")


@pytest.mark.parametrize("line", ["not JSON", '{"text": "好"}', '{"text": "好", "spans": [{"start": 0, "end": 9}]}'])
def test_a_bad_line_is_named(names, line, tmp_path):
    (path := tmp_path / "train.jsonl").write_text(f"\n{line}\n", encoding="utf-8")
    with pytest.raises(SystemExit, match=re.escape("train.jsonl, line 2")):
        names["read_split"](path, reader=None)


def test_no_file_is_overwritten(names, tmp_path):
    (lexicon := tmp_path / "words.txt").write_text("赌场", encoding="utf-8")
    with pytest.raises(SystemExit, match="exists"):
        names["train"](BUNDLED_DATA / "sample", lexicon, lexicon, "no-bert", 0)
    assert lexicon.read_text(encoding="utf-8") == "赌场"
