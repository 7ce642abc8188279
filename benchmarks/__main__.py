"""Usage: python -m benchmarks MODEL_FOLDER"""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import lookup
from benchmarks.report import HEADER, Row


def rows(model: Path) -> Iterator[Row]:
    yield from lookup.measure()
    # Lookup alone never imports PyTorch, whose many objects can slow the garbage collector.
    from benchmarks import detector, suggesting

    yield lookup.measure_again("lookup with PyTorch loaded")
    yield detector.memory(model)
    yield from detector.measure(model)
    yield from suggesting.measure()


[model] = map(Path, sys.argv[1:])
print(HEADER)
for row in rows(model):
    print(row, flush=True)
