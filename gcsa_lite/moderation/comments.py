"""Comments that are labelled as whole texts: COLD's, CHNCI's, and the topic benchmark."""

import csv
import io
import json
import random
import re
from collections.abc import Iterable, Iterator

import pandas as pd

from gcsa_lite.charsets import read_text
from gcsa_lite.files.labels import read_labelled
from gcsa_lite.files.word_lists import read_lexicon
from gcsa_lite.resources import BUNDLED_DATA, fetch, sha256
from gcsa_lite.text.spans import Document, WholeText, label_of
from gcsa_lite.text.words import Lexicon, fold, lines
from gcsa_lite.training.datasets import SPLITS, Twins

# CHNCI is split by news story, so that a test asks about subjects which training never met.
STORIES = {
    "train": ("film", "esports", "parking", "novelist"),
    "dev": ("payments", "cooking"),
    "test": ("shares", "football", "building-site", "air-fares", "housework"),
}
_SITE_MARKUP = re.compile(
    r"""
      \[em\].*?\[/em\] | \[[^][]{1,10}\]    # an emoticon in brackets
    | /[\u4e00-\u9fff]{1,2}(?![^/\s])       # an emoticon after a slash
    | (?:回复\s*)?@\S+                      # a mention
    | \?\?+                                 # what is left of an emoji in GBK
    """,
    re.VERBOSE,
)
_SHORTEST = 4
RESULTS = BUNDLED_DATA / "results" / "topics.csv"
TOPICS = ("gambling", "fraud")
_SPLIT_OF_DIGIT = ["test"] * 3 + ["dev"] + ["train"] * 6


def without_markup(texts: Iterable[str]) -> list[str]:
    """The distinct texts, less whatever would tell a model which site they come from. CHNCI has lost its emoji."""
    in_gbk = (text.encode("gbk", errors="ignore").decode("gbk") for text in texts)
    plain = dict.fromkeys(" ".join(_SITE_MARKUP.sub(" ", text).split()) for text in in_gbk)
    return [text for text in plain if len(text) >= _SHORTEST]


def chnci_comments(split: str, abusive: bool = False) -> list[str]:
    """Those on which all three labels agree."""
    agreed, texts = ("1", "1.0") if abusive else ("0", "0.0"), []
    for story in STORIES[split]:
        with (fetch("chnci") / f"{story}.csv").open(encoding="gb18030", newline="") as file:
            for row in csv.DictReader(file):
                if all(row[column] in agreed for column in ("label1", "label2", "label3")):
                    texts.append(row["content"])
    return without_markup(texts)


def cold_comments(split: str, benchmark: Iterable[Document]) -> Iterator[WholeText]:
    """In a random order, less the twins of the benchmark's texts and of their lines. `kind` is a comment's topic."""
    rows = list(csv.DictReader(io.StringIO(read_text(fetch("cold") / f"{split}.csv"))))
    random.Random(0).shuffle(rows)
    texts = {fold(document.text) for document in benchmark}
    twins = Twins(texts | {line.of(text) for text in texts for line in lines(text)})
    for number, row in enumerate(rows):
        if not twins.has_twin(fold(row["TEXT"])):
            yield WholeText(number, row["TEXT"], kind=row["topic"], label=row["label"] == "1")


def topic_lexicon(topic: str) -> Lexicon:
    """Thirty model-written entries."""
    return read_lexicon(BUNDLED_DATA / "topics" / f"{topic}.txt")


def topic_comments(topic: str, split: str) -> list[WholeText]:
    """ChineseHarm-bench's comments on the topic, among CHNCI's harmless ones."""
    labels = dict.fromkeys(chnci_comments(split), False) | dict.fromkeys(_on_topic(topic, split), True)
    return as_comments(labels.items())


def sample_comments(split: str) -> list[WholeText]:
    """Synthetic gambling adverts among synthetic harmless texts. A third are the test split, and the rest train."""
    sentences = [text for name in SPLITS for text in read_labelled(BUNDLED_DATA / "sample" / f"{name}.jsonl")]
    texts = [*read_labelled(BUNDLED_DATA / "topics" / "sample.csv"), *(text for text in sentences if not text.spans)]
    chosen = [text for number, text in enumerate(texts) if (number % 3 == 2) == (split == "test")]
    return as_comments((text.text, label_of(text)) for text in chosen)


def sms_messages(*kinds: str) -> list[str]:
    """They were published with spaces between their words."""
    files = ((fetch("fbs-sms") / f"{kind}.txt").read_text(encoding="utf-8") for kind in kinds)
    return ["".join(line.split()) for file in files for line in file.split("\n")]


def as_comments(labelled: Iterable[tuple[str, bool | None]]) -> list[WholeText]:
    """A hash gives their ids and their order."""
    comments = [WholeText(sha256(text)[-12:], text, label=label) for text, label in labelled]
    return sorted(comments, key=lambda comment: comment.id)


def _on_topic(topic: str, split: str) -> list[str]:
    """Adverts are posted again with small changes, so only the first of any twins is kept."""
    rows, seen, texts = json.loads(read_text(fetch("chineseharm") / f"{topic}.json")), Twins(), []
    for text in without_markup(row["文本"] for row in rows):
        if not seen.has_twin(text):
            seen.add(text)
            texts.append(text)
    return [text for text in texts if _SPLIT_OF_DIGIT[int(sha256(text), 16) % 10] == split]


def recorded_topic_results(split: str = "test") -> pd.DataFrame:
    """Those of `python -m benchmarks.topics`, which ship with the package."""
    return pd.read_csv(RESULTS).query("split == @split")
