import pytest
import torch

from gcsa_lite.model.baselines import DenselyConnected, hierarchy
from gcsa_lite.model.classifier import Network
from gcsa_lite.model.gcsa import PaperGCSA
from gcsa_lite.model.graph import TextGraph
from gcsa_lite.model.networks import SECOND_WORD, TUNED_VOTE, Committee


def voting(network, probabilities):
    network.predict = lambda batch, entries: torch.tensor(probabilities)
    return network


def lines(*starts):
    return TextGraph(starts_line=torch.tensor(starts, dtype=torch.bool))


def test_a_committee_gives_its_tuned_member_a_fixed_share_of_the_vote():
    members = [voting(Network(torch.nn.Identity()), [1.0]), voting(Network(None), [0.2]), voting(Network(None), [0.4])]
    assert Committee(members).predict(lines(1), None).item() == pytest.approx(TUNED_VOTE + (1 - TUNED_VOTE) * 0.3)


def test_a_second_word_is_raised_but_never_above_its_own_lines_first():
    committee = Committee([voting(Network(None), [0.9, 0.35, 0.8, 0.35, 0.1])] * 2)
    expected = [0.9, 0.35 / SECOND_WORD, 0.9, 0.35, 0.1 / SECOND_WORD]
    assert committee.predict(lines(1, 0, 0, 1, 0), None).tolist() == pytest.approx(expected)


def test_a_committee_of_the_papers_networks_keeps_its_argmax():
    committee = Committee([voting(PaperGCSA(4, 2), [0.45, 0.55])] * 2)
    assert committee.predict(lines(1, 0), None).argmax() == 1


def test_fss_gcns_module_equals_its_formula_word_by_word():
    torch.manual_seed(0)
    module, x, weights = DenselyConnected(4, 2).eval(), torch.randn(3, 4), torch.rand(3, 3)
    h = x
    for layer in module.sublayers:
        sums = [layer(h[i]) + sum(weights[i, n] * layer(h[n]) for n in range(3)) for i in range(3)]
        h = torch.cat([h, (torch.stack(sums) / (weights.sum(dim=1, keepdim=True) + 1)).relu()], dim=1)
    torch.testing.assert_close(module(x[None], weights[None])[0], module.linear(h[:, 4:] + x))


def test_tpc_gcns_graph_joins_words_to_sentences_and_sentences_to_their_line():
    graph = lines(1, 0, 0)
    graph.sentence, graph.edge_index = torch.tensor([0, 0, 5]), torch.tensor([[0, 1, 2, 0, 1], [0, 1, 2, 1, 0]])
    nodes, edge_index = hierarchy(torch.tensor([[1.0], [3.0], [8.0]]), graph)
    assert nodes.flatten().tolist() == [1, 3, 8, 2, 8, 4]
    joins = [(0, 1), (0, 3), (1, 3), (2, 4), (3, 5), (4, 5)]
    assert sorted(map(tuple, edge_index.T.tolist())) == sorted(joins + [pair[::-1] for pair in joins])
