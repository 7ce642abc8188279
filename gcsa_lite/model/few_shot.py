"""`gcsa-fewshot`: GCSA turned round. Attention comes first, and the GCN sees only how like the entries each word is.

So the network has no word of any kind to remember. It is trained once, and after that it reads any lexicon.
"""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import normalize, pad
from torch_geometric.utils import scatter

from gcsa_lite.errors import explained
from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.layers import RelationGCN
from gcsa_lite.resources import BUNDLED_DATA
from gcsa_lite.text.spans import Found, Span, half_covered
from gcsa_lite.text.words import fold, segment, word_count

SHIPPED_WEIGHTS = BUNDLED_DATA / "few_shot.safetensors"
SIMILARITIES, FACTS, WIDTH = 5, 8, 32
# Added to each eigenvalue, so that whitening does not blow up the directions that hold only noise.
RIDGE = 2
# How sharply attention prefers the nearest key, and the cosine below which it prefers none.
SHARPNESS, NULL_COSINE = 20, 0.4
_ROWS_AT_ONCE = 4096


@dataclass
class Words:
    """The words of some texts, end to end."""

    texts: Sequence[str]
    spans: list[list[Span]]  # those of each text
    vectors: Tensor  # [words, size]

    @cached_property
    def forms(self) -> list[str]:
        return [fold(word.of(text)) for text, words in zip(self.texts, self.spans, strict=True) for word in words]

    @cached_property
    def text_of(self) -> Tensor:
        """[words]: the number of each word's text."""
        return torch.repeat_interleave(torch.tensor([len(words) for words in self.spans], dtype=torch.long))

    @cached_property
    def text_vectors(self) -> Tensor:
        return normalize(scatter(self.vectors, self.text_of, dim_size=len(self.texts)))

    @cached_property
    def facts(self) -> Tensor:
        return torch.tensor([plain_facts(form) for form in self.forms]).reshape(-1, FACTS)

    def covered(self, found: Found) -> Tensor:
        """[words]: whether at least half of each word lies in the spans that are `found` in its text."""
        by_text = map(half_covered, self.spans, found)
        return torch.tensor([flag for flags in by_text for flag in flags], dtype=torch.bool)

    def listed(self, entries: Sequence[str]) -> Tensor:
        """[words]: whether lookup finds each word."""
        return self.covered(Matcher(entries).find_in(self.texts))


def read_words(texts: Sequence[str], encoder: Encoder, cache: bool = True) -> Words:
    spans = [segment(text) for text in texts]
    vectors = torch.empty(sum(map(len, spans)), encoder.size)  # filled in place, since a pile's take 400 MB
    rows_of_texts = vectors.split([len(words) for words in spans]) if spans else ()
    for rows, words, encoding in zip(rows_of_texts, spans, encoder.stream(texts, cache), strict=True):
        rows[:] = encoding.word_vectors(words)
    return Words(texts, spans, vectors)


@lru_cache(maxsize=1 << 16)
def plain_facts(form: str) -> tuple[float, ...]:
    """They say nothing of a word's meaning, but help to find where a name begins and ends."""
    mark = unicodedata.category(form[0])
    return (
        not any(map(str.isalnum, form)),
        mark in ("Ps", "Pi"),  # an opening bracket or quotation mark
        mark in ("Pe", "Pf"),  # a closing one
        form.isascii() and form.isalpha(),
        form.isdigit(),
        len(form) == 1,
        min(len(form), 6) / 3,
        math.log1p(word_count(form)) / 10,
    )


class Whitening(NamedTuple):
    """BERT's vectors all point much the same way. This takes out what the pile's words have in common."""

    mean: Tensor  # [size]
    matrix: Tensor  # [size, size]

    @classmethod
    def of(cls, vectors: Tensor) -> "Whitening":
        mean, deviation = vectors.mean(dim=0), vectors.std(dim=0).clamp_min(1e-6)
        standardised = ((rows - mean) / deviation for rows in vectors.split(_ROWS_AT_ONCE))
        eigenvalues, directions = torch.linalg.eigh(sum(z.T @ z for z in standardised) / len(vectors))
        return cls(mean, directions / deviation[:, None] / (eigenvalues + RIDGE).sqrt())

    def apply(self, words: Words) -> Words:
        """In place. Each vector gets the length 1, so that a dot product is a cosine."""
        for rows in words.vectors.split(_ROWS_AT_ONCE):
            rows[:] = normalize((rows - self.mean) @ self.matrix)
        return words


class Keys(NamedTuple):
    """All that the network is told of one kind of word."""

    # [entries, 4, size]: the mean vector of each entry's uses, of the words before and after them, and of their texts.
    entries: Tensor
    # [words, size] and [words]: the pile's unlisted words that are most like the entries, and how like them they are.
    neighbours: Tensor
    likeness: Tensor


def similarities(words: Words, keys: Keys) -> Tensor:
    """[words, SIMILARITIES]: four cosines to the entries' mean keys, and what attention finds."""
    cosines = mean_key_cosines(words.vectors, keys.entries[:, :3])
    text_cosines = mean_key_cosines(words.text_vectors, keys.entries[:, 3:])[words.text_of]
    known = torch.cat([keys.entries[:, 0], keys.neighbours])
    likeness = torch.cat([mean_key_cosines(keys.entries[:, 0], keys.entries)[:, 0], keys.likeness])
    # Most cosines are within 0.1 of zero, and a network learns best from inputs of about 1.
    return 10 * torch.column_stack([cosines, text_cosines, attention(words.vectors, known, likeness)])


def mean_key_cosines(vectors: Tensor, keys: Tensor) -> Tensor:
    """Shapes: vectors [words, size], each of length 1, and keys [entries, views, size] → [words, views]."""
    return vectors @ normalize(keys.mean(dim=0)).T


def attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """r_i = Σ_j softmax_j(SHARPNESS · cosine_ij) value_j. A last, null key takes the words that are near no other.

    One use of a word is weak evidence. This lets it borrow from the word's other uses, and from words much like it.
    """
    cosines = (pad(rows @ keys.T, (0, 1), value=NULL_COSINE) for rows in queries.split(_ROWS_AT_ONCE))
    return torch.cat([(SHARPNESS * rows).softmax(dim=1) @ pad(values, (0, 1)) for rows in cosines])


class ChainLayer(nn.Module):
    """h_i + ReLU(W h_i + l_i + r_i), where one GCN brings l_i from the word before, and one r_i from the word after."""

    def __init__(self) -> None:
        super().__init__()
        self.own = nn.Linear(WIDTH, WIDTH)
        self.from_left = RelationGCN(WIDTH, WIDTH, relations=1)
        self.from_right = RelationGCN(WIDTH, WIDTH, relations=1)

    def forward(self, h: Tensor, arcs: Tensor) -> Tensor:
        relation = torch.zeros_like(arcs[0])
        heard = self.from_left(h, arcs, relation) + self.from_right(h, arcs.flip(0), relation)
        return h + torch.relu(self.own(h) + heard)


class FewShotGCN(nn.Module):
    """Shapes: x [words, SIMILARITIES + FACTS], text_of [words] → logits [words]."""

    def __init__(self) -> None:
        super().__init__()
        self.input = nn.Linear(SIMILARITIES + FACTS, WIDTH)
        self.layers = nn.ModuleList([ChainLayer(), ChainLayer()])
        self.output = nn.Linear(WIDTH, 1)

    def forward(self, x: Tensor, text_of: Tensor) -> Tensor:
        has_next = torch.nonzero(text_of[:-1] == text_of[1:])[:, 0]
        arcs = torch.stack([has_next, has_next + 1])
        h = self.input(x).relu()
        for layer in self.layers:
            h = layer(h, arcs)
        return self.output(h).squeeze(1)

    @torch.no_grad()
    def logits(self, words: Words, keys: Keys) -> Tensor:
        return self(torch.cat([similarities(words, keys), words.facts], dim=1), words.text_of)


def load_network(weights: str | Path = SHIPPED_WEIGHTS) -> FewShotGCN:
    """Ours learnt from CLUENER2020 (Xu and others, 2020). `python -m tools.train_few_shot` makes it again."""
    network = FewShotGCN()
    with explained(f"{weights} holds no weights of gcsa-fewshot", OSError, RuntimeError, SafetensorError):
        network.load_state_dict(load_file(weights))
    return network
