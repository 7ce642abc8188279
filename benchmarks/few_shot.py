"""Usage: python -m benchmarks.few_shot [dev]

From 30 entries and unlabelled texts, find the other words of their kind. No label of these four kinds is learnt from.
The test's figures become the rows of the experiment `few-shot` in data/results/cpu.csv. Dev's are only printed.
"""

import random
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean

import pandas as pd
import torch
from torch import Tensor

from benchmarks.papers_network import PapersNetwork
from gcsa_lite import Detector
from gcsa_lite.errors import log
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.few_shot import SIMILARITIES, FewShotGCN
from gcsa_lite.model.guessing import FewShotModel
from gcsa_lite.model.kinds import learn_kinds, read_pile
from gcsa_lite.moderation.list_training import best_guesses, passages_of
from gcsa_lite.reproduction.counting import COLUMNS
from gcsa_lite.reproduction.results import read_results
from gcsa_lite.text.spans import Document, characters
from gcsa_lite.training.datasets import load_dataset
from gcsa_lite.training.metrics import f1
from tools.train_few_shot import cluener, draw_list, labelled_counts, make_episodes, train_network

RESULTS = Path(__file__).parents[1] / "data" / "results" / "cpu.csv"
TASKS, SEEDS, LISTS, TOP = ("game", "position", "scene", "abuse"), range(3), range(3), 50


class WithoutGCN(FewShotGCN):
    def forward(self, x: Tensor, text_of: Tensor) -> Tensor:
        return super().forward(x, torch.arange(len(x)))  # each word is a text of its own


class WithoutAttention(FewShotGCN):
    def forward(self, x: Tensor, text_of: Tensor) -> Tensor:
        return super().forward(x * (torch.arange(x.shape[1]) != SIMILARITIES - 1), text_of)


class Cosine(FewShotGCN):
    """Only the cosine to the entries' mean. Training finds a slope and a bias, so that the same cut suits it."""

    def __init__(self) -> None:
        super().__init__()
        self.output = torch.nn.Linear(1, 1)

    def forward(self, x: Tensor, text_of: Tensor) -> Tensor:
        return 5 * self.output(x[:, :1]).squeeze(1)  # small weights reach their values within the training


DESIGNS = {"cosine": Cosine, "no GCN": WithoutGCN, "no attention": WithoutAttention, "gcsa-fewshot": FewShotGCN}


def splits(task: str) -> dict[str, Sequence[Document]]:
    if task == "abuse":
        dataset = load_dataset("toxirewrite")
        return {"pile": dataset.train, "dev": dataset.dev, "test": dataset.test}
    return {"pile": cluener(task)[:2600], "dev": cluener(task)[2600:3400], "test": cluener(task, "dev.json")}


def share_right(pile: Sequence[Document], entries: Sequence[str], suggested: Sequence[str]) -> float:
    """A suggestion is right if it is new, and at least half of its occurrences in the pile are labelled."""

    def is_right(word: str) -> bool:
        if any(word in entry.lower() or entry.lower() in word for entry in entries):
            return False
        pattern = re.compile(re.escape(word), re.IGNORECASE)
        places = [(text, range(*found.span())) for text in pile for found in pattern.finditer(text.text)]
        return bool(places) and mean(characters(text.spans).issuperset(place) for text, place in places) >= 0.5

    return sum(map(is_right, suggested)) / TOP


def rows(split: str, networks: dict[tuple[str, int], FewShotGCN], encoder: Encoder) -> Iterator[tuple]:
    """In results.csv, a row's `fold` is the number of its list."""
    papers = PapersNetwork(encoder, SEEDS)
    for task in TASKS:
        documents, test = splits(task)["pile"], splits(task)[split]
        lists = [draw_list(labelled_counts(documents), 30, random.Random(number)) for number in LISTS]
        passages, sample = passages_of([document.text for document in documents], {})
        pile, texts = read_pile(sample, encoder), [document.text for document in test]
        for number, entries in enumerate(lists):
            lexicon = dict.fromkeys(entries)
            of_lookup = f1(test, Detector.from_lexicon(entries).detect(texts))
            yield "few-shot", "lookup", 1, 0, f"f1_{task}", of_lookup, number
            yield "few-shot", "lookup", 1, 0, f"new_words_{task}", 0, number
            for seed, value in papers.f1_by_seed(entries, splits(task)["dev"], test).items():
                yield "few-shot", "gcsa-sigmoid", 1, seed, f"f1_{task}", value, number
            for (method, seed), network in networks.items():
                kinds = learn_kinds(lexicon, pile, network, passages[len(sample) :])
                detector = Detector(FewShotModel(lexicon, kinds, network, pile.whitening, encoder, cache=True))
                right = share_right(documents, entries, [word for word, *_ in best_guesses(detector, sample, TOP)])
                yield "few-shot", method, 1, seed, f"f1_{task}", f1(test, detector.detect(texts)), number
                yield "few-shot", method, 1, seed, f"new_words_{task}", right, number


def main(split: str = "test") -> None:
    log.setLevel("WARNING")
    episodes = make_episodes(encoder := Encoder())
    networks = {(name, seed): train_network(episodes, seed, DESIGNS[name]) for name in DESIGNS for seed in SEEDS}
    results = pd.DataFrame(rows(split, networks, encoder), columns=COLUMNS)
    print(results.pivot_table("value", "method", "metric", sort=False).round(3).to_string())
    if split == "test":
        others = read_results(RESULTS).query("experiment != 'few-shot'")
        pd.concat([others, results.round(4)]).to_csv(RESULTS, index=False, lineterminator="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
