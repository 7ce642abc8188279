"""One text as a PyTorch Geometric graph: words are nodes, and dependency arcs are edges."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch, Data

from gcsa_lite.model.encoder import Encoding
from gcsa_lite.text.spans import Span
from gcsa_lite.text.trees import Parse
from gcsa_lite.text.words import lines, survivors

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


def group_maximum(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """[rows, ...] → [count, ...]. A group with no row gets zeros."""
    index = groups.view(-1, *[1] * (values.dim() - 1)).expand_as(values)
    return values.new_zeros(count, *values.shape[1:]).scatter_reduce(0, index, values, "amax", include_self=False)


class TextGraph(Data):
    """A text, or a batch of texts. Besides the word vectors `x`, `edge_index` and `edge_type`, it has:

    edge_direction [edges]: 0 for a loop, 1 from a head to its dependent, and 2 the other way.
    sentence [words]: each word's sentence. starts_line [words]: whether it is the first of its line.
    candidate [words]: whether the paper's preprocessing keeps it.
    hit_word, hit_entry, hit_features: as in `HitFinder.tensors`.
    In training only, y [words]: the targets, and visible [texts, entries]: False where an entry is hidden from a text.
    With labels on whole texts, somewhere [texts]: True where a text is sensitive, but nobody has said which words.
    """

    @property
    def line(self) -> Tensor:
        """Each word's line, counted through the whole batch."""
        return self.starts_line.cumsum(dim=0) - 1

    @property
    def visible_entries(self) -> Tensor | None:
        """[words, entries]: what each word may attend to. None if nothing is hidden."""
        return self.visible[self.batch] if "visible" in self else None

    @property
    def hits(self) -> Tensor:
        """[words, HIT_FEATURES]: the largest value of each feature among a word's hits. A hidden entry gives none."""
        features = self.hit_features
        if "visible" in self:
            # A hint has the entry number -1, and so takes the added column.
            visible = nn.functional.pad(self.visible, (0, 1), value=True)
            features = features * visible[self.batch[self.hit_word], self.hit_entry, None]
        return group_maximum(features, self.hit_word, self.num_nodes)

    @property
    def hit(self) -> Tensor:
        """[words]: 1 where an entry covers at least half of the word, and else 0."""
        return (self.hits[:, 0] >= 0.5).long()

    def keep_tokens(self, encoding: Encoding, words: Sequence[Span], as_ids: bool) -> None:
        """Layers that are fine-tuned start from the tokens' vectors. If no layer is frozen, they start from ids."""
        self.tokens = torch.tensor(encoding.ids) if as_ids else encoding.vectors
        self.alignment = encoding.align(words)
        self.window_sizes = torch.tensor(encoding.window_sizes)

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
    parse: Parse, encoding: Encoding, hits: Mapping[str, Tensor], relations: Sequence[str], stop_words: Collection[str]
) -> TextGraph:
    edge_index, edge_type = edges(parse, relations)
    line_starts = [line.start for line in lines(parse.text)]
    line = torch.tensor([bisect_right(line_starts, word.start) for word in parse.words], dtype=torch.long)
    return TextGraph(
        x=encoding.word_vectors(parse.words),
        edge_index=edge_index,
        edge_type=edge_type,
        edge_direction=torch.tensor([0] * len(parse.words) + [1, 2] * len(parse.arcs), dtype=torch.long),
        sentence=torch.tensor(parse.sentence_of, dtype=torch.long),
        starts_line=line.diff(prepend=torch.tensor([-1])) > 0,
        candidate=torch.tensor(survivors(parse.text, parse.words, stop_words), dtype=torch.bool),
        **hits,
    )


def collate(graphs: Sequence[TextGraph]) -> TextGraph:
    """Join graphs into a batch. PyG's general `Batch.from_data_list` gives the same, but would keep a GPU waiting."""
    stores = [graph.to_dict() for graph in graphs]
    batch = Batch(_base_cls=TextGraph)
    batch._num_graphs, batch._slice_dict, batch._inc_dict = len(graphs), {}, {}  # for `to_data_list`
    for key in stores[0]:
        dim = 1 if key in ("edge_index", "alignment") else 0
        batch[key] = torch.cat([store[key] for store in stores], dim)
        batch._slice_dict[key] = torch.tensor([0, *(store[key].shape[dim] for store in stores)]).cumsum(0)
        batch._inc_dict[key] = None
    batch.ptr = batch._slice_dict["x"]
    batch.batch = torch.repeat_interleave(batch.ptr.diff())

    # As in `TextGraph.__inc__`, numbers of words and of tokens go on from where the last graph's ended.
    for key in ("edge_index", "hit_word", "sentence", "alignment"):
        if key in batch:
            shifts = batch.ptr[:-1]
            if key == "alignment":
                shifts = torch.stack([batch._slice_dict["tokens"][:-1], shifts])
            batch[key] += shifts.repeat_interleave(batch._slice_dict[key].diff(), dim=-1)
            batch._inc_dict[key] = shifts.T[..., None] if key == "alignment" else shifts
    return batch
