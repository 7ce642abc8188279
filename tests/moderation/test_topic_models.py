import json
import pickle
import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gcsa_lite import Detector, GcsaError, evaluate, train
from gcsa_lite.files.word_lists import read_lexicon
from gcsa_lite.moderation.comments import TOPICS, sample_comments, topic_comments, topic_lexicon
from gcsa_lite.moderation.recipes import is_labelled_by_word
from gcsa_lite.moderation.topic_training import Evidence, View, self_train
from gcsa_lite.text.spans import Document, Span, WholeText

WORDS = topic_lexicon("gambling")
PILE = [comment.text for comment in sample_comments("train")]
TEST = [{"text": comment.text, "label": comment.label} for comment in sample_comments("test")]
TEXTS = [row["text"] for row in TEST]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return train(PILE, tmp_path_factory.mktemp("topic") / "model", WORDS, device="cpu")


@pytest.fixture(scope="module")
def model(folder):
    return Detector.load(folder, device="cpu")


def method_of(folder):
    return json.loads((folder / "config.json").read_text(encoding="utf-8"))["method"]


def test_a_list_and_unlabelled_texts_beat_the_list(model):
    result = evaluate(model, TEST)
    assert result.f1.value > 0.8 > 0.6 > evaluate(Detector.from_lexicon(WORDS), TEST).f1.value
    flagged = [(text, spans) for text, spans in zip(TEXTS, model.detect(TEXTS), strict=True) if spans]
    assert np.mean([sum(map(len, spans)) / len(text) for text, spans in flagged]) < 0.6
    for text, spans in flagged:
        assert all(s.text == s.of(text) and s.is_guess != any(word in s.text for word in WORDS) for s in spans)


def test_a_threshold_gives_what_evaluate_foretold_in_any_process(folder, model):
    for outcome in evaluate(model, TEST).other_thresholds[::9]:
        detector = pickle.loads(pickle.dumps(Detector.load(folder, threshold=outcome.threshold, device="cpu")))
        assert sum(map(bool, detector.detect(TEXTS))) == outcome.flagged
    with pytest.raises(GcsaError, match="from 0 to 1"):
        Detector.load(folder, threshold=float("nan"))


def test_odd_texts_and_allowed_phrases(folder, model):
    advert = "新人充值送红包\n平台提款秒到，私聊进群"
    *nothing, lines, long = model.detect(["", " \n", "！！", "\x07", advert, "今天天气不错。" * 300 + advert * 40])
    assert not any(nothing) and lines and all(span.start > 1500 for span in long) and long
    assert Detector.load(folder, allow=advert.split("\n"), device="cpu").detect([advert]) == [[]]


def test_the_loop_from_the_command_line(gcsa, folder, tmp_path):
    pd.DataFrame({"内容": PILE}).to_csv(comments := tmp_path / "comments.csv", index=False)
    common, sheet = ["--column", "内容", "--device", "cpu"], tmp_path / "sheet.csv"
    assert gcsa("detect", comments, "--model", folder, *common, "--out", sheet).returncode == 0
    table = pd.read_csv(sheet)
    assert (table.flagged_words.notna() == (table.score >= 0.5)).all() and table.score.nunique() > 100
    table.loc[:99, "label"] = [int(comment.label) for comment in sample_comments("train")[:100]]
    table.to_excel(filled := tmp_path / "filled.xlsx", index=False)
    trained = gcsa("train", "--data", filled, "--lexicon", folder / "lexicon.tsv", *common, "--out", tmp_path / "next")
    assert trained.returncode == 0 and "Warning" not in trained.stderr, trained.stderr
    suggested = gcsa("suggest", filled, "--model", tmp_path / "next", "--top", 8, *common).stdout
    (tmp_path / "new.csv").write_text(suggested, encoding="utf-8")
    new = read_lexicon(tmp_path / "new.csv")
    assert suggested.startswith("entry,score,texts,example") and 3 <= len(new) <= 8 and not new.keys() & WORDS
    assert evaluate(Detector.from_lexicon(WORDS | new), TEST).f1.value > 0.7


def test_labels_alone_need_no_lexicon(tmp_path):
    rows = [{"text": comment.text, "label": comment.label} for comment in sample_comments("train")]
    assert evaluate(Detector.load(train(rows, tmp_path, device="cpu"), device="cpu"), TEST).f1.value > 0.8


def test_a_network_can_be_the_topic_models_pupil(tmp_path):
    train(PILE, tmp_path, WORDS, method="gcsa", device="cpu")
    assert method_of(tmp_path) == "gcsa" and evaluate(Detector.load(tmp_path, device="cpu"), TEST).f1.value > 0.6


def test_too_few_labels_give_a_warning_and_lookup(sample, tiny_encoder, tmp_path, caplog):
    rows = [{"text": text.text, "spans": list(map(vars, text.spans))} for text in sample.train[::20][:21]]
    detector = Detector.load(train(rows, tmp_path, encoder=tiny_encoder, device="cpu"), device="cpu")
    assert "only looks up its lexicon" in caplog.text
    found = detector.detect(text.text for text in sample.train)
    assert any(found) and not any(span.is_guess for spans in found for span in spans)


def test_spans_train_a_network_only_where_they_are_most_of_the_labels():
    with_spans = [Document(n, f"骗子{n}", (Span(0, 2),)) for n in range(60)]
    whole, unlabelled = ([WholeText(n, f"句{n}", label=label) for n in range(100)] for label in (True, None))
    assert is_labelled_by_word([*with_spans, *whole[:30], *unlabelled[:30]])
    assert not any(map(is_labelled_by_word, (with_spans[:40], with_spans + whole, with_spans + unlabelled)))


@pytest.mark.parametrize("share", [0.1, 0])
def test_self_training_finds_a_planted_topic_and_no_absent_one(share):
    rng = np.random.default_rng(0)
    truth = rng.random(2000) < share
    views = [View(rng.normal(size=(2000, 20)) + truth[:, None], freedom=1, vote=1) for _ in range(2)]
    evidence = Evidence((rng.random(2000) < np.where(truth, 0.2, 0.01)).astype(float), np.full(2000, np.nan))
    chosen = self_train(views, evidence)
    if share:
        assert ((chosen.logits > 0) != truth).mean() < 0.01
    else:
        assert chosen is None


@pytest.mark.parametrize("topic", TOPICS)
def test_the_topic_benchmark_is_the_reference(shared, topic):
    reference = runpy.run_path(str(shared / "benchmark" / "topics.py"))
    assert list(topic_lexicon(topic)) == reference["seeds"](topic)
    comments = topic_comments(topic, "dev")
    assert [{"id": c.id, "text": c.text, "label": c.label} for c in comments] == reference["documents"](topic, "dev")
    lookup = Detector.from_lexicon(topic_lexicon(topic))
    flagged = {comment.id for comment in comments if lookup.detect([comment.text])[0]}
    theirs, ours = (
        reference["score"](reference["documents"](topic, "dev"), flagged, []),
        evaluate(lookup, map(row, comments)),
    )
    for name in ("precision", "recall", "f1", "false_alarms"):
        assert getattr(ours, name).value == pytest.approx(theirs[name])


def row(comment):
    return {"text": comment.text, "label": comment.label}


@pytest.mark.slow
@pytest.mark.parametrize(("topic", "least"), [("gambling", 0.87), ("fraud", 0.75)])
def test_the_list_alone_learns_real_comments(shared, tmp_path, topic, least):
    train([comment.text for comment in topic_comments(topic, "train")], tmp_path, topic_lexicon(topic))
    result = evaluate(Detector.load(tmp_path), map(row, topic_comments(topic, "test")))
    assert result.f1.value >= least and result.false_alarms.value <= 0.02


def test_a_model_that_learnt_nothing_does_not_replace_one_that_did(folder):
    before = (folder / "weights.safetensors").read_bytes()
    with pytest.raises(GcsaError, match="did learn a topic"):
        train(PILE[:21], folder, WORDS, device="cpu")
    assert (folder / "weights.safetensors").read_bytes() == before


def test_evaluating_on_the_training_file_is_pointed_out(tmp_path):
    for name in ("sheet.csv", "fresh.csv"):
        pd.DataFrame(TEST[:21]).to_csv(tmp_path / name, index=False)
    model = Detector.load(train(tmp_path / "sheet.csv", tmp_path / "model", WORDS, device="cpu"), device="cpu")
    assert ["flatter" in evaluate(model, tmp_path / name).notes[0] for name in ("sheet.csv", "fresh.csv")] == [1, 0]


def test_a_model_that_learnt_nothing_does_not_replace_a_network(tmp_path):
    network = shutil.copytree(Path(__file__).parents[1] / "stored" / "format-2" / "model", tmp_path / "network")
    before = {path.name: path.read_bytes() for path in network.iterdir()}
    with pytest.raises(GcsaError, match="so it is kept"):
        train(PILE[:21], network, WORDS, device="cpu")
    assert {path.name: path.read_bytes() for path in network.iterdir()} == before
    for _ in range(2):  # but it may replace its like
        assert method_of(train(PILE[:21], tmp_path / "lookup", WORDS, device="cpu")) == "two-views"


@pytest.mark.parametrize("method", ["gcsa-paper", "gcsa-sigmoid"])
def test_a_named_network_learns_from_few_spans_with_a_warning(method, sample, tiny_encoder, tmp_path, caplog):
    texts = [
        text for has_spans in (True, False) for text in [t for t in sample.train if bool(t.spans) == has_spans][:40]
    ]
    rows = [{"text": text.text, "spans": list(map(vars, text.spans))} for text in texts]
    assert method_of(train(rows, tmp_path, method=method, epochs=1, encoder=tiny_encoder, device="cpu")) == method
    assert f"{method} learns from few spans" in caplog.text and "only looks up" not in caplog.text


def test_a_named_network_that_has_nothing_to_learn_from_is_said_to_be_dropped(tiny_encoder, tmp_path, caplog):
    train(PILE[:21], tmp_path, WORDS, method="linear", encoder=tiny_encoder, device="cpu")
    assert "No linear network was trained" in caplog.text
