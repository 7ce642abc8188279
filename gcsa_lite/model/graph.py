"""One text as a PyTorch Geometric graph: words are nodes, and dependency arcs are edges."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data

from gcsa_lite.model.encoder import Encoding, pool
from gcsa_lite.text.cleaning import survivors
from gcsa_lite.text.segmenting import lines
from gcsa_lite.text.trees import Parse

SELF, UNKNOWN = "<self>", "<unknown>"


def relation_labels(parses: Iterable[Parse]) -> tuple[str, ...]:
    """A label's position here is its `edge_type`."""
    return (SELF, UNKNOWN, *sorted({relation for parse in parses for _, _, relation in parse.arcs}))


def edges(parse: Parse, relations: Sequence[str]) -> tuple[Tensor, Tensor]:
    """`edge_index` [2, edges] and `edge_type` [edges]: a loop on each word, and each arc both ways."""
    type_of = {relation: number for number, relation in enumerate(relations)}
    rows = [(word, word, type_of[SELF]) for word in range(len(parse.words))]
    for head, word, relation in parse.arcs:
        edge_type = type_of.get(relation, type_of[UNKNOWN])
        rows += [(head, word, edge_type), (word, head, edge_type)]
    table = torch.tensor(rows, dtype=torch.long).reshape(-1, 3).T
    return table[:2], table[2]


class TextGraph(Data):
    """Besides the word vectors `x`, `edge_index` and `edge_type`:

    sentence [words]: each word's sentence. starts_line [words]: whether it is the first of its line.
    candidate [words]: whether the paper's preprocessing keeps it.
    hit_word, hit_entry, hit_features: as in `HitFinder.tensors`.
    tokens [tokens, size], window_sizes [windows], alignment [2, pairs]: as in `Encoding`, for fine-tuned layers only.
    """

    @property
    def line(self) -> Tensor:
        """Each word's line, counted through the whole batch."""
        return self.starts_line.cumsum(dim=0) - 1

    def __inc__(self, key: str, value: Any, *args: Any, **kwargs: Any) -> Any:
        """How far the next graph's numbers move when it joins a batch."""
        if key == "alignment":
            return torch.tensor([[len(self.tokens)], [self.num_nodes]])
        # There are never more sentences than words, so this keeps them distinct too.
        if key in ("hit_word", "sentence"):
            return self.num_nodes
        return super().__inc__(key, value, *args, **kwargs)

    def __cat_dim__(self, key: str, value: Any, *args: Any, **kwargs: Any) -> Any:
        return 1 if key == "alignment" else super().__cat_dim__(key, value, *args, **kwargs)


def build_graph(
    parse: Parse, encoding: Encoding, hits: Mapping[str, Tensor], relations: Sequence[str], keep_tokens: bool
) -> TextGraph:
    edge_index, edge_type = edges(parse, relations)
    alignment, line_starts = encoding.align(parse.words), [line.start for line in lines(parse.text)]
    line = torch.tensor([bisect_right(line_starts, word.start) for word in parse.words], dtype=torch.long)
    graph = TextGraph(
        x=pool(encoding.vectors, alignment, len(parse.words)),
        edge_index=edge_index,
        edge_type=edge_type,
        sentence=torch.tensor(parse.sentence_of, dtype=torch.long),
        starts_line=line.diff(prepend=torch.tensor([-1])) > 0,
        candidate=torch.tensor(survivors(parse.text, parse.words), dtype=torch.bool),
        **hits,
    )
    if keep_tokens:
        graph.tokens, graph.alignment = encoding.vectors, alignment
        graph.window_sizes = torch.tensor(encoding.window_sizes)
    return graph
