"""One text as a PyTorch Geometric graph: words are nodes, and dependency arcs are edges."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data

from gcsa_lite.model.encoder import Encoding
from gcsa_lite.text.cleaning import survivors
from gcsa_lite.text.spans import Match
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
    """Besides `edge_index` and `edge_type`:

    tokens [tokens, size], window_sizes [windows], alignment [2, pairs]: as in `Encoding`.
    sentence [words]: each word's sentence. candidate [words]: whether the paper's preprocessing keeps it.
    hit_word, hit_entry [hits] and hit_features [hits, 2]: a row for each word that each match touches, with
    the share of the word that it covers, and whether the match begins and ends on word boundaries.
    """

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


def on_word_boundaries(matches: Iterable[Match], parse: Parse) -> list[Match]:
    starts, ends = {word.start for word in parse.words}, {word.end for word in parse.words}
    return [match for match in matches if match.start in starts and match.end in ends]


def build_graph(
    parse: Parse, encoding: Encoding, matches: list[Match], entry_numbers: Mapping[str, int], relations: Sequence[str]
) -> TextGraph:
    word_at = {place: number for number, word in enumerate(parse.words) for place in range(word.start, word.end)}
    aligned = set(on_word_boundaries(matches, parse))
    hit_word, hit_entry, hit_features = [], [], []
    for match in matches:
        touched = [word_at[place] for place in range(match.start, match.end) if place in word_at]
        for word in dict.fromkeys(touched):
            hit_word.append(word)
            hit_entry.append(entry_numbers[match.entry])
            hit_features.append((touched.count(word) / len(parse.words[word]), float(match in aligned)))
    edge_index, edge_type = edges(parse, relations)
    return TextGraph(
        num_nodes=len(parse.words),
        edge_index=edge_index,
        edge_type=edge_type,
        tokens=encoding.vectors,
        window_sizes=torch.tensor(encoding.window_sizes),
        alignment=encoding.align(parse.words),
        sentence=torch.tensor(parse.sentence_of, dtype=torch.long),
        candidate=torch.tensor(survivors(parse.text, parse.words), dtype=torch.bool),
        hit_word=torch.tensor(hit_word, dtype=torch.long),
        hit_entry=torch.tensor(hit_entry, dtype=torch.long),
        hit_features=torch.tensor(hit_features).reshape(-1, 2),
    )
