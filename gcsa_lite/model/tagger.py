"""A network with all that it needs to tag texts: encoder, parser, lexicon and threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch_geometric.data import Batch

from gcsa_lite.lookup.lexicon import Lexicon
from gcsa_lite.lookup.matcher import Matcher, lies_within
from gcsa_lite.model.encoder import Encoder, pool
from gcsa_lite.model.gcsa import NETWORKS, flag_words
from gcsa_lite.model.graph import TextGraph, build_graph, on_word_boundaries
from gcsa_lite.model.upper_layers import UpperLayers
from gcsa_lite.progress import progress
from gcsa_lite.text.folding import fold
from gcsa_lite.text.parsing import Parser
from gcsa_lite.text.spans import Detection, Span, characters, merge_words
from gcsa_lite.text.trees import Parse

_BATCH_TEXTS = 16


@dataclass(frozen=True)
class Blueprint:
    """What training fixed, apart from the weights and the threshold."""

    method: str
    data: str
    tuned_layers: int
    relations: Sequence[str]
    trained_entries: Sequence[str]


class Tagger:
    """`threshold` is None for `gcsa-paper`, which takes the argmax of each sentence."""

    def __init__(self, blueprint: Blueprint, encoder: Encoder, parser: Parser, lexicon: Lexicon) -> None:
        self.blueprint, self.encoder, self.parser = blueprint, encoder, parser
        self.threshold: float | None = None
        upper = UpperLayers(encoder.name, encoder.layers, blueprint.tuned_layers) if blueprint.tuned_layers else None
        self.network = NETWORKS[blueprint.method](encoder.size, len(blueprint.relations), upper).to(encoder.device)
        self.use_lexicon(lexicon)

    def use_lexicon(self, lexicon: Lexicon) -> None:
        """The lexicon is an input and not a weight, so it can change after training."""
        self.lexicon, self.entries = lexicon, list(lexicon)
        self.entry_vectors = self.encoder.entry_vectors(self.entries).to(self.encoder.device)
        self._matcher = Matcher(lexicon)
        self._entry_numbers = {entry: number for number, entry in enumerate(lexicon)}
        trained = set(map(fold, self.blueprint.trained_entries))
        self._added = {entry for entry in lexicon if fold(entry) not in trained}

    def graphs(self, parses: Sequence[Parse], cache: bool = True) -> list[TextGraph]:
        encodings = self.encoder.encode([parse.text for parse in parses], cache)
        return [
            build_graph(
                parse, encoding, self._matcher.find_all(parse.text), self._entry_numbers, self.blueprint.relations
            )
            for parse, encoding in zip(parses, encodings, strict=True)
        ]

    @torch.no_grad()
    def scores(self, graphs: Sequence[TextGraph]) -> list[list[float]]:
        """The probability of each word of each graph."""
        self.network.eval()
        scores: list[list[float]] = [[] for _ in graphs]
        order = sorted((n for n, graph in enumerate(graphs) if graph.num_nodes), key=lambda n: len(graphs[n].tokens))
        for start in progress(range(0, len(order), _BATCH_TEXTS), "scoring"):
            numbers = order[start : start + _BATCH_TEXTS]
            batch = Batch.from_data_list([graphs[number] for number in numbers]).to(self.encoder.device)
            probabilities = self.network.probabilities(self.network(batch, self.entry_vectors), batch)
            for number, own in zip(numbers, probabilities.split(batch.ptr.diff().tolist()), strict=True):
                scores[number] = own.tolist()
        return scores

    def detect(
        self, texts: Sequence[str], allowed: Sequence[Sequence[Span]] = (), cache: bool = False
    ) -> list[list[Detection]]:
        """What users search is theirs, so its vectors are left on disk only with `cache`."""
        parses = self.parser.parse(texts)
        graphs = self.graphs(parses, cache)
        parts = zip(parses, graphs, self.scores(graphs), allowed or [()] * len(texts), strict=True)
        return [self._detections(*own) for own in parts]

    def _detections(
        self, parse: Parse, graph: TextGraph, scores: list[float], allowed: Sequence[Span]
    ) -> list[Detection]:
        matches = [match for match in self._matcher.find_all(parse.text) if not lies_within(match, allowed)]
        # An entry added after training is the user's policy, which the model may not veto.
        policy = characters(match for match in on_word_boundaries(matches, parse) if match.entry in self._added)
        flags = flag_words(scores, parse.sentence_of, self.threshold)
        for number, word in enumerate(parse.words):
            if word.start in policy:
                flags[number], scores[number] = True, 1.0
            elif lies_within(word, allowed):
                flags[number] = False

        vectors = pool(graph.tokens, graph.alignment, graph.num_nodes)
        number_at = {word.start: number for number, word in enumerate(parse.words)}
        detections = []
        for span in merge_words(parse.text, parse.words, flags):
            words = [number_at[place] for place in range(span.start, span.end) if place in number_at]
            inside = [match for match in matches if lies_within(match, [span])]
            nearest = max(inside, key=len).entry if inside else self._most_similar(vectors[words].mean(dim=0))
            score = max(scores[word] for word in words)
            detections.append(
                Detection(span.start, span.end, span.of(parse.text), score, self.lexicon[nearest], nearest)
            )
        return detections

    def _most_similar(self, vector: Tensor) -> str:
        similarity = torch.cosine_similarity(self.entry_vectors, vector.to(self.encoder.device)[None])
        return self.entries[int(similarity.argmax())]
