"""What the networks share: their interface, and the first and last layers of those that judge each word alone."""

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter

from gcsa_lite.model.encoder import pool
from gcsa_lite.model.graph import TextGraph
from gcsa_lite.model.hits import HIT_FEATURES
from gcsa_lite.model.upper_layers import UpperLayers

# Few words are sensitive, so every word starts at a probability of about 0.05.
START_LOGIT = -3.0


class Network(nn.Module):
    """`network(batch, entries, visible)` gives one logit a word.

    `entries` is [entries, size], and `visible` [texts, entries] hides some of them from some texts.
    """

    learns_from_clean_texts = True

    def __init__(self, upper: UpperLayers | None, dropout: float = 0.2) -> None:
        super().__init__()
        self.upper = upper
        self.dropout = nn.Dropout(dropout)

    def word_vectors(self, batch: TextGraph) -> Tensor:
        if self.upper is None:
            return self.dropout(batch.x)
        return self.dropout(pool(self.upper(batch.tokens, batch.window_sizes), batch.alignment, batch.num_nodes))

    def predict(self, batch: TextGraph, entries: Tensor) -> Tensor:
        return self.probabilities(self(batch, entries), batch)

    @staticmethod
    def probabilities(logits: Tensor, batch: TextGraph) -> Tensor:
        return logits.sigmoid()

    @staticmethod
    def loss(logits: Tensor, batch: TextGraph) -> Tensor:
        return nn.functional.binary_cross_entropy_with_logits(logits, batch.y.float(), reduction="sum")


class InputLayer(nn.Module):
    """e_i = GELU(A x_i + B m_i + b), and z_i = e_i + GELU(E [e_i; max_n e_n] + f), with n over word i's line.

    m_i is the largest value of each feature among word i's hits. The maximum over the line tells each word
    whether anything around it looks hostile.
    """

    def __init__(self, size: int, width: int, hits: bool = True, context: bool = True) -> None:
        super().__init__()
        self.from_vector = nn.Linear(size, width)
        # A layer of their own starts the few hit features with weights that hundreds of others do not drown.
        self.from_hits = nn.Linear(HIT_FEATURES, width, bias=False) if hits else None
        self.with_line = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * width, width), nn.GELU()) if context else None

    def forward(self, x: Tensor, batch: TextGraph, visible: Tensor | None) -> Tensor:
        z = self.from_vector(x)
        if self.from_hits is not None:
            hits = batch.hit_features
            if visible is not None:
                # A hidden entry gives no hits. A hint has the entry number -1, and so takes the added column.
                visible = nn.functional.pad(visible, (0, 1), value=True)
                hits = hits * visible[batch.batch[batch.hit_word], batch.hit_entry, None]
            z = z + self.from_hits(scatter(hits, batch.hit_word, dim=0, dim_size=len(x), reduce="max"))
        z = nn.functional.gelu(z)
        if self.with_line is not None:
            z = z + self.with_line(torch.cat([z, line_maximum(z, batch)[batch.line]], dim=1))
        return z


class OutputLayer(nn.Module):
    """logit_i = u · GELU(C z_i + D max_n z_n + c) + d, with n over word i's line."""

    def __init__(self, width: int, context: bool = True, hidden: int = 128) -> None:
        super().__init__()
        self.from_word = nn.Linear(width, hidden)
        self.from_line = nn.Linear(width, hidden, bias=False) if context else None
        self.logit = nn.Linear(hidden, 1)
        nn.init.constant_(self.logit.bias, START_LOGIT)

    def forward(self, z: Tensor, batch: TextGraph) -> Tensor:
        hidden = self.from_word(z)
        if self.from_line is not None:
            hidden = hidden + self.from_line(line_maximum(z, batch))[batch.line]
        return self.logit(nn.functional.gelu(hidden)).squeeze(1)


def line_maximum(values: Tensor, batch: TextGraph) -> Tensor:
    """[words, ...] → [lines, ...]."""
    return scatter(values, batch.line, dim=0, reduce="max")
