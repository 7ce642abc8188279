"""Step 1, features: the parser, the encoder and the lexicon turn texts into graphs. Nothing here is trained."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from gcsa_lite.errors import MAX_MODEL_ENTRIES, GcsaError
from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.lookup.sounds import SoundMatcher
from gcsa_lite.model.decoding import ScoredSpan, cutting_no_word
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.graph import TextGraph, build_graph
from gcsa_lite.model.passages import LONGEST, Passages
from gcsa_lite.text.parsing import Parser
from gcsa_lite.text.spans import Found, Match
from gcsa_lite.text.trees import Parse
from gcsa_lite.text.words import Lexicon, fold, stop_words

# For each folded word: how many of its matches in training were labelled, and how many there were.
MatchCounts = Mapping[str, Sequence[int]]

KINDS = ("spelling", "sound", "hint", "character")
_OF_ENTRIES = ("spelling", "sound")
_PER_KIND = 5
HIT_FEATURES = len(KINDS) * _PER_KIND
NO_ENTRY = -1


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

    def passages(self, texts: Sequence[str], allowed: Found = ()) -> Passages:
        return Passages(texts, allowed, self.hits.spelling.find_all, self.config.longest_passage)

    def graphs(
        self, parses: Sequence[Parse], cache: bool = True, match_counts: Sequence[MatchCounts] = ()
    ) -> list[TextGraph]:
        """In training, each text has `match_counts` that its own labels had no part in."""
        config, graphs = self.config, []
        encodings = self.encoder.stream([parse.text for parse in parses], cache)
        for number, (parse, encoding) in enumerate(zip(parses, encodings, strict=True)):
            hits = self.hits.tensors(parse, match_counts[number] if match_counts else config.match_counts)
            graph = build_graph(parse, encoding, hits, config.relations, config.stop_words)
            if config.tuned_layers:
                graph.keep_tokens(encoding, parse.words, as_ids=self.encoder.layers == 0)
            graphs.append(graph)
        return graphs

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

    def _matches(self, text: str, counts: MatchCounts) -> dict[str, list[Match]]:
        hints = self.hints.find_all(text)
        return {
            "spelling": self.spelling.find_all(text),
            "sound": self._sound.find_all(text),
            "hint": [match for match in hints if len(match.entry) > 1],
            # A character is a hint because it was once labelled, so these counts must show that label.
            "character": [m for m in hints if len(m.entry) == 1 and counts.get(fold(m.entry), (0, 0))[0]],
        }

    def tensors(self, parse: Parse, counts: MatchCounts) -> dict[str, Tensor]:
        """hit_word, hit_entry [hits] and hit_features [hits, HIT_FEATURES]: a row for each word of each match.

        An entry that was `added` after training is no hit where it only straddles words, as 马的 does in 皇马的.
        """
        word_at = {place: number for number, word in enumerate(parse.words) for place in range(word.start, word.end)}
        starts, ends = {word.start for word in parse.words}, {word.end for word in parse.words}
        words, entries, rows = [], [], []
        for kind, matches in self._matches(parse.text, counts).items():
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
