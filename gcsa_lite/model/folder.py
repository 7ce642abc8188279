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
from gcsa_lite.resources import BUNDLED_DATA, check_writable, scratch_folder, sha256
from gcsa_lite.text.words import Lexicon

FORMAT_VERSION: Final = 3
# A topic model's methods. Format 2 has the second, which reads BERT's vectors too.
N_GRAMS, TWO_VIEWS = TOPIC_METHODS = "n-grams", "two-views"
# Earlier releases took their stop words from the package and not from the folder. This copy must never change.
_EARLIER_STOP_WORDS = (BUNDLED_DATA / "released_stop_words.txt").read_text(encoding="utf-8").split()

Share = Annotated[float, Field(ge=0, le=1)]
_INCOMING = ".incoming"
CONFIG, WEIGHTS, LEXICON = "config.json", "weights.safetensors", "lexicon.tsv"


class Config(BaseModel, strict=True):
    """docs/commands.md explains each key."""

    format_version: Literal[1, 2, 3]
    weights_sha256: str | None = None
    data: str
    method: str
    threshold: Share | None
    ngrams: list[str] = []
    longest_passage: Annotated[int, Field(ge=2)]
    stop_words: list[str]
    trained_entries: list[str]


class EncoderConfig(Config):
    """Of a model that reads BERT's vectors. Two views have none of the first four keys."""

    options: dict[str, Any] = {}
    output: str | None = None
    votes: list[Share] = [1.0]
    second_word: Annotated[Share, Field(gt=0)] = 1.0
    encoder: str
    encoder_fingerprint: str
    frozen_layers: NonNegativeInt
    tuned_layers: NonNegativeInt
    window: PositiveInt
    margin: NonNegativeInt
    parser: str
    relations: list[str]
    hints: list[str]
    match_counts: dict[str, Annotated[list[NonNegativeInt], Field(min_length=2, max_length=2)]]

    def weight_name(self, stored: str) -> str:
        """Format 1 numbered its networks only in an ensemble, and did not wrap one that was fine-tuned."""
        name = stored.removeprefix("members.") if len(self.votes) > 1 else f"0.{stored}"
        is_wrapped = self.tuned_layers and name.startswith("0.") and not name.startswith("0.upper.")
        return name.replace("0.", "0.network.", 1) if is_wrapped else name


class _Format1(BaseModel, strict=True):
    method: str
    members: PositiveInt
    tuned_layers: NonNegativeInt
    without: list[str]
    track_record: dict[str, Any]

    def later_keys(self) -> dict[str, Any]:
        """Format 1 left these to the code, so they too must never follow today's defaults."""
        others, softmax = self.members - 1, self.method == "gcsa-paper"
        return {
            "output": "softmax" if softmax else "sigmoid",
            "options": {"without": self.without} if self.without else {},
            "votes": [0.35] + [0.65 / others] * others if self.tuned_layers and others else [1.0] * self.members,
            "second_word": 0.7 if others and not softmax else 1.0,
            "match_counts": self.track_record,
            "window": 256,
            "margin": 32,
            "longest_passage": 1000,
            "stop_words": _EARLIER_STOP_WORDS,
        }


def read_config(path: Path) -> Any:
    """A `Config` or an `EncoderConfig`. The file itself is not changed."""
    try:
        keys = json.loads(read_text(path))
        if not isinstance(keys, dict) or "format_version" not in keys:
            raise GcsaError(f"{path.parent} is not a model folder from gcsa train")
        if isinstance(version := keys["format_version"], int) and version > FORMAT_VERSION:
            raise GcsaError(f"{path} has format version {version}; upgrade gcsa-lite to read it")
        kind: Any = Config if keys.get("method") == N_GRAMS else EncoderConfig
        config = kind.model_validate(keys | _Format1.model_validate(keys).later_keys() if version == 1 else keys)
    except json.JSONDecodeError as error:
        raise GcsaError(f"{path} is not valid JSON: {error}") from error
    except ValidationError as error:
        fault = error.errors()[0]
        given = "" if fault["type"] == "missing" else f", not {reprlib.repr(fault['input'])}"
        raise GcsaError(f"{path}, {fault['loc'][0]}: {fault['msg'].lower()}{given}") from error
    is_topic = config.method in TOPIC_METHODS
    needed = {"ngrams"} if is_topic else {"options", "output", "votes", "second_word"}
    if config.method == TWO_VIEWS:
        config.stop_words = config.stop_words or _EARLIER_STOP_WORDS
    is_too_narrow = kind is EncoderConfig and config.window <= 2 * config.margin + 2
    for is_wrong, rule in (
        (needed - config.model_fields_set, f"{config.method} needs the keys {', '.join(sorted(needed))}"),
        (is_topic and config.threshold is None, "a topic model's threshold must be from 0 to 1"),
        (not is_topic and not any(config.votes), "at least one vote must be above 0"),
        (is_too_narrow, "window must be more than twice the margin, plus 2"),
    ):
        if is_wrong:
            raise GcsaError(f"{path}: {rule}")
    return config


def check_destination(folder: Path) -> None:
    """Refuse now what would fail, or would overwrite something other than a model, after training."""
    if not _current(folder, WEIGHTS).exists():
        for name in (CONFIG, LEXICON):
            if (folder / name).exists():
                raise GcsaError(f"{folder} is not a model folder, and its {name} would be overwritten")
    check_writable(folder)


def has_learnt(folder: Path) -> bool:
    """Whether it holds a model that does more than look up its lexicon. One that cannot be read may well do."""
    try:
        config = read_config(_current(folder, CONFIG))
        return bool(config.trained_entries) and (config.method, config.threshold) != (N_GRAMS, 1)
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
    """A folder's config and weights, read and checked."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.config = folder, read_config(_current(folder, CONFIG))
        with explained(f"{folder / WEIGHTS} is missing or damaged", OSError, SafetensorError):
            self.weights = load(content := _current(folder, WEIGHTS).read_bytes())
        if self.config.format_version == 1:
            self.weights = {self.config.weight_name(name): weight for name, weight in self.weights.items()}
        if self.config.weights_sha256 not in (None, weights_hash := sha256(content)):
            raise GcsaError(f"{folder / WEIGHTS} is damaged, or is another model's: its hash is not that in {CONFIG}")
        self.hash = sha256(self.config.model_dump_json() + weights_hash)  # of all but the lexicon

    def lexicon(self) -> Lexicon:
        return read_lexicon(_current(self.folder, LEXICON))

    def check_weights(self, shapes: dict[str, tuple[int, ...]], nonzero: dict[str, Any]) -> None:
        """Older folders have no hash. Training never brings many of the `nonzero` to zero, but a broken copy does."""
        if shapes != {name: weight.shape for name, weight in self.weights.items()}:
            raise GcsaError(f"{self.folder / WEIGHTS} does not fit the model that {CONFIG} describes")
        for name, places in nonzero.items() if self.config.weights_sha256 is None else ():
            if (zeros := self.weights[name][places] == 0).sum() > zeros.size / 4:
                raise GcsaError(f"{self.folder / WEIGHTS} is damaged: much of {name} is zeros; copy the folder again")
