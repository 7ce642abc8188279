"""The one training loop. It serves a CPU, a GPU and, under `accelerate launch`, several of either."""

import inspect
import math
import pickle
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from accelerate.utils import broadcast_object_list, set_seed
from torch import Tensor, nn

from gcsa_lite.errors import log
from gcsa_lite.model.features import TextGraph
from gcsa_lite.model.networks import FineTuned, OutputRule, checked_logits
from gcsa_lite.progress import progress
from gcsa_lite.resources import replacing
from gcsa_lite.training.settings import PATIENCE, RATE, Settings

ENTRY_DROPOUT = 0.2
ENCODER_RATE, RELATION_RATE = 5e-5, 2e-2
WARM_UP_STEPS = 20
AVERAGED_STEPS = 100
MAX_WORDS = 1024  # in a batch of up to 32 lines


@dataclass(frozen=True)
class Epoch:
    number: int
    loss: float
    dev_f1: float
    threshold: float | None


def best_epoch(history: list[Epoch]) -> Epoch:
    return max(history, key=lambda epoch: epoch.dev_f1)


def has_stalled(history: list[Epoch], patience: int = PATIENCE) -> bool:
    """Whether dev has stopped improving. A network that has yet to find anything has not started."""
    return bool(history) and best_epoch(history).dev_f1 > 0 and len(history) - best_epoch(history).number >= patience


def processes(device: torch.device) -> PartialState:
    """accelerate keeps one device for a whole process. So we ask it only which process this is, and of how many."""
    return PartialState(cpu=device.type == "cpu")


def fit(
    network: nn.Module,
    rule: OutputRule,
    graphs: Sequence[TextGraph],
    entries: Tensor,
    score_dev: Callable[[], tuple[float, float | None]],
    settings: Settings,
    checkpoints: Path | None = None,
    after_epoch: Callable[[Epoch], object] | None = None,
) -> list[Epoch]:
    """Train until the F1 that `score_dev` gives stops improving. `network` ends with the weights of its best epoch.

    Each epoch leaves a checkpoint, so that an interruption loses at most one. `after_epoch` is called once it is safe.
    """
    graphs = [graph for graph in graphs if rule.learns_from_clean_texts or graph.y.any()]
    device, hardware, group = entries.device, settings.hardware, processes(entries.device)
    # Small data gets small batches, so that an epoch has enough steps to show progress.
    batch_size = hardware.batch_size or min(32, max(8, len(graphs) // 32))
    learner = Learner(network, rule, entries, hardware.dtype(device, isinstance(network, FineTuned)), settings.rate)
    checkpoint = checkpoints / f"{settings.seed}.pt" if checkpoints else None
    history, best = [], network.state_dict()
    if checkpoint and (saved := load_checkpoint(checkpoint)):
        learner.load_state_dict(saved.pop("learner"))
        history, best = [Epoch(*epoch) for epoch in saved["history"]], saved.pop("best")
        log.info("resuming after epoch %d", len(history))

    while len(history) < settings.epochs and not has_stalled(history, settings.patience):
        number = len(history) + 1
        # With a seed for each epoch, a resumed run repeats an uninterrupted one.
        rng = random.Random(f"{settings.seed} {number}")
        batches = shuffled_batches([graph.num_nodes for graph in graphs], batch_size, rng)
        set_seed(rng.randrange(2**31) + group.process_index)
        loader = hardware.loader(graphs, share_of(batches, group.process_index, group.num_processes), device)
        with _repeatable(device):
            losses = [learner.step(batch, batch_size) for batch in progress(loader, f"epoch {number}")]

        loss = torch.stack(losses).sum().item() * group.num_processes / len(graphs)
        # All processes take the first one's word for it, so that they stop together.
        history += broadcast_object_list([Epoch(number, loss, *score_dev())])
        log.info("epoch %d: loss %.3f, dev F1 %.3f", number, history[-1].loss, history[-1].dev_f1)
        if best_epoch(history).number == number:
            best = {name: weight.to("cpu", copy=True) for name, weight in network.state_dict().items()}
        if checkpoint:
            rows = [astuple(epoch) for epoch in history]
            save_checkpoint(checkpoint, {"learner": learner.state_dict(), "history": rows, "best": best})
        if after_epoch:
            after_epoch(history[-1])

    network.load_state_dict(best)
    return history


@contextmanager
def _repeatable(device: torch.device) -> Iterator[None]:
    """Left alone, a CPU's threads add up the gradient of `values[index]` in whichever order they finish."""
    usual = torch.get_deterministic_debug_mode()
    torch.set_deterministic_debug_mode(usual or int(device.type == "cpu" and torch.get_num_threads() > 1))
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(usual)


class Learner:
    """A copy of the network takes the steps. The one given follows as their `average`, which is steadier on dev."""

    def __init__(
        self, network: nn.Module, rule: OutputRule, entries: Tensor, dtype: torch.dtype, rate: float = RATE
    ) -> None:
        self.average, self.network = network, deepcopy(network).train()
        self.loss, self.entries, self.dtype = loss_of(self.network, rule), entries, dtype
        self.optimizer = _optimizer(self.network, rate)
        self.schedule = torch.optim.lr_scheduler.LambdaLR(self.optimizer, lambda n: min(1, (n + 1) / WARM_UP_STEPS))
        # In float16, small gradients round to zero unless the loss is scaled up first.
        self.scaler = torch.amp.GradScaler(entries.device.type, enabled=dtype == torch.float16)
        shared = torch.distributed.is_available() and torch.distributed.is_initialized()
        self._forward = nn.parallel.DistributedDataParallel(self.network) if shared else self.network

    def step(self, batch: TextGraph, batch_size: int) -> Tensor:
        """Return the batch's loss. It stays on the device, since reading it would make the CPU wait for a GPU."""
        batch = batch.to(self.entries.device, non_blocking=self.entries.is_cuda)  # on MPS, that can give wrong tensors
        batch.visible = batch.visible & (torch.rand_like(batch.visible, dtype=torch.float) >= ENTRY_DROPOUT)
        with torch.autocast(self.entries.device.type, self.dtype, enabled=self.dtype != torch.float32):
            logits = checked_logits(self._forward, batch, self.entries)
        loss = self.loss(logits, batch)
        self.scaler.scale(loss / batch_size).backward()
        self.scaler.unscale_(self.optimizer)
        nn.utils.clip_grad_norm_(self.network.parameters(), 5.0)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.schedule.step()
        self.optimizer.zero_grad()
        self._follow()
        return loss.detach()

    @torch.no_grad()
    def _follow(self) -> None:
        """Early on the average moves faster, so that the random start is soon forgotten."""
        share = max(1 / AVERAGED_STEPS, 5 / (self.schedule.last_epoch + 4))
        torch._foreach_lerp_(list(self.average.parameters()), list(self.network.parameters()), share)
        for buffer, latest in zip(self.average.buffers(), self.network.buffers(), strict=True):
            buffer.copy_(latest)  # such as the statistics of a batch norm

    def state_dict(self) -> dict[str, Any]:
        parts = ("average", "network", "optimizer", "schedule", "scaler")
        return {part: getattr(self, part).state_dict() for part in parts}

    def load_state_dict(self, states: dict[str, Any]) -> None:
        for part, state in states.items():
            if state:  # a scaler that was off has none
                getattr(self, part).load_state_dict(state)


def loss_of(network: nn.Module, rule: OutputRule) -> Callable[[Tensor, TextGraph], Tensor]:
    """The network's own `loss(logits, batch)` if it has one, and else its output rule's."""
    own_loss = getattr(network.network if isinstance(network, FineTuned) else network, "loss", None)
    if not callable(own_loss):
        return rule.loss
    if list(inspect.signature(own_loss).parameters) == ["logits", "batch"]:
        return own_loss
    log.warning("The network's own loss is not used. To use it, make it a method: loss(self, logits, batch).")
    return rule.loss


def _optimizer(network: nn.Module, usual_rate: float) -> torch.optim.Optimizer:
    groups: dict[float, list[nn.Parameter]] = {}
    for name, weight in network.named_parameters():
        rate = ENCODER_RATE if isinstance(network, FineTuned) and name.startswith("upper.") else usual_rate
        groups.setdefault(RELATION_RATE if "log_weights" in name else rate, []).append(weight)
    return torch.optim.AdamW([{"params": weights, "lr": rate} for rate, weights in groups.items()], fused=True)


def shuffled_batches(lengths: Sequence[int], batch_size: int, rng: random.Random) -> list[list[int]]:
    """Lines of like length go together, so that little time goes on padding. Long ones go in smaller batches."""
    batches: list[list[int]] = []
    most_words = MAX_WORDS * max(1, batch_size / 32)
    # A little noise gives each line other companions in each epoch.
    for line in sorted(range(len(lengths)), key=lambda line: lengths[line] * rng.uniform(1, 1.3)):
        size = len(batches[-1]) if batches else 0
        if not batches or size == batch_size or (size + 1) * lengths[line] > most_words:
            batches.append([])
        batches[-1].append(line)
    rng.shuffle(batches)
    return batches


def share_of(batches: list[list[int]], process: int, processes: int) -> list[list[int]]:
    """Every process must take as many steps as the others, so the first batches may be used twice."""
    steps = math.ceil(len(batches) / processes)
    return [batches[(step * processes + process) % len(batches)] for step in range(steps)]


def save_checkpoint(path: Path, state: dict[str, Any]) -> None:
    # Each machine keeps a copy, since they may share no disk.
    if not PartialState().is_local_main_process:
        return
    try:
        with replacing(path) as draft:
            torch.save(state, draft)
    except (OSError, RuntimeError):  # torch reports a failed write as the latter
        log.warning("Cannot write a checkpoint in %s. Is the disk full? Training goes on without it.", path.parent)


def load_checkpoint(path: Path) -> dict[str, Any] | None:
    """None if there is none that can be read. Only tensors and plain values are loaded, never code."""
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except (OSError, EOFError, RuntimeError, pickle.UnpicklingError):
        return None
