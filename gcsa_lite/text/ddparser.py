"""Baidu's DDParser. It needs an old PaddlePaddle, so ddparser_worker.py runs it in an environment of its own."""

import atexit
import json
import os
import tarfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryFile
from threading import Lock, Timer
from typing import Any

from gcsa_lite.errors import GcsaError, explained
from gcsa_lite.progress import progress
from gcsa_lite.resources import NOTEBOOKS, data_dir, download, scratch_folder, sha256

# Seconds for one request, which may include loading the model. The largest takes a few.
PATIENCE = 120
OFFICIAL_WEIGHTS = "https://ddparser.bj.bcebos.com/DDParser-char-lstm-0.1.2.tar.gz"
_FILES = ("model.pdparams", "model.args", "fields")
NAME = "ddparser"
# Its time grows with the cube of a sentence's length, so a longer one is parsed in pieces.
MOST_WORDS = 100
_BATCH = 32

# The heads and the relations of a sentence's words, as in CoNLL: words count from 1, and a root has the head 0.
Columns = tuple[list[int], list[str]]


class Worker:
    """A subprocess that answers a line of JSON with another. A request starts it, if it is not running."""

    def __init__(self, command: Sequence[str]) -> None:
        self._command, self._lock = command, Lock()
        self.process: Any = None
        atexit.register(self.stop)

    def ask(self, request: object) -> Any:
        with self._lock:
            try:
                if not self.process or self.process.poll() is not None:
                    self._start()
                return json.loads(self._exchange(json.dumps(request).encode() + b"\n"))
            except BaseException:
                # After Ctrl-C too, or the next request would get this one's answer.
                self.stop()
                raise

    def stop(self) -> None:
        if process := self.process:
            self.process = None
            with suppress(OSError), self._errors, process:  # leaving it closes the files, and waits for the process
                process.kill()

    def _start(self) -> None:
        self.stop()
        self._errors = TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        with explained(f"cannot start DDParser with {self._command[0]}", OSError):
            self.process = Popen(self._command, stdin=PIPE, stdout=PIPE, stderr=self._errors)

    def _exchange(self, line: bytes) -> bytes:
        # Killing the process ends a blocked write as well as a blocked read, on every platform.
        process, started = self.process, time.monotonic()
        (timer := Timer(PATIENCE, process.kill)).start()
        try:
            with suppress(OSError):
                process.stdin.write(line)
                process.stdin.flush()
            if (answer := process.stdout.readline()).endswith(b"\n"):
                return answer
            status = process.wait()
        finally:
            timer.cancel()
        if time.monotonic() - started >= PATIENCE:
            raise GcsaError(f"DDParser gave no answer in {PATIENCE} seconds, so it was stopped")
        if status < 0:
            raise GcsaError(f"DDParser was killed by signal {-status}")
        self._errors.seek(0)
        last_words = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise GcsaError(f"DDParser stopped with status {status}: {last_words or 'it gave no reason'}")


def interpreter() -> Path:
    folder = Path(os.environ.get("GCSA_DDPARSER_ENV") or NOTEBOOKS.parent / ".venv-ddparser").absolute()
    program = folder / ("python.exe" if os.name == "nt" else "bin/python")
    if not program.is_file():
        raise GcsaError(f"DDParser's environment is not in {folder}; run make ddparser, or set GCSA_DDPARSER_ENV")
    return program


def user_weights() -> Path | None:
    """Weights are pickles, which can run code. So only the user chooses them, and never a model folder."""
    named = os.environ.get("GCSA_DDPARSER_WEIGHTS")
    return _complete(Path(named).resolve()) if named else None


def official_weights() -> Path:
    """DDParser can download them itself, but it does not check the server's certificate."""
    folder, archive = data_dir() / "ddparser", data_dir() / "ddparser.tar.gz"
    if not folder.is_dir():
        with explained("DDParser's weights are missing, and GCSA_DDPARSER_WEIGHTS is not set", GcsaError):
            download(OFFICIAL_WEIGHTS, archive, None)
        problem = f"{OFFICIAL_WEIGHTS} is not an archive of DDParser's weights"
        with scratch_folder(data_dir()) as scratch, explained(problem, tarfile.TarError, EOFError, ValueError):
            with tarfile.open(archive.rename(scratch / archive.name)) as contents:
                contents.extractall(scratch / "unpacked", filter="data")
            [weights] = scratch.rglob(_FILES[0])
            weights.parent.rename(folder)
    return _complete(folder)


def _complete(folder: Path) -> Path:
    if missing := [name for name in _FILES if not (folder / name).is_file()]:
        raise GcsaError(f"DDParser's weights are missing: {folder} lacks {', '.join(missing)}")
    return folder


def load(name: str) -> tuple[str, Callable[[list[list[str]]], list[Columns]]]:
    """With other weights than Baidu's, the parser's name gains their folder's name and their fingerprint."""
    python, weights = interpreter(), user_weights()
    fingerprint = sha256((weights / _FILES[0]).read_bytes())[:8] if weights else None
    if weights and name == NAME:
        name = f"{NAME}:{weights.name}-{fingerprint}"
    if name != NAME and not (weights and name.endswith(f"-{fingerprint}")):
        raise GcsaError(f"the parser {name} needs its own weights; set GCSA_DDPARSER_WEIGHTS to their folder")
    return name, partial(_attach, worker(python, weights or official_weights(), name))


def is_installed() -> bool:
    """Whether it can run with no download. A folder of weights that is named but incomplete is still an error."""
    try:
        interpreter()
    except GcsaError:
        return False
    return bool(user_weights()) or (data_dir() / "ddparser").is_dir()


def label(name: str) -> str:
    """For figures and tables, where scores with other weights must not pass for DDParser's."""
    weights = name.partition(":")[2].rpartition("-")[0]
    return f"{weights} weights on DDParser's code" if weights else "DDParser"


@cache
def worker(python: Path, weights: Path, name: str) -> Worker:
    """One for each `name`, which changes when the weights do. -I keeps our packages off the old Python's path."""
    return Worker([str(python), "-I", str(Path(__file__).with_name("ddparser_worker.py")), str(weights)])


def _attach(process: Worker, sentences: list[list[str]]) -> list[Columns]:
    # An empty word crashes the whole batch, and white space changes the parse.
    cleaned = [tuple("".join(word.split()) or "_" for word in words) for words in sentences]
    pieces = [[words[start : start + MOST_WORDS] for start in range(0, len(words), MOST_WORDS)] for words in cleaned]
    by_length = sorted(dict.fromkeys(piece for sentence in pieces for piece in sentence), key=len)
    parsed: dict[tuple[str, ...], Columns] = {}
    for start in progress(range(0, len(by_length), _BATCH), "parsing"):
        batch = by_length[start : start + _BATCH]
        parsed.update(zip(batch, process.ask(batch), strict=True))
    return [_joined([parsed[piece] for piece in sentence]) for sentence in pieces]


def _joined(pieces: list[Columns]) -> Columns:
    """One tree, in which each later piece hangs on the first one's root."""
    heads, relations = list[int](), list[str]()
    for piece in pieces:
        before, root = len(heads), heads.index(0) + 1 if heads else 0
        for head, relation in zip(*piece, strict=True):
            heads.append(head + before if head else root)
            relations.append("dep" if before and not head else relation)
    return heads, relations
