"""Encoders of other designs, as tiny random ones. Each works, or is refused before any text is encoded."""

import shutil
from dataclasses import replace

import pytest
import transformers

from gcsa_lite import Detector, GcsaError
from gcsa_lite.model.pipeline import save_model
from gcsa_lite.training.models import train_model
from gcsa_lite.training.settings import Settings

SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 64}
DESIGNS = {
    "xlm-roberta": {},
    "electra": {"embedding_size": 16},
    "albert": {"embedding_size": 16},
    "modernbert": {"bos_token_id": 2, "eos_token_id": 3, "cls_token_id": 2, "sep_token_id": 3},
    "bert": {"max_position_embeddings": 64},
    "t5": {},
}
WORKS = {("xlm-roberta", 0), ("xlm-roberta", 1), ("xlm-roberta", 2), ("electra", 0), ("electra", 1)}
WORKS |= {("albert", 0), ("modernbert", 0)}


@pytest.mark.parametrize("tuned_layers", [0, 1, 2])
@pytest.mark.parametrize("design", DESIGNS)
def test_it_trains_and_loads_or_is_refused_at_once(design, tuned_layers, sample, tiny_encoder, tmp_path, monkeypatch):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    vocabulary = {"vocab_size": transformers.AutoConfig.from_pretrained(folder).vocab_size, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(design, **SIZES, **vocabulary, **DESIGNS[design])
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    small = replace(sample, train=sample.train[::10], dev=sample.dev[::5])
    settings = Settings(
        epochs=1, layers=2, tuned_layers=tuned_layers, encoder=str(folder), parser="bundled", device="cpu"
    )
    if (design, tuned_layers) not in WORKS:
        monkeypatch.setattr(
            "gcsa_lite.training.models.make_examples", lambda *_: pytest.fail("the texts were encoded first")
        )
        with pytest.raises(GcsaError, match="encoder"):
            train_model(small, settings)
        return
    model, texts = train_model(small, settings)[0], [document.text for document in small.dev]
    save_model(model, tmp_path / "model")
    assert Detector.load(tmp_path / "model", device="cpu").detect(texts) == model.detect(texts)
