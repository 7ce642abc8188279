"""Checking an answer to an exercise."""

import math
import sys
from collections.abc import Callable, Sequence
from copy import deepcopy
from itertools import count
from types import FrameType
from typing import Any

# Steps and not seconds, so that a slow computer gives the same marks as a quick one.
MOST_STEPS = 10_000_000


class WrongAnswer(AssertionError):
    """What is wrong with an answer, in words for its author."""


class EndlessLoop(WrongAnswer):
    pass


def check(
    answer: Callable[..., Any], *cases: tuple[Any, ...], without: Sequence[Any] = (), strict: bool = False
) -> None:
    """Try `answer` on each case, and print the first thing that is wrong. With `strict`, raise it instead.

    A case is the arguments, followed by the right result. Where many results are right, it ends in a function
    that takes the result and the arguments, and asserts what must hold.
    The answer may call neither this package nor the functions in `without`.
    """
    try:
        for *arguments, expected in cases:
            _try(answer, arguments, expected, without)
    except WrongAnswer as fault:
        if strict:
            raise
        print(f"✗ {fault}")
    else:
        print("✓ Right on the marking examples." if strict else "✓ Right on every example here.")


def _try(answer: Callable[..., Any], arguments: list[Any], expected: Any, without: Sequence[Any]) -> None:
    call = f"{getattr(answer, '__name__', 'answer')}({', '.join(map(_show, arguments))})"
    result = _watched(answer, deepcopy(arguments), without, call)
    if result is None and expected is not None:
        raise WrongAnswer("Not answered yet: the function returns nothing. If you have written it, add a `return`.")
    if not callable(expected):
        if not _same(_plain(result), _plain(expected)):
            raise WrongAnswer(f"{call} gives {_show(result)}, but should give {_show(expected)}.")
        return
    try:
        expected(result, *arguments)
    except Exception as error:
        why = error if isinstance(error, AssertionError) else f"that is not the kind of result asked for ({error})"
        raise WrongAnswer(f"{call} gives {_show(result)}, but {why}.") from None


def _watched(answer: Callable[..., Any], arguments: list[Any], without: Sequence[Any], call: str) -> Any:
    """Call the answer, and stop it if it borrows a solution or never ends."""
    borrowed, steps = {getattr(function, "__code__", None) for function in without}, count()
    # Kept as well as raised, since the answer may catch what is raised.
    faults: list[WrongAnswer] = []

    def on_call(frame: FrameType, *_: Any) -> Any:
        module = frame.f_globals.get("__name__") or ""
        if module.startswith("gcsa_lite.") or frame.f_code in borrowed:
            faults.append(WrongAnswer(f"Your answer calls {frame.f_code.co_qualname}. Write that part yourself."))
            raise faults[0]
        # Counting lines alone would miss `while True: pass`.
        frame.f_trace_opcodes = module == "__main__"
        return on_step if frame.f_trace_opcodes else None

    def on_step(*_: Any) -> Any:
        if next(steps) < MOST_STEPS:
            return on_step
        faults.append(EndlessLoop(f"{call} was stopped after {MOST_STEPS:,} steps. Does a loop never end?"))
        raise faults[0]

    debugger = sys.gettrace()
    sys.settrace(on_call)
    try:
        result = answer(*arguments)
    except (Exception, SystemExit) as error:
        faults.append(WrongAnswer(f"{call} raises {type(error).__name__}: {error}"))
    finally:
        sys.settrace(debugger)
    if faults:
        raise faults[0] from None
    return result


def _plain(value: Any) -> Any:
    """Tensors, arrays and tuples become lists, so that the choice among them costs nothing."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _same(result: Any, expected: Any) -> bool:
    if isinstance(expected, list):
        return isinstance(result, list) and len(result) == len(expected) and all(map(_same, result, expected))
    if isinstance(expected, dict):
        keys_agree = isinstance(result, dict) and result.keys() == expected.keys()
        return keys_agree and all(_same(result[key], expected[key]) for key in expected)
    if isinstance(expected, int | float):
        return isinstance(result, int | float) and math.isclose(result, expected, abs_tol=2e-3)
    return isinstance(result, type(expected)) and result == expected


def _show(value: Any) -> str:
    text = repr(_rounded(value))
    return text if len(text) <= 160 else f"{text[:160]}…"


def _rounded(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, 3) if isinstance(value, float) else value
