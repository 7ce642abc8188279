"""Choosing where to compute."""

import torch

from gcsa_lite.errors import GcsaError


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
