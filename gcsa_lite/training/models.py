"""From a data set to a trained model, with its threshold chosen on dev."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import joblib
import numpy as np
from accelerate.utils import set_seed
from torch import nn

from gcsa_lite.errors import GcsaError, log
from gcsa_lite.model.encoder import Encoder, choose_device, count_layers
from gcsa_lite.model.features import collate
from gcsa_lite.model.networks import UpperLayers, variant
from gcsa_lite.model.pipeline import Model
from gcsa_lite.text.parsing import load_parser
from gcsa_lite.training.datasets import Dataset
from gcsa_lite.training.examples import Examples, Scored, make_examples
from gcsa_lite.training.loop import Epoch, fit, processes
from gcsa_lite.training.metrics import THRESHOLDS, best_threshold, f1
from gcsa_lite.training.settings import Settings

EVERYDAY_ALARMS = 0.025
_FOLDERS = ("text", "lookup", "model", "training", "moderation", "reproduction")
_SOURCE = [file.read_bytes() for name in _FOLDERS for file in sorted(Path(__file__).parents[1].glob(f"{name}/*.py"))]


def fingerprint(*values: object) -> str:
    """A hash of the values and of our source, under which to keep what they determine. It sees no user's code."""
    return joblib.hash((_SOURCE, values))[:16]


def train_model(
    dataset: Dataset,
    settings: Settings,
    checkpoints: Path | None = None,
    after_epoch: Callable[[Epoch], object] | None = None,
) -> tuple[Model, list[Epoch]]:
    """Return the model with its threshold chosen on dev, and a record of its epochs.

    Given a folder for `checkpoints`, an interrupted run of a built-in method goes on from its last epoch.
    """
    examples, folder = prepare_examples(dataset, settings), None
    if checkpoints and variant(settings.method).is_built_in:
        encoder, parser = examples.features.encoder, examples.features.parser
        folder = Path(checkpoints, fingerprint(dataset, settings, encoder.cache_key, parser.name, parser.source))
    return train_on(examples, settings, folder, after_epoch)


def prepare_examples(dataset: Dataset, settings: Settings) -> Examples:
    # Where there are several GPUs, this gives each process its own before anything is loaded.
    if (count := processes(choose_device(settings.device)).num_processes) > 1:
        log.info("training in %d processes", count)
    parser = load_parser(settings.parser)
    layers = min(settings.layers, count_layers(settings.encoder))
    tuned_layers = min(settings.tuned_layers, layers)
    encoder = Encoder(settings.encoder, layers - tuned_layers, settings.device)
    if tuned_layers:
        UpperLayers(encoder.name, encoder.layers, tuned_layers)  # refuses some designs, and now is the time
    # A file of trees has none for texts that we make up.
    disguised = 0 if parser.name.lower().endswith(".conllu") else settings.disguised
    return make_examples(dataset, encoder, parser, tuned_layers, disguised)


def train_on(
    examples: Examples,
    settings: Settings,
    checkpoints: Path | None = None,
    after_epoch: Callable[[Epoch], object] | None = None,
) -> tuple[Model, list[Epoch]]:
    """The folder of `checkpoints` must be this run's alone."""
    features, method = examples.features, variant(settings.method)
    set_seed(settings.seed % 2**32)
    network = with_sizes(method.new_network(features), examples)
    model = Model(features, method, nn.ModuleList([network]), data=examples.dataset.name)
    score_dev, entries = partial(best_on_dev, model, examples), features.entry_vectors
    history = fit(network, method.rule, examples.train, entries, score_dev, settings, checkpoints, after_epoch)
    dev_f1, model.threshold = score_dev()
    log.info("dev F1 %.3f, at the threshold %s", dev_f1, model.threshold)
    return model, history


def with_sizes(network: nn.Module, examples: Examples) -> nn.Module:
    """A layer with `in_channels=-1` has no weights until its first batch, and nor has a copy made before that."""
    if any(map(nn.parameter.is_lazy, network.parameters())):
        entries = examples.features.entry_vectors
        network(collate(examples.train[:2]).to(entries.device), entries)
    return network


def best_on_dev(model: Model, examples: Examples) -> tuple[float, float | None]:
    """The highest F1, and the threshold that gives it."""
    dev = Scored(model, examples.dev)
    if any(math.isnan(score) for scores in dev.scores for score in scores):
        raise GcsaError("the network's logits have become NaN; look for 0 / 0, log 0, or a softmax over only -inf")
    threshold, lowest = None, examples.dataset.lowest_threshold
    if model.method.rule.has_threshold:
        if examples.everyday:
            line_scores = np.array([max(scores, default=0) for scores in model.scores(examples.everyday.graphs)])
            quiet = [level for level in THRESHOLDS if np.mean(line_scores >= level) <= EVERYDAY_ALARMS]
            lowest = max(lowest, min(quiet, default=max(THRESHOLDS)))
        threshold = best_threshold(lambda level: f1(examples.dev.documents, dev.spans(level)), lowest)
    return f1(examples.dev.documents, dev.spans(threshold)), threshold
