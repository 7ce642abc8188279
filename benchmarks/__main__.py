"""Usage: python -m benchmarks MODEL_FOLDER"""

import sys
from pathlib import Path

from benchmarks import detector, lookup
from benchmarks.report import HEADER

[model] = map(Path, sys.argv[1:])
memory = detector.memory(model)
print(HEADER)
for rows in (lookup.measure(), detector.measure(model), [memory]):
    for row in rows:
        print(row, flush=True)
