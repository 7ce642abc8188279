"""The kernel that runs a notebook, and running a plan's steps in one."""

import logging
import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionComplete, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from gcsa_lite.classroom.handout import copy_files
from gcsa_lite.classroom.plan import Step
from gcsa_lite.language import Message

MOST_RESTARTS, MOST_FAILED_STARTS = 10, 3
DIED = Message("the kernel died")
_HELPER = "__import__('gcsa_lite.classroom.in_kernel', fromlist=['prepare'])"

Outputs = list[NotebookNode]

# After a kernel dies, nbclient leaves a task listening to it, whose failure asyncio would print as a traceback.
logging.getLogger("asyncio").addFilter(lambda record: "NotebookClient._async_poll" not in record.getMessage())


class ThisPython(AsyncKernelManager):
    """Ignores installed kernels, since one called python3 may belong to another environment."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


def with_threads(count: int) -> type[ThisPython]:
    """Kernels that run at once must share the cores. If each took them all, their threads would mostly wait."""

    class Sharing(ThisPython):
        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(**options, env=os.environ | {"OMP_NUM_THREADS": str(count)})

    return Sharing


class _Client(NotebookClient):
    deadline = 0.0

    def process_message(self, msg: dict[str, Any], cell: NotebookNode, cell_index: int) -> None:
        if time.monotonic() > self.deadline + 1:
            raise CellExecutionComplete  # a flood of messages would otherwise hold off the time-out
        if msg["msg_type"] in ("status", "error", "execute_result"):
            super().process_message(msg, cell, cell_index)


class MarkingKernel:
    """A step that hangs or kills it is left out, and the rest start again. `stopped` says why, by the step's source."""

    def __init__(self, masters: Path, seconds: float) -> None:
        self.masters, self.seconds = masters, seconds
        self.stopped: dict[str, str] = {}

    def run(self, steps: Sequence[Step]) -> Iterator[tuple[Step, Outputs]]:
        """After a restart, the earlier steps are given again. A caller may stop when it has seen enough."""
        failed_starts = 0
        while len(self.stopped) <= MOST_RESTARTS:
            with TemporaryDirectory(prefix="gcsa-grade-", ignore_cleanup_errors=True) as folder:
                copy_files(self.masters, Path(folder))
                try:
                    if (yield from self._run_once(steps, folder)):
                        return
                except RuntimeError:  # on a busy machine a kernel may never answer, which is no student's fault
                    if (failed_starts := failed_starts + 1) == MOST_FAILED_STARTS:
                        raise

    def _run_once(self, steps: Sequence[Step], folder: str) -> Any:
        client = _Client(
            new_notebook(cells=[new_code_cell()]),
            resources={"metadata": {"path": folder}},
            kernel_name="python3",
            kernel_manager_class=with_threads(1),
            allow_errors=True,
            shutdown_kernel="immediate",
            iopub_timeout=int(self.seconds) + 1,
            log=logging.Logger("unheard", logging.CRITICAL),
        )
        client.timeout_func = lambda _: max(client.deadline - time.monotonic(), 0.01)  # type: ignore[assignment]

        def execute(code: str, seconds: float) -> Outputs:
            client.deadline = time.monotonic() + seconds
            return client.execute_cell(new_code_cell(code), 0).outputs

        with client.setup_kernel(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
            execute(f"{_HELPER}.prepare(get_ipython())", 120)
            for step in steps:
                if step.source in self.stopped:
                    continue
                guarded = f"{_HELPER}.run_students_cell(get_ipython(), {step.source!r})"
                try:
                    outputs = execute(guarded if step.is_students else step.source, self.seconds)
                except (CellTimeoutError, DeadKernelError) as error:
                    timeout = Message("timeout after {:.0f} s", self.seconds)
                    self.stopped[step.source] = DIED if isinstance(error, DeadKernelError) else timeout
                    return False
                yield step, outputs
        return True
