"""What to train and on what machine, and a way to measure the memory that it takes."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from gcsa_lite.errors import GcsaError
from gcsa_lite.model.features import TextGraph, collate
from gcsa_lite.model.networks import MethodLike, variant
from gcsa_lite.resources import DEFAULT_ENCODER

PATIENCE = 3
RATE = 1e-3
PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True, kw_only=True)
class Hardware:
    """`batch_size` counts lines, and `workers` the processes that prepare batches. None leaves a choice to us."""

    precision: str | None = None
    batch_size: int | None = None
    workers: int | None = None

    def __post_init__(self) -> None:
        if self.precision not in (None, *PRECISIONS):
            raise GcsaError(f"there is no precision called {self.precision!r}; choose from {', '.join(PRECISIONS)}")
        if self.batch_size is not None and self.batch_size < 1:
            raise GcsaError("a batch needs at least one line")

    def dtype(self, device: torch.device, fine_tunes: bool) -> torch.dtype:
        if self.precision:
            return PRECISIONS[self.precision]
        if device.type == "cuda":
            return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
        # bfloat16 halves a CPU's time for fine-tuning. Frozen runs are quick anyway, and stay alike on all processors.
        has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16")  # emulated, it is slower than float32
        usual = torch.bfloat16 if fine_tunes and device.type == "cpu" and has_bfloat16 else torch.float32
        return PRECISIONS.get(os.environ.get("ACCELERATE_MIXED_PRECISION", ""), usual)

    def loader(self, graphs: Sequence[TextGraph], batches: list[list[int]], device: torch.device) -> DataLoader:
        """A worker prepares the next batch while a GPU computes. Only on Linux can it share the graphs uncopied."""
        on_gpu, can_fork = device.type == "cuda", sys.platform == "linux"
        workers = int(on_gpu and can_fork) if self.workers is None else self.workers
        return DataLoader(
            graphs,  # type: ignore[arg-type]
            batch_sampler=batches,
            collate_fn=collate,
            num_workers=workers,
            # Python 3.14's default would send each tensor through a file of its own, and run out of files.
            multiprocessing_context="fork" if workers and can_fork else None,
            pin_memory=on_gpu,
            generator=torch.Generator(),  # or it would draw from the numbers that dropout uses
        )


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Of the encoder's lowest `layers` layers, the top `tuned_layers` are fine-tuned.
    If that is all of them, the table of token embeddings is fine-tuned too.

    `epochs` is a limit: training stops earlier once dev has not improved for `patience` epochs.
    `disguised` is the share of labelled lines that get a disguised copy.
    """

    method: MethodLike = "gcsa"
    epochs: int = 30
    patience: int = PATIENCE
    layers: int = 8
    tuned_layers: int = 0
    disguised: float = 0
    seed: int = 0
    rate: float = RATE
    encoder: str = DEFAULT_ENCODER
    parser: str = "auto"
    device: str = "auto"
    hardware: Hardware = Hardware()

    def __post_init__(self) -> None:
        variant(self.method)  # refuses an unknown one before anything is loaded
        if self.epochs < 1:
            raise GcsaError("training needs at least one epoch")


class PeakMemory:
    """A context whose `gigabytes` is the most that a training step of `network` took inside it.

    A GPU counts that itself. For a CPU, it is an estimate: 16 bytes a weight, and the most activations held at once.
    """

    def __init__(self, network: nn.Module) -> None:
        self._weights, self.gigabytes = list(network.parameters()), 0.0
        self._on_gpu = self._weights[0].is_cuda
        self._weight_storages = {weight.untyped_storage().data_ptr() for weight in self._weights}
        self._held: dict[int, int] = {}
        self._most = 0
        self._hooks = torch.autograd.graph.saved_tensors_hooks(self._on_save, self._on_use)

    def __enter__(self) -> "PeakMemory":
        if self._on_gpu:
            torch.cuda.reset_peak_memory_stats()
        else:
            self._hooks.__enter__()
        return self

    def __exit__(self, *error: Any) -> None:
        if self._on_gpu:
            self.gigabytes = torch.cuda.max_memory_allocated() / 1e9
        else:
            self._hooks.__exit__(*error)
            self.gigabytes = (self._most + 16 * sum(weight.numel() for weight in self._weights)) / 1e9

    def _on_save(self, tensor: Tensor) -> Tensor:
        storage = tensor.untyped_storage()
        if storage.data_ptr() not in self._weight_storages:
            self._held[storage.data_ptr()] = storage.nbytes()
        return tensor.detach()

    def _on_use(self, tensor: Tensor) -> Tensor:
        """The backward pass has begun, so the forward pass has saved all that it will."""
        self._most = max(self._most, sum(self._held.values()))
        self._held.clear()
        return tensor
