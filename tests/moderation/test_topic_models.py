import json
import pickle
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from gcsa_lite import Detector, GcsaError, evaluate, review, train
from gcsa_lite.files.word_lists import read_lexicon
from gcsa_lite.moderation.comments import TOPICS, sample_comments, topic_comments, topic_lexicon
from gcsa_lite.moderation.learning import is_labelled_by_word
from gcsa_lite.moderation.reviewing import rows_to_label
from gcsa_lite.moderation.self_training import Pile, by_labels, by_list
from gcsa_lite.text.spans import Document, Judgement, Span, WholeText, characters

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
    assert result.f1.value > evaluate(Detector.from_lexicon(WORDS), TEST).f1.value + 0.1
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


def test_a_network_with_too_few_spans_is_refused_with_the_method_that_needs_none(tmp_path):
    with pytest.raises(GcsaError, match="at least 50 texts with labelled spans, and there are 0.*gcsa-fewshot"):
        train(PILE, tmp_path, WORDS, method="gcsa", device="cpu")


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


def planted_pile(share, neighbours=0.0, recall=0.3, labelled=0):
    """The `neighbours` share half of the topic's features, and hold no entry."""
    rng = np.random.default_rng(0)
    kind = rng.random(2000)
    truth, is_neighbour = kind < share, kind > 1 - neighbours
    rows = (rng.normal(size=(2000, 40)) + truth[:, None] + is_neighbour[:, None] * (np.arange(40) < 20)) / 4
    entries = [{"entry"} if is_hit else set() for is_hit in rng.random(2000) < np.where(truth, recall, 0.01)]
    return Pile(rows, rows, entries, np.where(np.arange(2000) < labelled, truth, np.nan), seed=0), truth


@pytest.mark.parametrize(("neighbours", "recall"), [(0, 0.3), (0.1, 0.85)])
def test_the_list_leads_to_a_planted_topic_and_not_to_its_neighbours(neighbours, recall):
    pile, truth = planted_pile(0.1, neighbours, recall)
    flags = by_list(pile).flags(pile.hits)
    assert flags[pile.hits].all() and (flags != truth)[~pile.hits].mean() < 0.01


def test_the_list_leads_to_no_absent_topic():
    assert by_list(planted_pile(0)[0]) is None


def test_labels_teach_a_topic_that_the_list_knows_nothing_of():
    pile, truth = planted_pile(0.1, recall=0.01, labelled=600)
    assert (by_labels(pile, pile.hits).flags(pile.hits) != truth)[~pile.hits].mean() < 0.03


def test_labels_count_though_the_list_finds_nothing(tmp_path, caplog):
    pile = sample_comments("train")
    rows = [{"text": c.text, "label": c.label if n < len(pile) // 2 else None} for n, c in enumerate(pile)]
    model = Detector.load(train(rows, tmp_path, ["没有这个词"]))
    assert "Warning" not in caplog.text and evaluate(model, TEST).f1.value > 0.7


def test_training_reports_the_share_the_recall_and_each_labelled_entry(tmp_path, caplog):
    caplog.set_level("INFO", "gcsa_lite")
    pile = sample_comments("train")
    train(map(row, pile), tmp_path, [*WORDS, "今天"])
    on_topic = [comment for comment in pile if comment.label]
    assert f"share seems to be {len(on_topic) / len(pile):.1%}" in caplog.text and "recall seems" in caplog.text
    ours, lookups = map(float, re.search(r"F1 is (\d\.\d+), and lookup's is (\d\.\d+)", caplog.text).groups())
    assert ours > lookups == round(evaluate(Detector.from_lexicon([*WORDS, "今天"]), map(row, pile)).f1.value, 2)
    held = [comment.label for comment in pile if "今天" in comment.text]
    assert f"今天: precision {np.mean(held):.2f} ({sum(held)} of {len(held)})" in caplog.text


def test_labels_that_cannot_judge_the_list_are_not_used_to(tmp_path, caplog):
    caplog.set_level("INFO", "gcsa_lite")
    pile = sample_comments("train")
    train([{"text": c.text, "label": c.label or None} for c in pile], tmp_path, WORDS)
    assert "looks most for" in caplog.text and "precision" not in caplog.text and "Warning" not in caplog.text
    train([{"text": c.text, "label": "我" in c.text and not c.label} for c in pile], tmp_path, WORDS)
    assert "Are the labels about this topic?" in caplog.text


def test_random_rows_are_flagged_as_often_as_any():
    judged = [Judgement([Span(0, 1)] * (number % 2), 0.25 + number % 2 / 2) for number in range(4000)]
    picks = rows_to_label([chr(0x4E00 + number) * 2 for number in range(4000)], judged, 1000)
    assert np.mean([number % 2 for number in picks if picks[number] == "random"]) == pytest.approx(0.5, abs=0.1)


def test_without_labels_every_hit_is_flagged(model):
    texts = [*TEXTS, *WORDS, *(f"这部电影里有{word}的镜头" for word in WORDS)]
    found = zip(Detector.from_lexicon(WORDS).detect(texts), model.detect(texts), strict=True)
    assert all(spans for hits, spans in found if hits)


def test_a_model_that_fell_back_flags_what_lookup_does_and_grades_the_rest(tmp_path):
    judged = Detector.load(train(PILE[:60], tmp_path, WORDS)).judge(TEXTS)
    hits = Detector.from_lexicon(WORDS).detect(TEXTS)
    assert [characters(spans) for spans, _ in judged] == list(map(characters, hits))
    rest = [(score, row["label"]) for (spans, score), row in zip(judged, TEST, strict=True) if not spans]
    assert roc_auc_score([label for _, label in rest], [score for score, _ in rest]) > 0.7


@pytest.mark.parametrize("texts", [["赌场"], [" "], ["。", "好"]])
def test_the_smallest_piles_give_lookup(texts, tmp_path):
    assert list(map(bool, Detector.load(train(texts, tmp_path, WORDS)).detect(["去赌场", "赌气"]))) == [True, False]


def test_training_a_topic_and_detecting_with_it_never_load_torch(gcsa, write_jsonl, tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    (tmp_path / "words").write_text("\n".join(WORDS), encoding="utf-8")
    data, env = write_jsonl([{"text": text} for text in PILE]), {"PYTHONPATH": str(tmp_path)}
    trained = gcsa("train", "--data", data, "--lexicon", tmp_path / "words", "--out", tmp_path / "model", env=env)
    assert trained.returncode == 0 and "It looks most for" in trained.stderr, trained.stderr
    assert '"guess": true' in gcsa("detect", data, "--model", tmp_path / "model", env=env).stdout


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_the_sheet_puts_first_a_mix_of_rows_and_never_asks_twice(model, tmp_path, ending):
    read = pd.read_csv if ending == "csv" else pd.read_excel
    rows = [{"id": number, "text": text} for number, text in enumerate(PILE * 2)]
    sheet = read(review(model, rows, tmp_path / f"first.{ending}", to_label=40))
    assert sorted(sheet.id) == list(range(len(rows))) and sheet.id[40:].is_monotonic_increasing
    assert sheet.why_picked[:40].value_counts().to_dict() == {"doubtful": 28, "likely": 6, "random": 6}
    assert sheet.why_picked[40:].isna().all() and sheet.text[:40].is_unique
    assert sheet.score[sheet.why_picked == "doubtful"].min() > sheet.score.quantile(0.7)
    sheet.loc[:39, "label"] = 0
    sheet.to_csv(tmp_path / "filled.csv", index=False)
    again = read(review(model, tmp_path / "filled.csv", tmp_path / f"second.{ending}", to_label=40))
    assert not set(again.text[:40]) & set(sheet.text[:40]) and again.label.notna().sum() == 40


def test_rows_to_label_need_a_sheet_and_a_number(gcsa, model, tmp_path):
    (tmp_path / "texts.txt").write_text("去赌场\n你好", encoding="utf-8")
    assert "--out review" in gcsa("detect", tmp_path / "texts.txt", "--to-label", 5).stderr
    assert gcsa("detect", tmp_path / "texts.txt", "--to-label", 5, "--format", "csv").stdout.count("random") == 1
    with pytest.raises(GcsaError, match="number of rows"):
        review(model, PILE, tmp_path / "sheet.csv", to_label=-1)


@pytest.mark.slow
def test_the_one_site_benchmark_is_the_reference(shared):
    export = [sys.executable, "-B", shared / "benchmark" / "one_site.py", "export", "complaints", "dev"]
    program = "from benchmarks.one_site import *; print(*(c.id for c in one_site_comments('complaints', 'dev')))"
    ours = subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parents[2], text=True)
    assert ours.split() == [json.loads(line)["id"] for line in subprocess.check_output(export).splitlines()]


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
@pytest.mark.slow
def test_the_list_alone_learns_real_comments(public_data, tmp_path, topic, least):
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
        assert method_of(train(PILE[:21], tmp_path / "lookup", WORDS, device="cpu")) == "n-grams"
