"""The kernels in which notebooks are run and marked."""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import Empty
from typing import Any

import psutil
from jupyter_client.blocking import BlockingKernelClient
from jupyter_client.connect import write_connection_file
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

from gcsa_lite.classroom.sandbox import Sandbox

_VALUE = {"value": "__import__('IPython').get_ipython().last_execution_result.result"}
_SECONDS_A_LOOK = 0.1
# Where a kernel neither computes nor sleeps, its time counts at this rate. So even one that is frozen is stopped.
_WAITING_RATE = 1 / 50


def this_python(threads: int | None = None) -> type[AsyncKernelManager]:
    """Kernels that run at once get a share of the cores each, or their `threads` would mostly wait."""

    class Manager(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            # Installed kernels are ignored, since one called python3 may belong to another environment.
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
            if threads and self.kernel_spec:
                self.kernel_spec.env["OMP_NUM_THREADS"] = str(threads)

    return Manager


class KernelDied(Exception):
    pass


class MarkingKernel:
    """It hears only the kernel's replies, and none of a cell's outputs, which the cell's code can dress as it likes.

    `seconds` is the time that it has computed or slept. Waiting for a busy processor is no student's fault.
    """

    def __init__(self, process: psutil.Popen, client: BlockingKernelClient) -> None:
        self._process, self._client, self.seconds = process, client, 0.0
        self._computed: dict[int, float] = {}

    def run(self, code: str, seconds: float) -> dict[str, Any]:
        """The reply has the `status`, and the cell's value or its error."""
        limit = self.seconds + seconds
        request = self._client.execute(code, user_expressions=_VALUE, allow_stdin=False, stop_on_error=False)
        while self.seconds < limit:
            started = time.monotonic()
            with suppress(Empty):
                reply = self._client.get_shell_msg(timeout=_SECONDS_A_LOOK)
                if reply["parent_header"].get("msg_id") == request:
                    self.seconds += self._time_used(0)
                    return reply["content"]
            if self._process.poll() is not None:
                raise KernelDied
            self.seconds += self._time_used(min(time.monotonic() - started, 2 * _SECONDS_A_LOOK))
        raise TimeoutError

    def _time_used(self, since_last_look: float) -> float:
        computed, is_asleep = 0.0, True
        for process in _family(self._process):
            with suppress(psutil.Error):  # it may have ended
                total = sum(process.cpu_times()[:2])
                computed += total - self._computed.get(process.pid, 0)
                self._computed[process.pid] = total
                is_asleep &= process.status() in (psutil.STATUS_SLEEPING, psutil.STATUS_ZOMBIE)
        return max(computed, since_last_look * (1 if is_asleep else _WAITING_RATE))


def _family(process: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return [process, *process.children(recursive=True)]
    return []


@contextmanager
def marking_kernel(folder: Path, sandbox: Sandbox | None) -> Iterator[MarkingKernel]:
    """It runs in `folder`. A sandbox has no network, so there it is reached through socket files."""
    address: Any = {"transport": "ipc", "ip": ".socket"} if sandbox else {"ip": "127.0.0.1"}
    file, connection = write_connection_file(str(folder / ".kernel.json"), key=secrets.token_hex().encode(), **address)
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", file, "--HistoryManager.enabled=False"]
    options: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    options |= {"cwd": folder, "env": os.environ | {"OMP_NUM_THREADS": "1", "JPY_PARENT_PID": str(os.getpid())}}
    with ExitStack() as tidy_up:
        client = BlockingKernelClient()
        client.load_connection_info(connection)
        if sandbox:  # a socket's path may have only 107 bytes
            tidy_up.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            client.ip = f"/proc/self/fd/{descriptor}/{client.ip}"
        process = psutil.Popen(sandbox.around(command, folder) if sandbox else command, **options)
        tidy_up.callback(_end, process)
        client.start_channels(iopub=False, stdin=False, hb=False, control=False)
        tidy_up.callback(client.stop_channels)
        yield MarkingKernel(process, client)


def _end(process: psutil.Popen) -> None:
    for member in _family(process):
        with suppress(psutil.Error):
            member.kill()
    process.wait()
