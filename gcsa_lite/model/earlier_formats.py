"""What only model folders of formats 1 and 2 need: format 1's keys, ensembles, and topic models with two views."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel, NonNegativeInt, PositiveInt
from torch import Tensor

from gcsa_lite.errors import GcsaError
from gcsa_lite.model.features import TextGraph
from gcsa_lite.model.folder import WEIGHTS, GraphConfig, SavedModel, TopicConfig
from gcsa_lite.model.passages import Passage
from gcsa_lite.model.pipeline import Model, open_features, open_model
from gcsa_lite.model.topic_model import TopicModel, checked_weights, without_allowed
from gcsa_lite.resources import BUNDLED_DATA
from gcsa_lite.text.spans import Judgement, Match
from gcsa_lite.text.words import Lexicon

# These formats took their stop words from the package and not from the folder. This copy must never change.
_STOP_WORDS = (BUNDLED_DATA / "released_stop_words.txt").read_text(encoding="utf-8").split()


class _Format1(BaseModel, strict=True):
    method: str
    members: PositiveInt
    tuned_layers: NonNegativeInt
    without: list[str]
    track_record: dict[str, Any]

    def later_keys(self) -> dict[str, Any]:
        """Format 1 left these to the code, so they must never follow today's defaults."""
        others, softmax = self.members - 1, self.method == "gcsa-paper"
        return {
            "output": "softmax" if softmax else "sigmoid",
            "options": {"without": self.without} if self.without else {},
            "votes": [0.35] + [0.65 / others] * others if self.tuned_layers and others else [1.0] * self.members,
            "second_word": 0.7 if others and not softmax else 1.0,
            "match_counts": self.track_record,
            "window": 256,
            "margin": 32,
            "longest_passage": 1000,
            "stop_words": _STOP_WORDS,
        }


class _TwoViewsConfig(TopicConfig, GraphConfig):
    pass


class EarlierModel(SavedModel):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        if self.config.format_version == 1:
            self.weights = {self._later_name(name): weight for name, weight in self.weights.items()}

    def validated(self, keys: dict[str, Any]) -> Any:
        if keys.get("method") == "two-views":
            return _TwoViewsConfig.model_validate(keys | {"stop_words": keys.get("stop_words") or _STOP_WORDS})
        later_keys = _Format1.model_validate(keys).later_keys() if keys["format_version"] == 1 else {}
        return super().validated(keys | later_keys)

    def _later_name(self, stored: str) -> str:
        """Format 1 numbered its networks only in an ensemble, and did not wrap one that was fine-tuned."""
        name = stored.removeprefix("members.") if len(self.config.votes) > 1 else f"0.{stored}"
        is_wrapped = self.config.tuned_layers and name.startswith("0.") and not name.startswith("0.upper.")
        return name.replace("0.", "0.network.", 1) if is_wrapped else name

    def check_weights(self, untrained: dict[str, Any]) -> None:
        """These folders have no hash. Training never brings many weights to zero, but a broken copy does."""
        super().check_weights(untrained)
        for name, weight in untrained.items():
            if (zeros := self.weights[name][weight != 0] == 0).sum() > zeros.size / 4:
                raise GcsaError(f"{self.folder / WEIGHTS} is damaged: much of {name} is zeros; copy the folder again")

    def open(self, lexicon: Lexicon, parser: str, device: str) -> Model | TopicModel:
        if not isinstance(self.config, TopicConfig):
            return Ensemble(**vars(open_model(self, lexicon, parser, device)), votes=self.config.votes)
        if not self.config.ngrams:  # it only looks up
            return TopicModel(self.config, checked_weights(self), lexicon)
        return TwoViews(self, lexicon, device)


@dataclass(repr=False)
class Ensemble(Model):
    """Each of its networks has its share of the `votes`."""

    votes: Sequence[float] = ()

    def probabilities(self, batch: TextGraph, member: int = 0) -> Tensor:
        ballots = torch.stack([Model.probabilities(self, batch, member) for member in range(len(self.votes))])
        return ballots.new_tensor(self.votes) @ ballots / sum(self.votes)


class TwoViews(TopicModel):
    """The logit gains meaning · m / |m|, where m is the mean of the text's BERT vectors, standardised."""

    length_power = 1

    def __init__(self, saved: SavedModel, lexicon: Lexicon, device: str) -> None:
        super().__init__(saved.config, checked_weights(saved), lexicon)
        self.features = open_features(saved, lexicon, "auto", device)

    def judge_passages(self, passages: Sequence[Passage], matches: Sequence[Sequence[Match]]) -> Iterator[Judgement]:
        centre, spread, meaning = (torch.tensor(self.weights[name]) for name in ("centre", "spread", "meaning"))
        encodings = self.features.encoder.stream(texts := list(map(without_allowed, passages)), cache=False)
        for passage, text, found, encoding in zip(passages, texts, matches, encodings, strict=True):
            spans = [span for span in encoding.spans if span]
            tokens = (encoding.vectors[[bool(span) for span in encoding.spans]] - centre) / spread
            amounts, evidence = tokens @ meaning / tokens.mean(dim=0).norm().clamp_min(1e-8), self.evidence(text)
            for span, amount in zip(spans, amounts.tolist(), strict=True):
                for place in range(span.start, span.end):
                    evidence[place] += amount / len(spans) / len(span)
            x = encoding.word_vectors(self.features.parser.parse([passage.text])[0].words)
            yield self.judgement(passage, found, evidence, partial(self.features.most_similar_entry, x))
