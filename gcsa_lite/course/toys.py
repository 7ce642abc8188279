"""Small random graphs and tasks, on which the checks try a student's modules."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch, Data

from gcsa_lite.language import tr
from gcsa_lite.model.features import HIT_FEATURES

SIZE, RELATIONS = 6, 5


@contextmanager
def seeded() -> Iterator[None]:
    """So that a check gives one verdict every time, and leaves the notebook's random numbers alone."""
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(0)
        yield


def sentence(words: int) -> Data:
    """A random tree, as `edges` gives one: a loop of relation 0 on each word, and each arc both ways."""
    numbers = torch.arange(words)
    arcs = torch.stack([(torch.rand(words - 1) * numbers[1:]).long(), numbers[1:]])
    labels = torch.randint(1, RELATIONS, (words - 1,))
    return Data(
        x=torch.randn(words, SIZE),
        edge_index=torch.cat([numbers.expand(2, -1), arcs, arcs.flip(0)], dim=1),
        edge_type=torch.cat([torch.zeros_like(numbers), labels, labels]),
        edge_direction=torch.tensor([0] * words + [1] * (words - 1) + [2] * (words - 1)),
        hit=numbers % 3 // 2,
    )


def batch_of(*sentences: Data) -> Batch:
    batch = Batch.from_data_list(list(sentences))
    batch.hits = batch.hit[:, None].float().repeat(1, HIT_FEATURES)  # as `compare` gives them
    return batch


def made(kind: Callable[..., Any], *sizes: int) -> nn.Module:
    module = kind(*sizes)
    assert isinstance(module, nn.Module), tr("it is not an nn.Module")
    for name, value in vars(module).items():
        holds_layers = isinstance(value, list | tuple) and any(isinstance(item, nn.Module) for item in value)
        assert not holds_layers, tr("training will not find the layers in self.{}; use nn.ModuleList", name)
    if not list(module.parameters()):
        raise AssertionError(tr("it has no parameters; in __init__, put each nn.Linear or nn.Parameter on self"))
    return module.eval()


def scrambled(module: nn.Module) -> nn.Module:
    """A mistake can hide behind weights that start at zero."""
    with torch.no_grad():
        for weight in module.parameters():
            weight.normal_(std=1 if weight.dim() < 2 else weight.shape[-1] ** -0.5)
    return module


def are_close(first: Tensor, second: Tensor) -> bool:
    return first.shape == second.shape and torch.allclose(first, second, atol=1e-4, rtol=1e-3)


def can_reach(goal: float, module: nn.Module, loss_of: Callable[[], Tensor], rate: float) -> bool:
    """Train until the loss falls below `goal`, or for long enough to know that it will not."""
    optimizer = torch.optim.Adam(module.parameters(), lr=rate)
    for _ in range(300):
        optimizer.zero_grad()
        (loss := loss_of()).backward()
        optimizer.step()
        if loss.item() < goal:
            return True
    return False
