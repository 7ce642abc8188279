"""Names that only a release's notebooks use, built on today's. Their old import paths lead here."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from torch import nn

from gcsa_lite.model import networks
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.features import FeatureConfig, Features
from gcsa_lite.model.networks import FineTuned, variant
from gcsa_lite.model.output_rules import SIGMOID
from gcsa_lite.model.pipeline import Model
from gcsa_lite.reproduction.claims import verdict_table
from gcsa_lite.text.parsing import Parser
from gcsa_lite.text.words import Lexicon
from gcsa_lite.training.datasets import Dataset
from gcsa_lite.training.loop import Epoch
from gcsa_lite.training.models import train_model
from gcsa_lite.training.settings import Settings

__all__ = ["GCSA", "Blueprint", "Tagger", "train", "verdicts"]

verdicts = verdict_table


class GCSA(networks.GCSA):
    loss = SIGMOID.loss


class Blueprint(NamedTuple):
    method: str
    data: str
    tuned_layers: int
    relations: Sequence[str]
    trained_entries: Sequence[str]


class Tagger(Model):
    def __init__(self, blueprint: Blueprint, encoder: Encoder, parser: Parser, lexicon: Lexicon) -> None:
        config = FeatureConfig(blueprint.relations, blueprint.trained_entries, tuned_layers=blueprint.tuned_layers)
        features, method = Features(config, encoder, parser, lexicon), variant(blueprint.method)
        super().__init__(features, method, nn.ModuleList([method.new_network(features)]), data=blueprint.data)

    @classmethod
    def of(cls, model: Model) -> "Tagger":
        tagger = cls.__new__(cls)
        vars(tagger).update(vars(model))
        return tagger

    blueprint = property(lambda self: self.features.config)
    encoder = property(lambda self: self.features.encoder)
    parser = property(lambda self: self.features.parser)
    entry_vectors = property(lambda self: self.features.entry_vectors)
    graphs = property(lambda self: self.features.graphs)
    network = property(lambda self: first.network if isinstance(first := self.networks[0], FineTuned) else first)


def train(dataset: Dataset, settings: Settings, checkpoints: Path | None = None) -> tuple[Tagger, list[Epoch]]:
    model, history = train_model(dataset, settings, checkpoints)
    return Tagger.of(model), history
