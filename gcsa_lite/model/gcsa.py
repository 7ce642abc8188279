"""Our reconstruction of the paper's network, and our own."""

from collections.abc import Collection

import torch
from torch import Tensor, nn
from torch_geometric.utils import softmax

from gcsa_lite.model.attention import LexiconAttention
from gcsa_lite.model.classifier import InputLayer, Network, OutputLayer
from gcsa_lite.model.gcn import RelationGCN
from gcsa_lite.model.graph import TextGraph
from gcsa_lite.model.upper_layers import UpperLayers

GRAPH_SIZE = 128
WIDTH, KEY_SIZE = 256, 48
PARTS = ("GCN", "relation weights", "attention", "lookup hits", "line context")


class PaperGCSA(Network):
    """`gcsa-paper`: p = softmax_i(u · [h_i; r_i; h_i ⊙ r_i]) over the candidate words of each sentence."""

    learns_from_clean_texts = False

    def __init__(self, size: int, relations: int, upper: UpperLayers | None = None) -> None:
        super().__init__(upper)
        self.gcn = RelationGCN(size, GRAPH_SIZE, relations)
        self.attention = LexiconAttention(size + GRAPH_SIZE, null_entry=False)
        self.output = nn.Linear(3 * (size + GRAPH_SIZE), 1, bias=False)  # u

    def forward(self, batch: TextGraph, entries: Tensor, visible: Tensor | None = None) -> Tensor:
        x = self.word_vectors(batch)
        h = torch.cat([x, self.gcn(x, batch.edge_index, batch.edge_type)], dim=1)
        keys = torch.cat([entries, self.gcn.alone(entries)], dim=1)
        r = self.attention.summary(h, keys, None if visible is None else visible[batch.batch])
        return self.output(torch.cat([h, r, h * r], dim=1)).squeeze(1)

    @staticmethod
    def probabilities(logits: Tensor, batch: TextGraph) -> Tensor:
        p = torch.zeros_like(logits)
        p[batch.candidate] = softmax(logits[batch.candidate], batch.sentence[batch.candidate], num_nodes=len(logits))
        return p

    @staticmethod
    def loss(logits: Tensor, batch: TextGraph) -> Tensor:
        """−Σ_k log p_{y_k}. A clean sentence adds nothing."""
        return -PaperGCSA.probabilities(logits, batch)[batch.y & batch.candidate].clamp_min(1e-30).log().sum()


class GCSA(Network):
    """`gcsa`: the GCN and the attention each add to a word's vector, and each word gets a probability of its own.

    `without` names the PARTS that an ablation leaves out.
    """

    def __init__(
        self, size: int, relations: int, upper: UpperLayers | None = None, without: Collection[str] = ()
    ) -> None:
        super().__init__(upper)
        self.input = InputLayer(size, WIDTH, hits="lookup hits" not in without, context="line context" not in without)
        self.gcn = None if "GCN" in without else RelationGCN(WIDTH, WIDTH, relations)
        if self.gcn is not None:
            self.gcn.log_weights.requires_grad_("relation weights" not in without)
        self.attention = None if "attention" in without else LexiconAttention(KEY_SIZE, null_entry=True)
        if self.attention is not None:
            # Attention costs words × entries × size, so it works on short vectors.
            self.shorten = nn.Linear(size, KEY_SIZE)
            self.from_lexicon = nn.Linear(2 * KEY_SIZE, WIDTH, bias=False)
        self.output = OutputLayer(WIDTH, context="line context" not in without)

    def forward(self, batch: TextGraph, entries: Tensor, visible: Tensor | None = None) -> Tensor:
        x = self.word_vectors(batch)
        z = self.input(x, batch, visible)
        if self.gcn is not None:
            z = z + self.gcn(z, batch.edge_index, batch.edge_type)
        if self.attention is not None:
            h = self.shorten(x)
            r = self.attention.summary(h, self.shorten(entries), None if visible is None else visible[batch.batch])
            z = z + self.from_lexicon(torch.cat([r, h * r], dim=1))
        return self.output(self.dropout(z), batch)
