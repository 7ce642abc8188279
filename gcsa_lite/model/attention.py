"""Attention from the words of a text to the entries of the lexicon."""

import torch
from torch import Tensor, nn

_SCORES_AT_ONCE = 1 << 24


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
