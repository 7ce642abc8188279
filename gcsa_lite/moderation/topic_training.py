"""From a word list and texts, with or without labels on them, to a topic model.

It trains on the clues, which are the texts that hold an entry or are labelled 1. Any other text may be on the topic
too, but most are not. It then trains on the model's own alarms, and watches for drift.
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gcsa_lite.errors import GcsaError, log
from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.features import FeatureConfig, Features, cut
from gcsa_lite.model.pretrained import cached_vectors
from gcsa_lite.moderation.suggestions import new_entries
from gcsa_lite.moderation.topic_model import TopicModel, TwoViews, as_one_line, ngrams, text_vector
from gcsa_lite.progress import batches_of
from gcsa_lite.resources import cache_dir
from gcsa_lite.text.parsing import load_parser
from gcsa_lite.text.spans import Document, Match, label_of
from gcsa_lite.text.words import Lexicon
from gcsa_lite.training.metrics import best_threshold, text_f1

# These bound the time and the memory. Labelled texts are taken first.
MOST_TEXTS, MOST_CHARACTERS = 20_000, 2_000_000
VOTES = (1.0, 1.5)  # of spelling and of meaning
_MOST_NGRAMS = 200_000
ROUNDS, FOLDS = 6, 5
# In spreads above the ordinary text: where a text becomes an example for the next round, and where it scores 0.5.
TEACHES, ALARMS = 3.0, 3.5
LABEL_WEIGHT = 3
FEWEST_CLUES, FEWEST_OTHERS = 10, 100
# When alarms hold fewer and fewer clues, the model is drifting to another subject.
LOWEST_DENSITY, DENSITY_KEPT = 0.05, 0.7


class Lesson(NamedTuple):
    """A model, and its `verdicts` on the texts that it learnt from. If it is only lookup, `shortfall` says why."""

    model: TopicModel
    verdicts: dict[str, bool]
    shortfall: str = ""


def learn_topic(
    documents: Sequence[Document],
    lexicon: Lexicon,
    encoder: Encoder,
    name: str,
    seed: int = 0,
    votes: tuple[float, float] = VOTES,
) -> Lesson:
    """With too little to go on, the model does no more than look up the lexicon."""
    matcher = Matcher(lexicon)
    label_by_text = _distinct_passages(documents, matcher, seed)
    texts = list(label_by_text)
    matches = matcher.find_in(texts)
    evidence = Evidence(_entry_weights(matches), np.array(list(label_by_text.values()), dtype=float))
    if shortfall := evidence.shortfall():
        return _only_lookup(lexicon, encoder, name, shortfall)
    spelling, meaning, network = _views(texts, matches, encoder)
    views = [View(spelling, freedom=3, vote=votes[0]), View(meaning, freedom=1, vote=votes[1])]
    if (chosen := self_train(views, evidence, seed)) is None:
        reason = "the texts that hold an entry or are labelled 1 have no topic in common, so it may be absent"
        return _only_lookup(lexicon, encoder, name, reason)
    network.spelling[:], network.meaning[:] = map(torch.tensor, chosen.weights)
    network.bias.fill_(chosen.bias)
    # An unlabelled text counts as what it is at 0.5. So only many labels can move the threshold far.
    scores, truth = torch.tensor(chosen.logits).sigmoid().numpy(), evidence.with_labels(chosen.logits >= 0).tolist()
    threshold = best_threshold(lambda level: text_f1(truth, (scores >= level).tolist()))
    flags = evidence.with_labels(scores >= threshold).tolist()
    log.info("%d of %d texts seem to be on the topic, at the threshold %s", sum(flags), len(texts), threshold)
    lexicon = lexicon or dict.fromkeys(found.entry for found in new_entries(texts, flags, {}, 30))
    model = TopicModel(_features(lexicon, list(lexicon), encoder), network, threshold, name)
    return Lesson(model, dict(zip(texts, flags, strict=True)))


def _only_lookup(lexicon: Lexicon, encoder: Encoder, name: str, reason: str) -> Lesson:
    """An untrained model flags nothing itself, and always flags an entry that it was not trained with."""
    if not lexicon:
        raise GcsaError(f"nothing can be learnt from {name}: {reason}; add texts or labels, or give --lexicon")
    return Lesson(TopicModel(_features(lexicon, [], encoder), TwoViews([], encoder.size), data=name), {}, reason)


def _features(lexicon: Lexicon, trained_entries: Sequence[str], encoder: Encoder) -> Features:
    if not lexicon:
        raise GcsaError("no word stands out in the sensitive texts, so give a lexicon with --lexicon")
    return Features(FeatureConfig([], trained_entries), encoder, load_parser("chain"), lexicon)


def _distinct_passages(documents: Sequence[Document], matcher: Matcher, seed: int) -> dict[str, bool | None]:
    """A very long text is read in parts, each with its label. Of a text's several labels, the last counts."""
    labels: dict[str, bool | None] = {}
    for document in documents:
        text, label = as_one_line(document.text), label_of(document)
        for passage in (place.of(text) for place in cut(text, matcher.find_all)):
            labels[passage] = labels.get(passage) if label is None else label
    random.Random(seed).shuffle(texts := sorted(labels))
    texts = sorted(texts, key=lambda text: labels[text] is None)[:MOST_TEXTS]
    texts = next(batches_of(texts, len, MOST_CHARACTERS), [])
    if len(texts) < len(labels):
        log.info("learning from a random %d of the %d distinct texts, labelled ones first", len(texts), len(labels))
    return {text: labels[text] for text in texts}


def _entry_weights(matches: Sequence[Sequence[Match]]) -> np.ndarray:
    """An entry that is found everywhere should not drown the others, so each of its n texts weighs 1 / √n."""
    entries = [{match.entry for match in found} for found in matches]
    counts = Counter(entry for found in entries for entry in found)
    return np.array([max((counts[entry] ** -0.5 for entry in found), default=0.0) for found in entries])


def _views(texts: Sequence[str], matches: Sequence[Sequence[Match]], encoder: Encoder) -> tuple[Any, Any, TwoViews]:
    """The view of spelling never sees an entry, or it would learn the lexicon and nothing else."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    def visible_ngrams(number: int) -> list[str]:
        """Sorted, since a set has another order in each process, and sums would then round differently."""
        return sorted({ngram for ngram, _ in ngrams(texts[number], matches[number])})

    vectorizer = TfidfVectorizer(analyzer=visible_ngrams, min_df=2, max_features=_MOST_NGRAMS, dtype=np.float32)
    spelling, vectors = vectorizer.fit_transform(range(len(texts))), text_vectors(texts, encoder)
    network = TwoViews(vectorizer.get_feature_names_out().tolist(), encoder.size)
    network.rarity.copy_(torch.tensor(vectorizer.idf_))
    network.centre.copy_(vectors.mean(dim=0))
    network.spread.copy_(vectors.std(dim=0).clamp_min(1e-6))
    meaning = torch.nn.functional.normalize((vectors - network.centre) / network.spread).numpy()
    return spelling, meaning, network


def text_vectors(texts: Sequence[str], encoder: Encoder) -> Tensor:
    """[texts, size]. They are cached, so training again with more labels is quick."""

    def compute(missing: list[bytes]) -> Iterator[tuple[bytes, Tensor]]:
        by_length = sorted(map(bytes.decode, missing), key=len)  # to spare padding
        return zip(map(str.encode, by_length), map(text_vector, encoder.stream(by_length, cache=False)), strict=True)

    vectors = cached_vectors(cache_dir() / "texts" / encoder.cache_key[:16], map(str.encode, texts), compute)
    return torch.stack([vectors[text.encode()] for text in texts]) if vectors else torch.empty(0, encoder.size)


class View(NamedTuple):
    """`rows` [texts, features] may be sparse. `freedom` is scikit-learn's C: the lower, the less is learnt by heart."""

    rows: Any
    freedom: float
    vote: float


@dataclass(frozen=True)
class Round:
    """A text's logit is the sum of each view's row times its `weights`, plus `bias`.

    `logits` has those of the training texts, each from models that never saw it.
    """

    weights: list[np.ndarray]
    bias: float
    logits: np.ndarray

    @property
    def examples(self) -> np.ndarray:
        return self.logits > TEACHES - ALARMS

    def density(self, clues: np.ndarray) -> float:
        return (self.examples & clues).sum() / max(self.examples.sum(), 1)


class Evidence(NamedTuple):
    """For each text: the weight of its entries, or 0 if it holds none, and its label, which is NaN if it has none."""

    entry_weights: np.ndarray
    labels: np.ndarray

    def with_labels(self, guesses: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(self.labels), guesses, self.labels == 1)

    @property
    def clues(self) -> np.ndarray:
        return self.with_labels(self.entry_weights > 0)

    def shortfall(self) -> str | None:
        """Why this is too little to learn from, if it is."""
        if (clues := int(self.clues.sum())) < FEWEST_CLUES:
            return f"only {clues} texts hold an entry or are labelled 1, and at least {FEWEST_CLUES} are needed"
        if (others := len(self.labels) - clues) < FEWEST_OTHERS:
            return f"only {others} texts may be harmless, and at least {FEWEST_OTHERS} are needed to judge by"
        return None


def self_train(views: Sequence[View], evidence: Evidence, seed: int = 0) -> Round | None:
    """The last round before any drift. None if the clues lead to no topic."""
    rounds, clues, rng = list[Round](), evidence.clues, np.random.default_rng(seed)
    # Dealt in turn, so that each fold has its share of the clues.
    folds = np.empty(len(clues), dtype=int)
    folds[np.lexsort((rng.random(len(clues)), clues))] = np.arange(len(clues)) % FOLDS
    targets, weights = clues, np.where(evidence.entry_weights > 0, evidence.entry_weights, 1)
    for number in range(1, ROUNDS + 1):
        if min(targets.sum(), (~targets).sum()) < FEWEST_CLUES / 2 or len(set(folds[targets])) < 2:
            return None
        weights = np.where(np.isnan(evidence.labels), weights, LABEL_WEIGHT)
        rounds.append(latest := _one_round(views, targets, weights, folds))
        alarms, found = latest.examples.sum(), (latest.examples & clues).sum()
        log.info("round %d: %d alarms, of which %d hold an entry or are labelled 1", number, alarms, found)
        targets, weights = evidence.with_labels(latest.examples), np.ones(len(clues))
    # By the fourth round, clues that share no topic have led far astray, and a rare topic has not yet.
    if not _found_a_topic(rounds[3], evidence):
        return None
    # The first round has little but the clues themselves, so the second sets the mark.
    mark = DENSITY_KEPT * rounds[1].density(clues)
    return list(takewhile(lambda round_: round_.density(clues) >= mark, rounds[1:]))[-1]


def _found_a_topic(reached: Round, evidence: Evidence) -> bool:
    clues, labelled = evidence.clues, evidence.labels == 1
    if (reached.examples & clues).sum() < max(FEWEST_CLUES, clues.sum() / 4):
        return False
    labels_agree = (reached.examples & labelled).sum() >= max(FEWEST_CLUES, labelled.sum() / 2)
    return bool(labels_agree or reached.density(clues) >= LOWEST_DENSITY)


def _one_round(views: Sequence[View], targets: np.ndarray, weights: np.ndarray, folds: np.ndarray) -> Round:
    """The views are put on one scale and added, so each teaches the other in the next round."""
    balanced = weights / np.where(targets, weights[targets].sum(), weights[~targets].sum()) * len(targets) / 2
    coefficients, bias, total = [], 0.0, np.zeros(len(targets))
    for view in views:
        coefficient, intercept, scores = _cross_fit(view, targets, balanced, folds)
        scale = view.vote / _spread(scores[~targets])
        coefficients.append(scale * coefficient)
        bias, total = bias + scale * intercept, total + scale * scores
    centre, spread = float(np.median(total[~targets])), _spread(total[~targets])
    weights_of_views = [coefficient / spread for coefficient in coefficients]
    return Round(weights_of_views, (bias - centre) / spread - ALARMS, (total - centre) / spread - ALARMS)


def _cross_fit(
    view: View, targets: np.ndarray, weights: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, float, np.ndarray]:
    """The mean of the folds' logistic regressions, and each text's score from the one that left it out."""
    from sklearn.linear_model import LogisticRegression

    fitted, scores = [], np.empty(len(targets))
    for fold in range(FOLDS):
        rest, regression = folds != fold, LogisticRegression(C=view.freedom, tol=1e-3, max_iter=1000)
        fitted.append(regression.fit(view.rows[rest], targets[rest], sample_weight=weights[rest]))
        scores[~rest] = regression.decision_function(view.rows[~rest])
    coefficient = np.mean([regression.coef_[0] for regression in fitted], axis=0)
    return coefficient, float(np.mean([regression.intercept_[0] for regression in fitted])), scores


def _spread(scores: np.ndarray) -> float:
    """A standard deviation, estimated from medians so that the topic's own texts hardly move it."""
    return max(1.4826 * float(np.median(np.abs(scores - np.median(scores)))), 1e-3)
