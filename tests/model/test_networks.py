import torch

from gcsa_lite.model.baselines import DenselyConnected, hierarchy
from gcsa_lite.model.features import TextGraph


def lines(*starts):
    return TextGraph(starts_line=torch.tensor(starts, dtype=torch.bool))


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
