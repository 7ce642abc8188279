"""Progress bars on stderr, for work that turns out to be long."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def _bar(label: str, **options: Any) -> Any:
    # A log file keeps every redraw, so it gets few of them.
    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(desc=label, delay=3, leave=False, mininterval=interval, maxinterval=2 * interval, **options)


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    yield from _bar(label, iterable=items, total=total or None)


@contextmanager
def counter(label: str, unit: str) -> Iterator[Callable[[int], object]]:
    """For a stream of unknown length. It is hidden where results go to the terminal, as it would garble them."""
    with _bar(label, unit=unit, disable=sys.stdout.isatty()) as bar:
        yield bar.update
