"""A network with all that it needs to tag texts: encoder, parser, lexicon and threshold."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from torch import Tensor

from gcsa_lite import limits
from gcsa_lite.batching import batches_of
from gcsa_lite.errors import GcsaError
from gcsa_lite.lookup.lexicon import Lexicon
from gcsa_lite.model.classifier import Network
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.graph import TextGraph, build_graph
from gcsa_lite.model.hits import HitFinder, TrackRecord, on_word_boundaries
from gcsa_lite.model.networks import NETWORKS, Committee, flag_words, word_scores
from gcsa_lite.model.passages import passages
from gcsa_lite.model.upper_layers import UpperLayers
from gcsa_lite.progress import progress
from gcsa_lite.text.folding import fold
from gcsa_lite.text.parsing import Parser
from gcsa_lite.text.spans import Detection, Span, characters, merge_words, moved, outside
from gcsa_lite.text.trees import Parse

# Token vectors take 3 kB each, so only about this many are held at a time.
_BATCH_CHARACTERS = 8192


class _Passage(NamedTuple):
    text: str
    allowed: tuple[Span, ...]


@dataclass(frozen=True)
class Blueprint:
    """What training fixed, apart from the weights and the threshold.

    Of several `members`, only the first fine-tunes the encoder. `without` names the parts that an ablation lacks.
    """

    method: str
    data: str
    tuned_layers: int
    relations: Sequence[str]
    trained_entries: Sequence[str]
    hints: Sequence[str] = ()
    track_record: TrackRecord = field(default_factory=dict)
    members: int = 1
    without: Sequence[str] = ()


def new_network(blueprint: Blueprint, encoder: Encoder, member: int = 0) -> Network:
    tuned = blueprint.tuned_layers if member == 0 else 0
    upper = UpperLayers(encoder.name, encoder.layers, tuned) if tuned else None
    options = {"without": blueprint.without} if blueprint.without else {}
    return NETWORKS[blueprint.method](encoder.size, len(blueprint.relations), upper, **options).to(encoder.device)


def assemble(members: Sequence[Network]) -> Network | Committee:
    return members[0] if len(members) == 1 else Committee(members)


class Tagger:
    """`threshold` is None for `gcsa-paper`, which takes the argmax of each sentence."""

    def __init__(self, blueprint: Blueprint, encoder: Encoder, parser: Parser, lexicon: Lexicon) -> None:
        self.blueprint, self.encoder, self.parser = blueprint, encoder, parser
        self.threshold: float | None = None
        self.network = assemble([new_network(blueprint, encoder, member) for member in range(blueprint.members)])
        self.use_lexicon(lexicon)

    def use_lexicon(self, lexicon: Lexicon) -> None:
        """The lexicon is an input and not a weight, so it can change after training."""
        if len(lexicon) > limits.MODEL_ENTRIES:
            raise GcsaError(f"a model takes at most {limits.MODEL_ENTRIES:,} entries, not {len(lexicon):,}; use lookup")
        self.lexicon, self.entries = lexicon, list(lexicon)
        self.entry_vectors = self.encoder.entry_vectors(self.entries).to(self.encoder.device)
        self._entry_lengths = self.entry_vectors.norm(dim=1).clamp_min(1e-8)
        self._hits = HitFinder(self.entries, self.blueprint.hints)
        trained = set(map(fold, self.blueprint.trained_entries))
        self._added = {entry for entry in lexicon if fold(entry) not in trained}

    def graphs(
        self,
        parses: Sequence[Parse],
        cache: bool = True,
        records: Sequence[TrackRecord] = (),
        added: Collection[str] = (),
    ) -> list[TextGraph]:
        """In training, `records` gives each text a track record that its own labels had no part in."""
        encodings = self.encoder.encode([parse.text for parse in parses], cache)
        relations, keep_tokens = self.blueprint.relations, self.blueprint.tuned_layers > 0
        return [
            build_graph(parse, encoding, self._hits.tensors(parse, record, added), relations, keep_tokens)
            for parse, encoding, record in zip(
                parses, encodings, records or [self.blueprint.track_record] * len(parses), strict=True
            )
        ]

    def scores(self, graphs: Sequence[TextGraph]) -> list[list[float]]:
        return word_scores(self.network, graphs, self.entry_vectors)

    def detect(
        self, texts: Sequence[str], allowed: Sequence[Sequence[Span]] = (), cache: bool = False
    ) -> list[list[Detection]]:
        """What users search is theirs, so its vectors are left on disk only with `cache`."""
        own_passages = [self._passages(*own) for own in zip(texts, allowed or [()] * len(texts), strict=True)]
        # A line that many replies quote is read once. Passages of like length go together, to spare padding.
        distinct = sorted(dict.fromkeys(p for own in own_passages for p in own.values()), key=lambda p: len(p.text))
        found: dict[_Passage, list[Detection]] = {}
        for batch in progress(list(batches_of(distinct, lambda p: len(p.text), _BATCH_CHARACTERS)), "reading"):
            parses = self.parser.parse([passage.text for passage in batch])
            graphs = self.graphs(parses, cache, added=self._added)
            for passage, parse, graph, scores in zip(batch, parses, graphs, self.scores(graphs), strict=True):
                found[passage] = self._detections(parse, graph, scores, passage.allowed)
        return [[moved(span, start) for start, p in own.items() for span in found[p]] for own in own_passages]

    def _passages(self, text: str, allowed: Sequence[Span]) -> dict[int, _Passage]:
        """By their starts in the text."""
        places = list(passages(text, self._hits.spelling.find_all))
        starts = [place.start for place in places]
        covers: list[list[Span]] = [[] for _ in places]
        for span in allowed:
            for number in range(max(0, bisect_right(starts, span.start) - 1), bisect_left(starts, span.end)):
                covers[number].append(moved(span, -starts[number]))
        return {place.start: _Passage(place.of(text), tuple(own)) for place, own in zip(places, covers, strict=True)}

    def _detections(
        self, parse: Parse, graph: TextGraph, scores: list[float], allowed: Sequence[Span]
    ) -> list[Detection]:
        matches = outside(self._hits.spelling.find_all(parse.text), allowed)
        free = set(outside(parse.words, allowed))
        # An entry added after training is the user's policy, which the model may not veto.
        policy = characters(match for match in on_word_boundaries(matches, parse) if match.entry in self._added)
        flags = flag_words(scores, parse.sentence_of, self.threshold)
        for number, word in enumerate(parse.words):
            if word.start in policy:
                flags[number], scores[number] = True, 1.0
            elif word not in free:
                flags[number] = False

        number_at = {word.start: number for number, word in enumerate(parse.words)}
        detections = []
        for span in merge_words(parse.text, parse.words, flags):
            words = [number_at[place] for place in range(span.start, span.end) if place in number_at]
            inside = [match for match in matches if span.start <= match.start and match.end <= span.end]
            nearest = max(inside, key=len).entry if inside else self._most_similar(graph.x[words].mean(dim=0))
            score = max(scores[word] for word in words)
            detections.append(
                Detection(span.start, span.end, span.of(parse.text), score, self.lexicon[nearest], nearest)
            )
        return detections

    def _most_similar(self, vector: Tensor) -> str:
        similarity = self.entry_vectors @ vector.to(self.encoder.device) / self._entry_lengths
        return self.entries[int(similarity.argmax())]
