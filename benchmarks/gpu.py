"""Check and time training on a GPU, with only torch, PyG, transformers and accelerate, and no network.

The graphs are synthetic, and BERT has random weights of the real size. So this says nothing about accuracy.
Usage: python -m benchmarks.gpu [--device cpu --small]
"""

import argparse
import random
import time
import warnings
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import nn
from transformers import BertConfig, BertModel

from gcsa_lite.model import choose_device, collate
from gcsa_lite.model.features import HIT_FEATURES, TextGraph
from gcsa_lite.model.networks import METHODS, FineTuned, UpperLayers
from gcsa_lite.training import Hardware, PeakMemory, Settings
from gcsa_lite.training.loop import Epoch, Learner, fit, shuffled_batches
from gcsa_lite.training.metrics import text_f1

REAL = {"vocab_size": 21128, "hidden_size": 768, "num_hidden_layers": 12, "num_attention_heads": 12}
SMALL = {"vocab_size": 60, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
RELATIONS, ENTRIES = 40, 900
CPU = torch.device("cpu")


def synthetic_line(size: int) -> TextGraph:
    """A chain of words of two tokens each. A word is sensitive if its tokens are among the first five."""
    words = random.randint(5, 35)
    ids, numbers = torch.randint(50, (words,)), torch.arange(words)
    arcs = torch.stack([numbers[:-1], numbers[1:]])
    edge_index = torch.cat([numbers.expand(2, -1), arcs, arcs.flip(0)], dim=1)
    return TextGraph(
        x=torch.randn(words, size),
        edge_index=edge_index,
        edge_type=torch.randint(RELATIONS, edge_index.shape[1:]),
        sentence=torch.zeros_like(numbers),
        starts_line=numbers == 0,
        candidate=numbers >= 0,
        hit_word=numbers[:1],
        hit_entry=numbers[:1],
        hit_features=torch.rand(1, HIT_FEATURES),
        tokens=ids.repeat_interleave(2),
        alignment=torch.stack([torch.arange(2 * words), numbers.repeat_interleave(2)]),
        window_sizes=torch.tensor([2 * words]),
        y=ids < 5,
        visible=torch.ones(1, ENTRIES, dtype=torch.bool),
    )


class Trial:
    def __init__(self, folder: Path, device: torch.device, small: bool) -> None:
        random.seed(0)
        torch.manual_seed(0)
        self.folder, self.device, self.config = folder, device, BertConfig(**(SMALL if small else REAL))
        BertModel(self.config).save_pretrained(folder / "bert")
        self.graphs = [synthetic_line(self.config.hidden_size) for _ in range(256 if small else 2048)]
        self.entries = torch.randn(ENTRIES, self.config.hidden_size)

    def whole_network(self, device: torch.device) -> nn.Module:
        torch.manual_seed(0)
        upper = UpperLayers(str(self.folder / "bert"), 0, self.config.num_hidden_layers)
        return FineTuned(upper, METHODS["gcsa"].network(self.config.hidden_size, RELATIONS)).to(device)

    def logits(self, network: nn.Module, device: torch.device) -> torch.Tensor:
        with torch.no_grad():
            return network.eval()(collate(self.graphs[:16]).to(device), self.entries.to(device)).cpu()

    def train(
        self, device: torch.device, lines: slice, settings: Settings, checkpoints: Path | None = None
    ) -> list[Epoch]:
        network, targets = self.whole_network(device), collate(self.graphs[:16]).y

        def held_out_f1() -> tuple[float, float]:
            return text_f1(targets.tolist(), (self.logits(network, device) > 0).tolist()), 0.5

        return fit(
            network,
            METHODS["gcsa"].rule,
            self.graphs[lines],
            self.entries.to(device),
            held_out_f1,
            settings,
            checkpoints,
        )

    def agrees_with_the_cpu(self) -> str:
        gaps = []
        for method in METHODS.values():
            network = method.network(self.config.hidden_size, RELATIONS, **method.options)
            on_device = deepcopy(network).to(self.device)
            gaps.append((self.logits(network, CPU) - self.logits(on_device, self.device)).abs().max())
            learner = Learner(
                on_device, method.rule, self.entries.to(self.device), Hardware().dtype(self.device, False)
            )
            assert learner.step(collate(self.graphs[:16]), 16).isfinite(), f"{method.network.__name__} has no loss"
        on_cpu, on_device_too = (self.logits(self.whole_network(device), device) for device in (CPU, self.device))
        gap = max(*gaps, (on_cpu - on_device_too).abs().max())
        assert gap < 1e-2, f"logits differ by {gap:.1e}"
        return f"logits differ by at most {gap:.1e}"

    def learns_after_the_cpu_has_trained(self) -> str:
        self.train(CPU, slice(16, 24), Settings(epochs=1))
        f1 = max(epoch.dev_f1 for epoch in self.train(self.device, slice(16, None), Settings(epochs=6)))
        assert f1 > 0.8, f"the F1 is only {f1:.2f}"
        return f"held-out F1 {f1:.2f}"

    def resumes_in_float16(self) -> str:
        settings, lines = Settings(epochs=2, hardware=Hardware(precision="fp16")), slice(16, 144)
        unbroken = self.train(self.device, lines, settings)[-1].loss
        kept = self.folder / "checkpoints"
        self.train(self.device, lines, replace(settings, epochs=1), kept)
        resumed = self.train(self.device, lines, settings, kept)[-1].loss
        assert abs(resumed / unbroken - 1) < 0.05, f"the loss is {resumed:.3f}, and not {unbroken:.3f}"
        return f"loss {resumed:.3f}, against {unbroken:.3f} unbroken"

    def speed(self, hardware: Hardware) -> str:
        size = hardware.batch_size or 32
        network, dtype = self.whole_network(self.device), hardware.dtype(self.device, True)
        learner = Learner(network, METHODS["gcsa"].rule, self.entries.to(self.device), dtype)
        batches = shuffled_batches([graph.num_nodes for graph in self.graphs], size, random.Random(0))
        learner.step(collate(self.graphs[:size]), size).item()  # the first step is slow
        started = time.perf_counter()
        with PeakMemory(learner.network) as memory:
            losses = [learner.step(batch, size) for batch in hardware.loader(self.graphs, batches, self.device)]
            losses[-1].item()  # waits for the device
        speed = len(self.graphs) / (time.perf_counter() - started)
        return f"{speed:.0f} lines a second, {memory.gigabytes:.1f} GB"


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--device", default="cuda", choices=["cuda", "cpu"])
    options.add_argument("--small", action="store_true", help="a tiny BERT, to try this command on a CPU")
    arguments = options.parse_args()
    if arguments.device == "cuda" and not torch.cuda.is_available():
        raise SystemExit("PyTorch finds no GPU here. To try this command without one, add: --device cpu --small")
    device, failed = choose_device(arguments.device), False
    print(torch.cuda.get_device_name() if device.type == "cuda" else "CPU", "with torch", torch.__version__)
    # A warning would fail the course's tests.
    warnings.filterwarnings("error", category=UserWarning)
    with TemporaryDirectory() as folder:
        trial = Trial(Path(folder), device, arguments.small)
        steps: dict[str, Callable[[], str]] = {
            "every network agrees with the CPU": trial.agrees_with_the_cpu,
            "the whole encoder learns, after training on the CPU": trial.learns_after_the_cpu_has_trained,
            "float16 resumes from a checkpoint": trial.resumes_in_float16,
            "float32, batches of 32": partial(trial.speed, Hardware(precision="fp32")),
            "the usual precision, batches of 32": partial(trial.speed, Hardware()),
            "the same, with no worker": partial(trial.speed, Hardware(workers=0)),
            "the usual precision, batches of 8": partial(trial.speed, Hardware(batch_size=8)),
            "the usual precision, batches of 128": partial(trial.speed, Hardware(batch_size=128)),
        }
        for name, step in steps.items():
            try:
                print(f"ok    {name}: {step()}", flush=True)
            except (AssertionError, RuntimeError, UserWarning) as error:
                print(f"FAIL  {name}: {error}", flush=True)
                failed = True
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
