"""Marking one notebook. The master's lesson and tests run, with the student's cells among them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from nbgrader.utils import determine_grade, is_grade, is_locked, is_solution, is_task

from gcsa_lite.classroom import notebooks
from gcsa_lite.classroom.handout import copy_files
from gcsa_lite.classroom.in_kernel import CellFault
from gcsa_lite.classroom.kernels import Outputs, marking_kernel
from gcsa_lite.classroom.notebooks import SKIP, grade_id, grade_ids, graded_cells, points_of, tags_of
from gcsa_lite.course.watching import EndlessLoop, WrongAnswer
from gcsa_lite.language import Message, language_of

BY_HAND: str = Message("to be marked by hand")
RIGHT, NOT_RUN, DIED = Message("right"), Message("not run"), Message("the kernel died")
LACKING = Message("The notebook lacks this exercise.")
_DIED_HINT, _TIMEOUT_HINT = Message("Does it exit, or fill the memory?"), Message("Does a loop never end?")
MOST_RESTARTS = 10
_HELPER = "__import__('gcsa_lite.classroom.in_kernel', fromlist=['prepare'])"


@dataclass(frozen=True)
class Mark:
    """The outcome of one graded cell, with the student's answer that leads up to it."""

    name: str
    score: float
    points: float
    comment: str
    answer: str


@dataclass(frozen=True)
class Marked:
    """One row of the gradebook. Its feedback is written in `language`."""

    marks: list[Mark]
    notes: list[str]
    language: str

    @property
    def score(self) -> float:
        return sum(mark.score for mark in self.marks)

    @property
    def max_score(self) -> float:
        return sum(mark.points for mark in self.marks)

    @property
    def status(self) -> str:
        return "; ".join(self.notes) or "ok"


def unmarked(master: NotebookNode, *why: str) -> Marked:
    marks = [Mark(str(grade_id(cell)), 0, points_of(cell), NOT_RUN, "") for cell in graded_cells(master)]
    return Marked(marks, list(why), language_of(master))


class Step(NamedTuple):
    """A cell to run. `test` is the id of a graded cell."""

    source: str
    is_students: bool = False
    test: str | None = None


class Attempt(NamedTuple):
    """Of two attempts at one test, the greater counts. A missing name may be an accident of the cells' order."""

    score: float = 0
    is_right: bool = False
    has_every_name: bool = False
    comment: str = ""
    is_endless: bool = False


def mark(work: NotebookNode, master: NotebookNode, masters: Path, seconds: float) -> Marked:
    """Exercises are known by their ids, so `work` may come from any release."""
    handout = notebooks.student_copy(master)
    answered, present = notebooks.answers_in(work, handout), set(map(grade_id, work.cells))
    if not answered and not notebooks.students_cells(work, handout) and present >= set(map(grade_id, handout.cells)):
        return unmarked(master, Message("blank: the handout is unchanged"))
    sources, notes = {}, list(_tampering(work, master, handout))
    for blank in filter(is_solution, handout.cells):
        name = str(grade_id(blank))
        answer = answered.get(name) or blank
        sources[name] = notebooks.source_for(blank, answer)
        if blank.cell_type == "code" and answer.cell_type != "code":
            notes.append(Message("{} was a Markdown or raw cell (run as code)", name))
    run = _Run(master, sources, _added_cells(work, handout))
    run.all(masters, seconds)

    marks = []
    for cell, answer_ids in _exercises(master):
        name, answers = str(grade_id(cell)), [sources[id_] for id_ in answer_ids]
        score, comment = 0.0, BY_HAND
        if answer_ids and not any(id_ in present or id_ in answered for id_ in answer_ids):
            comment, answers = LACKING, []
        elif is_solution(cell) or is_task(cell):
            notes.append(Message("{} is to be marked by hand", name))
        else:
            score, comment = run.attempts[name].score, run.comment(cell, answers)
            if run.attempts[name].is_endless:
                notes.append(Message("endless loop in {}", name))
        marks.append(Mark(name, score, points_of(cell), comment, "\n\n".join(answers)))
    if lacking := [each.name for each in marks if each.comment is LACKING]:
        notes.append(Message("the notebook lacks {}", ", ".join(lacking)))
    return Marked(marks, [*run.notes(), *notes], language_of(master))


def _exercises(master: NotebookNode) -> Iterator[tuple[NotebookNode, list[str]]]:
    """Each graded cell, with the ids of the answers that lead up to it. Several tests may share theirs."""
    new, answer_ids = list[str](), list[str]()
    for cell in master.cells:
        if is_solution(cell):
            new = answer_ids = [*new, str(grade_id(cell))]
        if is_grade(cell) or is_task(cell):
            yield cell, [] if is_task(cell) else answer_ids
            new = []


def _tampering(work: NotebookNode, master: NotebookNode, handout: NotebookNode) -> Iterator[str]:
    """It costs nothing, since the master's tests are run, but the instructor is told."""
    todays = [cell.source.split() for cell in (*master.cells, *handout.cells) if is_grade(cell)]
    for test, answer_ids in _exercises(master):
        if is_locked(test) and grade_ids(work).intersection(answer_ids):
            copies = [cell for cell in work.cells if grade_id(cell) == grade_id(test)]
            fault = [Message("deleted"), Message("edited"), Message("duplicated")][min(len(copies), 2)]
            if len(copies) != 1 or (notebooks.is_edited(copies[0]) and copies[0].source.split() not in todays):
                yield Message("test {} was {} (restored)", grade_id(test), fault)


def _added_cells(work: NotebookNode, handout: NotebookNode) -> dict[int, list[Step]]:
    """The code that the student added or edited, by the place of the handout's cell that it follows."""

    def keys(cell: NotebookNode) -> Iterator[str]:
        return filter(None, [grade_id(cell), cell.source.strip(), str(cell.get("id", ""))])

    place_of = {key: place for place, cell in enumerate(handout.cells) for key in keys(cell)}
    added, place, own = defaultdict(list), -1, notebooks.students_cells(work, handout)
    for cell in work.cells:
        place = next((place_of[key] for key in keys(cell) if key in place_of), place)
        if cell in own and cell.cell_type == "code" and SKIP not in tags_of(cell):
            added[place].append(Step(cell.source, is_students=True))
    return dict(added)


class _Run:
    """One pass in one kernel. A cell that hangs or kills the kernel is left out, and the others start again."""

    def __init__(self, master: NotebookNode, answers: dict[str, str], added: dict[int, list[Step]]) -> None:
        self.master, self.answers, self.added = master, answers, added
        self.attempts: dict[str, Attempt] = defaultdict(Attempt)
        self.stopped: dict[Step, str] = {}
        self._faults: dict[str, str] = {}  # by the source of a student's cell

    def _steps(self, added: dict[int, list[Step]]) -> Iterator[Step]:
        yield from added.get(-1, ())
        for place, cell in enumerate(self.master.cells):
            name = grade_id(cell)
            if cell.cell_type == "code" and name in self.answers:
                yield Step(self.answers[name], is_students=True)
            elif cell.cell_type == "code" and (name or SKIP not in tags_of(cell)):
                yield Step(cell.source, test=name if is_grade(cell) else None)
            yield from added.get(place, ())

    def _all_steps(self) -> Iterator[Step]:
        yield from self._steps(self.added)
        # An added cell may have spoilt a name, or a helper may stand below its answer. Ours then run once more.
        if self.added and not all(attempt.is_right for attempt in self.attempts.values()):
            yield Step(f"{_HELPER}.restore_builtins(get_ipython())")
            yield from self._steps({})

    def all(self, masters: Path, seconds: float) -> None:
        for _ in range(1 + MOST_RESTARTS):
            # On a busy machine a kernel may never answer, which is a RuntimeError and no student's fault.
            with TemporaryDirectory(prefix="gcsa-grade-", ignore_cleanup_errors=True) as folder, suppress(RuntimeError):
                copy_files(masters, Path(folder))
                if self._run_in(folder, seconds):
                    return

    def _run_in(self, folder: str, seconds: float) -> bool:
        with marking_kernel(folder) as run:
            run(f"{_HELPER}.prepare(get_ipython())", 120)
            for step in (step for step in self._all_steps() if step not in self.stopped):
                guarded = f"{_HELPER}.run_students_cell(get_ipython(), {step.source!r})"
                try:
                    self._record(step, run(guarded if step.is_students else step.source, seconds))
                except (CellTimeoutError, DeadKernelError) as error:
                    is_dead = isinstance(error, DeadKernelError)
                    self.stopped[step] = DIED if is_dead else Message("timeout after {:.0f} s", seconds)
                    return False
        return True

    def _record(self, step: Step, outputs: Outputs) -> None:
        error = next((output for output in outputs if output.output_type == "error"), None)
        if error and error.ename == CellFault.__name__:
            self._faults[step.source] = error.evalue
        if step.test:
            test = next(cell for cell in self.master.cells if grade_id(cell) == step.test)
            attempt = _attempt(NotebookNode(test, outputs=outputs), error)
            self.attempts[step.test] = max(self.attempts.get(step.test, attempt), attempt, key=lambda each: each[:3])

    def comment(self, test: NotebookNode, answers: Sequence[str]) -> str:
        attempt = self.attempts[str(grade_id(test))]
        if attempt.is_right:
            return RIGHT
        for step, why in self.stopped.items():
            if step.source in (*answers, test.source):
                doing = Message("the test called your answer") if step.test else Message("your cell ran")
                hint = _DIED_HINT if why == DIED else _TIMEOUT_HINT
                return Message("While {}: {}. {}", doing, why, hint)
        if fault := next((self._faults[source] for source in answers if source in self._faults), None):
            consequence = Message("\nAfter that: {}", attempt.comment) if attempt.has_every_name else ""
            return Message("{}\nMend that line, and run the cell again.{}", fault, consequence)
        return attempt.comment or Message("Not run, since too many other cells hung or ended the kernel.")

    def notes(self) -> Iterator[str]:
        for step, why in self.stopped.items():
            place = Message("the cell that begins: {}", step.source.strip().partition("\n")[0][:40])
            yield Message("{}, in {}", why, Message("the test {}", step.test) if step.test else place)


def _attempt(test: NotebookNode, error: NotebookNode | None) -> Attempt:
    try:
        score, comment = determine_grade(test)[0], _explained(error) if error else Message("partly right")
    except ValueError as refusal:
        score, comment = 0, str(refusal)
    is_right = not error and score == points_of(test)
    is_endless = error is not None and error.ename == EndlessLoop.__name__
    return Attempt(score, is_right, "NameError" not in comment, comment, is_endless)


def _explained(error: NotebookNode) -> str:
    if error.ename in (WrongAnswer.__name__, EndlessLoop.__name__):
        return error.evalue[:900]
    trace = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(error.traceback))
    lines = re.findall(r"<your cell \d+>:(\d+)", trace)
    fault = f"{error.ename}: {error.evalue}".removesuffix(": ")[:600]
    return Message("{}\n  on line {} of your cell", fault, lines[-1]) if lines else fault
