import json
from dataclasses import replace

import pytest
import torch
from torch_geometric.data import Batch

from gcsa_lite import Detector, GcsaError
from gcsa_lite.experiment.training import Settings, train
from gcsa_lite.model.networks import NETWORKS, word_scores
from gcsa_lite.model.saving import save_model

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
