"""Marking one notebook. A right answer earns its points, whatever else is in the file."""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.utils import determine_grade, is_grade, is_solution, is_task

from gcsa_lite.classroom import notebooks
from gcsa_lite.classroom.in_kernel import CellFault
from gcsa_lite.classroom.kernels import DIED, MarkingKernel, Outputs
from gcsa_lite.classroom.notebooks import SET_UP, grade_id, graded_cells, points_of, student_copy, tags_of
from gcsa_lite.classroom.plan import Plan, Step, code_in_markdown, plan_marking
from gcsa_lite.course.watching import EndlessLoop, WrongAnswer
from gcsa_lite.language import Message, language_of

BY_HAND: str = Message("to be marked by hand")
NOT_RUN = Message("not run")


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


def is_untouched(submission: NotebookNode, master: NotebookNode) -> bool:
    def content(notebook: NotebookNode) -> list[str]:
        cells = [c for c in notebook.cells if (c.cell_type == "code" or grade_id(c)) and SET_UP not in tags_of(c)]
        return [cell.source.strip() for cell in cells if cell.source.strip()]

    return content(submission) == content(student_copy(master)) and not code_in_markdown(submission, master)


def mark(submission: NotebookNode, master: NotebookNode, masters: Path, seconds: float) -> Marked:
    master = notebooks.with_points_of(notebooks.edition_of(submission.cells), master)
    plan, kernel = plan_marking(submission, master), MarkingKernel(masters, seconds)
    tests = _Tests(master, plan, kernel)
    marks, notes, answers, last_answers = [], list[str](), list[str](), list[str]()
    for cell in master.cells:
        if (name := str(grade_id(cell))) in plan.absent:
            continue
        if is_solution(cell):
            last_answers = answers = [*answers, plan.answers[name]]
        if not (is_grade(cell) or is_task(cell)):
            continue
        if is_solution(cell) or is_task(cell):
            score, comment = 0.0, BY_HAND
            notes.append(Message("{} is to be marked by hand", name))
        else:
            score = tests.scores.get(name, 0.0)
            comment = Message("right") if name in tests.passed else tests.why(cell, last_answers)
            notes += [Message("endless loop in {}", name)] if name in tests.endless and not score else []
        marks.append(Mark(name, score, points_of(cell), comment, "\n\n".join(answers)))
        answers = []
    if absent := [str(grade_id(cell)) for cell in graded_cells(master) if grade_id(cell) in plan.absent]:
        notes.append(Message("from an earlier handout, which lacks {}", ", ".join(absent)))
    test_of = {step.source: step.test for step in plan.steps}
    for source, why in kernel.stopped.items():
        first_line = source.strip().partition("\n")[0][:40]
        place = Message("the cell that begins: {}", first_line)
        notes.insert(0, Message("{}, in {}", why, Message("the test {}", test) if (test := test_of[source]) else place))
    return Marked(marks, [*notes, *plan.notes], language_of(master))


class _Tests:
    """Each test has up to three chances, and keeps its best score.

    It runs in its place; then after all the student's cells, since a helper may stand below; and then
    with the lesson and the answers alone, since another cell may have spoilt a name.
    """

    def __init__(self, master: NotebookNode, plan: Plan, kernel: MarkingKernel) -> None:
        self._cells, self._kernel = {str(grade_id(cell)): cell for cell in graded_cells(master)}, kernel
        self._comments: dict[str, str] = {}
        self._cell_faults: dict[str, str] = {}
        self.scores: dict[str, float] = {}
        self.passed: set[str] = set()  # a score cannot tell, where a test is worth no points
        self.endless: set[str] = set()
        tests = [step for step in plan.steps if step.test]
        if any(step.is_extra for step in plan.steps):
            self._run(plan.steps, again=tests)
        if not all(map(self._is_settled, tests)):
            self._run([step for step in plan.steps if not step.is_extra])

    def _is_settled(self, test: Step) -> bool:
        return test.test in self.passed or test.source in self._kernel.stopped

    def _run(self, steps: Sequence[Step], again: Sequence[Step] = ()) -> None:
        for step, outputs in self._kernel.run([*steps, *again]):
            errors = [output for output in outputs if output.output_type == "error"]
            if step.test:
                self._record(step.test, outputs, errors)
            elif errors and errors[0].ename == CellFault.__name__:
                self._cell_faults[step.source] = errors[0].evalue

    def _record(self, name: str, outputs: Outputs, errors: Outputs) -> None:
        (cell := deepcopy(self._cells[name])).outputs = outputs
        try:
            score, comment = determine_grade(cell)[0], _explained(errors[0]) if errors else Message("partly right")
        except ValueError as error:
            score, comment = 0, str(error)
        self.scores[name] = max(score, self.scores.get(name, 0))
        if not errors and score == points_of(cell):
            self.passed.add(name)
        # A missing name may only be an accident of the order of the cells, so another reason is better.
        if name not in self._comments or "NameError" in self._comments[name]:
            self._comments[name] = comment
        if errors and errors[0].ename == EndlessLoop.__name__:
            self.endless.add(name)

    def why(self, test: NotebookNode, answers: Sequence[str]) -> str:
        stopped, comment = self._kernel.stopped, self._comments.get(str(grade_id(test)), "")
        for source in (*answers, test.source):
            if why := stopped.get(source):
                doing = Message("the test called your answer") if source == test.source else Message("your cell ran")
                hint = (
                    Message("Does it exit, or fill the memory?") if why == DIED else Message("Does a loop never end?")
                )
                return Message("While {}: {}. {}", doing, why, hint)
        for source in answers:
            if fault := self._cell_faults.get(source):
                consequence = "" if "NameError" in comment else Message("\nAfter that: {}", comment)
                return Message("{}\nMend that line, and run the cell again.{}", fault, consequence)
        return comment or Message("Not run, since too many other cells hung or ended the kernel.")


def _explained(error: NotebookNode) -> str:
    if error.ename in (WrongAnswer.__name__, EndlessLoop.__name__):
        return error.evalue[:900]
    trace = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(error.traceback))
    lines, fault = (
        re.findall(r"<your cell \d+>:(\d+)", trace),
        f"{error.ename}: {error.evalue}".removesuffix(": ")[:600],
    )
    return Message("{}\n  on line {} of your cell", fault, lines[-1]) if lines else fault
