"""Measures each way of learning a topic, on the topic benchmark: python -m benchmarks.topics

It adds a row to data/results/topics.csv for each run, and skips those that are there. Delete the file to start anew.
"""

import logging
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from statistics import mean

import pandas as pd

from gcsa_lite import Detector
from gcsa_lite.model import Encoder, variant
from gcsa_lite.moderation import (
    LAYERS,
    RESULTS,
    TOPICS,
    VOTES,
    Lesson,
    learn_topic,
    new_entries,
    outcome,
    topic_comments,
    topic_lexicon,
    train_pupil,
)
from gcsa_lite.text import Span, WholeText
from gcsa_lite.training import Settings

PUPILS = {
    "gcsa": Settings(),
    "gcsa, with spaCy's trees": Settings(parser="spacy"),
    "gcsa, without the GCN": Settings(method=variant("gcsa", without=["GCN"])),
    "gcsa, without attention": Settings(method=variant("gcsa", without=["attention"])),
}

Search = Callable[[Sequence[str]], Sequence[Sequence[Span]]]
comments = cache(topic_comments)


def with_labels_hidden(comments: Sequence[WholeText], shown: int = 0) -> list[WholeText]:
    """All but the first `shown`."""
    return [*comments[:shown], *(replace(comment, label=None) for comment in comments[shown:])]


def thinned(comments: Sequence[WholeText], share: float, seed: int = 0) -> list[WholeText]:
    """With so few comments on the topic that they are this share of all."""
    on_topic = [comment for comment in comments if comment.label]
    kept = set(random.Random(seed).sample(on_topic, round((len(comments) - len(on_topic)) * share / (1 - share))))
    return [comment for comment in comments if not comment.label or comment in kept]


def training_texts(topic: str, given: str) -> list[WholeText]:
    texts = comments(topic, "train")
    if given in ("thinned", "absent"):
        texts = thinned(texts, 0.02 if given == "thinned" else 0)
    return with_labels_hidden(texts, 300 if given == "300 labels" else 0)


@cache
def lesson(topic: str, given: str, votes: tuple[float, float]) -> Lesson:
    return learn_topic(training_texts(topic, given), topic_lexicon(topic), Encoder(layers=LAYERS), topic, votes=votes)


def topic_model(topic: str, given: str, votes: tuple[float, float] = VOTES) -> Search:
    return partial(lesson(topic, given, votes).model.detect, cache=True)


def lookup(topic: str) -> Search:
    return Detector.from_lexicon(topic_lexicon(topic)).detect


def with_suggestions(topic: str) -> Search:
    """As `gcsa suggest` finds them: from what the finished model flags."""
    texts, lexicon = sorted(comment.text for comment in comments(topic, "train")), topic_lexicon(topic)
    flags = list(map(bool, topic_model(topic, "the list")(texts)))
    return Detector.from_lexicon([*lexicon, *(new.entry for new in new_entries(texts, flags, lexicon, 50))]).detect


def pupil(topic: str, settings: Settings) -> Search:
    model = train_pupil(lesson(topic, "the list", VOTES).verdicts, topic_lexicon(topic), topic, settings)
    return partial(model.detect, cache=True)


def runs() -> Iterator[tuple[str, str, str, Callable[[], Search]]]:
    for topic in TOPICS:
        yield topic, "the list", "lookup", partial(lookup, topic)
        for given in ("the list", "300 labels", "thinned", "absent"):
            yield topic, given, "two views", partial(topic_model, topic, given)
        yield topic, "the list", "n-grams alone", partial(topic_model, topic, "the list", (1, 0))
        yield topic, "the list", "BERT alone", partial(topic_model, topic, "the list", (0, 1))
        yield topic, "the list", "lookup with 50 suggestions", partial(with_suggestions, topic)
    for method, settings in PUPILS.items():
        for topic in TOPICS:
            yield topic, "the list", method, partial(pupil, topic, settings)


def measure(search: Search, topic: str, split: str) -> dict[str, object]:
    """`covered` is the mean share of a flagged text that its spans cover."""
    texts = comments(topic, split)
    found = search([comment.text for comment in texts])
    result = outcome([bool(comment.label) for comment in texts], list(map(bool, found)))
    row: dict[str, object] = {"split": split}
    for name in ("precision", "recall", "f1", "false_alarms"):
        row[name] = rate.value if (rate := getattr(result, name)) else None
    covered = [sum(map(len, spans)) / len(comment.text) for comment, spans in zip(texts, found, strict=True) if spans]
    low, high = result.f1[1:] if result.f1 else (None, None)
    return row | {"f1_low": low, "f1_high": high, "covered": mean(covered) if covered else None}


def main() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("gcsa_lite").setLevel(logging.INFO)
    rows = pd.read_csv(RESULTS).to_dict("records") if RESULTS.exists() else []
    for topic, given, method, make in runs():
        name = {"topic": topic, "given": given, "method": method}
        if not any(name.items() <= row.items() for row in rows):
            search = make()
            rows += [name | measure(search, topic, split) for split in ("dev", "test")]
            pd.DataFrame(rows).round(4).to_csv(RESULTS, index=False, lineterminator="\n")
    print(pd.DataFrame(rows).round(3).to_string(index=False))


if __name__ == "__main__":
    main()
