"""Checking an answer to an exercise. The kind of container that holds the right values costs nothing."""

import dis
import inspect
import linecache
import math
import re
import sys
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence, Set, ValuesView
from copy import deepcopy
from functools import partial
from itertools import islice, pairwise
from typing import Any

from gcsa_lite.course.watching import Printout, Watch, WrongAnswer, code_of, is_students
from gcsa_lite.language import Message, tr
from gcsa_lite.resources import sha256
from gcsa_lite.text.spans import Span

Answer = Callable[..., Any]

_NOT_ANSWERED = Message("Not answered yet: the function returns nothing. If you have written it, add a `return`.")
_NO_FORWARD = Message("Not answered yet: `forward` returns nothing. If you have written it, add a `return`.")
_RUN_ABOVE = Message("run the cells above this one first (Run ▸ Run All Above Selected Cell)")
# In a student's copy, an answer shares its cell with its check, which begins at this line.
CHECK_LINE = "# ──── "
CHECKED = "gcsa_check"  # the key of a verdict, in the metadata of that cell's output
_passed: list[Answer] = []
# While a marking test runs, every check is strict, and each answer that passes is noted here.
passed_in_marking: list[Answer] | None = None


def check(
    answer: Answer,
    *cases: tuple[Any, ...] | Callable[[Answer], object],
    without: Sequence[Any] = (),
    using: Sequence[Any] = (),
    strict: bool = False,
) -> None:
    """Try `answer` on each case, and print the first thing that is wrong. With `strict`, raise it instead.

    A case is the arguments, followed by the right result. Where many results are right, it ends in a function
    that takes the result and the arguments, and asserts what must hold. A case that is only a function is
    given the answer itself, to try as it likes.
    The answer may call neither what is in `without` nor this package, apart from what is in `using`.
    A name in `without` stands for what the notebook has defined under it, if anything.
    """
    printout, name = Printout(), getattr(answer, "__name__", "answer")
    notebook = sys._getframe(1).f_globals
    without = [notebook.get(thing) if isinstance(thing, str) else thing for thing in without]
    watch = partial(Watch, without=without, using=using, printout=printout)
    _passed[:] = [other for other in _passed if other is not answer]
    strict, cell = strict or passed_in_marking is not None, _running_exercise()
    try:
        if not cases:
            raise WrongAnswer(tr("This check has no examples."))
        if cell:
            _look_for_answer(cell, answer, notebook)
        _try_all(answer, cases, name, watch)
    except WrongAnswer as fault:
        if strict:
            raise fault.with_traceback(None) from None
        verdict = f"✗ {fault}"
    else:
        _passed.append(answer)
        if passed_in_marking is not None:
            passed_in_marking.append(answer)
        verdict = tr("✓ Right on the marking examples.") if strict else tr("✓ Right on every example here.")
    printout.show()
    print(verdict)
    if cell:
        record = {CHECKED: {"cell": fingerprint(cell), "is_right": verdict.startswith("✓")}}
        sys.modules["IPython.display"].display({"text/plain": ""}, raw=True, metadata=record)


def _running_exercise() -> str:
    """The source of the cell that is running, if that is an answer with its check."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    source = shell.history_manager.input_hist_raw[-1] if shell and passed_in_marking is None else ""
    return source if CHECK_LINE in source else ""


def _look_for_answer(cell: str, answer: Answer, notebook: dict[str, Any]) -> None:
    """If the cell no longer defines it, the kernel still holds an earlier one."""

    def defines(name: str) -> bool:
        return bool(re.search(rf"^(def |class |.*import .*)?\b{name}\b", cell.partition(CHECK_LINE)[0], re.MULTILINE))

    if re.search(r"^def check\b", cell, re.MULTILINE):
        raise WrongAnswer(tr("The check needs the name `check`. Give your own function another name."))
    names = [name for name, value in notebook.items() if value is answer]
    if names and not any(map(defines, names)):
        raise WrongAnswer(tr("This cell does not define `{}`. Write it here, above the check's line.", names[0]))


def fingerprint(source: str) -> str:
    return sha256(source.strip().encode(errors="replace"))[:16]


def yours_or_ours(yours: Answer, ours: Answer) -> Answer:
    """`yours` if it passed its latest check, so that one stuck stage does not hold up the next."""
    is_right = any(answer is yours for answer in _passed)
    name = yours.__name__
    print(tr("{}: yours", name) if is_right else tr("{}: ours, until yours passes its check", name))
    return yours if is_right else ours


def _try_all(answer: Answer, cases: Sequence[Any], name: str, watch: Callable[[str], Watch]) -> None:
    returns_nothing = False
    for case in cases:
        if callable(case):
            _try_behaviour(answer, case, name, watch(name))
        else:
            call = f"{name}({', '.join(map(show, case[:-1]))})"
            # With no `return`, a later case may still show a worse fault, such as a loop that never ends.
            returns_nothing |= not _try_example(answer, case[:-1], case[-1], call, watch(call))
    if returns_nothing:
        raise WrongAnswer(tr(_NOT_ANSWERED))


def _try_behaviour(answer: Answer, judge: Callable[[Answer], object], name: str, watch: Watch) -> None:
    forward = getattr(answer, "forward", None)
    if getattr(forward, "__name__", "") == "_forward_unimplemented":  # PyTorch's stand-in
        raise WrongAnswer(tr("{} has no method called `forward`. Check its spelling and its indentation.", name))
    try:
        watch.run(lambda: judge(answer))
    except WrongAnswer:
        raise
    except (Exception, SystemExit) as error:
        if _students_line(error, judge):
            raise _raised(name, error, judge) from None
        if _never_returns(forward or answer):
            raise WrongAnswer(tr(_NO_FORWARD if forward else _NOT_ANSWERED)) from None
        if isinstance(error, AssertionError):
            raise WrongAnswer(tr("{} runs, but {}.", name, error).replace("?.", "?").replace("？。", "？")) from None
        _stop_if_undefined(error)
        raise WrongAnswer(tr("{} cannot be used as the exercise says: {}", name, error)) from None


def _try_example(answer: Answer, arguments: Sequence[Any], expected: Any, call: str, watch: Watch) -> bool:
    """False if the answer has no `return` at all."""
    copies = deepcopy(arguments)
    try:
        result = watch.run(lambda: _listed(answer(*copies)))
    except WrongAnswer:
        raise
    except (Exception, SystemExit) as error:
        raise _raised(call, error) from None
    if result is None and expected is not None:
        if _never_returns(answer):
            return False
        wanted = "" if callable(expected) else tr(", but should give {}", show(expected))
        raise WrongAnswer(tr("{} gives None{}. For this input, does it end without returning a value?", call, wanted))
    if callable(expected):
        _judge(result, arguments, expected, call)
    elif not same(plain(result), plain(expected)):
        raise WrongAnswer(tr("{} gives {}, but should give {}.", call, show(result), show(expected)))
    return True


def _listed(result: Any) -> Any:
    return list(islice(result, 1_000_000)) if isinstance(result, Iterator) else result


def _judge(result: Any, arguments: Sequence[Any], judge: Callable[..., object], call: str) -> None:
    """A judge was written for one kind of container. Its first verdict on plain values, or on a tensor, stands."""
    errors = []
    for form in _forms(result):
        try:
            judge(form, *arguments)
            return
        except Exception as error:
            errors.append(error)
            _stop_if_undefined(error)
            if isinstance(error, AssertionError) and len(errors) > 1:
                break
    verdicts = [error for error in errors if isinstance(error, AssertionError)]
    misshapen = tr("that is not the kind of result asked for. Check its shape against the exercise")
    raise WrongAnswer(tr("{} gives {}, but {}.", call, show(result), verdicts[-1] if verdicts else misshapen))


def _stop_if_undefined(error: BaseException) -> None:
    if isinstance(error, NameError):
        message = tr("The check cannot run, since `{}` is not defined. After a restart, {}.", error.name, _RUN_ABOVE)
        raise WrongAnswer(message) from None


def _raised(call: str, error: BaseException, judge: object = None) -> WrongAnswer:
    message = tr("{} raises {}: {}", call, type(error).__name__, str(error)[:300]).removesuffix(": ")
    if line := _students_line(error, judge):
        message += f"\n  {line}"
    if isinstance(error, NameError) and not isinstance(error, UnboundLocalError):
        message += "\n  " + tr("Import or define `{}`. If the lesson does that, {}.", error.name, _RUN_ABOVE)
    return WrongAnswer(message)


def _students_line(error: BaseException, judge: object) -> str:
    """The last line of the student's that led to the error."""
    steps = traceback.walk_tb(error.__traceback__)
    lines = [(f.f_code, number) for f, number in steps if is_students(f) and id(f.f_code) not in code_of([judge])]
    if not lines:
        return ""
    code, number = lines[-1]
    source, name = linecache.getline(code.co_filename, number).strip(), code.co_qualname.partition(".")[0]
    return tr("on line {} of the cell with {}", number, name) + (tr(": {}", source) if source else "")


def _never_returns(function: Any) -> bool:
    """Whether it can end, but only with None. After an endless loop, Python compiles no `return` at all."""
    gives_none = []
    for before, step in pairwise(dis.get_instructions(function) if hasattr(function, "__code__") else ()):
        if step.opname == "RETURN_CONST":
            gives_none.append(step.argval is None)
        elif step.opname in ("RETURN_VALUE", "YIELD_VALUE"):
            is_none = before.opname == "LOAD_CONST" and before.argval is None and not step.is_jump_target
            gives_none.append(is_none and step.opname == "RETURN_VALUE")
    return bool(gives_none) and all(gives_none)


def plain(value: Any) -> Any:
    """Tensors, arrays, ranges and spans become Python's own lists, tuples and numbers."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Span):
        return value.start, value.end
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    if isinstance(value, Set):
        return {_hashable(plain(item)) for item in value}
    return [plain(item) for item in value] if isinstance(value, list | range | deque | ValuesView) else value


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if isinstance(value, list | tuple) else value


def same(result: Any, expected: Any) -> bool:
    """Both must be `plain`."""
    if isinstance(expected, set):
        is_collection = isinstance(result, list | tuple | set) and len(result) == len(expected)
        return is_collection and all(any(same(item, wanted) for item in result) for wanted in expected)
    if isinstance(expected, list | tuple):
        # A set has no order, so it stands for its values from low to high.
        result = sorted(result) if isinstance(result, set) and len(set(map(type, result))) < 2 else result
        return isinstance(result, list | tuple) and len(result) == len(expected) and all(map(same, result, expected))
    if isinstance(expected, dict):
        keys_agree = isinstance(result, dict) and result.keys() == expected.keys()
        return keys_agree and all(same(result[key], expected[key]) for key in expected)
    if isinstance(expected, int | float):
        return isinstance(result, int | float) and math.isclose(result, expected, abs_tol=2e-3)
    return isinstance(result, type(expected)) and result == expected


def _forms(result: Any) -> Iterator[Any]:
    """The result, and then its values in the containers that a judging function may have been written for."""
    yield result
    yield (values := plain(result))
    if isinstance(values, list | tuple | set):
        import numpy as np
        import torch

        for container in (list, torch.tensor, lambda numbers: torch.tensor(numbers, dtype=torch.float), np.array):
            try:
                yield container(list(values))
            except (TypeError, ValueError, RuntimeError):
                continue


def show(value: Any) -> str:
    text = value.__name__ if inspect.isroutine(value) else repr(_rounded(value))
    return text if len(text) <= 160 else f"{text[:160]}…"


def _rounded(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list):
        return [_rounded(item) for item in value[:80]]
    return round(value, 3) if isinstance(value, float) else value
