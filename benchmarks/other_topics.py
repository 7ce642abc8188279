"""The topic model beside lookup, on topics that are made up from the public data: python -m benchmarks.other_topics

A program chooses each topic's two lists from the labels of its dev split. Other topics from the same sources served for
tuning, and these did not. It rewrites data/results/other_topics.csv with the means over three seeds.
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from benchmarks.one_site import split_of, without_twins
from benchmarks.topics import SEEDS, texts_of, with_labels
from gcsa_lite import Detector
from gcsa_lite.moderation.comments import RESULTS, STORIES, cold_comments, sms_messages, without_markup
from gcsa_lite.moderation.topic_training import learn_topic
from gcsa_lite.resources import fetch
from gcsa_lite.text.spans import WholeText
from gcsa_lite.text.words import Lexicon, fold, segment
from gcsa_lite.training.metrics import text_f1
from tools.train_few_shot import cluener

TOPICS = ["sms:other-adverts", "story:esports", "story:parking", "story:film", "story:novelist", "story:housework"]
TOPICS += ["story:cooking", "names:game", "names:movie", "names:government", "offence:gender", "offence:race"]
ENTRIES, FEWEST_TEXTS, PRECISION = 30, 2, 0.8


def labelled(topic: str) -> dict[str, bool]:
    """One kind of SMS, one news story, one kind of name or of offence, among the rest of its source."""
    source, kind = topic.split(":")
    if source == "sms":
        kinds = {"gambling", "invoices", "retail", "network", "other-adverts", "other"}
        return without_twins(sms_messages(kind), sms_messages(*(kinds - {kind})))
    if source == "story":
        stories = {story for split in STORIES.values() for story in split}
        return without_twins(_story(kind), [text for other in stories - {kind} for text in _story(other)[:700]])
    if source == "names":
        rows = [(sentence.text, bool(sentence.spans)) for sentence in cluener(kind)[:8000]]
    else:
        comments = list(cold_comments("train", []))[:12_000]
        rows = [(c.text, bool(c.label)) for c in comments if c.kind == kind or not c.label]
    return without_twins(*([text for text, label in rows if label == wanted] for wanted in (True, False)))


def _story(name: str) -> list[str]:
    return without_markup(pd.read_csv(fetch("chnci") / f"{name}.csv", encoding="gb18030").content.dropna())


def word_lists(comments: Sequence[WholeText]) -> dict[str, Lexicon]:
    """Of the words that mostly stand in the topic's texts, the commonest, and as many at random."""
    on_topic, anywhere = Counter[str](), Counter[str]()
    for comment in comments:
        words = {fold(word.of(comment.text)) for word in segment(comment.text) if len(word) > 1}
        anywhere.update(words)
        on_topic.update(words if comment.label else [])
    precise = [word for word, count in on_topic.items() if count >= max(FEWEST_TEXTS, PRECISION * anywhere[word])]
    precise = sorted(filter(str.isalpha, precise), key=lambda word: (-on_topic[word], word))
    drawn = random.Random(0).sample(precise, min(ENTRIES, len(precise)))
    return {"commonest": dict.fromkeys(precise[:ENTRIES]), "random": dict.fromkeys(drawn)}


def runs(topic: str) -> Iterator[dict[str, object]]:
    labels = labelled(topic)
    pile, dev, test = (split_of(labels, split) for split in ("train", "dev", "test"))
    truth, texts = [bool(comment.label) for comment in test], texts_of(test)
    for name, lexicon in word_lists(dev).items():
        lookup = text_f1(truth, list(map(bool, Detector.from_lexicon(lexicon).detect(texts))))
        for seed in SEEDS:
            model, _ = learn_topic(with_labels(pile), lexicon, topic, seed)
            f1 = text_f1(truth, [bool(spans) for spans, _ in model.judge(texts)])
            yield {"topic": topic, "list": name, "lookup": lookup, "topic model": f1}


if __name__ == "__main__":
    table = pd.DataFrame(row for topic in TOPICS for row in runs(topic))
    groups = table.groupby(["topic", "list"], sort=False)
    means = groups.mean().assign(worst=groups["topic model"].min())
    means.round(4).to_csv(RESULTS.with_name("other_topics.csv"), lineterminator="\n")
