"""Loading a Hugging Face encoder by name or from a folder."""

import hashlib
from typing import Any

import huggingface_hub
import torch
import transformers
from transformers import AutoConfig, AutoModel, AutoTokenizer

from gcsa_lite.errors import GcsaError, first_line


def _load(kind: Any, name: str, **options: Any) -> Any:
    # Leaving out the top layers is deliberate, so the report of unused weights is noise. Downloads keep their bars.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    huggingface_hub.utils.enable_progress_bars()
    huggingface_hub.logging.set_verbosity_error()
    try:
        return kind.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        raise GcsaError(f"cannot load the encoder {name}: {first_line(error)}") from error


def load_tokenizer(name: str) -> Any:
    return _load(AutoTokenizer, name)


def count_layers(name: str) -> int:
    return _load(AutoConfig, name).num_hidden_layers


def load_layers(name: str, layers: int) -> Any:
    """The embeddings and the lowest `layers` layers."""
    return _load(AutoModel, name, num_hidden_layers=layers, dtype=torch.float32)


def fingerprint(model: torch.nn.Module) -> str:
    """A hash of the weights alone, so that it outlasts a renamed folder or parameter."""
    # Some checkpoints have no pooler, which is then random. We never use it.
    weights = (weight for name, weight in model.named_parameters() if not name.startswith("pooler."))
    digests = sorted(hashlib.sha256(weight.detach().cpu().contiguous().numpy().data).digest() for weight in weights)
    return hashlib.sha256(b"".join(digests)).hexdigest()
