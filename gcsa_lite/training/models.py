"""From a data set to a trained model, with its threshold chosen on dev."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from accelerate.utils import set_seed
from torch import nn

from gcsa_lite.errors import GcsaError, log
from gcsa_lite.fingerprints import fingerprint
from gcsa_lite.model import pretrained
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.networks import UpperLayers, variant
from gcsa_lite.model.pipeline import Model
from gcsa_lite.model.pretrained import choose_device
from gcsa_lite.text.parsing import load_parser
from gcsa_lite.training.datasets import Dataset
from gcsa_lite.training.examples import Examples, Scored, make_examples
from gcsa_lite.training.loop import Epoch, fit, processes
from gcsa_lite.training.metrics import THRESHOLDS, best_threshold, f1
from gcsa_lite.training.settings import Settings

EVERYDAY_ALARMS = 0.025


def train_model(
    dataset: Dataset,
    settings: Settings,
    checkpoints: Path | None = None,
    after_epoch: Callable[[Epoch], object] | None = None,
) -> tuple[Model, list[Epoch]]:
    """Return the model with its threshold chosen on dev, and a record of its epochs.

    Given a folder for `checkpoints`, an interrupted run goes on from its last epoch.
    """
    examples = prepare_examples(dataset, settings)
    if checkpoints:
        encoder, parser = examples.features.encoder, examples.features.parser
        inputs = (dataset, settings, variant(settings.method), encoder.cache_key, parser.name, parser.source)
        checkpoints = Path(checkpoints, fingerprint(inputs))
    return train_on(examples, settings, checkpoints, after_epoch)


def prepare_examples(dataset: Dataset, settings: Settings) -> Examples:
    # Where there are several GPUs, this gives each process its own before anything is loaded.
    if (count := processes(choose_device(settings.device)).num_processes) > 1:
        log.info("training in %d processes", count)
    parser = load_parser(settings.parser)
    layers = min(settings.layers, pretrained.count_layers(settings.encoder))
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
    features, method, settings = (
        examples.features,
        variant(settings.method),
        replace(settings, seed=settings.seed % 2**32),
    )
    set_seed(settings.seed)
    model = Model(features, method, nn.ModuleList([network := method.new_network(features)]), data=examples.data)
    score_dev, entries = partial(best_on_dev, model, examples), features.entry_vectors
    history = fit(network, method.rule, examples.train, entries, score_dev, settings, checkpoints, after_epoch)
    dev_f1, model.threshold = score_dev()
    log.info("dev F1 %.3f, at the threshold %s", dev_f1, model.threshold)
    return model, history


def best_on_dev(model: Model, examples: Examples) -> tuple[float, float | None]:
    """The highest F1, and the threshold that gives it."""
    dev = Scored(model, examples.dev)
    if any(math.isnan(score) for scores in dev.scores for score in scores):
        raise GcsaError("the network's logits have become NaN; look for 0 / 0, log 0, or a softmax over only -inf")
    threshold, lowest = None, examples.lowest_threshold
    if model.method.rule.has_threshold:
        if examples.everyday:
            everyday = Scored(model, examples.everyday)
            quiet = [level for level in THRESHOLDS if everyday.share_flagged(level) <= EVERYDAY_ALARMS]
            lowest = max(lowest, min(quiet, default=max(THRESHOLDS)))
        threshold = best_threshold(lambda level: f1(examples.dev.documents, dev.spans(level)), lowest)
    return f1(examples.dev.documents, dev.spans(threshold)), threshold
