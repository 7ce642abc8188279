import json
import shutil

import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.networks import UpperLayers
from gcsa_lite.resources import DEFAULT_ENCODER
from gcsa_lite.text.spans import Span


def hidden_states(name, text):
    with torch.no_grad():
        inputs = AutoTokenizer.from_pretrained(name)(text, return_tensors="pt")
        return AutoModel.from_pretrained(name)(**inputs, output_hidden_states=True).hidden_states


def test_a_words_vector_is_the_mean_of_real_berts_eighth_layer():
    tokens = hidden_states(DEFAULT_ENCODER, "别去赌场")[8][0]
    vectors = Encoder(device="cpu").encode([" 别去  賭場"])[0].word_vectors([Span(1, 2), Span(5, 7)])
    torch.testing.assert_close(vectors, torch.stack([tokens[1], tokens[3:5].mean(dim=0)]), atol=1e-4, rtol=0)


def test_frozen_and_upper_layers_together_are_the_whole_encoder(tiny_encoder):
    texts = ["别去赌场", "他就是个骗子你别信他"]
    encodings = Encoder(tiny_encoder, layers=1, device="cpu").encode(texts)
    sizes = torch.tensor([size for encoding in encodings for size in encoding.window_sizes])
    joined = UpperLayers(tiny_encoder, 1, 2)(torch.cat([encoding.vectors for encoding in encodings]), sizes)
    torch.testing.assert_close(joined, torch.cat([hidden_states(tiny_encoder, text)[3][0] for text in texts]))


@pytest.mark.parametrize(
    "length", [0, 1, Encoder.window - 2, Encoder.window - 1, 2 * Encoder.window - 2 * Encoder.margin - 4, 512, 1300]
)
def test_each_token_of_a_long_text_belongs_to_one_window(tiny_encoder, length):
    encoding = Encoder(tiny_encoder).encode(["好" * length])[0]
    assert [span.start for span in encoding.spans if span] == list(range(length))
    assert len(encoding.vectors) == len(encoding.spans) == sum(encoding.window_sizes)
    assert max(encoding.window_sizes) <= Encoder.window


def test_cache_is_reused_is_private_to_its_encoder_and_is_rebuilt_when_damaged(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("GCSA_CACHE_DIR", str(tmp_path))
    encoder, passes = Encoder(tiny_encoder, layers=2), []
    encoder.bert.register_forward_hook(lambda *_: passes.append(1))
    first = encoder.encode(["赌场"])[0].vectors
    [stored] = tmp_path.rglob("*.vectors")

    assert torch.equal(encoder.encode(["赌场"])[0].vectors, first) and len(passes) == 1
    assert not torch.allclose(Encoder(tiny_encoder, layers=1).encode(["赌场"])[0].vectors, first)
    whole = stored.read_bytes()
    for count, damaged in enumerate([whole[:-5], b"", whole[:-20] + bytes(8) + whole[-12:]], start=2):
        stored.write_bytes(damaged)
        assert torch.equal(encoder.encode(["赌场"])[0].vectors, first) and len(passes) == count
        assert stored.read_bytes() == whole


def test_the_same_weights_with_other_settings_share_no_vectors(tiny_encoder, tmp_path):
    config = shutil.copytree(tiny_encoder, tmp_path / "other") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"num_attention_heads": 4}))
    first, second = (Encoder(name).encode(["赌场"])[0].vectors for name in (tiny_encoder, str(config.parent)))
    assert not torch.allclose(first, second)


def test_with_no_frozen_layer_the_upper_layers_read_token_ids(tiny_encoder):
    texts = ["别去赌场", "骗子又换了个号码"] * 5
    encodings = Encoder(tiny_encoder, 3, "cpu").encode(texts)
    ids = torch.tensor([token for encoding in encodings for token in encoding.ids])
    sizes = torch.tensor([size for encoding in encodings for size in encoding.window_sizes])
    expected = torch.cat([encoding.vectors for encoding in encodings])
    torch.testing.assert_close(UpperLayers(tiny_encoder, 0, 3)(ids, sizes), expected, atol=1e-4, rtol=0)
