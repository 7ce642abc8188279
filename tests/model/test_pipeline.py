import contextlib
import io
import json
import os
from dataclasses import replace
from itertools import accumulate, count
from pathlib import Path

import pytest
import torch
from torch_geometric.data import Batch

from gcsa_lite import Detector, GcsaError
from gcsa_lite.errors import MAX_MODEL_ENTRIES
from gcsa_lite.model.earlier_formats import Ensemble
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.features import FeatureConfig, Features, TextGraph
from gcsa_lite.model.folder import SavedModel
from gcsa_lite.model.networks import METHODS, variant
from gcsa_lite.model.pipeline import Model, open_model, save_model
from gcsa_lite.text.parsing import load_parser
from gcsa_lite.text.spans import Document, characters
from gcsa_lite.training.examples import Scored, Split
from gcsa_lite.training.models import train_model
from gcsa_lite.training.settings import Settings

SHAPES = {name: {"method": name} for name in METHODS} | {
    "fine-tuned": {"tuned_layers": 2},
    "whole encoder": {"layers": 1, "tuned_layers": 1},
    "variant": {"method": variant("gcsa", output="softmax", without=["GCN"])},
}


@pytest.fixture(scope="module", params=SHAPES)
def model(request, sample, tiny_encoder):
    return train_model(sample, Settings(epochs=2, encoder=tiny_encoder, device="cpu", **SHAPES[request.param]))[0]


def graphs_of(model, texts):
    return model.features.graphs(model.features.parser.parse(texts), cache=False)


def with_lexicon(model, lexicon):
    return replace(
        model, features=Features(model.features.config, model.features.encoder, model.features.parser, lexicon)
    )


def reopened(folder):
    saved = SavedModel(folder)
    return open_model(saved, saved.lexicon(), device="cpu")


def untrained(encoder, method, threshold, entry):
    features = Features(
        FeatureConfig(["<self>", "<unknown>"], []), Encoder(encoder), load_parser("chain"), {entry: None}
    )
    return Model(features, variant(method), torch.nn.ModuleList([variant(method).new_network(features)]), threshold)


def test_dev_and_detect_give_the_same_spans(model, sample):
    texts = [document.text for document in sample.dev]
    texts += ["", "\n".join(texts[:9]), "".join(texts * 2), *texts[:2]]
    split = Split([Document(0, text) for text in texts], model.features)
    on_dev, detected = Scored(model, split).spans(model.threshold), model.detect(texts)
    assert len(texts[-3]) > 1000 and detected[-3]
    assert [[(s.start, s.end) for s in spans] for spans in on_dev] == [
        [(s.start, s.end) for s in spans] for spans in detected
    ]


def test_an_ensemble_weighs_its_votes_and_raises_a_second_word_up_to_its_lines_first(tiny_encoder):
    class Fixed(torch.nn.Module):
        def __init__(self, probabilities):
            super().__init__()
            self.logits = torch.tensor(probabilities).logit()

        def forward(self, batch, entries):
            return self.logits

    model = untrained(tiny_encoder, "linear", 0.5, "赌场")
    model.networks = torch.nn.ModuleList([Fixed([0.6, 0.2, 0.8, 0.5, 0.1]), Fixed([1.0, 0.4, 0.8, 0.3, 0.1])])
    model = Ensemble(**vars(model) | {"second_word": 0.7}, votes=[0.25, 0.75])
    graph = TextGraph(x=torch.zeros(5, 1), starts_line=torch.tensor([True, False, False, True, False]))
    assert model.scores([graph]) == [pytest.approx([0.9, 0.35 / 0.7, 0.9, 0.35, 0.1 / 0.7])]


def test_scores_are_the_same_alone_and_in_a_batch(model, sample):
    texts = [document.text for document in sample.dev[:20]] + [
        "",
        "你好。他是骗子！\n别去赌场。",
        "好人" * 200 + "诈骗",
    ]
    for text, together in zip(texts, model.scores(graphs_of(model, texts)), strict=True):
        assert model.scores(graphs_of(model, [text]))[0] == pytest.approx(together, abs=1e-5)


def test_hiding_entries_from_a_text_equals_taking_them_out_of_the_lexicon(model):
    texts, whole = ["骗子去了赌场", "赌场里有骗子"], model.features.lexicon
    batch = Batch.from_data_list(graphs_of(model, texts))
    batch.visible = torch.tensor([[entry != hidden for entry in whole] for hidden in ("赌场", "骗子")])
    first = replace(model, networks=model.networks[:1].eval(), second_word=1)
    masked = model.method.rule.probabilities(first.networks[0](batch, model.features.entry_vectors), batch)
    expected = []
    for text, hidden in zip(texts, ("赌场", "骗子"), strict=True):
        fewer = with_lexicon(first, {entry: None for entry in whole if entry != hidden})
        expected += fewer.scores(graphs_of(fewer, [text]))[0]
    assert masked.tolist() == pytest.approx(expected, abs=1e-5)


def test_spans_are_the_same_after_saving_and_loading(model, sample, tmp_path):
    texts = [document.text for document in sample.dev]
    save_model(model, tmp_path)
    before = model.detect(texts)
    assert any(before)
    assert Detector.load(tmp_path, device="cpu").detect(texts) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["config.json", "lexicon.tsv", "weights.safetensors"]


@pytest.mark.parametrize("text", ["", "  \n", "🐷🐷", "\x00\u200b", "。。。", "[SEP] 𠮷 İ", " 我  去　赌场\n"])
def test_awkward_texts_pass_through_with_right_offsets(model, text):
    for span in model.detect([text])[0]:
        assert span.text == text[span.start : span.end] == span.text.strip()
        assert 0 <= span.score <= 1 and span.nearest in model.features.lexicon


def test_each_line_is_judged_as_if_it_stood_alone(model, sample):
    lines = [document.text for document in sample.dev[:8] * 2]
    starts = accumulate((len(line) + 2 for line in lines), initial=0)
    expected = [
        (at + s.start, at + s.end) for at, spans in zip(starts, model.detect(lines), strict=False) for s in spans
    ]
    assert [(span.start, span.end) for span in model.detect(["\r\n".join(lines)])[0]] == expected


def test_a_line_of_100000_characters_with_no_punctuation_keeps_its_offsets(model, tmp_path):
    # The entry falls across every place where a blind cut would.
    text = "好" * 999 + ("月饼" + "好" * 998) * 99 + "好"
    save_model(model, tmp_path)
    [spans] = Detector.load(tmp_path, lexicon=["月饼"], allow=["好"], parser="chain").detect([text])
    assert len(text) == 100_000 and all(span.text == span.of(text) for span in spans)
    assert characters(spans) >= {start + step for start in range(999, 99_999, 1000) for step in (0, 1)}


def test_a_lexicon_too_large_for_a_model_is_refused_before_it_is_encoded(model):
    with pytest.raises(GcsaError, match="at most 200,000 entries"):
        with_lexicon(model, dict.fromkeys(map(str, range(MAX_MODEL_ENTRIES + 1))))


@pytest.mark.parametrize("renames", range(4))
def test_a_save_that_is_stopped_leaves_the_old_model_or_the_new(tiny_encoder, tmp_path, monkeypatch, renames):
    def stopping(path, target):
        if next(calls) == renames:
            raise KeyboardInterrupt
        return os.replace(path, target)  # noqa: PTH105

    def stored():
        model = reopened(tmp_path)
        return model.method, model.threshold, *model.features.lexicon

    old, new, calls = (METHODS["linear"], 0.3, "旧"), (METHODS["gcsa"], 0.7, "新"), count()
    save_model(untrained(tiny_encoder, *old), tmp_path)
    newer = untrained(tiny_encoder, *new)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", stopping)
        patch.setattr(Path, "replace", stopping)
        save_model(newer, tmp_path)
    assert stored() == (new if renames else old)
    save_model(untrained(tiny_encoder, *old), tmp_path)
    assert stored() == old and len(list(tmp_path.iterdir())) == 3


def test_the_same_seed_gives_the_same_model_and_another_seed_does_not(sample, tiny_encoder):
    settings = Settings(epochs=1, encoder=tiny_encoder, device="cpu")
    first, again, other = (train_model(sample, replace(settings, seed=seed))[1][0].loss for seed in (1, 1, 2))
    assert first == pytest.approx(again, rel=1e-6) and first != pytest.approx(other, rel=1e-6)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 99}, "format version 99"),
        ({"encoder_fingerprint": "0"}, "not those that"),
        ({"votes": [1, 1, 1]}, "does not fit"),
        ({"weights_sha256": "0"}, "is damaged, or is another model's"),
        ({"options": {"colour": 1}}, "make no network"),
        ({"margin": 200}, "twice the margin"),
        ({"method": "gat"}, "no method called 'gat'"),
        ({"second_word": 0}, "second_word: input should be greater than 0"),
        ({"threshold": "high"}, "threshold: input should be a valid number, not 'high'"),
    ],
)
def test_a_model_folder_that_does_not_fit_is_refused(model, tmp_path, change, cause):
    save_model(model, tmp_path)
    config = json.loads((tmp_path / "config.json").read_text(encoding="utf-8"))
    (tmp_path / "config.json").write_text(json.dumps(config | change), encoding="utf-8")
    with pytest.raises(GcsaError, match=cause):
        Detector.load(tmp_path)


def test_saving_does_not_overwrite_what_is_not_a_model(model, tmp_path):
    (tmp_path / "lexicon.tsv").write_text("mine", encoding="utf-8")
    with pytest.raises(GcsaError, match="not a model folder"):
        save_model(model, tmp_path)
    assert (tmp_path / "lexicon.tsv").read_text(encoding="utf-8") == "mine"


def test_a_saved_model_does_not_follow_later_defaults(sample, tiny_encoder, tmp_path, monkeypatch):
    settings = Settings(method="gcsa-paper", epochs=1, encoder=tiny_encoder, device="cpu")
    model, texts = train_model(sample, settings)[0], ["".join(document.text for document in sample.dev * 2)]
    before = model.detect(texts)
    save_model(model, tmp_path)
    monkeypatch.setattr(Encoder, "window", 100)
    monkeypatch.setattr("gcsa_lite.model.features.stop_words", lambda: {"骗子"})
    assert model.detect(texts) != before
    assert Detector.load(tmp_path, device="cpu").detect(texts) == before


def test_a_network_of_the_users_own_is_not_saved_under_a_built_in_name(tiny_encoder, tmp_path):
    class Mine(METHODS["linear"].network):
        pass

    with pytest.raises(GcsaError, match="only a built-in method"):
        save_model(untrained(tiny_encoder, Mine, 0.5, "赌场"), tmp_path)


def test_saving_keeps_a_copy_of_a_lexicon_that_was_edited_and_of_no_other(tiny_encoder, tmp_path, caplog):
    for entry in ("旧", "新"):
        save_model(untrained(tiny_encoder, "linear", 0.5, entry), tmp_path)
    assert len(list(tmp_path.iterdir())) == 3
    for edit in ("mine", "mine again"):
        (tmp_path / "lexicon.tsv").write_text(edit, encoding="utf-8")
        save_model(untrained(tiny_encoder, "linear", 0.5, "新"), tmp_path)
    assert [path.read_text() for path in sorted(tmp_path.glob("*edited*"))] == ["mine", "mine again"]
    assert "lexicon.edited-2.tsv" in caplog.text


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on the size of files")
def test_with_a_full_disk_training_goes_on_and_the_old_model_is_kept(
    sample, tiny_encoder, tmp_path, monkeypatch, caplog
):
    import resource

    monkeypatch.setenv("GCSA_CACHE_DIR", str(tmp_path / "cache"))
    save_model(untrained(tiny_encoder, "linear", 0.5, "旧"), tmp_path / "model")
    settings, usual = Settings(epochs=1, encoder=tiny_encoder, device="cpu"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, usual[1]))
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            model, _ = train_model(replace(sample, train=sample.train[::10]), settings, tmp_path / "checkpoints")
        with pytest.raises(GcsaError, match="cannot save the model"):
            save_model(model, tmp_path / "model")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert caplog.text.count("Going on without the cache") == caplog.text.count("Is the disk full?") == 1
    assert list(reopened(tmp_path / "model").features.lexicon) == ["旧"]


def test_a_config_that_was_edited_is_kept_when_the_model_is_replaced(tiny_encoder, tmp_path):
    model = untrained(tiny_encoder, METHODS["linear"], 0.3, "旧")
    save_model(model, tmp_path)
    (tmp_path / "config.json").write_bytes(edited := (tmp_path / "config.json").read_bytes().replace(b"0.3", b"0.9"))
    save_model(model, tmp_path)
    assert (tmp_path / "config.kept-1.json").read_bytes() == edited and reopened(tmp_path).threshold == 0.3
