"""A trained detector beside the transformers pipeline, and the memory that it takes."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from time import perf_counter

import transformers

from benchmarks.report import Row
from benchmarks.timing import median_seconds, seconds
from gcsa_lite import Detector
from gcsa_lite.progress import MemoryWatcher
from gcsa_lite.resources import DEFAULT_ENCODER
from gcsa_lite.training import load_dataset

BATCH_SIZES = (1, 2, 4, 8, 16, 32)
_TRIAL_TEXTS = 96


def measure(model: Path) -> Iterator[Row]:
    dataset = load_dataset("toxirewrite")
    texts, trial = ([document.text for document in split] for split in (dataset.test, dataset.dev[:_TRIAL_TEXTS]))
    detector = Detector.load(model, device="cpu")
    detector.detect(trial)
    peer, batch_size = _best_pipeline(trial)
    # The detector reads a repeated line once and sorts by length. Here the pipeline is given the same help.
    prepared = sorted({line.lstrip() for text in texts for line in text.splitlines() if line.strip()}, key=len)
    jobs = {"ours": lambda: detector.detect(texts), "peer": lambda: peer(texts), "helped": lambda: peer(prepared)}
    speed = {name: len(texts) / time for name, time in median_seconds(jobs, rounds=3).items()}
    for name, job in (
        ("peer", f"the detector, beside the pipeline in batches of {batch_size}"),
        ("helped", "the same, with the pipeline given each distinct line once, sorted by length"),
    ):
        detail = f"{speed['ours']:.0f} against {speed[name]:.1f} texts a second"
        yield Row(job, f"{speed['ours'] / speed[name]:.2f}×", detail)


def _best_pipeline(trial: list[str]) -> tuple[Callable[[list[str]], object], int]:
    """Its classifier is untrained, which changes its answers and not its time."""
    transformers.logging.set_verbosity_error()
    pipeline = transformers.pipeline("token-classification", model=DEFAULT_ENCODER, device="cpu")
    # A trained one labels few tokens, so this one is not made to report any.
    run = partial(pipeline, ignore_labels=list(pipeline.model.config.label2id))
    run(trial[:8])
    best = min(BATCH_SIZES, key=lambda size: seconds(partial(run, trial, batch_size=size)))
    return partial(run, batch_size=best), best


def memory(model: Path) -> Row:
    texts = "".join(json.dumps({"text": document.text}) + "\n" for document in load_dataset("toxirewrite").test)
    command = [sys.executable, "-m", "gcsa_lite", "detect", "--model", str(model), "--device", "cpu"]
    started = perf_counter()
    with TemporaryFile() as file:
        file.write(texts.encode())
        file.seek(0)
        with subprocess.Popen(command, stdin=file, stdout=subprocess.DEVNULL) as process:
            (watcher := MemoryWatcher(process.pid)).start(0.02)
    watcher.stop()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    time = perf_counter() - started
    return Row(
        "the detector's memory", f"{watcher.peak / 1e9:.2f} GB", f"`gcsa detect` takes {time:.0f} s, loading included"
    )
