"""From a word list and texts, with or without labels on them, to a topic model and a report of how it went."""

import random
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import vstack
from sklearn.feature_extraction.text import TfidfVectorizer

from gcsa_lite.errors import GcsaError, log
from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.model.folder import FORMAT_VERSION, N_GRAMS, Config
from gcsa_lite.model.passages import LONGEST, cut
from gcsa_lite.moderation.self_training import Pile, Ranking, by_labels, by_list, labelled_f1
from gcsa_lite.moderation.suggestions import new_entries
from gcsa_lite.moderation.topic_model import LENGTH_POWER, TopicModel, as_one_line, ngrams
from gcsa_lite.progress import batches_of
from gcsa_lite.text.spans import Document, label_of
from gcsa_lite.text.words import Lexicon, stop_words

# These bound the time and the memory. Labelled texts are taken first.
MOST_TEXTS, MOST_CHARACTERS, _MOST_NGRAMS = 20_000, 2_000_000, 200_000
# A model, its verdicts on the texts that it learnt from, and, if it only looks up, the reason why.
Lesson = tuple[TopicModel, dict[str, bool], str]
# A clue is a text that holds an entry, or is labelled 1.
FEWEST_CLUES, FEWEST_OTHERS, FEWEST_LABELS = 10, 100, 10


def learn_topic(documents: Sequence[Document], lexicon: Lexicon, name: str, seed: int = 0) -> Lesson:
    labels = _distinct_passages(documents, matcher := Matcher(lexicon), seed)
    matches = matcher.find_in(texts := list(labels))
    # Sorted, since a set has another order in each process, and sums would then round differently.
    vectorizer = TfidfVectorizer(analyzer=lambda pair: sorted({ngram for ngram, _ in ngrams(*pair)}), norm=None)
    # The entries stand twice, so that their n-grams are kept. So does a blank, in case nothing else is.
    vectorizer.set_params(min_df=2, max_features=_MOST_NGRAMS).fit((text,) for text in [*texts, *[*lexicon, " "] * 2])

    def rows(texts_and_hidden: Any) -> Any:
        unscaled = vectorizer.transform(texts_and_hidden)
        return unscaled.multiply(np.power(unscaled.power(2).sum(axis=1) + 1e-9, -LENGTH_POWER / 2)).tocsr()

    visible, entries = rows(zip(texts)), [{match.entry for match in found} for found in matches]
    with_labels = partial(Pile, visible, rows(zip(texts, matches, strict=True)), entries, seed=seed)
    pile = with_labels(np.array([*labels.values()], float))
    ranking, shortfall = _ranking(pile, with_labels(np.full(len(texts), np.nan)))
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
    model = TopicModel(Config(format_version=FORMAT_VERSION, data=name, method=N_GRAMS, **keys), weights, lexicon)
    return model, dict(zip(texts, flags, strict=False)), shortfall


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
    log.info(
        "It looks most for %s. If that is not your topic, change the list or add labels.", " ".join(strongest[:12])
    )
    if 0 < np.nansum(pile.labels) < known.sum():
        scores = [labelled_f1(pile, each) for each in (flags, pile.hits)]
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
