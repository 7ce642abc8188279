"""The two networks: our reconstruction of the paper's, and our own, which differs in its output layer."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter, softmax

from gcsa_lite.model.attention import LexiconAttention
from gcsa_lite.model.encoder import pool
from gcsa_lite.model.gcn import RelationGCN
from gcsa_lite.model.graph import TextGraph
from gcsa_lite.model.upper_layers import UpperLayers

GRAPH_SIZE = 128
HIDDEN_SIZE = 256


class Integration(nn.Module):
    """The paper's integration layer: the GCN, then attention. Gives [h; r; h ⊙ r] for each word, and the weights a."""

    def __init__(self, size: int, relations: int, upper: UpperLayers | None, null_entry: bool) -> None:
        super().__init__()
        self.upper = upper
        self.dropout = nn.Dropout(0.2)
        self.gcn = RelationGCN(size, GRAPH_SIZE, relations)
        self.attention = LexiconAttention(size + GRAPH_SIZE, null_entry)
        self.out_size = 3 * (size + GRAPH_SIZE)

    def forward(self, batch: TextGraph, entries: Tensor, visible: Tensor | None = None) -> tuple[Tensor, Tensor]:
        tokens = self.upper(batch.tokens, batch.window_sizes) if self.upper else batch.tokens
        x = self.dropout(pool(tokens, batch.alignment, batch.num_nodes))
        h = torch.cat([x, self.gcn(x, batch.edge_index, batch.edge_type)], dim=1)
        keys = torch.cat([entries, self.gcn.alone(entries)], dim=1)
        r, weights = self.attention(h, keys, None if visible is None else visible[batch.batch])
        return torch.cat([h, r, h * r], dim=1), weights


class PaperGCSA(nn.Module):
    """`gcsa-paper`: p = softmax_i(u · [h_i; r_i; h_i ⊙ r_i]) over the candidate words of each sentence."""

    def __init__(self, size: int, relations: int, upper: UpperLayers | None = None) -> None:
        super().__init__()
        self.integration = Integration(size, relations, upper, null_entry=False)
        self.output = nn.Linear(self.integration.out_size, 1, bias=False)  # u

    def forward(self, batch: TextGraph, entries: Tensor, visible: Tensor | None = None) -> Tensor:
        """One logit a word. `entries` is [entries, size], and `visible` [texts, entries] hides some of them."""
        return self.output(self.integration(batch, entries, visible)[0]).squeeze(1)

    @staticmethod
    def probabilities(logits: Tensor, batch: TextGraph) -> Tensor:
        p = torch.zeros_like(logits)
        p[batch.candidate] = softmax(logits[batch.candidate], batch.sentence[batch.candidate], num_nodes=len(logits))
        return p

    @classmethod
    def loss(cls, logits: Tensor, batch: TextGraph) -> Tensor:
        """−Σ_k log p_{y_k}. A clean sentence adds nothing, so nothing is learnt from it."""
        return -cls.probabilities(logits, batch)[batch.y & batch.candidate].clamp_min(1e-30).log().sum()


class GCSA(nn.Module):
    """`gcsa`: each word gets a probability of its own, from the same features and from lookup's hits."""

    def __init__(self, size: int, relations: int, upper: UpperLayers | None = None) -> None:
        super().__init__()
        self.integration = Integration(size, relations, upper, null_entry=True)
        self.from_features = nn.Linear(self.integration.out_size, HIDDEN_SIZE)
        # A layer of their own starts the two hit features with weights that thousands of others do not drown.
        self.from_hits = nn.Linear(2, HIDDEN_SIZE, bias=False)
        self.dropout = nn.Dropout(0.2)
        self.output = nn.Linear(HIDDEN_SIZE, 1)
        # Few words are sensitive, so every word starts at a probability of about 0.05.
        nn.init.constant_(self.output.bias, -3.0)

    def forward(self, batch: TextGraph, entries: Tensor, visible: Tensor | None = None) -> Tensor:
        """As `PaperGCSA.forward`. An entry that is hidden from attention gives no hits either."""
        features, _ = self.integration(batch, entries, visible)
        hits = batch.hit_features
        if visible is not None:
            hits = hits * visible[batch.batch[batch.hit_word], batch.hit_entry, None]
        hits = scatter(hits, batch.hit_word, dim=0, dim_size=batch.num_nodes, reduce="max")
        hidden = nn.functional.gelu(self.from_features(features) + self.from_hits(hits))
        return self.output(self.dropout(hidden)).squeeze(1)

    @staticmethod
    def probabilities(logits: Tensor, batch: TextGraph) -> Tensor:
        return logits.sigmoid()

    @staticmethod
    def loss(logits: Tensor, batch: TextGraph) -> Tensor:
        return nn.functional.binary_cross_entropy_with_logits(logits, batch.y.float(), reduction="sum")


NETWORKS: dict[str, type[GCSA | PaperGCSA]] = {"gcsa": GCSA, "gcsa-paper": PaperGCSA}


def flag_words(scores: Sequence[float], sentence_of: Sequence[int], threshold: float | None) -> list[bool]:
    """Flag the words that reach the threshold. With none, use the paper's rule: each sentence's best word."""
    if threshold is not None:
        return [score >= threshold for score in scores]
    best: dict[int, int] = {}
    for word, sentence in enumerate(sentence_of):
        if scores[word] > scores[best.setdefault(sentence, word)]:
            best[sentence] = word
    # A sentence with no candidate has only zeros.
    return [best[sentence] == word and scores[word] > 0 for word, sentence in enumerate(sentence_of)]
