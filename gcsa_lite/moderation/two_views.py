"""A text as the mean of its BERT vectors. Topic models of format 2 add this view to their n-grams."""

from collections.abc import Iterator, Sequence
from functools import partial

import torch
from torch import Tensor

from gcsa_lite.model.encoder import Encoder, Encoding
from gcsa_lite.model.folder import SavedModel
from gcsa_lite.model.passages import Passage
from gcsa_lite.model.saving import open_features
from gcsa_lite.moderation.topic_model import TopicModel, checked_weights, without_allowed
from gcsa_lite.text.spans import Judgement, Match
from gcsa_lite.text.words import Lexicon


def text_vectors(texts: Sequence[str], encoder: Encoder) -> Tensor:
    """[texts, size]."""
    return torch.stack(list(map(_mean, encoder.stream(texts, cache=False)))) if texts else torch.empty(0, encoder.size)


def _mean(encoding: Encoding) -> Tensor:
    tokens = encoding.vectors[[span is not None for span in encoding.spans]]
    return tokens.sum(dim=0) / max(len(tokens), 1)


class TwoViews(TopicModel):
    """The logit gains meaning · m / |m|, where m is the text's vector, standardised."""

    def __init__(self, saved: SavedModel, lexicon: Lexicon, device: str) -> None:
        super().__init__(saved.config, checked_weights(saved), lexicon)
        self.features = open_features(saved, lexicon, "auto", device)

    def judge_passages(self, passages: Sequence[Passage], matches: Sequence[Sequence[Match]]) -> Iterator[Judgement]:
        centre, spread, meaning = (torch.tensor(self.weights[name]) for name in ("centre", "spread", "meaning"))
        encodings = self.features.encoder.stream(texts := list(map(without_allowed, passages)), cache=False)
        for passage, text, found, encoding in zip(passages, texts, matches, encodings, strict=True):
            length = ((_mean(encoding) - centre) / spread).norm().clamp_min(1e-8)
            amounts, evidence = ((encoding.vectors - centre) / spread) @ meaning / length, self.evidence(text)
            tokens = [(span, amount) for span, amount in zip(encoding.spans, amounts.tolist(), strict=True) if span]
            for span, amount in tokens:
                for place in range(span.start, span.end):
                    evidence[place] += amount / len(tokens) / len(span)
            x = encoding.word_vectors(self.features.parser.parse([passage.text])[0].words)
            yield self.judgement(passage, found, evidence, partial(self.features.most_similar_entry, x))
