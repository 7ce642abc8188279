"""The model folder: a JSON config, safetensors weights and a lexicon. Nothing is pickled, and nothing needs torch."""

import json
import reprlib
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Final, Literal

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load

from gcsa_lite.charsets import read_text
from gcsa_lite.errors import GcsaError, explained, log
from gcsa_lite.files.word_lists import format_lexicon, read_lexicon
from gcsa_lite.outputs import make_room, remember
from gcsa_lite.resources import check_writable, scratch_folder, sha256
from gcsa_lite.text.words import Lexicon

FORMAT_VERSION: Final = 4
N_GRAMS, FEW_SHOT = "n-grams", "gcsa-fewshot"  # the methods that need no labels; the first is the topic model

Share = Annotated[float, Field(ge=0, le=1)]
_INCOMING = ".incoming"
CONFIG, WEIGHTS, LEXICON = "config.json", "weights.safetensors", "lexicon.tsv"


class Config(BaseModel, strict=True):
    """The keys of config.json: every setting that affects a prediction. The hashes show an edit, or damage."""

    format_version: Literal[1, 2, 3, 4]
    weights_sha256: str | None = None
    data: str  # the name of what it learnt from
    method: str
    longest_passage: Annotated[int, Field(ge=2)]  # a longer line is read in parts
    stop_words: list[str]
    trained_entries: list[str]


class TopicConfig(Config):
    threshold: Share
    ngrams: list[str]  # the runs of characters that have a weight


class EncoderConfig(Config):
    """Of a model that reads BERT's vectors."""

    encoder: str
    encoder_fingerprint: str  # a hash of its weights
    frozen_layers: NonNegativeInt
    window: PositiveInt  # these two count tokens: those read at once, and those at each end that are only context
    margin: NonNegativeInt


class KindConfig(BaseModel, strict=True):
    entries: list[str]
    cut: float


class FewShotConfig(EncoderConfig):
    threshold: Share
    kinds: list[KindConfig]


class GraphConfig(EncoderConfig):
    """Of a model that reads trees and hits too."""

    tuned_layers: NonNegativeInt
    parser: str
    relations: list[str]
    hints: list[str]
    match_counts: dict[str, Annotated[list[NonNegativeInt], Field(min_length=2, max_length=2)]]


class NetworkConfig(GraphConfig):
    threshold: Share | None  # None flags each sentence's best word
    options: dict[str, Any]
    output: str  # the output rule
    votes: list[Share]  # each network's weight, in an ensemble
    second_word: Annotated[Share, Field(gt=0)]  # as in `Model`


def read_keys(folder: Path) -> dict[str, Any]:
    with explained(f"{folder / CONFIG} is not valid JSON", json.JSONDecodeError):
        keys = json.loads(read_text(_current(folder, CONFIG)))
    if not isinstance(keys, dict) or "format_version" not in keys:
        raise GcsaError(f"{folder} is not a model folder from gcsa train")
    if isinstance(version := keys["format_version"], int) and version > FORMAT_VERSION:
        raise GcsaError(f"{folder / CONFIG} has format version {version}; upgrade gcsa-lite to read it")
    return keys


def check_destination(folder: Path) -> None:
    """Refuse now what would fail, or would overwrite something other than a model, after training."""
    if not _current(folder, WEIGHTS).exists():
        for name in (CONFIG, LEXICON):
            if (folder / name).exists():
                raise GcsaError(f"{folder} is not a model folder, and its {name} would be overwritten")
    check_writable(folder)


def refuse_if_it_has_learnt(folder: Path) -> None:
    """Before a model that only looks up is saved there."""
    if _has_learnt(folder):
        raise GcsaError(f"{folder} holds a model that did learn a topic or words, so it is kept; give another --out")


def _has_learnt(folder: Path) -> bool:
    """Whether it holds a model that does more than look up its lexicon. One that cannot be read may well do."""
    try:
        keys = read_keys(folder)
        only_looks_up = (keys.get("method"), keys.get("threshold")) == (N_GRAMS, 1) or keys.get("kinds") == []
        return bool(keys.get("trained_entries")) and not only_looks_up
    except GcsaError:
        return _current(folder, WEIGHTS).exists()


def write_folder(folder: Path, keys: dict[str, Any], lexicon: Lexicon, weights: bytes) -> None:
    check_destination(folder)
    entries = format_lexicon(lexicon).encode()
    hashes = {"lexicon_sha256": sha256(entries), "weights_sha256": sha256(weights)}
    config = json.dumps({"format_version": FORMAT_VERSION} | hashes | keys, ensure_ascii=False, indent=1) + "\n"
    with explained(f"cannot save the model in {folder}", OSError):
        folder.mkdir(parents=True, exist_ok=True)
        _move_in(folder)
        _keep_edited_lexicon(folder, entries)
        # One rename makes all three files the model. Stopped before it, the old model is whole, and after it, the new.
        with scratch_folder(folder) as draft:
            for name, content in {CONFIG: config.encode(), LEXICON: entries, WEIGHTS: weights}.items():
                (draft / name).write_bytes(content)
            draft.rename(folder / _INCOMING)
    _move_in(folder)


def _keep_edited_lexicon(folder: Path, new: bytes) -> None:
    if not (folder / LEXICON).exists() or (old := (folder / LEXICON).read_bytes()) == new:
        return
    if (folder / CONFIG).exists() and sha256(old).encode() in (folder / CONFIG).read_bytes():
        return
    copy = next(path for number in count(1) if not (path := folder / f"lexicon.edited-{number}.tsv").exists())
    copy.write_bytes(old)
    log.warning("%s is replaced, and may have had your edits. It is kept as %s, for --lexicon.", folder / LEXICON, copy)


def _move_in(folder: Path) -> None:
    if (incoming := folder / _INCOMING).is_dir():
        for file in list(incoming.iterdir()):
            if file.name == CONFIG:
                make_room(folder / CONFIG)
                (folder / CONFIG).unlink(missing_ok=True)  # so that its record is true at every step
                remember(folder / CONFIG, draft=file)
            file.replace(folder / file.name)
        incoming.rmdir()


def _current(folder: Path, name: str) -> Path:
    """A save that was stopped may have left the newer file on its way in."""
    return newer if (newer := folder / _INCOMING / name).exists() else folder / name


class SavedModel:
    """A folder's config and weights, read and checked. The files themselves are not changed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.config = config = self.validated(read_keys(folder))
        except ValidationError as error:
            fault = error.errors()[0]
            given = "" if fault["type"] == "missing" else f", not {reprlib.repr(fault['input'])}"
            raise GcsaError(f"{folder / CONFIG}, {fault['loc'][0]}: {fault['msg'].lower()}{given}") from error
        if isinstance(config, EncoderConfig) and config.window <= 2 * config.margin + 2:
            raise GcsaError(f"{folder / CONFIG}: window must be more than twice the margin, plus 2")
        if isinstance(config, NetworkConfig) and not any(config.votes):
            raise GcsaError(f"{folder / CONFIG}: at least one vote must be above 0")
        with explained(f"{folder / WEIGHTS} is missing or damaged", OSError, SafetensorError):
            self.weights = load(content := _current(folder, WEIGHTS).read_bytes())
        if config.weights_sha256 not in (None, weights_hash := sha256(content)):
            raise GcsaError(f"{folder / WEIGHTS} is damaged, or is another model's: its hash is not that in {CONFIG}")
        self.hash = sha256(config.model_dump_json() + weights_hash)  # of all but the lexicon

    def validated(self, keys: dict[str, Any]) -> Any:
        of_method: dict[str, type[Config]] = {N_GRAMS: TopicConfig, FEW_SHOT: FewShotConfig}
        return of_method.get(str(keys.get("method")), NetworkConfig).model_validate(keys)

    def lexicon(self) -> Lexicon:
        return read_lexicon(_current(self.folder, LEXICON))

    def check_weights(self, untrained: dict[str, Any]) -> None:
        """They must have the names and the shapes of the model's `untrained` weights."""
        if {name: w.shape for name, w in untrained.items()} != {name: w.shape for name, w in self.weights.items()}:
            raise GcsaError(f"{self.folder / WEIGHTS} does not fit the model that {CONFIG} describes")
