import json
import subprocess
import sys

import pandas as pd
import pytest

from gcsa_lite import Detector, GcsaError
from gcsa_lite.resources import cache_dir
from gcsa_lite.training.metrics import score


@pytest.fixture(scope="module")
def quick_model(tmp_path_factory, gcsa):
    """The folder of a model trained on the sample, on the real encoder."""
    folder = tmp_path_factory.mktemp("quick") / "model"
    result = gcsa("train", "--data", "sample", "--device", "cpu", "--out", folder)
    assert result.returncode == 0, result.stderr
    return folder


@pytest.fixture(scope="module")
def model(quick_model):
    return Detector.load(quick_model)


def words(detector, text):
    return [span.text for span in detector.detect([text])[0]]


def test_a_quick_model_on_the_frozen_encoder_beats_lookup(model, sample):
    texts = [document.text for document in sample.test]
    ours = score(sample.test, model.detect(texts), sample.known_words)
    lookup = score(sample.test, Detector.from_lexicon(sample.lexicon).detect(texts), sample.known_words)
    assert ours["f1"] > lookup["f1"] + 0.05
    assert ours["unseen_recall"] > lookup["unseen_recall"]
    assert ours["clean_false_alarms"] < lookup["clean_false_alarms"]


def test_a_word_is_found_past_token_512(model):
    text = "今天的天气很好，我们去公园散步。" * 40 + "他因为诈骗被抓了。"
    [span] = [span for span in model.detect([text])[0] if span.text == "诈骗"]
    assert (span.start, span.nearest, span.category) == (643, "诈骗", "fraud")


def test_an_added_entry_is_flagged_as_a_word_and_not_across_two(quick_model, model, sample):
    edited = Detector.load(quick_model, lexicon=sample.lexicon | {"面包": "food", "天气": "weather"})
    assert words(model, "我早上吃了面包") == []
    assert [(span.text, span.category) for span in edited.detect(["我早上吃了面包"])[0]] == [("面包", "food")]
    assert words(edited, "今天气温很低") == []


def test_the_cases_of_lookup_pass_through_the_model(quick_model, lookup_cases):
    for case in lookup_cases:
        if case["id"] in ("across-words", "space-tokens", "past-512", "astral-offset", "allow-covers"):
            detector = Detector.load(quick_model, lexicon=case["lexicon"], allow=case.get("allow", ()))
            spans = [[span.start, span.end] for span in detector.detect([case["text"]])[0]]
            assert spans == case["expect"][case["id"] == "across-words" :], case["id"]


def test_an_allowed_phrase_overrules_the_model(quick_model, model):
    assert words(model, "他因为诈骗被抓了") == ["诈骗"]
    assert words(Detector.load(quick_model, allow=["因为诈骗"]), "他因为诈骗被抓了") == []


def test_detecting_leaves_nothing_of_the_text_on_disk(model):
    before = set(cache_dir().rglob("*.vectors"))
    model.detect(["这是一句从未编码过的私人留言"])
    assert set(cache_dir().rglob("*.vectors")) == before != set()


def test_lookup_does_not_import_torch():
    program = "import sys, gcsa_lite.cli; from gcsa_lite import Detector; Detector.from_lexicon(['a']).detect(['a'])"
    assert subprocess.run([sys.executable, "-c", f"{program}; sys.exit('torch' in sys.modules)"]).returncode == 0


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda: Detector.from_lexicon([" ", ""]), "empty"),
        (lambda: Detector.from_lexicon("赌场"), "list of entries"),
        (lambda: Detector.from_lexicon(["赌场"], allow="赌场"), "list of allowed"),
        (lambda: Detector.from_lexicon(["赌场"]).detect("赌场"), "list of texts"),
        (lambda: Detector.from_lexicon(["赌场"]).detect(["好", None]), "text 1 is None"),
        (lambda: Detector.from_lexicon(["赌场"]).detect(["好" * 1_000_001]), "limit is 1,000,000"),
        (lambda: Detector.from_lexicon(["赌场"]).detect(pd.DataFrame({"text": ["好"]})), "not a DataFrame"),
        (lambda: Detector.from_lexicon(["赌场"]).detect({"text": ["好"]}), "not a dict"),
        (lambda: Detector.from_lexicon(pd.DataFrame({"word": ["赌场"]})), "not a DataFrame"),
        (lambda: Detector.from_lexicon(["赌场"], allow=[None]), "must be a string"),
    ],
)
def test_misuse_is_named(misuse, cause):
    with pytest.raises(GcsaError, match=cause):
        misuse()


def test_an_added_entry_is_found_inside_a_word_that_jieba_invents_but_not_a_real_one(quick_model):
    # At this threshold, the network flags nothing itself.
    options = {"lexicon": ["香烟"], "add_lexicon": ["日结", "信刷", "马的"], "threshold": 1, "device": "cpu"}
    found = Detector.load(quick_model, **options).detect(["跑分日结", "千万别信刷单", "皇马的比赛", "马的，香烟"])
    assert [[span.text for span in spans] for spans in found] == [["日结"], ["信刷"], [], ["马的", "香烟"]]


def test_a_span_that_holds_no_entry_is_shown_as_a_guess(gcsa, quick_model, tmp_path):
    (tmp_path / "words").write_text("杀猪盘\t诈骗\n", encoding="utf-8")
    command = ["detect", "--model", quick_model, "--lexicon", tmp_path / "words", "--threshold", 0.2]
    printed, page = (gcsa(*command, "--format", f, stdin="你这个白痴\n小心杀猪盘").stdout for f in ("jsonl", "html"))
    guess, match = (json.loads(line)["spans"][-1] for line in printed.splitlines())
    assert guess["guess"] is True and "guess" not in match
    assert page.count("杀猪盘 · 诈骗") == 1 and "model's guess" in page
