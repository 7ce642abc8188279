"""Training a topic model: each round learns from the last one's alarms, and the list or the labels set their number."""

import os
import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import vstack
from scipy.stats import median_abs_deviation
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from gcsa_lite.errors import GcsaError, log
from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.model.folder import FORMAT_VERSION, N_GRAMS, TopicConfig, refuse_if_it_has_learnt
from gcsa_lite.model.passages import LONGEST, cut
from gcsa_lite.model.topic_model import LENGTH_POWER, TopicModel, as_one_line, ngrams
from gcsa_lite.moderation.suggestions import new_entries
from gcsa_lite.progress import batches_of
from gcsa_lite.text.spans import Document, label_of
from gcsa_lite.text.words import Lexicon, stop_words
from gcsa_lite.training.datasets import Dataset, is_too_small
from gcsa_lite.training.metrics import best_threshold, text_f1

# These bound the time and the memory. Labelled texts are taken first.
MOST_TEXTS, MOST_CHARACTERS, _MOST_NGRAMS = 20_000, 2_000_000, 200_000
# A clue is a text that holds an entry, or is labelled 1.
FEWEST_CLUES, FEWEST_OTHERS, FEWEST_LABELS = 10, 100, 10
FOLDS, LIST_ROUNDS, LABEL_ROUNDS = 5, 6, 4
LABEL_WEIGHT = 10
FIRST_C, LIST_C, LABEL_C = 0.012, 0.7, 0.25  # the lower, the less is learnt by heart
DEVIATIONS = 3.5  # by which an alarm must stand above the ordinary text
LOWEST_HIT_SHARE = 0.05  # below it, the alarms have drifted to another subject


class Ranking(NamedTuple):
    """A topic model's numbers. `logits` has those of the pile's texts, each from regressions that never saw it."""

    weights: np.ndarray
    bias: float
    logits: np.ndarray
    entry_floor: float = 0
    entry_bonus: float = 0

    def flags(self, hits: np.ndarray) -> np.ndarray:
        return (self.logits + self.entry_bonus * hits >= 0) | (hits & (self.entry_floor >= 0.5))

    def rescaled(self, scale: float, cut: float = 0) -> "Ranking":
        return Ranking(scale * self.weights, scale * (self.bias - cut), scale * (self.logits - cut))


NO_RANKING = Ranking(np.zeros(1), 0, np.zeros(1))


class Pile:
    """The texts' n-grams as sparse rows, with their entries `visible` and `hidden`. A missing label is NaN."""

    def __init__(self, visible: Any, hidden: Any, entries: Sequence[set[str]], labels: np.ndarray, seed: int) -> None:
        # Seen whole, the entries would explain every hit, and nothing else would be learnt.
        self.rows, self.hidden, self.entries, self.labels = (visible + hidden) / 2, hidden, entries, labels
        self.hits, self.is_labelled = np.array(list(map(bool, entries))), ~np.isnan(labels)
        self.clues, self.folds = self.with_labels(self.hits), np.empty(len(labels), dtype=int)
        # Dealt in turn, so that each fold has its share of the clues.
        order = np.lexsort((np.random.default_rng(seed).random(len(labels)), self.clues))
        self.folds[order] = np.arange(len(labels)) % FOLDS

    def with_labels(self, guesses: np.ndarray) -> np.ndarray:
        return np.where(self.is_labelled, self.labels == 1, guesses)

    def labelled_f1(self, flags: np.ndarray) -> float:
        return text_f1((self.labels[self.is_labelled] == 1).tolist(), flags[self.is_labelled].tolist())

    def rank(self, targets: np.ndarray, freedom: float, last: Ranking = NO_RANKING, weights: Any = 1.0) -> Ranking:
        """`freedom` is scikit-learn's C. Half of the `last` ranking is added, which keeps the rounds steady."""
        weights = np.where(self.is_labelled, LABEL_WEIGHT, weights)
        weights = weights / np.where(targets, weights[targets].sum(), weights[~targets].sum()) * len(targets) / 2
        slopes, bias, logits = np.zeros(self.rows.shape[1]), 0.0, np.empty(len(targets))
        for fold in range(FOLDS):
            rest, model = self.folds != fold, LogisticRegression(C=freedom, solver="liblinear", intercept_scaling=30)
            model.fit(self.rows[rest], targets[rest], sample_weight=weights[rest])
            slopes, bias = slopes + model.coef_[0] / FOLDS, bias + model.intercept_[0] / FOLDS
            logits[~rest] = model.decision_function(self.hidden[~rest])
        new = Ranking(slopes, bias, logits).rescaled(1 / max(logits.std(), 1e-6))
        return Ranking(new.weights + last.weights / 2, new.bias + last.bias / 2, new.logits + last.logits / 2)


def learn_topic(documents: Sequence[Document], lexicon: Lexicon, name: str, seed: int = 0) -> tuple[TopicModel, str]:
    """The model, and, if it only looks up, the reason why."""
    matcher = Matcher(lexicon)
    labels = _distinct_passages(documents, matcher, seed)
    texts = list(labels)
    matches = matcher.find_in(texts)
    # Sorted, since a set has another order in each process, and sums would then round differently.
    vectorizer = TfidfVectorizer(analyzer=lambda pair: sorted({ngram for ngram, _ in ngrams(*pair)}), norm=None)
    # The entries stand twice, so that their n-grams are kept. So does a blank, in case nothing else is.
    vectorizer.set_params(min_df=2, max_features=_MOST_NGRAMS).fit((text,) for text in [*texts, *[*lexicon, " "] * 2])

    def rows(texts_and_hidden: Any) -> Any:
        unscaled = vectorizer.transform(texts_and_hidden)
        return unscaled.multiply(np.power(unscaled.power(2).sum(axis=1) + 1e-9, -LENGTH_POWER / 2)).tocsr()

    visible, hidden = rows(zip(texts)), rows(zip(texts, matches, strict=True))
    entries = [{match.entry for match in found} for found in matches]
    pile = Pile(visible, hidden, entries, np.array([*labels.values()], float), seed)
    ranking, shortfall = _ranking(pile, unlabelled=Pile(visible, hidden, entries, np.full(len(texts), np.nan), seed))
    flags = pile.with_labels(ranking.flags(pile.hits)).tolist() if ranking else []
    if ranking:
        _report(pile, ranking, vectorizer.get_feature_names_out())
    elif lexicon:
        # Only an entry reaches the threshold of 1. Other texts are graded by their likeness to the entries and clues.
        likeness = vstack([rows(zip(lexicon)), visible[pile.clues]]).mean(axis=0).A1
        ranking = Ranking(4 * likeness / np.linalg.norm(likeness), -3, np.empty(0), entry_floor=1)
    else:
        raise GcsaError(f"nothing can be learnt from {name}: {shortfall}; add texts or labels, or give --lexicon")
    if not (lexicon := lexicon or dict.fromkeys(found.entry for found in new_entries(texts, flags, {}, 30))):
        raise GcsaError("no word stands out in the sensitive texts, so give a lexicon with --lexicon")
    keys: Any = {"ngrams": vectorizer.get_feature_names_out().tolist(), "trained_entries": list(lexicon)}
    keys |= {"threshold": 1 if shortfall else 0.5, "longest_passage": LONGEST, "stop_words": sorted(stop_words())}
    numbers = {"rarity": vectorizer.idf_, "spelling": ranking.weights, "bias": ranking.bias}
    numbers |= {"entry_floor": ranking.entry_floor, "entry_bonus": ranking.entry_bonus}
    weights = {key: np.array(number, np.float32) for key, number in numbers.items()}
    model = TopicModel(TopicConfig(format_version=FORMAT_VERSION, data=name, method=N_GRAMS, **keys), weights, lexicon)
    return model, shortfall


def save_topic(model: TopicModel, dataset: Dataset, shortfall: str, out: Path) -> Path:
    if shortfall:
        advice = "This model only looks up its lexicon. Add texts or entries, or labels through gcsa detect --to-label."
        log.warning("Warning: nothing was learnt from %s: %s. %s", dataset.name, shortfall, advice)
        refuse_if_it_has_learnt(out)
    elif dataset.dev and not is_too_small(dataset.dev):
        labels = [bool(label_of(text)) for text in dataset.dev]
        scores = [judgement.score for judgement in model.judge([text.text for text in dataset.dev])]
        model.threshold = best_threshold(lambda level: text_f1(labels, [score >= level for score in scores]))
        log.info("dev chooses the threshold %s", model.threshold)
    if os.environ.get("RANK", "0") == "0":  # under accelerate launch, every process comes here
        model.save(out)
        log.info("Saved the model in %s", out)
    return out


def _ranking(pile: Pile, unlabelled: Pile) -> tuple[Ranking | None, str]:
    if (clues := pile.clues.sum()) < FEWEST_CLUES:
        return None, f"{FEWEST_CLUES} texts must hold an entry or be labelled 1, and there are {clues}"
    if (others := (~pile.clues).sum()) < FEWEST_OTHERS:
        return None, f"only {others} texts seem harmless, and {FEWEST_OTHERS} are needed, so keep unlabelled rows too"
    # Left to the list alone, it finds again the border at which a sheet's doubtful rows were labelled.
    list_will_do = pile.hits.sum() >= FEWEST_CLUES and (~pile.hits).sum() >= FEWEST_OTHERS
    ranking = by_list(unlabelled if list_will_do and pile.is_labelled.sum() >= FEWEST_LABELS else pile)
    if (pile.is_labelled if ranking else pile.labels == 1).sum() >= FEWEST_LABELS:
        return by_labels(pile, ranking.flags(pile.hits) if ranking else pile.hits), ""
    reason = f"the texts that hold an entry have no topic in common, and fewer than {FEWEST_LABELS} are labelled 1"
    return ranking, "" if ranking else reason


def _report(pile: Pile, ranking: Ranking, names: np.ndarray) -> None:
    on_topic, known = pile.with_labels(flags := ranking.flags(pile.hits)), pile.is_labelled
    log.info("The topic's share seems to be %.1f%%: %d distinct texts.", 100 * on_topic.mean(), on_topic.sum())
    log.info("Lookup's recall seems to be %.0f%%: the rest hold no entry.", 100 * pile.hits[on_topic].mean())
    strongest = [name for name in names[np.argsort(-ranking.weights)] if len(name) > 1 and name.isalpha()]
    advice = "If that is not your topic, change the list or add labels."
    log.info("It looks most for %s. %s", " ".join(strongest[:12]), advice)
    if 0 < np.nansum(pile.labels) < known.sum():
        scores = [pile.labelled_f1(each) for each in (flags, pile.hits)]
        log.info("On the %d labelled texts, cross-validated F1 is %.2f, and lookup's is %.2f.", known.sum(), *scores)
        held = pd.DataFrame({"entry": map(sorted, pile.entries), "label": pile.labels}).explode("entry").dropna()
        for entry, row in held.groupby("entry").label.agg(["mean", "sum", "size"]).sort_values("mean").iterrows():
            log.info("  %s: precision %.2f (%d of %d)", entry, *row)
        if held.label.mean() < np.nanmean(pile.labels) / 2:
            log.warning("Warning: the entries mostly stand in texts labelled 0. Are the labels about this topic?")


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
    return {text: labels[text] for text in texts} or {" ": None}


def by_list(pile: Pile) -> Ranking | None:
    """Every text that holds an entry stays flagged. None if the clues lead to no topic."""
    # An entry that is found everywhere should not drown the others, so at first each of its n texts weighs 1 / √n.
    counts = Counter(entry for found in pile.entries for entry in found)
    weights = np.array([max((counts[entry] ** -0.5 for entry in found), default=1) for found in pile.entries])
    ranking, targets, rounds = NO_RANKING, pile.clues, []
    for number in range(LIST_ROUNDS):
        ranking = pile.rank(targets, LIST_C, ranking) if number else pile.rank(targets, FIRST_C, weights=weights)
        rounds.append(_cut_by_clues(ranking, pile.clues, ordinary=~targets))
        targets = pile.with_labels(rounds[-1].flags(pile.hits))
        if (~targets).sum() < 2 * FOLDS:
            return None
    alarms = rounds[-1].logits >= 0
    if (alarms & pile.clues).sum() < max(FOLDS, LOWEST_HIT_SHARE * alarms.sum()):
        return None
    # A round that drifts gains alarms and no clues, and so is worth less.
    worths = [_worth(pile.clues[each.logits >= 0].sum(), (each.logits >= 0).sum()) for each in rounds]
    return [each for each, worth in zip(rounds, worths, strict=True) if worth >= 0.9 * max(worths)][-1]


def _worth(clues: Any, alarms: Any) -> Any:
    """It rises for as long as further alarms hold a third as many clues as those above them."""
    return clues**3 / np.maximum(alarms, 1)


def _cut_by_clues(ranking: Ranking, clues: np.ndarray, ordinary: np.ndarray) -> Ranking:
    """Put the logit 0 where the alarms are worth most, but well above the `ordinary` texts."""
    order = np.argsort(-ranking.logits)
    last_alarm = order[_worth(np.cumsum(clues[order]), np.arange(1, len(order) + 1)).argmax()]
    deviation = max(median_abs_deviation(ranking.logits[ordinary], scale="normal"), 1e-3)
    cut = max(ranking.logits[last_alarm], np.median(ranking.logits[ordinary]) + DEVIATIONS * deviation)
    return ranking.rescaled(1 / deviation, cut)._replace(entry_floor=0.5)


def by_labels(pile: Pile, flags: np.ndarray) -> Ranking:
    """The labels overrule `flags`. They may also teach that an entry is no proof."""
    ranking = NO_RANKING
    for _ in range(LABEL_ROUNDS):
        targets = pile.with_labels(flags)
        ranking = pile.rank(targets, LABEL_C, ranking)
        # An alarm raises F1 if its chance of being right is over half of F1.
        final = _cut_by_chance(ranking, pile.hits, targets, needed=max(pile.labelled_f1(flags) / 2, 0.2))
        flags = final.flags(pile.hits)
        if min(flags.sum(), (~flags).sum()) < 2 * FOLDS:
            break
    return final


def _cut_by_chance(ranking: Ranking, hits: np.ndarray, targets: np.ndarray, needed: float) -> Ranking:
    """Learn what a hit adds. Put the logit 0 where the share of targets falls below what is `needed`."""
    slope, bonus = LogisticRegression().fit(np.c_[ranking.logits, hits], targets).coef_[0]
    slope = max(slope, 0.1)
    logits = slope * ranking.logits + bonus * hits
    order = np.argsort(-logits)
    last_alarm = order[np.cumsum(targets[order] - needed).argmax()]
    return ranking.rescaled(slope, logits[last_alarm] / slope - 1e-6)._replace(entry_bonus=bonus)
