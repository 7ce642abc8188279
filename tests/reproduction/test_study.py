import pytest

from gcsa_lite import GcsaError
from gcsa_lite.model.encoder import StaticEncoder
from gcsa_lite.model.networks import GCSA, PARTS, variant
from gcsa_lite.reproduction.benchmark import run_benchmark
from gcsa_lite.reproduction.protocol import EXPERIMENTS, LOOKUPS
from gcsa_lite.reproduction.runs import Study
from gcsa_lite.text.spans import Span
from gcsa_lite.training.datasets import load_dataset


def test_an_unknown_method_is_refused_before_anything_is_trained(tiny_encoder, tmp_path):
    with pytest.raises(GcsaError, match="no method called 'no-such-model'"):
        run_benchmark(Study("sample", tmp_path, encoder=tiny_encoder, device="cpu"), ["gcsa", "no-such-model"])
    assert not list(tmp_path.iterdir())


def test_static_vectors_ignore_the_context(tiny_encoder):
    encodings = StaticEncoder(tiny_encoder, "cpu").encode(["赌场很大", "别去赌场"])
    first, second = encodings[0].word_vectors([Span(0, 2), Span(2, 4)]), encodings[1].word_vectors([Span(2, 4)])
    assert first[0].equal(second[0]) and not first[1].equal(second[0])


@pytest.mark.parametrize("part", PARTS)
def test_each_ablation_takes_weights_out_of_training(part):
    def trained(*without):
        return {name for name, weight in GCSA(8, 3, without=without).named_parameters() if weight.requires_grad}

    assert trained(part) < trained()


def test_the_dfa_row_is_the_references_baseline(reference):
    dataset = load_dataset("toxirewrite")
    found = LOOKUPS["dfa"](dataset.lexicon, [document.text for document in dataset.dev])
    expected = [record["spans"] for record in reference["baseline"]("dev")]
    assert [[{"start": span.start, "end": span.end} for span in spans] for spans in found] == expected


def test_a_row_with_an_output_rule_of_its_own_keeps_it():
    method = EXPERIMENTS["steps"]["a sigmoid, not a softmax"]
    assert not variant(method).rule.learns_from_clean_texts
