"""The paper's two neural rivals, adapted to words, and the plain baseline that it left out.

Both rivals were made for other tasks, and the paper does not say how it adapted them. Here they get `gcsa`'s
word vectors, lookup hits and output layer. A `plain` one has only what the paper's network has: word vectors,
and a linear output. With `lookup`, it is also told which words are entries. Neither attends to the `entries`.
"""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torch_geometric.nn import GCNConv
from torch_geometric.utils import scatter, to_dense_adj, to_dense_batch, to_undirected

from gcsa_lite.model.features import TextGraph
from gcsa_lite.model.layers import DROPOUT, START_LOGIT, InputLayer, LinearOutput, OutputLayer

_FSS_WIDTH, _FSS_BLOCKS, _FSS_SUBLAYERS = 200, 3, (2, 4)
_TPC_WIDTH, _TPC_GRAPH_SIZE = 300, 100


class LinearClassifier(nn.Module):
    """`linear`: one linear layer on BERT's tokens, averaged over each word. No lexicon and no tree."""

    def __init__(self, size: int, relations: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(DROPOUT)
        self.output = nn.Linear(size, 1)
        nn.init.constant_(self.output.bias, START_LOGIT)

    def forward(self, batch: TextGraph, entries: Tensor) -> Tensor:
        return self.output(self.dropout(batch.x)).squeeze(1)


class DenselyConnected(nn.Module):
    """Each sublayer gives ReLU((W·Ah + W·h) / (row sum + 1)), where h joins the input and all earlier sublayers.

    Shapes: x [lines, words, width], adjacency [lines, words, words] → [lines, words, width].
    """

    def __init__(self, width: int, sublayers: int) -> None:
        super().__init__()
        step = width // sublayers
        self.sublayers = nn.ModuleList(nn.Linear(width + number * step, step) for number in range(sublayers))
        self.dropout = nn.Dropout(0.1)
        self.linear = nn.Linear(width, width)

    def forward(self, x: Tensor, adjacency: Tensor) -> Tensor:
        scale, outputs = adjacency.sum(dim=2, keepdim=True) + 1, list[Tensor]()
        for sublayer in self.sublayers:
            h = sublayer(torch.cat([x, *outputs], dim=2))
            outputs.append(torch.relu((adjacency @ h + h) / scale))
        return self.linear(self.dropout(torch.cat(outputs, dim=2)) + x)


class FssBlock(nn.Module):
    """Weighs the arcs by softmax(QKᵀ/√d) ⊙ A, and gives the output of each densely connected module in turn."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query_and_key = nn.Linear(width, 2 * width)
        self.parts = nn.ModuleList(DenselyConnected(width, sublayers) for sublayers in _FSS_SUBLAYERS)

    def forward(self, x: Tensor, arcs: Tensor, real: Tensor) -> list[Tensor]:
        query, key = self.query_and_key(x).chunk(2, dim=2)
        scores = (query @ key.mT / x.shape[2] ** 0.5).masked_fill(~real[:, None], -torch.inf)
        adjacency, outputs = scores.softmax(dim=2) * arcs, []
        for part in self.parts:
            x = part(x, adjacency)
            outputs.append(x)
        return outputs


class FssGCN(nn.Module):
    """`fss-gcn`: a BiLSTM and three blocks of attention-weighted GCNs. Words replace the original's clauses."""

    def __init__(self, size: int, relations: int, plain: bool = False, lookup: bool = False) -> None:
        super().__init__()
        self.dropout = nn.Dropout(DROPOUT)
        self.input = InputLayer(size, _FSS_WIDTH, hits=not plain, context=not plain, lookup=lookup)
        self.lstm = nn.LSTM(_FSS_WIDTH, _FSS_WIDTH // 2, batch_first=True, bidirectional=True)
        self.blocks = nn.ModuleList(FssBlock(_FSS_WIDTH) for _ in range(_FSS_BLOCKS))
        modules = _FSS_BLOCKS * len(_FSS_SUBLAYERS)
        self.join = nn.Sequential(nn.Linear(modules * _FSS_WIDTH, _FSS_WIDTH), nn.Dropout(0.5))
        self.output = LinearOutput(_FSS_WIDTH) if plain else OutputLayer(_FSS_WIDTH)

    def forward(self, batch: TextGraph, entries: Tensor) -> Tensor:
        x, real = to_dense_batch(self.input(self.dropout(batch.x), batch), batch.line)
        packed = pack_padded_sequence(x, real.sum(dim=1).cpu(), batch_first=True, enforce_sorted=False)
        x, _ = pad_packed_sequence(self.lstm(packed)[0], batch_first=True)
        arcs, outputs = to_dense_adj(_arcs(batch), batch.line), []
        for block in self.blocks:
            outputs += block(x, arcs, real)
            x = outputs[-1]
        return self.output(self.join(torch.cat(outputs, dim=2)[real]), batch)


class TpcGCN(nn.Module):
    """`tpc-gcn`: two GCN layers over words, sentences and lines, which replace comments, posts and topics.

    With `skip`, the output also sees the word's own vector. Two layers alone keep only a quarter of it.
    """

    def __init__(
        self, size: int, relations: int, plain: bool = False, lookup: bool = False, skip: bool = False
    ) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.35)
        self.input = InputLayer(size, _TPC_WIDTH, hits=not plain, context=not plain, lookup=lookup)
        self.first = GCNConv(_TPC_WIDTH, _TPC_GRAPH_SIZE)
        self.second = GCNConv(_TPC_GRAPH_SIZE, _TPC_GRAPH_SIZE)
        self.skip = skip
        self.output = (LinearOutput if plain else OutputLayer)(_TPC_GRAPH_SIZE + skip * _TPC_WIDTH)

    def forward(self, batch: TextGraph, entries: Tensor) -> Tensor:
        words = self.input(self.dropout(batch.x), batch)
        nodes, edge_index = hierarchy(words, batch)
        hidden = self.dropout(self.first(nodes, edge_index).relu())
        heard = self.second(hidden, edge_index)[: len(words)]
        return self.output(torch.cat([words, heard], dim=1) if self.skip else heard, batch)


def hierarchy(words: Tensor, batch: TextGraph) -> tuple[Tensor, Tensor]:
    """Add a node for each sentence, joined to its words, and one for each line, joined to its sentences."""
    sentence = batch.sentence.unique(return_inverse=True)[1]
    sentences, lines = scatter(words, sentence, reduce="mean"), scatter(words, batch.line, reduce="mean")
    word_node, sentence_node = torch.arange(len(words), device=words.device), len(words) + sentence
    line_node = len(words) + len(sentences) + batch.line
    joins = [_arcs(batch), torch.stack([word_node, sentence_node]), torch.stack([sentence_node, line_node])]
    return torch.cat([words, sentences, lines]), to_undirected(torch.cat(joins, dim=1))


def _arcs(batch: TextGraph) -> Tensor:
    """The edges between two words of one line. Both rivals add self-loops in their own way."""
    source, target = batch.edge_index
    return batch.edge_index[:, (source != target) & (batch.line[source] == batch.line[target])]
