"""The model folder: a JSON config, safetensors weights and a lexicon. Nothing is pickled."""

import json
import logging
from dataclasses import asdict, fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load, save

from gcsa_lite.errors import GcsaError, first_line
from gcsa_lite.lookup.lexicon import Lexicon, format_lexicon, read_lexicon
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.networks import NETWORKS
from gcsa_lite.model.tagger import Blueprint, Tagger
from gcsa_lite.resources import check_writable
from gcsa_lite.text.decoding import read_text
from gcsa_lite.text.parsing import load_parser

FORMAT_VERSION = 1
CONFIG, WEIGHTS, LEXICON = "config.json", "weights.safetensors", "lexicon.tsv"
_INCOMING = ".incoming"
_BLUEPRINT_KEYS = [field.name for field in fields(Blueprint)]
_KEYS = [*_BLUEPRINT_KEYS, "encoder", "encoder_fingerprint", "frozen_layers", "parser", "threshold"]

log = logging.getLogger(__name__)


def check_destination(folder: Path) -> None:
    """Refuse now what would fail, or would overwrite something other than a model, after training."""
    if not _current(folder, WEIGHTS).exists():
        for name in (CONFIG, LEXICON):
            if (folder / name).exists():
                raise GcsaError(f"{folder} is not a model folder, and its {name} would be overwritten")
    check_writable(folder)


def save_model(tagger: Tagger, folder: str | Path) -> None:
    folder = Path(folder)
    check_destination(folder)
    config = {
        "format_version": FORMAT_VERSION,
        "encoder": tagger.encoder.name,
        "encoder_fingerprint": tagger.encoder.fingerprint,
        "frozen_layers": tagger.encoder.layers,
        "parser": tagger.parser.name,
        "threshold": tagger.threshold,
        **asdict(tagger.blueprint),
    }
    files = {
        CONFIG: (json.dumps(config, ensure_ascii=False, indent=1) + "\n").encode(),
        LEXICON: format_lexicon(tagger.lexicon).encode(),
        WEIGHTS: save(tagger.network.state_dict()),
    }
    folder.mkdir(parents=True, exist_ok=True)
    _move_in(folder)
    # One rename makes all three files the model. Stopped before it, the old model is whole, and after it, the new.
    with TemporaryDirectory(dir=folder, prefix=".writing-") as scratch:
        (draft := Path(scratch) / _INCOMING).mkdir()
        for name, content in files.items():
            (draft / name).write_bytes(content)
        draft.rename(folder / _INCOMING)
    _move_in(folder)


def _move_in(folder: Path) -> None:
    if (incoming := folder / _INCOMING).is_dir():
        for file in list(incoming.iterdir()):
            file.replace(folder / file.name)
        incoming.rmdir()


def _current(folder: Path, name: str) -> Path:
    """A save that was stopped may have left the newer file on its way in."""
    return newer if (newer := folder / _INCOMING / name).exists() else folder / name


def load_model(folder: Path, lexicon: Lexicon | None, parser: str, device: str) -> Tagger:
    """`lexicon` replaces the saved one, and so does any `parser` but `auto`."""
    config = _read_config(_current(folder, CONFIG))
    lexicon = lexicon or read_lexicon(_current(folder, LEXICON))
    try:
        weights = load(_current(folder, WEIGHTS).read_bytes())
    except (OSError, SafetensorError) as error:
        raise GcsaError(f"{folder / WEIGHTS} is missing or damaged: {first_line(error)}") from error
    chosen = load_parser(config["parser"] if parser == "auto" else parser)
    # The bundled trees are spaCy's, and they give their own warning on other text.
    if chosen.name != config["parser"] and {chosen.name, config["parser"]} != {"spacy", "bundled"}:
        log.warning(
            "This model was trained with the parser %s, not %s. Their trees and relation labels differ, "
            "so its scores may too. Train it with this parser, or use its own.",
            config["parser"],
            chosen.name,
        )
    encoder = Encoder(config["encoder"], config["frozen_layers"], device)
    if encoder.fingerprint != config["encoder_fingerprint"]:
        raise GcsaError(f"the weights of {encoder.name} are not those that {folder} was trained on")
    tagger = Tagger(Blueprint(**{key: config[key] for key in _BLUEPRINT_KEYS}), encoder, chosen, lexicon)
    tagger.threshold = config["threshold"]
    try:
        tagger.network.load_state_dict(weights)
    except RuntimeError as error:
        raise GcsaError(f"{folder / WEIGHTS} does not fit the model that {CONFIG} describes") from error
    return tagger


def _read_config(path: Path) -> dict[str, Any]:
    try:
        config = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise GcsaError(f"{path} is not valid JSON: {error}") from error
    if not isinstance(config, dict) or "format_version" not in config:
        raise GcsaError(f"{path.parent} is not a model folder from gcsa train")
    if config["format_version"] != FORMAT_VERSION:
        raise GcsaError(f"{path} has format version {config['format_version']!r}; upgrade gcsa-lite to read it")
    if missing := [key for key in _KEYS if key not in config]:
        raise GcsaError(f"{path} lacks {', '.join(missing)}")
    if config["method"] not in NETWORKS:
        raise GcsaError(f"{path} names the unknown method {config['method']!r}; upgrade gcsa-lite to read it")
    threshold = config["threshold"]
    if threshold is not None and not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
        raise GcsaError(f"{path}: the threshold must be a number from 0 to 1, not {threshold!r}")
    return config
