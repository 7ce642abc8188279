import json
import os
from dataclasses import replace
from itertools import accumulate, count
from pathlib import Path

import pytest
import torch
from torch_geometric.data import Batch

from gcsa_lite import Detector, GcsaError, limits
from gcsa_lite.experiment.training import Settings, train
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.networks import NETWORKS, word_scores
from gcsa_lite.model.saving import load_model, save_model
from gcsa_lite.model.tagger import Blueprint, Tagger
from gcsa_lite.text.parsing import load_parser
from gcsa_lite.text.spans import characters

SHAPES = [{"method": method} for method in NETWORKS] + [{"tuned_layers": 2, "members": 2}]


@pytest.fixture(scope="module", params=SHAPES, ids=lambda shape: shape.get("method", "committee"))
def tagger(request, sample, tiny_encoder):
    return train(sample, Settings(epochs=2, encoder=tiny_encoder, device="cpu", **request.param))[0]


def graphs_of(tagger, texts):
    return tagger.graphs(tagger.parser.parse(texts), cache=False)


def test_scores_are_the_same_alone_and_in_a_batch(tagger, sample):
    texts = [document.text for document in sample.dev[:20]] + [
        "",
        "你好。他是骗子！\n别去赌场。",
        "好人" * 200 + "诈骗",
    ]
    for text, together in zip(texts, tagger.scores(graphs_of(tagger, texts)), strict=True):
        assert tagger.scores(graphs_of(tagger, [text]))[0] == pytest.approx(together, abs=1e-5)


def test_hiding_entries_from_a_text_equals_taking_them_out_of_the_lexicon(tagger):
    texts, whole = ["骗子去了赌场", "赌场里有骗子"], tagger.lexicon
    visible = torch.tensor([[entry != hidden for entry in whole] for hidden in ("赌场", "骗子")])
    batch = Batch.from_data_list(graphs_of(tagger, texts))
    network = getattr(tagger.network, "members", [tagger.network])[0].eval()
    masked = network.probabilities(network(batch, tagger.entry_vectors, visible), batch)
    expected = []
    for text, hidden in zip(texts, ("赌场", "骗子"), strict=True):
        tagger.use_lexicon({entry: None for entry in whole if entry != hidden})
        expected += word_scores(network, graphs_of(tagger, [text]), tagger.entry_vectors)[0]
    tagger.use_lexicon(whole)
    assert masked.tolist() == pytest.approx(expected, abs=1e-5)


def test_spans_are_the_same_after_saving_and_loading(tagger, sample, tmp_path):
    texts = [document.text for document in sample.dev]
    save_model(tagger, tmp_path)
    before = tagger.detect(texts)
    assert any(before)
    assert Detector.load(tmp_path, device="cpu").detect(texts) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["config.json", "lexicon.tsv", "weights.safetensors"]


@pytest.mark.parametrize("text", ["", "  \n", "🐷🐷", "\x00\u200b", "。。。", "[SEP] 𠮷 İ", " 我  去　赌场\n"])
def test_awkward_texts_pass_through_with_right_offsets(tagger, text):
    for span in tagger.detect([text])[0]:
        assert span.text == text[span.start : span.end] == span.text.strip()
        assert 0 <= span.score <= 1 and span.nearest in tagger.lexicon


def test_each_line_is_judged_as_if_it_stood_alone(tagger, sample):
    lines = [document.text for document in sample.dev[:8] * 2]
    starts = accumulate((len(line) + 2 for line in lines), initial=0)
    expected = [(at + s.start, at + s.end) for at, own in zip(starts, tagger.detect(lines), strict=False) for s in own]
    assert [(span.start, span.end) for span in tagger.detect(["\r\n".join(lines)])[0]] == expected


def test_a_line_of_100000_characters_with_no_punctuation_keeps_its_offsets(tagger, tmp_path):
    # The entry falls across every place where a blind cut would.
    text = "好" * 999 + ("月饼" + "好" * 998) * 99 + "好"
    save_model(tagger, tmp_path)
    [spans] = Detector.load(tmp_path, lexicon=["月饼"], allow=["好"], parser="chain").detect([text])
    assert len(text) == 100_000 and all(span.text == span.of(text) for span in spans)
    assert characters(spans) >= {start + step for start in range(999, 99_999, 1000) for step in (0, 1)}


def test_a_lexicon_too_large_for_a_model_is_refused_before_it_is_encoded(tagger):
    with pytest.raises(GcsaError, match="at most 200,000 entries"):
        tagger.use_lexicon(dict.fromkeys(map(str, range(limits.MODEL_ENTRIES + 1))))


@pytest.mark.parametrize("renames", range(4))
def test_a_save_that_is_stopped_leaves_the_old_model_or_the_new(tiny_encoder, tmp_path, monkeypatch, renames):
    def untrained(method, threshold, entry):
        blueprint = Blueprint(method, "sample", 0, ["<self>", "<unknown>"], [])
        tagger = Tagger(blueprint, Encoder(tiny_encoder), load_parser("chain"), {entry: None})
        tagger.threshold = threshold
        return tagger

    def stopping(path, target):
        if next(calls) == renames:
            raise KeyboardInterrupt
        return os.replace(path, target)  # noqa: PTH105

    def stored():
        tagger = load_model(tmp_path, None, "auto", "cpu")
        return tagger.blueprint.method, tagger.threshold, *tagger.lexicon

    old, new, calls = ("linear", 0.3, "旧"), ("gcsa", 0.7, "新"), count()
    save_model(untrained(*old), tmp_path)
    newer = untrained(*new)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", stopping)
        patch.setattr(Path, "replace", stopping)
        save_model(newer, tmp_path)
    assert stored() == (new if renames else old)
    save_model(untrained(*old), tmp_path)
    assert stored() == old and len(list(tmp_path.iterdir())) == 3


def test_the_same_seed_gives_the_same_model_and_another_seed_does_not(sample, tiny_encoder):
    settings = Settings(epochs=1, encoder=tiny_encoder, device="cpu")
    first, again, other = (train(sample, replace(settings, seed=seed))[1][0].loss for seed in (1, 1, 2))
    assert first == pytest.approx(again, rel=1e-6) and first != pytest.approx(other, rel=1e-6)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 99}, "format version 99"),
        ({"encoder_fingerprint": "0"}, "not those that"),
        ({"members": 3}, "does not fit"),
        ({"threshold": "high"}, "from 0 to 1"),
    ],
)
def test_a_model_folder_that_does_not_fit_is_refused(tagger, tmp_path, change, cause):
    save_model(tagger, tmp_path)
    config = json.loads((tmp_path / "config.json").read_text(encoding="utf-8"))
    (tmp_path / "config.json").write_text(json.dumps(config | change), encoding="utf-8")
    with pytest.raises(GcsaError, match=cause):
        Detector.load(tmp_path)


def test_saving_does_not_overwrite_what_is_not_a_model(tagger, tmp_path):
    (tmp_path / "lexicon.tsv").write_text("mine", encoding="utf-8")
    with pytest.raises(GcsaError, match="not a model folder"):
        save_model(tagger, tmp_path)
    assert (tmp_path / "lexicon.tsv").read_text(encoding="utf-8") == "mine"
