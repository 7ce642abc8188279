"""The topic model's commands beside those of the release whose topic model read BERT's vectors."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from shutil import unpack_archive
from tempfile import TemporaryDirectory

from benchmarks.one_site import one_site_comments
from benchmarks.report import Row
from benchmarks.timing import seconds
from gcsa_lite.moderation import topic_lexicon

RELEASE, TOPIC = "2490664", "sms-gambling"
_ROOT = Path(__file__).resolve().parents[1]


def measure() -> Iterator[Row]:
    """Each command runs once, in a new process, with no cached vectors. It needs this repository's history."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["git", "archive", RELEASE, "-o", folder / "release.tar"], cwd=_ROOT, check=True)
        unpack_archive(folder / "release.tar", folder / "release")
        (folder / "words.txt").write_text("\n".join(topic_lexicon(TOPIC)), encoding="utf-8")
        for split in ("train", "test"):
            rows = (json.dumps({"text": comment.text}) for comment in one_site_comments(TOPIC, split))
            (folder / f"{split}.jsonl").write_text("\n".join(rows), encoding="utf-8")
        for command in ("train --data train.jsonl --lexicon words.txt --out", "detect test.jsonl --model"):
            ours, theirs = (seconds(partial(_gcsa, code, command, folder)) for code in (_ROOT, folder / "release"))
            job = f"`gcsa {command.split()[0]}` on a topic, beside {RELEASE}'s"
            yield Row(job, f"{theirs / ours:.0f}×", f"{ours:.1f} against {theirs:.0f} s, loading included")


def _gcsa(code: Path, command: str, folder: Path) -> None:
    environment = os.environ | {"PYTHONPATH": str(code), "GCSA_CACHE_DIR": str(folder / "cache")}
    arguments = [sys.executable, "-m", "gcsa_lite", *command.split(), f"model-of-{code.name}", "--device", "cpu"]
    subprocess.run(arguments, cwd=folder, env=environment, check=True, capture_output=True)
