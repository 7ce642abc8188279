"""Topics whose harmless texts come from the same source, so that style cannot give them away."""

import csv
from collections.abc import Sequence
from functools import cache

from gcsa_lite.moderation.comments import as_comments, sms_messages
from gcsa_lite.resources import fetch, sha256
from gcsa_lite.text.spans import WholeText
from gcsa_lite.training.datasets import Twins

ONE_SITE = ("sms-gambling", "sms-invoices", "complaints")
_SPLIT_OF_BUCKET = ["train"] * 11 + ["dev"] * 3 + ["test"] * 6
_MOST_ON_TOPIC = {"train": 0.05, "dev": 0.1, "test": 0.1}


def _reviews(label: str) -> list[str]:
    with (fetch("waimai") / "reviews.csv").open(encoding="utf-8", newline="") as file:
        return [row["review"].strip() for row in csv.DictReader(file) if row["label"] == label]


def without_twins(on_topic: Sequence[str], others: Sequence[str]) -> dict[str, bool]:
    """Each text's label, in the order of their hashes, and less any twin of an earlier text."""
    labels, seen, kept = dict.fromkeys(others, False) | dict.fromkeys(on_topic, True), Twins(), {}
    for text in sorted(labels, key=sha256):
        if 4 <= len(text) <= 120 and not seen.has_twin(text):
            seen.add(text)
            kept[text] = labels[text]
    return kept


def split_of(labels: dict[str, bool], split: str) -> list[WholeText]:
    rows = [row for row in labels.items() if _SPLIT_OF_BUCKET[int(sha256(row[0]), 16) % 20] == split]
    on_topic, others = ([row for row in rows if row[1] == label] for label in (True, False))
    share = _MOST_ON_TOPIC[split]
    return as_comments([*on_topic[: round(len(others) * share / (1 - share))], *others])


@cache
def _labelled(topic: str) -> dict[str, bool]:
    if topic == "complaints":
        return without_twins(_reviews("0"), _reviews("1"))
    return without_twins(
        sms_messages(topic.removeprefix("sms-")), sms_messages("retail", "network", "other-adverts", "other")
    )


def one_site_comments(topic: str, split: str) -> list[WholeText]:
    return split_of(_labelled(topic), split)
