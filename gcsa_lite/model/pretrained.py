"""Loading a Hugging Face encoder onto a device, and keeping its vectors on disk so that a text is encoded once."""

import hashlib
import os
import re
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor
from transformers import AutoConfig, AutoModel, AutoTokenizer

from gcsa_lite.errors import GcsaError, first_line, warn_once
from gcsa_lite.resources import (
    DEFAULT_ENCODER,
    ENCODER,
    cache_dir,
    connection_fault,
    data_dir,
    hugging_face,
    is_fetched,
    replacing,
    sha256,
)

# The token ids of a window. With the encoder, they are all that vectors depend on.
Window = tuple[int, ...]

# PyTorch's CPU library keeps a kernel for each tensor shape that it meets, and nearly every batch has a new one.
# At the default of 1,024 kernels, that costs gigabytes over a training run. Both are read at first use.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
os.environ.setdefault("LRU_CACHE_CAPACITY", "32")


def choose_device(name: str = "auto") -> torch.device:
    """CUDA if there is one, else the CPU. Apple's `mps` is used only on request."""
    available = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name == "auto":
        name = "cuda" if available["cuda"] else "cpu"
    if name not in available:
        raise GcsaError(f"there is no device called {name!r}; choose auto, cpu, cuda or mps")
    if not available[name]:
        raise GcsaError(f"PyTorch finds no {name} device on this machine; use --device cpu")
    return torch.device(name)


def has_cpu_bfloat16() -> bool:
    """Whether the processor computes in bfloat16 itself. Emulating it is slower than float32."""
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _load(kind: Any, name: str, **options: Any) -> Any:
    """By name or from a folder. A copy from `gcsa fetch` comes first."""
    if not Path(name).is_dir() and not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name):
        advice = 'if it has moved, give its new path as --encoder, or as "encoder" in the model\'s config.json'
        raise GcsaError(f"cannot load the encoder {name}: there is no such folder; {advice}")
    # Leaving out the top layers is deliberate, so the report of unused weights is noise. Downloads keep their bars.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    huggingface_hub.utils.enable_progress_bars()
    huggingface_hub.logging.set_verbosity_error()
    fetched = name == DEFAULT_ENCODER and is_fetched(ENCODER)
    is_local = fetched or Path(name).is_dir() or huggingface_hub.is_offline_mode()
    if unreachable := "" if is_local else connection_fault(hugging_face()):
        options["local_files_only"] = True
    try:
        return kind.from_pretrained(data_dir() / ENCODER if fetched else name, **options)
    except (OSError, ValueError, ArithmeticError, SafetensorError) as error:
        advice = " (gcsa doctor gives the fix)" if name == DEFAULT_ENCODER else ""
        raise GcsaError(f"cannot load the encoder {name}: {unreachable or first_line(error)}{advice}") from error


def load_tokenizer(name: str) -> Any:
    return _load(AutoTokenizer, name)


def count_layers(name: str) -> int:
    return _load(AutoConfig, name).num_hidden_layers


def load_layers(name: str, layers: int) -> Any:
    """The embeddings and the lowest `layers` layers."""
    config = _load(AutoConfig, name)
    options = {"num_hidden_layers": layers}
    if layer_types := getattr(config, "layer_types", None):  # as ModernBERT has
        options["layer_types"] = layer_types[:layers]
    return _load(AutoModel, name, dtype=torch.float32, **options)


def fingerprints(model: Any) -> tuple[str, str]:
    """Two hashes. A model folder keeps the first, of the weights alone, which outlasts a renamed parameter.

    Caches use the second, which changes with anything that could change a vector, such as the number of heads.
    """
    digests = {
        name: hashlib.sha256(weight.detach().cpu().contiguous().numpy().data).digest()
        for name, weight in model.named_parameters()
        # Some checkpoints have no pooler, which is then random. We never use it.
        if not name.startswith("pooler.")
    }
    settings = {key: value for key, value in model.config.to_dict().items() if key != "_name_or_path"}
    everything = repr((digests, sorted(settings.items()))).encode()
    return hashlib.sha256(b"".join(sorted(digests.values()))).hexdigest(), hashlib.sha256(everything).hexdigest()


def cached_vectors(
    folder: Path, keys: Iterable[Window], compute: Callable[[list[Window]], Iterable[tuple[Window, Tensor]]]
) -> dict[Window, Tensor]:
    """`compute` is given the keys whose files are missing or damaged. Each file ends with a checksum."""
    paths, vectors = {key: folder / f"{sha256(str(list(key)))[:32]}.vectors" for key in keys}, {}
    for key, path in paths.items():
        with suppress(OSError):
            if (stored := path.read_bytes())[-4:] == _checksum(key, stored[:-4]):
                vectors[key] = load(stored[:-4])["vectors"]
    for key, computed in compute([key for key in paths if key not in vectors]):
        vectors[key], data = computed, save({"vectors": computed})
        try:
            with replacing(paths[key]) as draft:
                draft.write_bytes(data + _checksum(key, data))
        except OSError as error:
            warn_once(f"Going on without the cache in {cache_dir()} ({error.strerror}); set GCSA_CACHE_DIR.")
    return vectors


def _checksum(key: Window, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(str(list(key)).encode())).to_bytes(4)
