"""Choosing where to compute."""

import os

import torch

from gcsa_lite.errors import GcsaError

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
