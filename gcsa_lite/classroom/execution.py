"""Executing notebooks through papermill, each in a fresh kernel, and keeping a record of the run."""

import json
import logging
import platform
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from threading import Event
from typing import Any

import nbformat
import papermill
import psutil
from nbclient.exceptions import DeadKernelError
from papermill.engines import NBClientEngine, papermill_engines

from gcsa_lite import __version__
from gcsa_lite.classroom.kernels import this_python
from gcsa_lite.classroom.notebooks import edition_in
from gcsa_lite.classroom.site import NUMBERED, write_site
from gcsa_lite.errors import GcsaError, log
from gcsa_lite.language import ENGLISH
from gcsa_lite.outputs import make_room, remember, write_output
from gcsa_lite.progress import MemoryWatcher
from gcsa_lite.resources import NOTEBOOKS, cache_dir

_LONGEST, _MEASURES_SPEED = "12_", "11_"
_PACKAGES = ("torch", "torch-geometric", "transformers", "jieba", "numpy", "scipy", "pandas", "papermill")
_SECONDS_BETWEEN_SAMPLES = 5
_COLLECT_SELDOM = "__import__('gcsa_lite.progress').progress.collect_seldom()"


def choose_notebooks(numbers: Sequence[str], language: str = ENGLISH) -> list[Path]:
    notebooks = {path.name[:2]: path for path in sorted(edition_in(language, NOTEBOOKS).glob(f"{NUMBERED}.ipynb"))}
    for number in numbers:
        if number.zfill(2) not in notebooks:
            raise GcsaError(f"there is no notebook {number}; choose from {' '.join(notebooks)}")
    return [notebooks[number.zfill(2)] for number in numbers or notebooks]


def run_notebooks(
    notebooks: Sequence[Path], out: Path, parameters: Mapping[str, str], jobs: int = 1, language: str = ENGLISH
) -> None:
    """After a failure, no more are started. Each notebook is given those of `parameters` that it declares."""
    if any(notebook.parent.resolve() == out.resolve() for notebook in notebooks):
        raise GcsaError(f"{out} holds the notebooks themselves; choose another folder with --out")
    out.mkdir(parents=True, exist_ok=True)
    shared = [notebook for notebook in notebooks if not notebook.name.startswith(_MEASURES_SPEED)]
    if jobs == 1 or len(shared) < 2:
        shared = []
    stopped, threads = Event(), max(1, (psutil.cpu_count(logical=False) or 1) // jobs)

    def run(notebook: Path, threads: int | None = None) -> None:
        if not stopped.is_set():
            started = time.monotonic()
            make_room(out / notebook.name)
            try:
                _execute(notebook, out / notebook.name, parameters, threads)
            except BaseException:
                stopped.set()
                raise
            finally:
                remember(out / notebook.name)
            log.info("%s ran in %.0f s", notebook.name, time.monotonic() - started)

    try:
        with ThreadPoolExecutor(jobs) as pool:
            longest_first = sorted(shared, key=lambda notebook: not notebook.name.startswith(_LONGEST))
            try:
                list(pool.map(partial(run, threads=threads), longest_first))
            except KeyboardInterrupt:
                stopped.set()
                for kernel in psutil.Process().children():
                    kernel.kill()
                raise
        for notebook in notebooks:
            if notebook not in shared:
                run(notebook)
    except GcsaError:
        write_site(out, language)
        raise
    write_site(out, language)


class _SavingOnce(NBClientEngine):
    """papermill saves after every cell, which is slow, or else not at all if the kernel dies."""

    @classmethod
    def execute_managed_notebook(cls, nb_man: Any, *arguments: Any, **options: Any) -> None:
        path, nb_man.output_path = nb_man.output_path, None
        try:
            super().execute_managed_notebook(nb_man, *arguments, **options)
        finally:
            nb_man.output_path = path


papermill_engines.register("saving once", _SavingOnce)


def _execute(notebook: Path, result: Path, parameters: Mapping[str, str], threads: int | None) -> None:
    # papermill would log a failure that we report ourselves.
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    declared = papermill.inspect_notebook(str(notebook))
    failed, kept = f"{notebook.name} failed in cell In", f"its output so far is in {result}"
    try:
        papermill.execute_notebook(
            notebook,
            result,
            parameters={name: value for name, value in parameters.items() if name in declared},
            engine_name="saving once",
            kernel_name="python3",
            kernel_manager_class=this_python(threads),
            extra_arguments=["--IPKernelApp.log_level=CRITICAL", f"--IPKernelApp.exec_lines={_COLLECT_SELDOM}"],
            progress_bar={"desc": notebook.stem, "leave": False, "disable": not sys.stderr.isatty()},
        )
    except papermill.PapermillExecutionError as error:
        cause = f"{error.ename}: {error.evalue}".partition("\n")[0]
        raise GcsaError(f"{failed} [{error.exec_count}] with {cause}; {kept}") from error
    except DeadKernelError as error:
        cause = "the kernel died, perhaps for lack of memory"
        raise GcsaError(f"{failed} [{_mark_dead_cell(result)}]: {cause}; {kept}") from error


def _mark_dead_cell(result: Path) -> int:
    """papermill records a cell that killed its kernel as completed. Correct that, and return its number."""
    notebook = nbformat.read(result, as_version=4)
    started = [cell for cell in notebook.cells if cell.cell_type == "code" and cell.metadata.papermill.start_time]
    started[-1].metadata.papermill.status = "failed"
    nbformat.write(notebook, result)
    return len(started)


@contextmanager
def recording(out: Path, settings: Mapping[str, object]) -> Iterator[None]:
    """run.json: which code made the results, on what machine, and at what cost.

    It is written only if the run succeeds. One that leaves results.csv as it was leaves its record too.
    """
    record = {
        **settings,
        **_commit(),
        "versions": {"gcsa-lite": __version__, "python": platform.python_version()}
        | {name: version(name) for name in _PACKAGES},
        "processor": _processor(),
        "cores": psutil.cpu_count(logical=False),
        "resumed": any((out / "steps").glob("*")),
        "vectors_were_cached": any((cache_dir() / "vectors").glob("*")),
    }
    earlier_results, started = _changed_at(out / "results.csv"), time.monotonic()
    (memory := MemoryWatcher(with_children=True)).start(_SECONDS_BETWEEN_SAMPLES)
    try:
        yield
    finally:
        memory.stop()
    if earlier_results is None or earlier_results != _changed_at(out / "results.csv"):
        record |= {"seconds": round(time.monotonic() - started), "peak_memory_gb": round(memory.peak / 1e9, 2)}
        record["processor_seconds"] = _seconds_by_experiment(out / "steps")
        write_output(out / "run.json", json.dumps(record, indent=1) + "\n")


def _seconds_by_experiment(steps: Path) -> dict[str, int]:
    """Processor time, summed over the kept steps. So it counts each worker, and the time before a resumption."""
    seconds = Counter[str]()
    for path in sorted(steps.glob("*.json")):
        with suppress(ValueError, KeyError):  # a damaged one, or an earlier release's
            step = json.loads(path.read_bytes())
            seconds[step["label"].partition(",")[0]] += round(step["seconds"])
    return dict(seconds.most_common())


def _changed_at(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _commit() -> dict[str, object]:
    """An installed copy has none, even if it lies inside someone else's repository."""
    command = ["git", "--git-dir=.git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    with suppress(OSError, subprocess.CalledProcessError):
        commit = subprocess.check_output(command, cwd=NOTEBOOKS.parent, stderr=subprocess.DEVNULL, text=True).strip()
        return {"commit": commit.removesuffix("-dirty"), "uncommitted_changes": commit.endswith("-dirty")}
    return {"commit": None, "uncommitted_changes": None}


def _processor() -> str:
    """On Linux, `platform` gives only the architecture."""
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
