"""Long work: taking it a batch at a time, showing its progress on stderr, and watching its memory."""

import atexit
import gc
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from threading import Event, Thread
from typing import Any, TypeVar

import psutil
from tqdm import tqdm

Item = TypeVar("Item")


def batches_of(items: Iterable[Item], size_of: Callable[[Item], int], size: int) -> Iterator[list[Item]]:
    """A batch ends with the item that brings it up to `size`. Even an empty item counts for something.

    A batch from `more_itertools` waits for the next item, which would hold back a text from a slow pipe.
    """
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size_of(item) + 1
        if total >= size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


class Bar(tqdm):
    def __init__(self, **options: Any) -> None:
        # A log file keeps every redraw, so it gets few of them.
        interval = 0.2 if sys.stderr.isatty() else 15
        super().__init__(delay=3, leave=False, mininterval=interval, maxinterval=2 * interval, **options)


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    yield from Bar(iterable=items, desc=label, total=total or None)


class MemoryWatcher:
    """The bytes that a process holds, by default this one. With its children, Linux counts shared memory once."""

    def __init__(self, pid: int | None = None, with_children: bool = False) -> None:
        self._process, self._with_children, self._stopped = psutil.Process(pid), with_children, Event()
        self.peak = self.baseline = 0
        self.growth()

    def growth(self) -> int:
        """Since the `baseline`. If that is set to 0, the next look sets it anew."""
        used = 0
        for process in [self._process, *(self._process.children(recursive=True) if self._with_children else [])]:
            with suppress(psutil.Error):  # it may have ended
                is_shared = self._with_children and psutil.LINUX
                used += process.memory_full_info().pss if is_shared else process.memory_info().rss
        self.peak, self.baseline = max(self.peak, used), self.baseline or used
        return used - self.baseline

    def start(self, seconds: float, exit_above: float = math.inf) -> None:
        """Look this often, from a thread, until `stop`. If the growth passes `exit_above`, this process ends."""

        def watch() -> None:
            while not self._stopped.wait(seconds):
                if self.growth() > exit_above:
                    os._exit(1)

        Thread(target=watch, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()


def collect_seldom() -> None:
    """For a process of ours. PyTorch's million objects slow each garbage collection, and the last one is wasted."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
