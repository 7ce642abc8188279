"""`gcsa suggest` on 3,000 real reviews, beside BERT alone. Each is a whole process, so loading counts."""

import os
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.report import Row
from gcsa_lite.files import read_texts
from gcsa_lite.progress import MemoryWatcher
from gcsa_lite.resources import BUNDLED_DATA, fetch

TEXTS = 3000
_BERT_ALONE = """
import sys
from gcsa_lite.model import Encoder
for _ in Encoder(device="cpu").stream(open(sys.argv[1], encoding="utf-8").read().splitlines(), cache=False): pass
"""


def _seconds_and_bytes(arguments: list[str], cache: Path) -> tuple[float, int]:
    started, environment = perf_counter(), os.environ | {"GCSA_CACHE_DIR": str(cache)}
    with subprocess.Popen([sys.executable, *arguments], env=environment, stdout=subprocess.DEVNULL) as process:
        (watcher := MemoryWatcher(process.pid)).start(0.02)
    watcher.stop()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    return perf_counter() - started, watcher.peak


def measure() -> Iterator[Row]:
    reviews = [" ".join(review.text.split()) for review in read_texts(fetch("waimai") / "reviews.csv", "review")]
    with TemporaryDirectory() as folder:
        texts, cache = Path(folder, "reviews.txt"), Path(folder, "cache")
        texts.write_text("\n".join(random.Random(0).sample(sorted(set(reviews)), TEXTS)), encoding="utf-8")
        bert, _ = _seconds_and_bytes(["-c", _BERT_ALONE, str(texts)], cache)
        command = ["-m", "gcsa_lite", "suggest", str(texts), "--device", "cpu", "--lexicon"]
        lists = {"`suggest`, beside BERT alone": "topics/complaints.txt", "a second list": "examples/spoilt.txt"}
        for job, words in lists.items():
            time, peak = _seconds_and_bytes([*command, str(BUNDLED_DATA / words)], cache)
            yield Row(job, f"{bert / time:.2f}×", f"{time:.0f} s against {bert:.0f} s, in {peak / 1e9:.2f} GB")
