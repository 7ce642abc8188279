"""What two trials share, each of which needs one layer: their data, their training loop and their scores."""

import json
import random
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from gcsa_lite.charsets import read_text
from gcsa_lite.model.few_shot import Words
from gcsa_lite.resources import BUNDLED_DATA, fetch
from gcsa_lite.text.parsing import Parse, one_tree
from gcsa_lite.text.spans import Found, Span, characters, end_to_end

# Columns of Universal Propositions. After the last come the roles, in one column for each of the sentence's verbs.
_LEMMA, _HEAD, _RELATION, _IS_VERB, _ROLES = 2, 6, 7, 8, 10
_TRAIN_SENTENCES, _DEV_SENTENCES, _TEST_SENTENCES = 2600, 300, 800
_NEW_KINDS = ("game", "position", "scene", "job", "sport", "plant")  # three real ones, and three synthetic
# The spread over the fifths of the test texts shows their luck, which the verdicts need.
METRICS = ["f1", *(f"f1_on_fifth_{number}" for number in range(5))]


class Roles(NamedTuple):
    """`arguments` maps the number of each verb to the numbers of its arguments' head words."""

    tree: Parse
    arguments: dict[int, list[int]]


class Kinds(NamedTuple):
    text: str
    spans: dict[str, list[Span]]


def load_roles(real: bool = False) -> dict[str, list[Roles]]:
    """Train, dev and test. The `real` sentences are Universal Propositions', and the others our synthetic ones."""
    names = ("dev.conllu", "test.conllu")
    files = [fetch("up-chinese") / name for name in names] if real else [BUNDLED_DATA / "sample" / "roles.conllu"]
    return _dealt([sentence for file in files for sentence in _read_roles(file) if sentence.arguments])


def _read_roles(path: Path) -> Iterator[Roles]:
    for block in read_text(path).strip().split("\n\n"):
        rows = [line.split("\t") for line in block.splitlines() if not line.startswith("#")]
        forms = [row[_LEMMA] for row in rows]  # which have simplified characters
        verbs = [number for number, row in enumerate(rows) if row[_IS_VERB] == "Y"]
        arguments = {
            verb: [number for number, row in enumerate(rows) if row[column] != "_"]
            for column, verb in enumerate(verbs, start=_ROLES)
        }
        heads, relations = [int(row[_HEAD]) - 1 for row in rows], [row[_RELATION] for row in rows]
        yield Roles(one_tree("".join(forms), end_to_end(forms), heads, relations), arguments)


def load_kinds(real: bool = False) -> dict[str, list[Kinds]]:
    """The same for kinds of names. The `real` sentences are CLUENER's, whose own test split has no labels."""
    if not real:
        return _dealt(list(_read_kinds(BUNDLED_DATA / "sample" / "kinds.jsonl")))
    pool, test = (list(_read_kinds(fetch("cluener") / name)) for name in ("train.json", "dev.json"))
    test_texts = {sentence.text for sentence in test}
    pool = [sentence for sentence in pool if sentence.text not in test_texts]
    train, dev = pool[:_TRAIN_SENTENCES], pool[_TRAIN_SENTENCES:][:_DEV_SENTENCES]
    return {"train": train, "dev": dev, "test": test[:_TEST_SENTENCES]}


def _read_kinds(path: Path) -> Iterator[Kinds]:
    for row in map(json.loads, read_text(path).splitlines()):
        # Sentences that name a government body are left out, as the course holds no political terms.
        if "government" not in row["label"]:
            spans = {
                kind: [Span(first, last + 1) for places in names.values() for first, last in places]
                for kind, names in row["label"].items()
            }
            yield Kinds(row["text"], spans)


def trained_and_new(sentences: list[Kinds]) -> tuple[list[str], list[str]]:
    """The kinds to train on, and those that training must never meet."""
    kinds = sorted({kind for sentence in sentences for kind in sentence.spans})
    return [kind for kind in kinds if kind not in _NEW_KINDS], [kind for kind in _NEW_KINDS if kind in kinds]


def _dealt(sentences: list[Any]) -> dict[str, list[Any]]:
    random.Random(0).shuffle(sentences)
    return three_splits(sentences)


def three_splits(texts: list[Any], dev_from: float = 0.6, test_from: float = 0.7) -> dict[str, list[Any]]:
    first, second = round(dev_from * len(texts)), round(test_from * len(texts))
    return {"train": texts[:first], "dev": texts[first:second], "test": texts[second:]}


class Best(NamedTuple):
    f1: float
    threshold: float


class Answers(NamedTuple):
    """For each word: how many of its units are labelled, how many it has, and the number of its text."""

    labelled: Tensor
    lengths: Tensor
    text_of: Tensor

    @classmethod
    def in_characters(cls, words: Words, right: Found) -> "Answers":
        pairs = zip(map(characters, right), words.spans, strict=True)
        labelled = [len(places & characters([word])) for places, spans in pairs for word in spans]
        return cls(torch.tensor(labelled), torch.tensor([len(form) for form in words.forms]), words.text_of)

    def f1(self, flagged: Tensor, part: Tensor) -> float:
        total = self.labelled[part].sum() + self.lengths[flagged & part].sum()
        return float(2 * self.labelled[flagged & part].sum() / total.clamp(min=1))

    def scores(self, flagged: Tensor) -> dict[str, float]:
        fifth = 5 * self.text_of // (self.text_of.max() + 1)
        parts = [fifth >= 0, *(fifth == number for number in range(5))]
        return {metric: self.f1(flagged, part) for metric, part in zip(METRICS, parts, strict=True)}

    def best(self, logits: Tensor) -> Best:
        """To try every threshold at once, sort the words by their logits, and flag one more each time."""
        logits, order = logits.sort(descending=True)
        f1 = 2 * self.labelled[order].cumsum(0) / (self.labelled.sum() + self.lengths[order].cumsum(0))
        return Best(float(f1.max()), float(logits[f1.argmax()]))


def train_to_best(
    network: nn.Module, losses: Callable[[], Iterable[Tensor]], dev_f1: Callable[[], float], epochs: int, rate: float
) -> None:
    """`losses()` yields the loss of each batch of an epoch. The network is left frozen, as it was at its best."""
    optimizer, history = torch.optim.AdamW(network.parameters(), lr=rate, fused=True), []
    for _ in range(epochs):
        network.train()
        for loss in losses():
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        network.eval()
        with torch.no_grad():
            history.append(dev_f1())
        if history[-1] == max(history):
            best_weights = deepcopy(network.state_dict())
    network.load_state_dict(best_weights)
    network.requires_grad_(False)
