"""The paper's two layers, the GCN and the attention; and the first and last layers of `gcsa` and its rivals."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import softmax

from gcsa_lite.model.features import HIT_FEATURES, TextGraph, group_maximum

_SCORES_AT_ONCE = 1 << 24
DROPOUT = 0.2
# Few words are sensitive, so every word starts at a probability of about 0.05.
START_LOGIT = -3.0


class RelationGCN(MessagePassing):
    """g_i = ReLU(Σ_{n ∈ N(i)} α_in W x_n + b).

    α is one learned positive weight for each relation label, normalised over N(i).
    N(i) includes i, so `edge_index` must already hold the self-loops.

    Shapes: x [nodes, in_size], edge_index [2, edges], edge_type [edges] → g [nodes, out_size].
    """

    def __init__(self, in_size: int, out_size: int, relations: int) -> None:
        super().__init__(aggr="sum")
        self.linear = nn.Linear(in_size, out_size, bias=False)  # W
        self.bias = nn.Parameter(torch.zeros(out_size))  # b
        self.log_weights = nn.Parameter(torch.zeros(relations))  # a logarithm keeps each weight positive

    def forward(self, x: Tensor, edge_index: Tensor, edge_type: Tensor) -> Tensor:
        alpha = softmax(self.log_weights[edge_type], edge_index[1], num_nodes=len(x))
        return torch.relu(self.propagate(edge_index, x=self.linear(x), alpha=alpha) + self.bias)

    def message(self, x_j: Tensor, alpha: Tensor) -> Tensor:
        return alpha[:, None] * x_j

    def alone(self, x: Tensor) -> Tensor:
        """The same for one-node graphs, where α is 1."""
        return torch.relu(self.linear(x) + self.bias)


class LexiconAttention(nn.Module):
    """s_ij = v · [k_j; h_i ⊙ k_j], a_i = softmax_j(s_ij), r_i = Σ_j a_ij k_j.

    With `null_entry`, a learned key comes last, so that a word can attend to none of the entries.

    Shapes: h [words, size], keys [entries, size], visible [words, entries] → r [words, size], a [words, keys].
    """

    def __init__(self, size: int, null_entry: bool) -> None:
        super().__init__()
        # Starting as scaled dot-product attention, it prefers similar entries before any training.
        self.v = nn.Parameter(torch.cat([torch.zeros(size), torch.full((size,), size**-0.5)]))
        self.null = nn.Parameter(torch.zeros(1, size)) if null_entry else None

    def forward(self, h: Tensor, keys: Tensor, visible: Tensor | None = None) -> tuple[Tensor, Tensor]:
        if self.null is not None:
            keys = torch.cat([keys, self.null])
        v_key, v_product = self.v.chunk(2)
        # Equal to the definition, without its [words, entries, size] tensor.
        scores = keys @ v_key + (h * v_product) @ keys.T
        if visible is not None:
            hidden = nn.functional.pad(~visible, (0, len(keys) - visible.shape[1]))
            scores = scores.masked_fill(hidden, torch.finfo(scores.dtype).min)
        weights = scores.softmax(dim=1)
        return weights @ keys, weights

    def summary(self, h: Tensor, keys: Tensor, visible: Tensor | None = None) -> Tensor:
        """r alone, for some words at a time, so that a large lexicon does not fill the memory."""
        step = max(1, _SCORES_AT_ONCE // len(keys))
        parts = [slice(start, start + step) for start in range(0, max(1, len(h)), step)]
        return torch.cat([self(h[part], keys, None if visible is None else visible[part])[0] for part in parts])


class InputLayer(nn.Module):
    """e_i = GELU(A x_i + B m_i + b), and z_i = e_i + GELU(E [e_i; max_n e_n] + f), with n over word i's line.

    m_i describes word i's hits. The maximum over the line tells each word whether anything around it looks hostile.
    """

    def __init__(self, size: int, width: int, hits: bool = True, context: bool = True, lookup: bool = False) -> None:
        super().__init__()
        self.from_vector = nn.Linear(size, width)
        # A layer of their own starts the few hit features with weights that hundreds of others do not drown.
        self.from_hits = nn.Linear(HIT_FEATURES, width, bias=False) if hits else None
        self.from_lookup = nn.Linear(1, width, bias=False) if lookup else None  # m_i is only whether it is an entry
        self.with_line = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(2 * width, width), nn.GELU()) if context else None

    def forward(self, x: Tensor, batch: TextGraph) -> Tensor:
        z = self.from_vector(x)
        if self.from_hits is not None:
            z = z + self.from_hits(batch.hits)
        if self.from_lookup is not None:
            z = z + self.from_lookup(batch.hit[:, None].float())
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


class LinearOutput(nn.Module):
    """logit_i = u · z_i + d."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.logit = nn.Linear(width, 1)
        nn.init.constant_(self.logit.bias, START_LOGIT)

    def forward(self, z: Tensor, batch: TextGraph) -> Tensor:
        return self.logit(z).squeeze(1)


def line_maximum(values: Tensor, batch: TextGraph) -> Tensor:
    """[words, ...] → [lines, ...]."""
    return group_maximum(values, batch.line, int(batch.starts_line.sum()))
