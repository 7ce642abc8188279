"""A network with all that it needs to tag texts: encoder, parser, lexicon and threshold."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from gcsa_lite.lookup.lexicon import Lexicon
from gcsa_lite.lookup.matcher import lies_within
from gcsa_lite.model.classifier import Network
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.graph import TextGraph, build_graph
from gcsa_lite.model.hits import HitFinder, TrackRecord, on_word_boundaries
from gcsa_lite.model.networks import NETWORKS, Committee, flag_words, word_scores
from gcsa_lite.model.upper_layers import UpperLayers
from gcsa_lite.text.folding import fold
from gcsa_lite.text.parsing import Parser
from gcsa_lite.text.spans import Detection, Span, characters, merge_words
from gcsa_lite.text.trees import Parse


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
        self.lexicon, self.entries = lexicon, list(lexicon)
        self.entry_vectors = self.encoder.entry_vectors(self.entries).to(self.encoder.device)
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
        parses = self.parser.parse(texts)
        graphs = self.graphs(parses, cache, added=self._added)
        parts = zip(parses, graphs, self.scores(graphs), allowed or [()] * len(texts), strict=True)
        return [self._detections(*own) for own in parts]

    def _detections(
        self, parse: Parse, graph: TextGraph, scores: list[float], allowed: Sequence[Span]
    ) -> list[Detection]:
        matches = [match for match in self._hits.spelling.find_all(parse.text) if not lies_within(match, allowed)]
        # An entry added after training is the user's policy, which the model may not veto.
        policy = characters(match for match in on_word_boundaries(matches, parse) if match.entry in self._added)
        flags = flag_words(scores, parse.sentence_of, self.threshold)
        for number, word in enumerate(parse.words):
            if word.start in policy:
                flags[number], scores[number] = True, 1.0
            elif lies_within(word, allowed):
                flags[number] = False

        number_at = {word.start: number for number, word in enumerate(parse.words)}
        detections = []
        for span in merge_words(parse.text, parse.words, flags):
            words = [number_at[place] for place in range(span.start, span.end) if place in number_at]
            inside = [match for match in matches if lies_within(match, [span])]
            nearest = max(inside, key=len).entry if inside else self._most_similar(graph.x[words].mean(dim=0))
            score = max(scores[word] for word in words)
            detections.append(
                Detection(span.start, span.end, span.of(parse.text), score, self.lexicon[nearest], nearest)
            )
        return detections

    def _most_similar(self, vector: Tensor) -> str:
        similarity = torch.cosine_similarity(self.entry_vectors, vector.to(self.encoder.device)[None])
        return self.entries[int(similarity.argmax())]
