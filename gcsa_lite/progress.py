"""Progress bars on stderr, for work that turns out to be long."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    # A log file keeps every redraw, so it gets few of them.
    interval = 0.2 if sys.stderr.isatty() else 15
    yield from tqdm(items, label, total or None, delay=3, leave=False, mininterval=interval, maxinterval=2 * interval)
