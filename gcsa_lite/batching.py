"""Taking a stream a little at a time, so that memory does not grow with its length."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def batches_of(items: Iterable[Item], size_of: Callable[[Item], int], size: int) -> Iterator[list[Item]]:
    """A batch ends with the item that brings it up to `size`. Even an empty item counts for something."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size_of(item) + 1
        if total >= size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
