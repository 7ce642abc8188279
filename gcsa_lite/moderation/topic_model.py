"""The topic model: two linear views of a whole text, its spelling and its meaning.

Both are sums over the text's characters, so the words that carry the score can be read off, and flagged.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from gcsa_lite.model.decoding import decode
from gcsa_lite.model.encoder import Encoding
from gcsa_lite.model.features import Features, Passage
from gcsa_lite.model.pipeline import AnyModel
from gcsa_lite.model.saving import TWO_VIEWS, SavedModel
from gcsa_lite.text.spans import Found, Judgement, Span, characters, outside
from gcsa_lite.text.trees import Parse
from gcsa_lite.text.words import Lexicon, fold

# Words are flagged until they hold this share of the text's evidence, or would pass this share of its length.
_EVIDENCE_SHOWN, _MOST_COVERED = 0.5, 0.5


def ngrams(text: str, hidden: Sequence[Span] = ()) -> Iterator[tuple[str, int]]:
    """Each run of one to three characters that avoids `hidden`, with its start. All digits count as one."""
    text, places = re.sub(r"\d", "0", fold(text)), characters(hidden)
    for size in (1, 2, 3):
        for start in range(len(text) - size + 1):
            if places.isdisjoint(range(start, start + size)):
                yield text[start : start + size], start


def text_vector(encoding: Encoding) -> Tensor:
    """The mean of the text's token vectors, or zeros if it has none."""
    tokens = encoding.vectors[[span is not None for span in encoding.spans]]
    return tokens.sum(dim=0) / max(len(tokens), 1)


def as_one_line(text: str) -> str:
    """A topic belongs to a whole comment, however many lines it has."""
    return re.sub(r"[\r\n]", " ", text)


class TwoViews(nn.Module):
    """logit = a · s / |s| + b · m / |m| + c.

    s has the `rarity` (the idf) of each n-gram in the text, and m is the text's vector, standardised.
    """

    def __init__(self, vocabulary: Sequence[str], size: int) -> None:
        super().__init__()
        self.numbers = {ngram: number for number, ngram in enumerate(vocabulary)}
        self.rarity = nn.Buffer(torch.ones(len(vocabulary)))
        self.centre, self.spread = nn.Buffer(torch.zeros(size)), nn.Buffer(torch.ones(size))
        self.spelling = nn.Buffer(torch.zeros(len(vocabulary)))  # a
        self.meaning = nn.Buffer(torch.zeros(size))  # b
        self.bias = nn.Buffer(torch.tensor(-torch.inf))  # c; untrained, it scores every text 0

    def evidence(self, text: str, encoding: Encoding) -> list[float]:
        """What each character adds to the logit."""
        evidence = [0.0] * len(text)
        for span, amount in (*self._of_spelling(text), *self._of_meaning(encoding)):
            for place in range(span.start, span.end):
                evidence[place] += amount / len(span)
        return evidence

    def _of_spelling(self, text: str) -> Iterator[tuple[Span, float]]:
        places: dict[int, list[Span]] = {}
        for ngram, start in ngrams(text):
            if ngram in self.numbers:
                places.setdefault(self.numbers[ngram], []).append(Span(start, start + len(ngram)))
        present = list(places)
        amounts = self.spelling[present] * nn.functional.normalize(self.rarity[present], dim=0)
        for spans, amount in zip(places.values(), amounts.tolist(), strict=True):
            yield from ((span, amount / len(spans)) for span in spans)

    def _of_meaning(self, encoding: Encoding) -> Iterator[tuple[Span, float]]:
        length = ((text_vector(encoding) - self.centre) / self.spread).norm().clamp_min(1e-8)
        amounts = ((encoding.vectors - self.centre) / self.spread) @ self.meaning / length
        tokens = [(span, amount) for span, amount in zip(encoding.spans, amounts.tolist(), strict=True) if span]
        return ((span, amount / len(tokens)) for span, amount in tokens)


@dataclass(repr=False)
class TopicModel(AnyModel):
    """A text is flagged when its score reaches the `threshold`. Each of its flagged words then has that score."""

    features: Features
    views: TwoViews
    threshold: float | None = 0.5
    data: str = ""

    def design(self) -> tuple[dict[str, Any], nn.Module]:
        return {"method": TWO_VIEWS, "ngrams": list(self.views.numbers)}, self.views

    def judge(self, texts: Sequence[str], allowed: Found = (), cache: bool = False) -> list[Judgement]:
        judged = zip(texts, super().judge(list(map(as_one_line, texts)), allowed, cache), strict=True)
        return [Judgement([replace(s, text=s.of(text)) for s in spans], score) for text, (spans, score) in judged]

    def judge_passages(self, passages: Sequence[Passage], parses: Sequence[Parse], cache: bool) -> Iterator[Judgement]:
        encodings = self.features.encoder.encode(list(map(_without_allowed, passages)), cache)
        return map(self._judge, passages, parses, encodings)

    def _judge(self, passage: Passage, parse: Parse, encoding: Encoding) -> Judgement:
        evidence = self.views.evidence(_without_allowed(passage), encoding)
        shown = self._telling_words(parse, evidence, passage.allowed)
        score = float(torch.sigmoid(sum(evidence) + self.views.bias)) if shown else 0.0
        scores = [score if word in shown else -1.0 for word in parse.words]
        spans = decode(parse, scores, self.threshold, passage.allowed, self.features.added_matches(parse))
        detections = self.features.detections(spans, parse.text, encoding.word_vectors(parse.words), passage.allowed)
        return Judgement(detections, max([score, *(span.score for span in spans)]))

    def _telling_words(self, parse: Parse, evidence: Sequence[float], allowed: Sequence[Span]) -> set[Span]:
        """The entries, and then the words with the most evidence."""
        stop_words = self.features.config.stop_words
        words = [word for word in outside(parse.words, allowed) if any(map(str.isalnum, word.of(parse.text)))]
        words = [word for word in words if fold(word.of(parse.text)) not in stop_words] or words
        of_word = {word: max(0, sum(evidence[word.start : word.end])) for word in words}
        in_entries = characters(outside(self.features.hits.spelling.find_all(parse.text), allowed))
        shown = {word for word in outside(parse.words, allowed) if in_entries & characters([word])}
        wanted, room = _EVIDENCE_SHOWN * sum(of_word.values()), _MOST_COVERED * len(parse.text)
        for word in sorted(of_word.keys() - shown, key=lambda word: (-of_word[word], word.start)):
            has_enough = sum(of_word.get(other, 0) for other in shown) >= wanted
            if shown and (has_enough or sum(map(len, shown)) + len(word) > room):
                break
            shown.add(word)
        return shown


def open_topic_model(saved: SavedModel, lexicon: Lexicon, device: str) -> TopicModel:
    features, config = saved.features(lexicon, "auto", device), saved.config
    views = saved.filled(TwoViews(config.ngrams, features.encoder.size))
    return TopicModel(features, views, config.threshold, config.data)


def _without_allowed(passage: Passage) -> str:
    """An allowed phrase is no evidence either."""
    places = characters(passage.allowed)
    return "".join(" " if place in places else character for place, character in enumerate(passage.text))
