"""The topic model beside lookup and a baseline, on five topics: python -m benchmarks.topics

It rewrites data/results/topics.csv with the means over three seeds.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from benchmarks.one_site import ONE_SITE, one_site_comments
from gcsa_lite import Detector
from gcsa_lite.moderation import topic_comments, topic_lexicon
from gcsa_lite.moderation.comments import RESULTS, TOPICS
from gcsa_lite.moderation.evaluation import outcome
from gcsa_lite.moderation.reviewing import rows_to_label
from gcsa_lite.moderation.topic_training import learn_topic
from gcsa_lite.text.spans import WholeText

SEEDS, LABELS, RARE = (0, 1, 2), 200, 0.02


@cache
def comments(topic: str, split: str) -> list[WholeText]:
    return (one_site_comments if topic in ONE_SITE else topic_comments)(topic, split)


def texts_of(comments: Sequence[WholeText]) -> list[str]:
    return [comment.text for comment in comments]


def thinned(comments: Sequence[WholeText], seed: int) -> list[WholeText]:
    """With so few comments on the topic that they are RARE among all."""
    on_topic = [comment for comment in comments if comment.label]
    kept = set(random.Random(seed).sample(on_topic, round((len(comments) - len(on_topic)) * RARE / (1 - RARE))))
    return [comment for comment in comments if not comment.label or comment in kept]


def baseline(pile: Sequence[WholeText], lookup: Detector, test: Sequence[str], seed: int) -> list[bool]:
    """TF-IDF on characters and pairs, and a logistic regression. Where a text has no label, lookup gives it one."""
    found = zip(pile, lookup.detect(texts_of(pile)), strict=True)
    targets = [bool(spans) if comment.label is None else comment.label for comment, spans in found]
    rows = (vectorizer := TfidfVectorizer(analyzer="char", ngram_range=(1, 2))).fit_transform(texts_of(pile))
    model, folds = LogisticRegression(C=10, class_weight="balanced"), StratifiedKFold(shuffle=True, random_state=seed)
    unseen = cross_val_predict(model, rows, targets, cv=folds, method="decision_function")
    precision, recall, thresholds = precision_recall_curve(targets, unseen)
    threshold = thresholds[np.argmax((precision * recall / (precision + recall + 1e-9))[:-1])]
    return (model.fit(rows, targets).decision_function(vectorizer.transform(test)) >= threshold).tolist()


def with_labels(pile: Sequence[WholeText], shown: Sequence[int] = ()) -> list[WholeText]:
    return [comment if number in shown else replace(comment, label=None) for number, comment in enumerate(pile)]


def piles(topic: str, seed: int) -> Iterator[tuple[str, list[WholeText], list[WholeText]]]:
    """What each run is given, and what it is tested on."""
    pile, test = comments(topic, "train"), comments(topic, "test")
    yield "the list", with_labels(pile), test
    yield "a rare topic", with_labels(thinned(pile, seed)), thinned(test, seed)
    judged = learn_topic(with_labels(pile), topic_lexicon(topic), topic, seed)[0].judge(texts_of(pile))
    best_first = sorted(range(len(pile)), key=lambda number: -judged[number].score)
    picked = list(rows_to_label(texts_of(pile), judged, LABELS))
    for name, shown in (("picked", picked), ("top", best_first[:LABELS]), ("first", range(LABELS))):
        yield f"{LABELS} labels, {name}", with_labels(pile, shown), test


def runs(topic: str, seed: int) -> Iterator[dict[str, object]]:
    lookup = Detector.from_lexicon(lexicon := topic_lexicon(topic))
    for given, pile, test in piles(topic, seed):
        flags = {
            "lookup": list(map(bool, lookup.detect(texts := texts_of(test)))),
            "baseline": baseline(pile, lookup, texts, seed),
            "topic model": [bool(spans) for spans, _ in learn_topic(pile, lexicon, topic, seed)[0].judge(texts)],
        }
        for method, flagged in flags.items():
            result = outcome([bool(comment.label) for comment in test], flagged)
            row = {"topic": topic, "given": given, "method": method, "split": "test"}
            rates = {name: getattr(result, name) for name in ("precision", "recall", "f1", "false_alarms")}
            values = {name: rate and rate.value for name, rate in rates.items()}
            yield row | values | {"f1_low": rates["f1"].low, "f1_high": rates["f1"].high}


if __name__ == "__main__":
    table = pd.DataFrame(row for topic in (*ONE_SITE, *TOPICS) for seed in SEEDS for row in runs(topic, seed))
    groups = table.groupby(["topic", "given", "method", "split"], sort=False)
    groups.mean().assign(worst_f1=groups.f1.min()).round(4).to_csv(RESULTS, lineterminator="\n")
