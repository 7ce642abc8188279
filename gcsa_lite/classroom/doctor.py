"""Checking that the course can run here. Nothing is downloaded."""

import re
import shutil
import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.metadata import requires, version
from typing import Literal, NamedTuple

from gcsa_lite import resources
from gcsa_lite.errors import GcsaError, first_line
from gcsa_lite.resources import DEFAULT_ENCODER, ENCODER, cache_dir, check_writable, data_dir, is_fetched
from gcsa_lite.text.parsing import SPACY_MODEL, installed_parsers

_REINSTALL = "in the checkout, run: python -m pip install --constraint constraints.txt --editable ."


class Finding(NamedTuple):
    """With a `note` the course still runs. With a `FAIL` it does not."""

    level: Literal["ok", "note", "FAIL"]
    message: str
    fix: str = ""


def examine() -> Iterator[tuple[str, Finding]]:
    for look in (_environment, _parser, _encoder, _data, _cache, _device):
        try:
            finding = look()
        except Exception as error:  # a broken library can raise anything, and the other checks must still run
            finding = Finding("FAIL", f"{type(error).__name__}: {first_line(error)}", _REINSTALL)
        yield look.__name__[1:], finding


def _environment() -> Finding:
    for requirement in requires("gcsa-lite") or []:
        if "extra ==" not in requirement:
            version(re.split(r"[^\w.-]", requirement)[0])
    for module in ("torch", "torch_geometric", "transformers", "ipykernel", "matplotlib.pyplot"):
        import_module(module)
    return Finding("ok", f"Python {sys.version.split()[0]}, torch {version('torch')}, in {sys.prefix}")


def _parser() -> Finding:
    try:
        for parser in (parsers := installed_parsers()).values():
            parser.parse(["裁判拒绝了贿赂。"])
    except GcsaError as error:
        return Finding("note", str(error), "mend DDParser's weights, or delete its environment and run: make ddparser")
    if "spaCy" not in parsers:
        message = "spaCy's Chinese model is missing, so text outside the sample is parsed as a chain"
        return Finding("note", message, f"python -m spacy download {SPACY_MODEL}")
    return Finding("ok", f"these work: {', '.join(name for name in parsers if name != 'a chain')}")


def _encoder() -> Finding:
    fix = "gcsa fetch encoder; if Hugging Face is out of reach, first set HF_ENDPOINT to a mirror"
    for file, expected in resources.manifest()[ENCODER]["files"].items():
        if not (path := resources.encoder_folder() / file).exists():
            return Finding("note", f"{DEFAULT_ENCODER} is not here yet, and notebooks 05 to 14 need it (400 MB)", fix)
        if resources.sha256_of([path]) != expected:
            return Finding("FAIL", f"{path} has the wrong SHA-256 hash", f"move it away, and run: {fix}")
    return Finding("ok", f"{DEFAULT_ENCODER}, in {path.parent}")


def _data() -> Finding:
    if missing := [name for name in resources.manifest() if name != ENCODER and not is_fetched(name)]:
        message = "the course needs only the sample, but the cpu and gpu profiles need more"
        return Finding("note", message, f"gcsa fetch {' '.join(missing)}")
    return Finding("ok", f"all the public data is in {data_dir()}")


def _cache() -> Finding:
    try:
        check_writable(cache_dir())
    except GcsaError as error:
        return Finding("FAIL", str(error), "set GCSA_CACHE_DIR to a folder in which you can write")
    return Finding("ok", str(cache_dir()))


def _device() -> Finding:
    import torch

    if torch.cuda.is_available():
        torch.ones(1, device="cuda").sum().item()
        return Finding("ok", f"CUDA, on {torch.cuda.get_device_name()}")
    if shutil.which("nvidia-smi"):
        fix = "for the GPU, install a CUDA build of PyTorch that suits the driver; see pytorch.org"
        return Finding("note", "NVIDIA's driver is here, but PyTorch finds no GPU, so the CPU is used", fix)
    return Finding("ok", f"the CPU, with {torch.get_num_threads()} threads; the course needs no GPU")
