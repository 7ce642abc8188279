"""Step 1, features: a text becomes a graph, whose nodes are words and whose edges are arcs. Nothing here is trained."""

import math
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch, Data

from gcsa_lite.errors import MAX_MODEL_ENTRIES, GcsaError
from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.lookup.sounds import SoundMatcher
from gcsa_lite.model.decoding import ScoredSpan, cutting_no_word
from gcsa_lite.model.encoder import Encoder, Encoding
from gcsa_lite.model.passages import LONGEST, Passages
from gcsa_lite.text.parsing import Parse, Parser
from gcsa_lite.text.spans import Found, Match
from gcsa_lite.text.words import Lexicon, fold, lines, stop_words, survivors

SELF, UNKNOWN = "<self>", "<unknown>"
# For each folded word: how many of its matches in training were labelled, and how many there were.
MatchCounts = Mapping[str, Sequence[int]]

KINDS = ("spelling", "sound", "hint", "character")
_OF_ENTRIES = ("spelling", "sound")
_PER_KIND = 5
HIT_FEATURES = len(KINDS) * _PER_KIND
NO_ENTRY = -1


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
    For fine-tuning, tokens, alignment and window_sizes: as in `Encoding`.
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


@dataclass(frozen=True)
class FeatureConfig:
    """What training fixed about the features. `hints` are words that are worth a look, but are no entries."""

    relations: Sequence[str]
    trained_entries: Sequence[str]
    hints: Sequence[str] = ()
    match_counts: MatchCounts = field(default_factory=dict)
    tuned_layers: int = 0
    longest_passage: int = LONGEST
    stop_words: Sequence[str] = field(default_factory=lambda: sorted(stop_words()))


class Features:
    """The lexicon is an input and not a weight, so it can differ from the one that the model was trained with."""

    def __init__(self, config: FeatureConfig, encoder: Encoder, parser: Parser, lexicon: Lexicon) -> None:
        if len(lexicon) > MAX_MODEL_ENTRIES:
            raise GcsaError(f"a model takes at most {MAX_MODEL_ENTRIES:,} entries, not {len(lexicon):,}; use lookup")
        self.config, self.encoder, self.parser, self.lexicon = config, encoder, parser, lexicon
        self.entries = list(lexicon)
        self.entry_vectors = encoder.entry_vectors(self.entries).to(encoder.device)  # [entries, size]
        self._entry_norms = self.entry_vectors.norm(dim=1).clamp_min(1e-8)
        trained = set(map(fold, config.trained_entries))
        self._added = {entry for entry in lexicon if fold(entry) not in trained}
        self.hits = HitFinder(self.entries, config.hints, self._added)

    def as_if_trained_with(self, lexicon: Lexicon) -> "Features":
        """For a test. No entry counts as added, since flagging those outright would hide what a network has learnt."""
        return Features(replace(self.config, trained_entries=list(lexicon)), self.encoder, self.parser, lexicon)

    def passages(self, texts: Sequence[str], allowed: Found = ()) -> Passages:
        return Passages(texts, allowed, self.hits.spelling.find_all, self.config.longest_passage)

    def graphs(
        self, parses: Sequence[Parse], cache: bool = True, match_counts: Sequence[MatchCounts] = ()
    ) -> list[TextGraph]:
        """In training, each text has `match_counts` that its own labels had no part in."""
        encodings = self.encoder.stream([parse.text for parse in parses], cache)
        hits = self.hits.tensors(parses, match_counts or repeat(self.config.match_counts))
        return [self._graph(*parts) for parts in zip(parses, encodings, hits, strict=True)]

    def _graph(self, parse: Parse, encoding: Encoding, hits: Mapping[str, Tensor]) -> TextGraph:
        edge_index, edge_type = edges(parse, self.config.relations)
        line_starts = [line.start for line in lines(parse.text)]
        line = torch.tensor([bisect_right(line_starts, word.start) for word in parse.words], dtype=torch.long)
        graph = TextGraph(
            x=encoding.word_vectors(parse.words),
            edge_index=edge_index,
            edge_type=edge_type,
            edge_direction=torch.tensor([0] * len(parse.words) + [1, 2] * len(parse.arcs), dtype=torch.long),
            sentence=torch.tensor(parse.sentence_of, dtype=torch.long),
            starts_line=line.diff(prepend=torch.tensor([-1])) > 0,
            candidate=torch.tensor(survivors(parse.text, parse.words, self.config.stop_words), dtype=torch.bool),
            **hits,
        )
        # Layers that are fine-tuned start from the tokens' vectors. If no layer is frozen, they start from ids.
        if self.config.tuned_layers:
            graph.tokens = encoding.vectors if self.encoder.layers else torch.tensor(encoding.ids)
            graph.alignment = encoding.align(parse.words)
            graph.window_sizes = torch.tensor(encoding.window_sizes)
        return graph

    def added_matches(self, parse: Parse) -> list[Match]:
        """Where an entry that was added after training stands."""
        matches = self.hits.spelling.find_all(parse.text) if self._added else []
        return cutting_no_word([match for match in matches if match.entry in self._added], parse)

    def most_similar_entry(self, x: Tensor, span: ScoredSpan) -> str:
        """By the cosine to the mean of the span's words, whose vectors are rows of `x`."""
        similarity = self.entry_vectors @ x[span.words].mean(dim=0).to(self.encoder.device) / self._entry_norms
        return self.entries[int(similarity.argmax())]


class HitFinder:
    """A hit is an entry found by spelling or by sound, or a hint: a word that is worth a look but is no entry."""

    def __init__(self, entries: Sequence[str], hints: Sequence[str], added: Collection[str] = ()) -> None:
        self.spelling, self.hints = Matcher(entries), Matcher(hints)
        self._sound, self._added = SoundMatcher(entries), added
        self._numbers = {entry: number for number, entry in enumerate(entries)}

    def tensors(self, parses: Sequence[Parse], counts: Iterable[MatchCounts]) -> Iterator[dict[str, Tensor]]:
        """For each text: hit_word, hit_entry [hits] and hit_features [hits, HIT_FEATURES], a row for each word hit."""
        texts = [parse.text for parse in parses]
        found = zip(parses, counts, self.spelling.find_in(texts), self.hints.find_in(texts), strict=False)
        for parse, its_counts, spelt, hints in found:
            matches = {
                "spelling": spelt,
                "sound": self._sound.find_all(parse.text),
                "hint": [match for match in hints if len(match.entry) > 1],
                # A character is a hint because it was once labelled, so these counts must show that label.
                "character": [m for m in hints if len(m.entry) == 1 and its_counts.get(fold(m.entry), (0, 0))[0]],
            }
            yield self._rows(parse, matches, its_counts)

    def _rows(self, parse: Parse, by_kind: dict[str, list[Match]], counts: MatchCounts) -> dict[str, Tensor]:
        """An entry that was `added` after training is no hit where it only straddles words, as 马的 does in 皇马的."""
        word_at = {place: number for number, word in enumerate(parse.words) for place in range(word.start, word.end)}
        starts, ends = {word.start for word in parse.words}, {word.end for word in parse.words}
        words, entries, rows = [], [], []
        for kind, matches in by_kind.items():
            first = KINDS.index(kind) * _PER_KIND
            for match in matches:
                labelled, seen = counts.get(fold(match.entry), (0, 0))
                trust = (min(len(match.entry), 4) / 4, (labelled + 0.5) / (seen + 1), math.log1p(seen) / 4)
                touched = [word_at[place] for place in range(match.start, match.end) if place in word_at]
                is_aligned = match.start in starts and match.end in ends
                if not is_aligned and len(set(touched)) > 1 and kind in _OF_ENTRIES and match.entry in self._added:
                    continue
                for word in dict.fromkeys(touched):
                    cover = touched.count(word) / len(parse.words[word])
                    row = [0.0] * HIT_FEATURES
                    row[first : first + _PER_KIND] = [cover, is_aligned, *(cover * value for value in trust)]
                    words.append(word)
                    entries.append(self._numbers[match.entry] if kind in _OF_ENTRIES else NO_ENTRY)
                    rows.append(row)
        return {
            "hit_word": torch.tensor(words, dtype=torch.long),
            "hit_entry": torch.tensor(entries, dtype=torch.long),
            "hit_features": torch.tensor(rows).reshape(-1, HIT_FEATURES),
        }
