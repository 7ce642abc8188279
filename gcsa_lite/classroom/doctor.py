"""Checking that the course can run here. Nothing is downloaded."""

import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import requires, version
from pathlib import Path
from typing import Literal

from gcsa_lite import resources
from gcsa_lite.errors import GcsaError, first_line
from gcsa_lite.resources import DEFAULT_ENCODER, ENCODER, cache_dir, check_writable, data_dir
from gcsa_lite.text import ddparser
from gcsa_lite.text.parsing import SPACY_MODEL, load_parser
from gcsa_lite.training.datasets import load_dataset

_REINSTALL = "in the checkout, run: python -m pip install --constraint constraints.txt --editable ."
_LEAST_FREE_GB = 2


@dataclass(frozen=True)
class Finding:
    """With a `note` the course still runs. With a `FAIL` it does not."""

    level: Literal["ok", "note", "FAIL"]
    message: str
    fix: str = ""


def examine() -> Iterator[tuple[str, Finding]]:
    for look in (_environment, _kernel, _font, _parser, _ddparser, _encoder, _data, _cache, _device):
        subject = look.__name__[1:]
        try:
            yield subject, look()
        except Exception as error:  # a broken library can raise anything, and the other checks must still run
            yield subject, Finding("FAIL", f"{type(error).__name__}: {first_line(error)}", _REINSTALL)


def _environment() -> Finding:
    for requirement in requires("gcsa-lite") or []:
        if "extra ==" not in requirement:
            version(re.split(r"[^\w.-]", requirement)[0])
    for module in ("torch", "torch_geometric", "transformers", "ipykernel"):
        import_module(module)
    return Finding("ok", f"Python {sys.version.split()[0]}, torch {version('torch')}, in {sys.prefix}")


def _kernel() -> Finding:
    from jupyter_client.kernelspec import get_kernel_spec

    program = Path(get_kernel_spec("python3").argv[0])
    if program.is_absolute() and program.parent.resolve() != Path(sys.executable).parent.resolve():
        fix = "start it with gcsa lab, which always uses this Python"
        return Finding("note", f"JupyterLab would run the notebooks with another Python, {program}", fix)
    return Finding("ok", "JupyterLab runs the notebooks with this Python")


def _font() -> Finding:
    from matplotlib import font_manager

    from gcsa_lite.course.charts import CHINESE_FONT, use_course_style

    use_course_style()
    font = font_manager.get_font(font_manager.findfont(CHINESE_FONT, fallback_to_default=False))
    if not all(font.get_char_index(ord(character)) for character in "敏感词賭"):
        return Finding("FAIL", f"{CHINESE_FONT} lacks Chinese characters", _REINSTALL)
    return Finding("ok", CHINESE_FONT)


def _parser() -> Finding:
    parser = load_parser()
    if parser.name != "spacy":
        message = "spaCy's Chinese model is missing, so text outside the sample is parsed as a chain"
        return Finding("note", message, f"python -m spacy download {SPACY_MODEL}")
    parser.parse(["裁判拒绝了贿赂。"])
    return Finding("ok", f"spaCy's {SPACY_MODEL}")


def _ddparser() -> Finding:
    try:
        ddparser.interpreter()
    except GcsaError:
        return Finding("note", "not installed; only --parser ddparser needs it", "make ddparser")
    try:
        if not ddparser.has_weights():
            fix = "gcsa run 03 --parser ddparser downloads Baidu's; or set GCSA_DDPARSER_WEIGHTS"
            return Finding("note", "installed, but its weights are not here yet", fix)
        parser = load_parser(ddparser.NAME)
        parser.parse(["裁判拒绝了贿赂。"])
    except GcsaError as error:
        return Finding("note", str(error), "mend the weights, or delete its environment and run: make ddparser")
    return Finding("ok", ddparser.label(parser.name))


def _encoder() -> Finding:
    from huggingface_hub import try_to_load_from_cache

    folder, files = data_dir() / ENCODER, resources.manifest()[ENCODER]["files"]
    if resources.is_fetched(ENCODER):
        return _intact([ENCODER], "FAIL") or Finding("ok", f"{DEFAULT_ENCODER}, in {folder}")
    fix = "gcsa fetch encoder; if Hugging Face is out of reach, first set HF_ENDPOINT to a mirror"
    cached = {file: path for file in files if isinstance(path := try_to_load_from_cache(DEFAULT_ENCODER, file), str)}
    for file, path in cached.items():
        if resources.sha256_of([Path(path)]) != files[file]:
            return Finding("FAIL", f"{path} is damaged, or was not downloaded whole", fix)
    if len(cached) == len(files):
        return Finding("ok", f"{DEFAULT_ENCODER}, in Hugging Face's cache")
    return Finding("note", f"{DEFAULT_ENCODER} is not here yet, and notebooks 04 to 13 need it (400 MB)", fix)


def _data() -> Finding:
    load_dataset("sample")
    names = [name for name in resources.manifest() if name != ENCODER]
    missing = [name for name in names if not resources.is_fetched(name)]
    if damaged := _intact([name for name in names if name not in missing], "note"):
        return damaged
    if missing:
        message = "the sample is here, which is all that the course needs; the cpu and gpu profiles need more"
        return Finding("note", message, f"gcsa fetch {' '.join(missing)}")
    return Finding("ok", f"the sample, and all the public data in {data_dir()}")


def _intact(names: list[str], level: Literal["note", "FAIL"]) -> Finding | None:
    for name in names:
        try:
            resources.fetch(name)
        except GcsaError as error:
            return Finding(level, str(error).partition(";")[0], f"move it away, and run: gcsa fetch {name}")
    return None


def _cache() -> Finding:
    fix = "set GCSA_CACHE_DIR to a folder with room, in which you can write"
    try:
        cache_dir().mkdir(parents=True, exist_ok=True)
        check_writable(cache_dir())
    except (GcsaError, OSError) as error:
        return Finding("FAIL", str(error), fix)
    free = shutil.disk_usage(cache_dir()).free / 1e9
    message = f"{free:.0f} GB free in {cache_dir()}"
    return Finding("ok", message) if free >= _LEAST_FREE_GB else Finding("note", f"only {message}", fix)


def _device() -> Finding:
    import torch

    if torch.cuda.is_available():
        torch.ones(1, device="cuda").sum().item()
        return Finding("ok", f"CUDA, on {torch.cuda.get_device_name()}")
    if shutil.which("nvidia-smi"):
        fix = "for the GPU, install a CUDA build of PyTorch that suits the driver; see pytorch.org"
        return Finding("note", "NVIDIA's driver is here, but PyTorch finds no GPU, so the CPU is used", fix)
    return Finding("ok", f"the CPU, with {torch.get_num_threads()} threads; the course needs no GPU")
