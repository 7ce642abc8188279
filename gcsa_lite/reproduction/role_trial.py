"""Notebook 09's trial, which needs a graph: find the arguments of a marked verb."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader

from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.features import edges, relation_labels
from gcsa_lite.reproduction.trials import Answers, load_roles, train_to_best
from gcsa_lite.text.parsing import ROOT, Parse, load_parser
from gcsa_lite.text.spans import Span

DISTANCES = {"1": (1, 1), "2": (2, 2), "3–4": (3, 4), "5–8": (5, 8), "9+": (9, 999)}
_RANGES = {"far_f1": (5, 999)} | {f"f1_at_{name}": ends for name, ends in DISTANCES.items()}
_FEWEST_ARGUMENTS = 5  # fewer would say nothing


class RoleTrial:
    """Sentences with several trees and two sorts of vector. The split `own` has the synthetic dev sentences."""

    def __init__(self, real: bool, encoder: Encoder, parser: str) -> None:
        self.splits = load_roles(real) | {"own": load_roles()["dev"]}
        self.seeds, self.batch_size = range(3 if real else 1), 32 if real else 8
        given = [sentence.tree for split in self.splits.values() for sentence in split]
        self.trees = {"none": [replace(tree, heads=(ROOT,) * len(tree.words)) for tree in given]}
        self.trees |= {"chain": _parsed(given, "chain"), "gold" if real else "parsed": given}
        if real and (parsed := _parsed(given, parser)):
            self.trees["parsed"] = parsed
        table = torch.layer_norm(encoder.bert.get_input_embeddings().weight, [encoder.size]).cpu()
        self.vectors: dict[str, list[Tensor]] = {"static": [], "bert": []}
        for tree, encoding in zip(given, encoder.stream([tree.text for tree in given]), strict=True):
            self.vectors["bert"].append(encoding.word_vectors(tree.words))
            self.vectors["static"].append(replace(encoding, vectors=table[encoding.ids]).word_vectors(tree.words))
        self._scores: dict[tuple[str, int], dict[str, float]] = {}
        self._on_own: dict[str, list[Tensor]] = {}

    def graphs(self, tree: str, vectors: str = "static") -> dict[str, list[Data]]:
        """One for each verb. `distance` counts the words from it, and `y` is 1 for its arguments."""
        relations, inputs = relation_labels(self.trees[tree]), zip(self.trees[tree], self.vectors[vectors], strict=True)
        graphs: dict[str, list[Data]] = {split: [] for split in self.splits}
        for split, sentences in self.splits.items():
            for sentence, (parse, x) in zip(sentences, inputs, strict=False):
                (edge_index, edge_type), words = edges(parse, relations), torch.arange(len(x))
                for verb, arguments in sentence.arguments.items():
                    y = torch.isin(words, torch.tensor(arguments)).float()
                    graphs[split].append(Data(x, edge_index, y=y, edge_type=edge_type, distance=(words - verb).abs()))
        return graphs

    def run(self, method: str, make: Callable[[int, int], nn.Module], tree: str, vectors: str = "static") -> None:
        """Train `make(size, relations)` with each seed, and keep its scores. A tree that we lack is passed over."""
        if tree not in self.trees:
            return
        graphs = self.graphs(tree, vectors)
        test = Batch.from_data_list(graphs["test"])
        for seed in self.seeds:
            torch.manual_seed(seed)
            network = make(test.x.shape[1], len(relation_labels(self.trees[tree])))
            threshold = self._train(network, graphs)
            flagged, answers = network(test) >= threshold, _answers(test)
            scores = self._scores[method, seed] = answers.scores(flagged)
            for metric, (nearest, furthest) in _RANGES.items():
                part = (nearest <= test.distance) & (test.distance <= furthest)
                if test.y[part].sum() >= _FEWEST_ARGUMENTS:
                    scores[metric] = answers.f1(flagged, part)
        self._on_own[method] = [network(Batch.from_data_list([graph])) >= threshold for graph in graphs["own"]]

    def _train(self, network: nn.Module, graphs: dict[str, list[Data]]) -> float:
        """Dev chooses the epoch, and the threshold, which is returned."""
        dev, loader = Batch.from_data_list(graphs["dev"]), DataLoader(graphs["train"], self.batch_size, shuffle=True)
        train_to_best(
            network,
            lambda: (binary_cross_entropy_with_logits(network(batch), batch.y) for batch in loader),
            lambda: _answers(dev).best(network(dev)).f1,
            epochs=10,
            rate=5e-3,
        )
        return _answers(dev).best(network(dev)).threshold

    @property
    def results(self) -> pd.DataFrame:
        """With the columns of results.csv."""
        rows = [("roles", *run, *score) for run, scores in self._scores.items() for score in scores.items()]
        return pd.DataFrame(rows, columns=["experiment", "method", "seed", "metric", "value"])

    def errors(self, method: str) -> tuple[list[tuple[str, str, list[Span]]], list[list[Span]]]:
        """On our own sentences, which have glosses. Each row has the verb, the text and the answer. Then the labels."""
        rows, labels = [], []
        questions = [(tree, *question) for tree, arguments in self.splits["own"] for question in arguments.items()]
        for (tree, verb, right), flagged in zip(questions, self._on_own[method], strict=True):
            if (found := flagged.nonzero().flatten().tolist()) != right:
                rows.append((tree.forms[verb], tree.text, [tree.words[word] for word in found]))
                labels.append([tree.words[word] for word in right])
        return rows, labels


def _parsed(trees: Sequence[Parse], parser: str) -> list[Parse]:
    """The same words with this parser's arcs. Stored trees cannot give those."""
    if not (attach := load_parser(parser).attach):
        return []
    pairs = zip(trees, attach([tree.forms for tree in trees]), strict=True)
    return [replace(tree, heads=tuple(arcs.heads), relations=tuple(arcs.relations)) for tree, arcs in pairs]


def _answers(batch: Batch) -> Answers:
    return Answers(batch.y, torch.ones_like(batch.y), batch.batch)
