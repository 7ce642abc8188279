"""The real DDParser, with tiny weights that its own trainer makes first. `make test-ddparser` runs these."""

import json
import os
import runpy
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gcsa_lite import GcsaError
from gcsa_lite.classroom import doctor
from gcsa_lite.text import ddparser
from gcsa_lite.text.parsing import ROOT, gold_trees, load_parser
from gcsa_lite.text.words import segment, sentences
from gcsa_lite.training.datasets import PAPER_SENTENCE

pytestmark = pytest.mark.slow
CHECKOUT = Path(__file__).resolve().parents[3]
AWKWARD = ["", " \n", "好", "🐷", " 我  去　賭場\n", "你好！他是骗子。真的吗？", "a\x00b\u200b\u2028c", "<pad> # -\t_"]


@pytest.fixture(scope="module", autouse=True)
def tiny(tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("weights") / "tiny", CHECKOUT.parent / "shared" / "data"
    with pytest.MonkeyPatch.context() as patch:
        if data.is_dir():
            patch.setenv("GCSA_DATA_DIR", str(data))
        runpy.run_path(str(CHECKOUT / "tools" / "train_tiny_ddparser.py"))["train"](folder)
        patch.setenv("GCSA_DDPARSER_WEIGHTS", str(folder))
        yield folder


def running(tiny):
    parser = load_parser("ddparser")
    parser.parse(["好"])
    return parser, ddparser.worker(ddparser.interpreter(), tiny, parser.name).process


def assert_valid_trees(texts):
    for text, parse in zip(texts, load_parser("ddparser").parse(texts), strict=True):
        assert list(parse.words) == segment(text)
        assert parse.heads.count(ROOT) == len(sentences(text))
        assert len(parse.heads) == len(parse.relations) == len(parse.words)
        assert all(parse.sentence_of[head] == parse.sentence_of[word] for head, word, _ in parse.arcs)
        above = parse.heads
        for _ in range(len(above).bit_length()):
            above = [word if word == ROOT else above[word] for word in above]
        assert set(above) <= {ROOT}


def test_awkward_texts_get_valid_trees_with_right_offsets():
    assert_valid_trees([*AWKWARD, PAPER_SENTENCE, "x" * 500, PAPER_SENTENCE.replace("。", "，") * 100])
    for text in AWKWARD:
        assert_valid_trees([text])


@settings(max_examples=40)
@given(st.lists(st.text("他们去赌场了很，。！ \n\t　a1🐷#", max_size=40), max_size=5))
def test_any_texts_get_valid_trees(texts):
    assert_valid_trees(texts)


def test_a_tree_depends_on_neither_its_batch_nor_white_space(sample):
    parser, texts = load_parser("ddparser"), [document.text for document in sample.dev[:40]]
    assert parser.parse(texts) == [parser.parse([text])[0] for text in texts]
    plain, spaced, with_empty = parser.attach([["他", "去", "赌场"], [" 他", "去\n", "赌 场"], ["他", "", " "]])
    assert plain == spaced and with_empty.heads.count(ROOT) == 1


def test_the_heads_are_those_of_the_right_words():
    """Heads that were shifted, or given to another sentence, could not beat a chain by this much."""
    gold = gold_trees()[:100]

    def share_right(name):
        found = load_parser(name).attach([tree.forms for tree in gold])
        right = [a == b for arcs, t in zip(found, gold, strict=True) for a, b in zip(arcs.heads, t.heads, strict=True)]
        return sum(right) / len(right)

    assert share_right("ddparser") > 2 * share_right("chain")


def test_one_process_serves_every_call_and_is_replaced_if_it_dies_between_them(tiny):
    first = running(tiny)[1]
    assert running(tiny)[1] is first
    first.kill()
    first.wait()
    assert running(tiny)[1].poll() is None


def test_a_hang_is_named_and_ended(tiny, monkeypatch):
    parser, stuck = running(tiny)
    monkeypatch.setattr(ddparser, "PATIENCE", 1)
    stuck.send_signal(signal.SIGSTOP)
    with pytest.raises(GcsaError, match="no answer"):
        parser.parse(["你好"])
    assert stuck.poll() is not None


def test_damaged_weights_are_named(tiny, tmp_path, monkeypatch):
    assert "tiny weights on DDParser's code" in doctor._parser().message
    shutil.copytree(tiny, tmp_path / "cut")
    (tmp_path / "cut" / "model.pdparams").write_bytes((tiny / "model.pdparams").read_bytes()[:1000])
    monkeypatch.setenv("GCSA_DDPARSER_WEIGHTS", str(tmp_path / "cut"))
    with pytest.raises(GcsaError, match=r"^DDParser stopped with status 1: .*truncated$"):
        load_parser("ddparser").parse(["你好"])


@pytest.mark.parametrize("ending", ["pass", "os.kill(os.getpid(), 9)"])
def test_no_process_outlives_its_parent(ending):
    # The worker inherits the write end of a pipe, which therefore closes only when both have ended.
    program = f"""
import functools, os
from gcsa_lite.text import ddparser
from gcsa_lite.text.parsing import load_parser
ddparser.Popen = functools.partial(ddparser.Popen, pass_fds=[os.dup(1)])
print(len(load_parser("ddparser").parse(["你好"])), flush=True)
{ending}
"""
    assert subprocess.run([sys.executable, "-c", program], stdout=subprocess.PIPE, timeout=90).stdout == b"1\n"


def test_a_model_remembers_its_parser(gcsa, tiny_encoder, tmp_path):
    options = ["--encoder", tiny_encoder, "--parser", "ddparser", "--epochs", 1]
    trained = gcsa("train", "--data", "sample", *options, "--out", tmp_path)
    assert trained.returncode == 0, trained.stderr
    config = json.loads((tmp_path / "config.json").read_text(encoding="utf-8"))
    assert config["parser"].startswith("ddparser:tiny-") and "obj" in config["relations"]
    own, other, without = (
        gcsa(
            "detect", "--model", tmp_path, "--parser", parser, stdin="别去赌场", env={"GCSA_DDPARSER_WEIGHTS": weights}
        )
        for parser, weights in (("auto", os.environ["GCSA_DDPARSER_WEIGHTS"]), ("chain", ""), ("auto", ""))
    )
    assert (own.returncode, own.stderr) == (0, "")
    assert other.returncode == 0 and "relation labels differ" in other.stderr
    assert without.returncode == 1 and "set GCSA_DDPARSER_WEIGHTS" in without.stderr


def test_notebook_04_scores_the_tiny_weights_under_their_own_name(gcsa, tmp_path):
    result = gcsa("run", "04", "--parser", "ddparser", "--out", tmp_path)
    assert result.returncode == 0, result.stderr
    cells = nbformat.read(tmp_path / "04_dependency_graphs.ipynb", as_version=4).cells
    [scores] = [o.text for cell in cells for o in cell.get("outputs", []) if "a plain chain" in o.get("text", "")]
    assert "tiny weights on DDParser's code" in scores and "'DDParser'" not in scores
