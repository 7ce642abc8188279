"""Watching an answer as it runs, to stop it if it borrows a solution or runs away."""

import inspect
import io
import sys
import time
import traceback
import weakref
from collections.abc import Callable, Iterable
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from types import FrameType, ModuleType
from typing import Any, NoReturn

from gcsa_lite.language import tr
from gcsa_lite.progress import MemoryWatcher

# Steps come first, so that a slow computer gives the same marks as a quick one. The seconds are the processor's.
MOST_STEPS, MOST_SECONDS, MOST_BYTES = 10_000_000, 60, 600_000_000
SHOWN_LINES, SHOWN_CHARACTERS, MOST_PRINTED, MOST_DISPLAYS = 10, 1000, 1_000_000, 100

# Any answer may use the lessons' containers and the toys that a check hands to it.
_FREE_MODULES = ("gcsa_lite.course.", "gcsa_lite.language")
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


class Printout(io.StringIO):
    """What an answer prints. Only its start is shown, since the whole could freeze a browser."""

    def show(self) -> None:
        shown = "\n".join(self.getvalue()[:SHOWN_CHARACTERS].splitlines()[:SHOWN_LINES])
        print(shown, end="\n" if shown else "")
        if self.getvalue()[len(shown) :].strip():
            print(tr("… (your answer printed more)"))


class Watch:
    """For one call of an answer, which messages name as `call`. Python's tracing reports each call and each step."""

    def __init__(self, call: str, without: Iterable[Any], using: Iterable[Any], printout: Printout) -> None:
        self._call, self._borrowed, self._lent, self._printout = call, code_of(without), code_of(using), printout
        self._fault: WrongAnswer | None = None
        self._steps = self._displays = self._steps_to_tidy_up = 0
        self._memory, self._started, self._last_look = MemoryWatcher(), time.thread_time(), 0.0

    def run(self, work: Callable[[], Any]) -> Any:
        debugger = sys.gettrace()
        try:
            with redirect_stdout(self._printout), redirect_stderr(self._printout):
                sys._getframe().f_trace_opcodes = True  # Python 3.12 sends no steps unless this comes first
                sys.settrace(self._on_call)
                return work()
        finally:
            sys.settrace(debugger)
            # The fault is kept as well as raised, since a bare `except` in the answer would swallow it.
            if self._fault:
                raise self._fault from None

    def _on_call(self, frame: FrameType, *_: Any) -> Any:
        code, module = frame.f_code, frame.f_globals.get("__name__") or ""
        is_generated = code.co_filename == "<string>"  # such as a dataclass's __init__
        is_free = is_generated or module.startswith(_FREE_MODULES) or code.co_qualname.startswith(_FREE_CLASSES)
        is_ready_made = id(code) in self._borrowed or (module.startswith("gcsa_lite.") and not is_free)
        if is_ready_made and not any(id(caller.f_code) in self._lent for caller, _ in traceback.walk_stack(frame)):
            name = code.co_qualname.removesuffix(".__init__")
            self._stop(WrongAnswer(tr("Your answer calls {}. Write that part yourself.", name)), frame)
        self._displays += code.co_qualname in ("publish_display_data", "OutStream.write")
        if code.co_name == "<module>":
            self._memory.baseline = 0  # an import takes memory, which is not the answer's doing
        # Counting lines alone would miss `while True: pass`.
        frame.f_trace_opcodes = is_students(frame)
        return self._on_step if is_students(frame) else None

    def _on_step(self, frame: FrameType, event: str, _: Any) -> Any:
        self._steps += 1
        if self._fault:
            # It has had some steps to leave its `with` blocks. Now each line fails, and later each step.
            self._steps_to_tidy_up += 1
            if self._steps_to_tidy_up > (1000 if event == "line" else 2000):
                self._stop(self._fault, frame)
        elif time.monotonic() - self._last_look > 0.005 and (excess := self._excess()):
            place = tr("{} was stopped on line {}", self._call, frame.f_lineno)
            self._stop(EndlessLoop(tr("{}, after {}. Does a loop never end?", place, excess)), frame)
        return self._on_step

    def _excess(self) -> str | None:
        self._last_look = time.monotonic()
        if self._steps > MOST_STEPS:
            return tr("{:,} steps", MOST_STEPS)
        if self._printout.tell() > MOST_PRINTED or self._displays > MOST_DISPLAYS:
            return tr("printing far too much")
        if self._memory.growth() > MOST_BYTES:
            return tr("filling {} MB of memory", MOST_BYTES // 10**6)
        return tr("{:.0f} seconds", MOST_SECONDS) if time.thread_time() - self._started > MOST_SECONDS else None

    def _stop(self, fault: WrongAnswer, frame: FrameType) -> NoReturn:
        def watch_again() -> None:
            sys.settrace(self._on_call)
            frame.f_trace = self._on_step

        # When a trace function raises, Python turns tracing off and lets go of the frame's. We then turn it on again.
        self._fault, frame.f_trace = self._fault or fault, partial(self._on_step)
        weakref.finalize(frame.f_trace, watch_again)
        raise _Stop
