"""Networks into a model folder, and out of it."""

from dataclasses import asdict, fields
from pathlib import Path

import torch
from safetensors.torch import save
from torch import nn

from gcsa_lite.errors import GcsaError, explained, log
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.features import FeatureConfig, Features
from gcsa_lite.model.folder import CONFIG, SavedModel, write_folder
from gcsa_lite.model.networks import METHODS, variant
from gcsa_lite.model.pipeline import Model
from gcsa_lite.text.parsing import Parser, load_parser
from gcsa_lite.text.words import Lexicon


def save_model(model: Model, folder: str | Path) -> None:
    features, encoder = model.features, model.features.encoder
    same_network = [name for name, method in METHODS.items() if method.network is model.method.network]
    if not same_network:
        raise GcsaError("a model folder holds no code, so only a built-in method can be saved in one")
    keys = {
        "data": model.data,
        "method": next((name for name in same_network if METHODS[name] == model.method), same_network[0]),
        "options": dict(model.method.options),
        "output": model.method.rule.name,
        "threshold": model.threshold,
        "votes": model.votes,
        "second_word": model.second_word,
        "encoder": encoder.name,
        "encoder_fingerprint": encoder.fingerprint,
        "frozen_layers": encoder.layers,
        "window": encoder.window,
        "margin": encoder.margin,
        "parser": features.parser.name,
        **asdict(features.config),
    }
    write_folder(Path(folder), keys, features.lexicon, save(model.networks.state_dict()))


def open_model(saved: SavedModel, lexicon: Lexicon, parser: str = "auto", device: str = "auto") -> Model:
    """Any `parser` but `auto` replaces the saved one."""
    config, features = saved.config, open_features(saved, lexicon, parser, device)
    with explained(f"{saved.folder / CONFIG}: its method and options make no network", GcsaError, TypeError):
        # Only the saved options count, since a method's defaults may have changed.
        method = variant(variant(config.method).network, config.output, **config.options)
        networks = nn.ModuleList(method.new_network(features, member) for member in range(len(config.votes)))
    nonzero = {name: (weight != 0).cpu().numpy() for name, weight in networks.state_dict().items()}
    saved.check_weights({name: places.shape for name, places in nonzero.items()}, nonzero)
    networks.load_state_dict({name: torch.tensor(weight) for name, weight in saved.weights.items()})
    return Model(features, method, networks, config.threshold, config.votes, config.second_word, config.data)


def open_features(saved: SavedModel, lexicon: Lexicon, parser: str, device: str) -> Features:
    config, encoder = saved.config, Encoder(saved.config.encoder, saved.config.frozen_layers, device)
    if encoder.fingerprint != config.encoder_fingerprint:
        raise GcsaError(f"the weights of {encoder.name} are not those that {saved.folder} was trained on")
    encoder.window, encoder.margin = config.window, config.margin
    feature_config = FeatureConfig(**{field.name: getattr(config, field.name) for field in fields(FeatureConfig)})
    return Features(feature_config, encoder, _parser(config.parser, parser), lexicon)


def _parser(trained_with: str, asked_for: str) -> Parser:
    parser = load_parser(trained_with if asked_for == "auto" else asked_for)
    # The bundled trees are spaCy's, and they give their own warning on other text.
    if parser.name != trained_with and {parser.name, trained_with} != {"spacy", "bundled"}:
        log.warning(
            f"This model was trained with the parser {trained_with}, not {parser.name}. Their trees and relation "
            "labels differ, so its scores may too. Train it with this parser, or use its own."
        )
    return parser
