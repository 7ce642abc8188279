"""Training a topic model: from texts to their n-grams, and from the rounds of self-training to a model."""

import os
import random
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import vstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import OneHotEncoder

from gcsa_lite.errors import GcsaError, log
from gcsa_lite.lookup.groups import names_in
from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.model.folder import FORMAT_VERSION, N_GRAMS, TopicConfig, refuse_if_it_has_learnt
from gcsa_lite.model.passages import LONGEST, cut
from gcsa_lite.model.topic_model import LENGTH_POWER, TopicModel, as_one_line, ngrams
from gcsa_lite.moderation.self_training import Pile, Ranking, by_alarms, by_labels, by_list
from gcsa_lite.moderation.suggestions import new_entries
from gcsa_lite.progress import batches_of
from gcsa_lite.resources import sha256
from gcsa_lite.text.spans import Document, Found, label_of
from gcsa_lite.text.words import Lexicon, fold, stop_words
from gcsa_lite.training.datasets import Dataset, is_too_small
from gcsa_lite.training.metrics import best_threshold, text_f1

# These bound the time and the memory. Labelled texts are taken first.
MOST_TEXTS, MOST_CHARACTERS, _MOST_NGRAMS = 20_000, 2_000_000, 200_000
# A clue is a text that holds an entry, or is labelled 1.
FEWEST_CLUES, FEWEST_OTHERS, FEWEST_LABELS = 10, 100, 10
FEWEST_HOLDERS = 5  # no run of characters that fewer texts hold is stored, since it could give a person away


class _Counts:
    """The texts' n-grams, weighted by their rarity. A group's name is left out, as it is no evidence."""

    def __init__(self, texts: Sequence[str], origins: Sequence[str], matches: Found, lexicon: Lexicon) -> None:
        listed, own = set(map(fold, lexicon)), [*lexicon, " "]  # the blank, in case nothing else is kept
        names, entries = names_in(texts, listed), list(zip(own, names_in(own, listed), strict=True))
        # Sorted, since a set has another order in each process, and sums would then round differently.
        vectorizer = TfidfVectorizer(analyzer=lambda pair: sorted({ngram for ngram, *_ in ngrams(*pair)}), norm=None)
        vectorizer.set_params(min_df=2, max_features=_MOST_NGRAMS)
        # The entries stand twice, so that their n-grams are kept.
        rows = vectorizer.fit_transform([*zip(texts, names, strict=True), *entries * 2])
        self.visible, self.of_entries = rows[: len(texts)], rows[-len(entries) :]
        self.hidden = vectorizer.transform(zip(texts, map(chain, names, matches), strict=True))
        by_origin = OneHotEncoder().fit_transform(np.array(origins)[:, None]).T @ self.visible
        self.common = (by_origin.getnnz(axis=0) >= FEWEST_HOLDERS) | (self.of_entries.getnnz(axis=0) > 0)
        self.ngrams, self.rarity = vectorizer.get_feature_names_out()[self.common], vectorizer.idf_[self.common]


def scaled(rows: Any) -> Any:
    return rows.multiply(np.power(rows.power(2).sum(axis=1) + 1e-9, -LENGTH_POWER / 2)).tocsr()


def learn_topic(documents: Sequence[Document], lexicon: Lexicon, name: str, seed: int = 0) -> tuple[TopicModel, str]:
    """The model, and, if it only looks up, the reason why."""
    matcher = Matcher(lexicon)
    labels, origins = _distinct_passages(documents, matcher, seed)
    texts = list(labels)
    matches = matcher.find_in(texts)
    entries, known = [{match.entry for match in found} for found in matches], np.array([*labels.values()], float)
    counts = _Counts(texts, origins, matches, lexicon)
    # The rounds may read rare n-grams, since only their alarms are kept. The model has only the common ones.
    with_rare = (scaled(counts.visible), scaled(counts.hidden))
    pile = Pile(scaled(counts.visible[:, counts.common]), scaled(counts.hidden[:, counts.common]), entries, known, seed)
    ranking, shortfall = _ranking(pile, lambda labels: Pile(*with_rare, entries, labels, seed))
    flags = pile.with_labels(ranking.flags(pile.hits)).tolist() if ranking else []
    if ranking:
        _report(pile, ranking, counts.ngrams)
    elif lexicon:
        # Only an entry reaches the threshold of 1. Other texts are graded by their likeness to the entries and clues.
        likeness = scaled(vstack([counts.of_entries, counts.visible[pile.clues]])[:, counts.common]).mean(axis=0).A1
        ranking = Ranking(4 * likeness / np.linalg.norm(likeness), -3, np.empty(0), entry_floor=1)
    else:
        raise GcsaError(f"nothing can be learnt from {name}: {shortfall}; add texts or labels, or give --lexicon")
    if not lexicon:
        for word, *_ in new_entries(texts, flags, {}, 30):
            holders = {origin for text, origin in zip(texts, origins, strict=True) if word in fold(text)}
            if len(holders) >= FEWEST_HOLDERS:
                lexicon = lexicon | {word: None}
    if not lexicon:
        raise GcsaError("no word stands out in the sensitive texts, so give a lexicon with --lexicon")
    keys: Any = {"ngrams": counts.ngrams.tolist(), "trained_entries": list(lexicon)}
    keys |= {"threshold": 1 if shortfall else 0.5, "longest_passage": LONGEST, "stop_words": sorted(stop_words())}
    numbers = {"rarity": counts.rarity, "spelling": ranking.weights, "bias": ranking.bias}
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


def _ranking(pile: Pile, with_rare: Callable[[np.ndarray], Pile]) -> tuple[Ranking | None, str]:
    if (clues := pile.clues.sum()) < FEWEST_CLUES:
        return None, f"{FEWEST_CLUES} texts must hold an entry or be labelled 1, and there are {clues}"
    if (others := (~pile.clues).sum()) < FEWEST_OTHERS:
        return None, f"only {others} texts seem harmless, and {FEWEST_OTHERS} are needed, so keep unlabelled rows too"
    for entry, count in Counter(entry for found in pile.entries if len(found) == 1 for entry in found).items():
        if count > clues / 2 and pile.is_labelled.sum() < FEWEST_LABELS:
            return None, f"most hits come from {entry} alone, so it would only learn that word's subject"
    # Left to the list alone, it finds again the border at which a sheet's doubtful rows were labelled.
    list_will_do = pile.hits.sum() >= FEWEST_CLUES and (~pile.hits).sum() >= FEWEST_OTHERS
    ignores_labels = list_will_do and pile.is_labelled.sum() >= FEWEST_LABELS
    ranking = by_list(with_rare(np.full_like(pile.labels, np.nan) if ignores_labels else pile.labels))
    if (pile.is_labelled if ranking else pile.labels == 1).sum() >= FEWEST_LABELS:
        return by_labels(pile, ranking.flags(pile.hits) if ranking else pile.hits), ""
    reason = f"the texts that hold an entry have no topic in common, and fewer than {FEWEST_LABELS} are labelled 1"
    return (by_alarms(pile, pile.with_labels(ranking.flags(pile.hits))), "") if ranking else (None, reason)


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


def _distinct_passages(documents: Sequence[Document], matcher: Matcher, seed: int) -> tuple[dict, list[str]]:
    """A very long text is read in parts, each with its label. Of a text's several labels, the last counts.

    The list has each part's origin. The parts of a text share it, as do copies that differ only in punctuation.
    """
    labels, origins = dict[str, bool | None](), {" ": ""}
    for document in documents:
        text, label = as_one_line(document.text), label_of(document)
        origin = sha256("".join(filter(str.isalnum, text)))
        for passage in (place.of(text) for place in cut(text, matcher.find_all)):
            labels[passage] = labels.get(passage) if label is None else label
            origins[passage] = origin
    random.Random(seed).shuffle(texts := sorted(labels))
    texts = sorted(texts, key=lambda text: labels[text] is None)[:MOST_TEXTS]
    texts = next(batches_of(texts, len, MOST_CHARACTERS), [])
    if len(texts) < len(labels):
        log.info("learning from a random %d of the %d distinct texts, labelled ones first", len(texts), len(labels))
    return {text: labels.get(text) for text in texts or " "}, [origins[text] for text in texts or " "]
