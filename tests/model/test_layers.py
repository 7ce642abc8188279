from types import SimpleNamespace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch_geometric.nn import GCNConv

from gcsa_lite.model.decoding import _flags
from gcsa_lite.model.features import SELF, UNKNOWN, edges
from gcsa_lite.model.layers import LexiconAttention, RelationGCN
from gcsa_lite.model.networks import SOFTMAX
from gcsa_lite.text.parsing import ROOT, one_tree
from gcsa_lite.text.spans import Span

RELATIONS = (SELF, UNKNOWN, "nsubj", "dobj")


@st.composite
def trees(draw):
    size = draw(st.integers(1, 8))
    heads = [ROOT] + [draw(st.integers(0, word - 1)) for word in range(1, size)]
    labels = [draw(st.sampled_from(["nsubj", "dobj", "never seen"])) for _ in heads]
    return one_tree("字" * size, [Span(word, word + 1) for word in range(size)], heads, labels)


def randomised(layer):
    torch.manual_seed(0)
    for weight in layer.requires_grad_(False).parameters():
        weight.normal_()
    return layer


def dense_alpha(tree, layer):
    weight = dict(zip(RELATIONS, layer.log_weights.exp(), strict=True))
    matrix = torch.eye(len(tree.words)) * weight[SELF]
    for word in range(1, len(tree.words)):
        head = tree.heads[word]
        matrix[word, head] = matrix[head, word] = weight.get(tree.relations[word], weight[UNKNOWN])
    return matrix / matrix.sum(dim=1, keepdim=True)


@settings(max_examples=30)
@given(trees())
def test_gcn_equals_its_dense_formula_and_gcnconv(tree):
    layer = randomised(RelationGCN(5, 3, len(RELATIONS)))
    x, alpha = torch.randn(len(tree.words), 5), dense_alpha(tree, layer)
    g = layer(x, *edges(tree, RELATIONS))
    torch.testing.assert_close(g, torch.relu(alpha @ x @ layer.linear.weight.T + layer.bias))

    conv = GCNConv(5, 3, normalize=False)
    conv.load_state_dict({"lin.weight": layer.linear.weight, "bias": layer.bias})
    target, source = alpha.nonzero().T
    torch.testing.assert_close(g, conv(x, torch.stack([source, target]), alpha[target, source]).relu())


def test_with_equal_weights_on_a_ring_gcn_equals_gcnconv_with_its_own_normalisation():
    layer = randomised(RelationGCN(5, 3, 1))
    conv = GCNConv(5, 3)
    conv.load_state_dict({"lin.weight": layer.linear.weight, "bias": layer.bias})
    ring = torch.tensor([(node, (node + step) % 6) for node in range(6) for step in (-1, 0, 1)]).T
    x = torch.randn(6, 5)
    torch.testing.assert_close(layer(x, ring, torch.zeros(18, dtype=torch.long)), conv(x, ring).relu())


def test_an_entry_is_a_one_node_graph():
    layer, x = randomised(RelationGCN(5, 3, 1)), torch.randn(1, 5)
    torch.testing.assert_close(layer.alone(x), layer(x, torch.tensor([[0], [0]]), torch.tensor([0])))


@pytest.mark.parametrize("null_entry", [False, True])
def test_attention_equals_its_definition(null_entry):
    layer = randomised(LexiconAttention(4, null_entry))
    h, keys = torch.randn(3, 4), torch.randn(5, 4)
    every_key = torch.cat([keys, layer.null]) if null_entry else keys
    a = torch.tensor([[layer.v @ torch.cat([k, word * k]) for k in every_key] for word in h]).softmax(dim=1)
    torch.testing.assert_close(layer(h, keys), (a @ every_key, a))


@pytest.mark.parametrize("visible", [[True, False, True], [False, False, False]])
def test_a_hidden_entry_is_as_if_it_were_not_there(visible):
    layer = randomised(LexiconAttention(4, null_entry=True))
    h, keys, visible = torch.randn(2, 4), torch.randn(3, 4), torch.tensor(visible)
    torch.testing.assert_close(layer(h, keys, visible.expand(2, 3))[0], layer(h, keys[visible])[0])


def test_the_papers_output_is_a_softmax_over_each_sentences_candidates():
    batch = SimpleNamespace(
        sentence=torch.tensor([0, 0, 0, 1, 2]),
        candidate=torch.tensor([True, False, True, True, False]),
        y=torch.tensor([True, True, False, False, False]),
    )
    logits = torch.tensor([1.0, 100.0, 3.0, 0.01, 5.0]).log()
    p = SOFTMAX.probabilities(logits, batch)
    torch.testing.assert_close(p, torch.tensor([0.25, 0, 0.75, 1, 0]))
    torch.testing.assert_close(SOFTMAX.loss(logits, batch), torch.tensor(4.0).log())
    assert _flags(p.tolist(), batch.sentence.tolist(), None) == [False, False, True, True, False]
