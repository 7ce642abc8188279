"""Labelled texts, split for training, with the lexicon that goes with them; and the profiles that choose among them."""

import json
import random
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from gcsa_lite.charsets import read_text
from gcsa_lite.errors import GcsaError, log
from gcsa_lite.files.labels import read_labelled
from gcsa_lite.files.word_lists import starter_lexicon
from gcsa_lite.resources import BUNDLED_DATA, fetch, manifest, sha256
from gcsa_lite.text.spans import Document, Span, WholeText, label_of
from gcsa_lite.text.words import Lexicon, fold, make_lexicon
from gcsa_lite.training.metrics import labelled_words

PAPER_SENTENCE = "玛格丽特·福特是位精神分析专家, 为帮助病人比利, 她实地深入赌场了解赌徒的心理状况。"
SPLITS = ("train", "dev", "test")
FEWEST_IN_DEV = 20

# A data set's name, one file of labelled texts, or a file for each of the SPLITS.
Data = str | Path | Mapping[str, str | Path]
_SPLIT_OF_DIGIT = ["test"] * 2 + ["dev"] + ["train"] * 7


@dataclass(frozen=True, repr=False)
class Dataset:
    """`hints` are words worth a look, which are no entries. `hide_own_labels` suits a lexicon made of labels.

    `everyday` texts are harmless and unlike the rest. The threshold is raised until few of them are flagged.
    `lowest_threshold` keeps a very small dev split from choosing a rash one.
    """

    name: str
    train: list[Document]
    dev: list[Document]
    test: list[Document]
    lexicon: Lexicon
    hints: Sequence[str] = ()
    hide_own_labels: bool = True
    everyday: Sequence[str] = ()
    lowest_threshold: float = 0

    @property
    def known_words(self) -> set[str]:
        """A word is unseen if it is neither labelled in training nor in the lexicon."""
        return labelled_words(self.train) | {entry.lower() for entry in self.lexicon}

    @property
    def has_lexicon_of_labels(self) -> bool:
        return self.lexicon == lexicon_from_labels(self.train)


def load_dataset(data: Data = "sample", *, lexicon: Lexicon | None = None) -> Dataset:
    """`sample`, `toxirewrite`, or files that `read_labelled` reads. One file alone has no test split."""
    if isinstance(data, Mapping):
        if set(data) != set(SPLITS):
            raise GcsaError(f"give a file for each of train, dev and test, and not for {', '.join(data) or 'none'}")
        sources, splits = dict(data), {name: _with_spans(data[name]) for name in SPLITS}
    else:
        sources, splits = dict.fromkeys(SPLITS, data), _read_splits(str(data))
    for name, documents in splits.items():
        if not any(document.spans for document in documents):
            raise GcsaError(f"{sources[name]}: no {name} text has a labelled span")
    lexicon = lexicon or (starter_lexicon() if data == "sample" else lexicon_from_labels(splits["train"]))
    hints = public_words("sexhatelex", "ldnoobw") if data == "toxirewrite" else []
    return Dataset(Path(sources["train"]).name, splits["train"], splits["dev"], splits.get("test", []), lexicon, hints)


def _read_splits(data: str) -> dict[str, list[Document]]:
    if data == "sample":
        return {name: read_labelled(BUNDLED_DATA / "sample" / f"{name}.jsonl") for name in SPLITS}
    if data == "toxirewrite":
        return _toxirewrite_splits(fetch(data) / "ToxiRewriteCN.json")
    check_exists(data)
    return split_off_dev(_with_spans(data), data)


def check_exists(data: str) -> None:
    if not Path(data).exists() and data != "-":
        raise GcsaError(f"cannot read {data}: No such file, and the only data sets by name are sample and toxirewrite")


def _with_spans(path: str | Path) -> list[Document]:
    documents = read_labelled(path)
    if lacking := next((text for text in documents if isinstance(text, WholeText) and text.label is not False), None):
        raise GcsaError(f'{path}: the text {lacking.id} has no "spans"; write [] for a clean text')
    return documents


def public_words(*names: str) -> list[str]:
    """The folded words of some public word lists, less single characters."""
    files = [fetch(name) / file for name in names for file in manifest()[name]["files"]]
    words = {fold(word).strip() for file in files for word in re.split("[,\n]", read_text(file))}
    return sorted(word for word in words if len(word) > 1)


def split_off_dev(documents: list[Document], data: str) -> dict[str, list[Document]]:
    """A tenth of the labelled texts and a tenth of the clean ones. Copies of a text stay together."""
    labelled = sorted({document.text for document in documents if document.spans})
    clean = sorted({document.text for document in documents if not label_of(document)}.difference(labelled))
    if len(labelled) < 2:
        raise GcsaError(f"{data}: at least two texts need a labelled span, so that one can be held out as dev")
    pick = random.Random(0).sample
    held_out = {*pick(labelled, max(1, round(len(labelled) / 10))), *pick(clean, round(len(clean) / 10))}
    return {
        "train": [document for document in documents if document.text not in held_out],
        "dev": [document for document in documents if document.text in held_out],
    }


def lexicon_from_labels(documents: Sequence[Document]) -> Lexicon:
    # A single character is found inside too many innocent words.
    entries = sorted(word for word in labelled_words(documents) if len(word.strip()) > 1)
    if not entries:
        raise GcsaError("no labelled word has two characters or more, so give a lexicon with --lexicon")
    return make_lexicon(entries)


def thread_digit(text: str) -> int:
    """A digit that depends only on the first line, which the replies to one post share."""
    return int(sha256(text.partition("\n")[0]), 16) % 10


def _label_spans(comment: str, labels: list[str]) -> tuple[Span, ...]:
    places: set[tuple[int, int]] = set()
    for label in labels:
        # Where a label is not in the comment, it is usually a list of several words.
        for word in filter(None, [label] if label in comment else re.split("[ ,，、]", label)):
            places.update(found.span() for found in re.finditer(re.escape(word), comment))
    return tuple(Span(*place) for place in sorted(places))


def _toxirewrite_splits(path: Path) -> dict[str, list[Document]]:
    """The benchmark: ToxiRewriteCN's abusive comments and their neutral rewrites, split three ways."""
    rows = json.loads(path.read_text(encoding="utf-8"))
    splits: dict[str, list[Document]] = {}
    earlier: list[dict[str, Any]] = []
    for split in ("train", "dev", "test"):
        rewrites, comments = {row["neutral"] for row in earlier}, Twins(row["toxic"] for row in earlier)
        splits[split] = []
        for number, row in enumerate(rows):
            if _SPLIT_OF_DIGIT[thread_digit(row["toxic"])] != split:
                continue
            spans = _label_spans(row["toxic"], row["toxic_words"])
            # The source repeats some comments in disguise, which would leak from one split to the next.
            if spans and row["neutral"] not in rewrites and not comments.has_twin(row["toxic"]):
                earlier.append(row)
                splits[split].append(Document(f"{number}-toxic", row["toxic"], spans))
                splits[split].append(Document(f"{number}-neutral", row["neutral"]))
    return splits


class Twins:
    """Twins are texts that share half their character pairs. A twin in training gives a test text away.

    The texts are indexed by their pairs, so that a new text meets only those that share one.
    """

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._texts_with: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._sizes: list[int] = []
        for text in texts:
            self.add(text)

    def add(self, text: str) -> None:
        pairs = set(pairwise(text))
        for pair in pairs:
            self._texts_with[pair].append(len(self._sizes))
        self._sizes.append(len(pairs))

    def has_twin(self, text: str) -> bool:
        pairs = set(pairwise(text))
        shared = Counter(number for pair in pairs for number in self._texts_with.get(pair, ()))
        return any(3 * count >= len(pairs) + self._sizes[number] for number, count in shared.items())


@dataclass(frozen=True, kw_only=True)
class Profile:
    """With a `dry_run`, all experiments but the benchmark get one epoch on a few texts, just to show that they run.

    `sentences` get planted words. `articles` and COLD's `comments` test for false alarms. None means all of them.
    Word trees of up to `tree_entries` entries are timed in so many rounds of `timings`.
    """

    data: str
    layers: int
    epochs: int = 30
    dry_run: bool = False
    seeds: tuple[int, ...] = (0, 1, 2)
    sentences: int | None = None
    articles: int | None = None
    comments: int | None = None
    folds: int = 5
    tree_entries: int = 300_000
    timings: int = 9

    @property
    def is_public(self) -> bool:
        return self.data != "sample"


def get_profile(name: str) -> Profile:
    """A profile is only a set of sizes, so one code path serves them all."""
    profiles = tomllib.loads(read_text(BUNDLED_DATA / "profiles.toml"))
    if name not in profiles:
        raise GcsaError(f"there is no profile called {name!r}; choose from {', '.join(profiles)}")
    return Profile(**profiles[name] | {"seeds": tuple(profiles[name]["seeds"])})


def fetch_study_data() -> None:
    """All that the public profiles read, so that a download does not fail an hour into a run."""
    word_lists = ("sexhatelex", "ldnoobw", "paper-lexicon")
    for name in ("toxirewrite", *word_lists, "cold", "thucnews", "chnci", "chineseharm", "ud-gsdsimp"):
        fetch(name)


def is_too_small(dev: Sequence[Document]) -> bool:
    sensitive = sum(bool(label_of(text)) for text in dev)
    if sensitive < FEWEST_IN_DEV:
        problem = f"dev has only {sensitive} sensitive texts, too few to choose a threshold by"
        log.warning("Warning: %s, so a cautious one is used. Check it with gcsa evaluate on other texts.", problem)
    return sensitive < FEWEST_IN_DEV
