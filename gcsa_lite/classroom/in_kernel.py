"""The part of marking that runs inside the student's kernel."""

import ast
import builtins
import linecache
import os
import sys
import traceback
from typing import Any

import psutil

from gcsa_lite import course
from gcsa_lite.course import checks, watching
from gcsa_lite.language import tr, use_language
from gcsa_lite.progress import MemoryWatcher, collect_seldom

# As they are before any student's code has run.
_REAL = {module: dict(vars(module)) for module in (checks, watching)}


class CellFault(Exception):
    """The first error in a student's cell."""


def prepare(shell: Any, language: str) -> None:
    use_language(language)
    collect_seldom()
    # Printing is dropped, since nobody reads it, and a loop could fill the memory.
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8", errors="replace")  # noqa: PTH123, SIM115
    # IPython's own would end the kernel only after the cell, and the next cell would get the blame.
    shell.user_ns["exit"] = shell.user_ns["quit"] = sys.exit
    # End the kernel, sooner than the whole computer, if one cell takes a great deal.
    memory = MemoryWatcher()
    shell.events.register("pre_execute", lambda: setattr(memory, "baseline", 0))
    memory.start(0.05, exit_above=max(2e9, psutil.virtual_memory().total / 4))


def before_test(shell: Any, language: str, uses_check: bool) -> None:
    """Put the real check back, whatever has taken its place, and make it strict."""
    use_language(language)
    for module, names in _REAL.items():
        vars(module).update(names)
    vars(course)["check"], checks.passed_in_marking = checks.check, []
    if uses_check:
        shell.user_ns["check"] = checks.check


def after_test(least_checks: int) -> None:
    """A check that must fail. It is reached only if the test ran as many real checks as it should."""
    passed, checks.passed_in_marking = checks.passed_in_marking or [], None
    if len(passed) >= least_checks:
        checks.check(abs, (-1, -1), strict=True)


def restore_builtins(shell: Any) -> None:
    """After a student's `sum = 0`, for one."""
    for name in dir(builtins):
        if not name.startswith("_") and name not in ("exit", "quit"):
            shell.user_ns.pop(name, None)


def run_students_cell(shell: Any, source: str) -> None:
    """Statement by statement, so that an import which fails does not lose the function below it."""
    name, lines = f"<your cell {shell.execution_count}>", source.splitlines()
    try:
        # IPython drops the blank lines at a cell's top, and messages must count them.
        code = "\n" * next((n for n, line in enumerate(lines) if line.strip()), 0) + shell.transform_cell(source)
    except SyntaxError:
        code = source  # parsing it will name the line
    linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)

    def fault(error: BaseException, number: int) -> CellFault:
        what = error.msg if isinstance(error, SyntaxError) else str(error)[:200]
        line = linecache.getline(name, number).strip()
        return CellFault(tr("Your cell fails with {}: {}\n  on line {}: {}", type(error).__name__, what, number, line))

    try:
        statements = ast.parse(code, name).body
    except SyntaxError as error:
        raise fault(error, error.lineno or 1) from None
    faults = []
    for statement in statements:
        try:
            # The shell's compiler remembers each `from __future__`, as it does in a notebook.
            exec(shell.compile(ast.Module([statement], []), name, "exec"), shell.user_ns)
        except BaseException as error:
            steps = traceback.walk_tb(error.__traceback__)
            numbers = [number for frame, number in steps if frame.f_code.co_filename == name]
            faults.append(fault(error, numbers[-1] if numbers else getattr(error, "lineno", 1)))
    if faults:
        raise faults[0]
