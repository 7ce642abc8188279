"""Watching an answer as it runs, to stop it if it borrows a solution or runs away."""

import inspect
import io
import signal
import sys
import threading
import time
import traceback
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from types import CodeType, FrameType, ModuleType
from typing import Any, NoReturn

from gcsa_lite.language import tr
from gcsa_lite.progress import MemoryWatcher

# Mainly steps and not seconds, so that a slow computer gives the same marks as a quick one.
MOST_STEPS = 10_000_000
MOST_SECONDS = 60
# One step can be slow too, as when it copies a long list. Time in a library's Python code does not count here.
SLOW_STEP, MOST_SECONDS_IN_SLOW_STEPS = 1e-4, 4
MOST_BYTES = 600_000_000
SHOWN_LINES, SHOWN_CHARACTERS, MOST_WRITES, MOST_DISPLAYS = 10, 1000, 50_000, 100
TIME_TO_TIDY_UP = 0.2

# Any answer may import, and may use the lessons' containers and the toys that a check hands to it.
_FREE_MODULES = ("gcsa_lite.course.", "gcsa_lite.doors", "gcsa_lite.language")
_FREE_CLASSES = ("Span.", "Parse.", "TextGraph.")


class WrongAnswer(AssertionError):
    """What is wrong with an answer, in words for its author."""


class EndlessLoop(WrongAnswer):
    pass


class _Stop(BaseException):
    """Not an `Exception`, which the answer might catch."""


def is_students(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__") == "__main__"


def code_of(things: Iterable[Any]) -> set[int]:
    """The code of functions, of the methods of classes, and of whatever modules define.

    By `id`, since a student's own code compares equal to the lesson's if it has the same lines.
    """
    found: set[int] = set()
    for thing in things:
        if isinstance(thing, ModuleType):
            found |= code_of(v for v in vars(thing).values() if getattr(v, "__module__", None) == thing.__name__)
        elif isinstance(thing, type):
            found |= code_of(member for member in vars(thing).values() if inspect.isroutine(member))
        elif code := getattr(inspect.unwrap(thing), "__code__", None):
            found.add(id(code))
    return found


class Printout(io.TextIOBase):
    """Keeps the start of what an answer prints. The whole could freeze a browser."""

    def __init__(self) -> None:
        self.start, self.writes = "", 0

    def write(self, text: str) -> int:
        self.start += text[: SHOWN_CHARACTERS + 1 - len(self.start)]
        self.writes += 1
        return len(text)

    def show(self) -> None:
        shown = self.start[:SHOWN_CHARACTERS].splitlines()[:SHOWN_LINES]
        is_cut = len(self.start) > SHOWN_CHARACTERS or len(self.start.splitlines()) > SHOWN_LINES
        for line in [*shown, tr("… (your answer printed more)")] if is_cut else shown:
            print(line)


class Watch:
    """For one call of an answer, which messages name as `call`."""

    def __init__(self, call: str, without: Iterable[Any], using: Iterable[Any], printout: Printout) -> None:
        self._call, self._borrowed, self._lent, self._printout = call, code_of(without), code_of(using), printout
        self._fault: BaseException | None = None
        self._is_running, self._stopped_at = False, 0.0
        self._steps, self._displays, self._slow_seconds, self._first_write = 0, 0, 0.0, printout.writes
        self._memory, self._was_in_library = MemoryWatcher(), False
        self._started = self._last_step = self._last_look = time.monotonic()

    def run(self, work: Callable[[], Any]) -> Any:
        debugger = sys.gettrace()
        output: Any = self._printout
        try:
            with redirect_stdout(output), redirect_stderr(output), self._hearing_interrupts():
                sys._getframe().f_trace_opcodes = True  # Python 3.12 sends no steps unless this comes first
                self._is_running = True
                sys.settrace(self._on_call)
                try:
                    result = work()
                finally:
                    self._is_running = False
                    sys.settrace(debugger)
        except BaseException:
            if not self._fault:
                raise
        # The fault is kept as well as raised, since a bare `except` in the answer would swallow it.
        if self._fault:
            raise self._fault
        return result

    def _on_call(self, frame: FrameType, *_: Any) -> Any:
        code, module = frame.f_code, frame.f_globals.get("__name__") or ""
        is_ready_made = id(code) in self._borrowed or (
            module.startswith("gcsa_lite.") and not self._is_free(code, module)
        )
        if is_ready_made and not any(id(caller.f_code) in self._lent for caller, _ in traceback.walk_stack(frame)):
            name = code.co_qualname.removesuffix(".__init__")
            self._stop(WrongAnswer(tr("Your answer calls {}. Write that part yourself.", name)), frame)
        if module == "__main__":
            # Counting lines alone would miss `while True: pass`.
            frame.f_trace, frame.f_trace_opcodes = self._on_step, True
            return self._on_step
        self._was_in_library |= not module.startswith(_FREE_MODULES)
        self._displays += code.co_qualname in ("publish_display_data", "OutStream.write")
        if code.co_name == "<module>":
            self._memory.baseline = 0  # an import takes memory, which is not the answer's doing
        return None

    @staticmethod
    def _is_free(code: CodeType, module: str) -> bool:
        is_generated = code.co_filename == "<string>"  # such as a dataclass's __init__
        return is_generated or module.startswith(_FREE_MODULES) or code.co_qualname.startswith(_FREE_CLASSES)

    def _on_step(self, frame: FrameType, event: str, _: Any) -> Any:
        now = time.monotonic()
        if self._fault:
            # It has had time to tidy up. Now each line fails, that of an `except` too, and later each step.
            if now - self._stopped_at > TIME_TO_TIDY_UP * (1 if event == "line" else 2):
                self._stop(self._fault, frame)
            return self._on_step
        if now - self._last_step > SLOW_STEP and not self._was_in_library:
            self._slow_seconds += now - self._last_step
        self._steps, self._last_step, self._was_in_library = self._steps + 1, now, False
        if now - self._last_look > 0.005:
            self._last_look = now
            if excess := self._excess(now):
                place = tr("{} was stopped on line {}", self._call, frame.f_lineno)
                self._stop(EndlessLoop(tr("{}, after {}. Does a loop never end?", place, excess)), frame)
        return self._on_step

    def _excess(self, now: float) -> str | None:
        if self._steps > MOST_STEPS:
            return tr("{:,} steps", MOST_STEPS)
        if self._printout.writes - self._first_write > MOST_WRITES or self._displays > MOST_DISPLAYS:
            return tr("printing far too much")
        if self._memory.growth() > MOST_BYTES:
            return tr("filling {} MB of memory", MOST_BYTES // 10**6)
        is_slow = self._slow_seconds > MOST_SECONDS_IN_SLOW_STEPS or now - self._started > MOST_SECONDS
        return tr("{:.0f} seconds", now - self._started) if is_slow and self._steps > 20 else None

    def _stop(self, fault: BaseException, frame: FrameType) -> NoReturn:
        if not self._fault:
            self._fault, self._stopped_at = fault, time.monotonic()
        # When a trace function raises, Python turns tracing off and lets go of the frame's. We then turn it on again.
        frame.f_trace = partial(self._on_step)
        weakref.finalize(frame.f_trace, self._watch_again, frame)
        raise _Stop

    def _watch_again(self, frame: FrameType) -> None:
        if self._is_running:
            sys.settrace(self._on_call)
            frame.f_trace = self._on_step

    @contextmanager
    def _hearing_interrupts(self) -> Iterator[None]:
        """A bare `except` would swallow the usual KeyboardInterrupt."""

        def interrupt(_: int, frame: FrameType | None) -> None:
            for caller, _ in traceback.walk_stack(frame):
                if is_students(caller) and caller.f_trace:
                    self._stop(KeyboardInterrupt(), caller)
            raise KeyboardInterrupt

        is_main_thread = threading.current_thread() is threading.main_thread()  # no other gets signals
        usual = signal.signal(signal.SIGINT, interrupt) if is_main_thread else None
        try:
            yield
        finally:
            if usual is not None:
                signal.signal(signal.SIGINT, usual)
