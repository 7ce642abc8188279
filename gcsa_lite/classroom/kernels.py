"""The kernels in which notebooks are run and marked."""

import logging
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionComplete
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

Outputs = list[NotebookNode]

# After a kernel dies, nbclient leaves a task listening to it, whose failure asyncio would print as a traceback.
logging.getLogger("asyncio").addFilter(lambda record: "NotebookClient._async_poll" not in record.getMessage())


def this_python(threads: int | None = None) -> type[AsyncKernelManager]:
    """Kernels that run at once get a share of the cores each, or their `threads` would mostly wait."""

    class Manager(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            # Installed kernels are ignored, since one called python3 may belong to another environment.
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
            if threads and self.kernel_spec:
                self.kernel_spec.env["OMP_NUM_THREADS"] = str(threads)

    return Manager


class _Client(NotebookClient):
    deadline = 0.0

    def process_message(self, msg: dict[str, Any], cell: NotebookNode, cell_index: int) -> None:
        if time.monotonic() > self.deadline + 1:
            raise CellExecutionComplete  # a flood of messages would otherwise hold off the time-out
        if msg["msg_type"] in ("status", "error", "execute_result"):
            super().process_message(msg, cell, cell_index)

    def run(self, code: str, seconds: float) -> Outputs:
        self.deadline, self.iopub_timeout = time.monotonic() + seconds, int(seconds) + 1
        return self.execute_cell(new_code_cell(code), 0).outputs


@contextmanager
def marking_kernel(folder: str) -> Iterator[Callable[[str, float], Outputs]]:
    """Yield a function that runs code in `folder`, for at most so many seconds."""
    client = _Client(
        new_notebook(cells=[new_code_cell()]),
        resources={"metadata": {"path": folder}},
        kernel_name="python3",
        kernel_manager_class=this_python(threads=1),
        allow_errors=True,
        shutdown_kernel="immediate",
        log=logging.Logger("unheard", logging.CRITICAL),
    )
    client.timeout_func = lambda _: max(client.deadline - time.monotonic(), 0.01)  # type: ignore[assignment]
    with client.setup_kernel(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        yield client.run
