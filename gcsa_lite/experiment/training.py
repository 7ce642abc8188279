"""Training a tagger: one network, or the committee that `gcsa train` makes."""

import logging
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path

from accelerate.utils import set_seed

from gcsa_lite.errors import GcsaError
from gcsa_lite.experiment.checkpoints import digest
from gcsa_lite.experiment.datasets import Dataset
from gcsa_lite.experiment.examples import Examples, make_examples
from gcsa_lite.experiment.loop import Epoch, fit, new_accelerator
from gcsa_lite.model import pretrained
from gcsa_lite.model.devices import choose_device
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.networks import NETWORKS
from gcsa_lite.model.tagger import Tagger, assemble, new_network
from gcsa_lite.resources import DEFAULT_ENCODER
from gcsa_lite.text.parsing import load_parser

# A fine-tuned member's epochs are long, and it learns its data by heart soon after these.
TUNED_MEMBER_EPOCHS = 3

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Of the encoder's lowest `layers` layers, the top `tuned_layers` are fine-tuned, by the first member alone.

    `epochs` is a limit: training stops earlier once dev stops improving.
    `disguised` is the share of labelled lines that get a disguised copy.
    """

    method: str = "gcsa"
    epochs: int = 30
    layers: int = 8
    tuned_layers: int = 0
    members: int = 1
    disguised: float = 0
    seed: int = 0
    encoder: str = DEFAULT_ENCODER
    parser: str = "auto"
    device: str = "auto"

    def __post_init__(self) -> None:
        if self.method not in NETWORKS:
            raise GcsaError(f"there is no method called {self.method!r}; choose from {', '.join(NETWORKS)}")
        if self.epochs < 1:
            raise GcsaError("training needs at least one epoch")


def as_detector(settings: Settings, frozen: bool = False) -> Settings:
    """The recipe of `gcsa train`: networks on BERT's fourth layer, and one that fine-tunes the fifth.

    Deeper layers cost time and add no F1 to a committee: see docs/speed.md.
    """
    if frozen:
        return replace(settings, layers=4, tuned_layers=0, members=4, disguised=0.15)
    return replace(settings, layers=5, tuned_layers=1, members=5, disguised=0.15)


def train(dataset: Dataset, settings: Settings, checkpoints: Path | None = None) -> tuple[Tagger, list[Epoch]]:
    """Return the model with its threshold chosen on dev, and a record of its first member's epochs.

    Given a folder for `checkpoints`, an interrupted run goes on from its last epoch.
    """
    # Where there are several GPUs, this gives each process its own before anything is loaded.
    if (processes := new_accelerator(choose_device(settings.device)).num_processes) > 1:
        log.info("training in %d processes", processes)
    parser = load_parser(settings.parser)
    layers = min(settings.layers, pretrained.count_layers(settings.encoder))
    # At least one layer stays frozen, since the cache holds a layer's output.
    tuned_layers = min(settings.tuned_layers, layers - 1)
    encoder = Encoder(settings.encoder, layers - tuned_layers, settings.device)
    # A file of trees has none for texts that we make up.
    disguised = 0 if parser.name.lower().endswith(".conllu") else settings.disguised
    examples = make_examples(dataset, encoder, parser, tuned_layers, disguised)
    own = digest(vars(dataset), settings, encoder.cache_key, parser.name, parser.source)
    return train_on(examples, settings, checkpoints / own if checkpoints else None)


def train_on(
    examples: Examples, settings: Settings, checkpoints: Path | None = None, without: tuple[str, ...] = ()
) -> tuple[Tagger, list[Epoch]]:
    """`checkpoints` must be this run's alone. `without` names parts of `gcsa` to leave out."""
    tagger = copy(examples.tagger)
    tagger.blueprint = replace(tagger.blueprint, method=settings.method, members=settings.members, without=without)
    members, histories = [], []
    for number in range(settings.members):
        seed = (settings.seed * settings.members + number) % 2**32
        set_seed(seed)
        members.append(new_network(tagger.blueprint, tagger.encoder, number))
        epochs = settings.epochs
        if settings.members > 1:
            log.info("network %d of %d", number + 1, settings.members)
            epochs = epochs if members[-1].upper is None else min(epochs, TUNED_MEMBER_EPOCHS)
        histories.append(
            fit(members[-1], examples, epochs, seed, checkpoints / f"{number}.pt" if checkpoints else None)
        )
    tagger.network = assemble(members)
    dev_f1, tagger.threshold = examples.dev.best_f1(tagger.scores(examples.dev.graphs), settings.method == "gcsa-paper")
    log.info("dev F1 %.3f, at the threshold %s", dev_f1, tagger.threshold)
    return tagger, histories[0]
