"""Marking one notebook. The master's lesson and tests run, with the student's cells among them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from nbformat import NotebookNode
from nbformat.v4 import new_output
from nbgrader.utils import determine_grade, is_grade, is_locked, is_solution, is_task

from gcsa_lite.classroom import notebooks
from gcsa_lite.classroom.handout import copy_files
from gcsa_lite.classroom.in_kernel import CellFault
from gcsa_lite.classroom.kernels import KernelDied, MarkingKernel, marking_kernel
from gcsa_lite.classroom.notebooks import SKIP, grade_id, grade_ids, graded_cells, points_of, tags_of
from gcsa_lite.classroom.sandbox import Sandbox
from gcsa_lite.course.watching import EndlessLoop, WrongAnswer
from gcsa_lite.language import Message, language_of

BY_HAND: str = Message("to be marked by hand")
RIGHT, NOT_RUN, DIED = Message("right"), Message("not run"), Message("the kernel died")
LACKING = Message("The notebook lacks this exercise.")
_DIED_HINT, _TIMEOUT_HINT = Message("Does it exit, or fill the memory?"), Message("Does a loop never end?")
_CANNOT_FAIL = Message("The notebook has changed how tests run, so that this one cannot fail. It earns nothing.")
MOST_RESTARTS, _OUR_SECONDS = 10, 120
_HELPER = "__import__('gcsa_lite.classroom.in_kernel', fromlist=['prepare'])"


@dataclass(frozen=True)
class Mark:
    """The outcome of one graded cell, with the student's answer that leads up to it."""

    name: str
    score: float
    points: float
    comment: str
    answer: str
    pictures: tuple[str, ...] = ()
    for_teacher: str = ""  # the comment, if the teacher reads another language

    @property
    def was_tested(self) -> bool:
        return self.comment not in (NOT_RUN, BY_HAND, LACKING)

    @property
    def is_mistake(self) -> bool:
        return self.was_tested and self.score < self.points


@dataclass(frozen=True)
class Marked:
    """One row of the gradebook. `language` is the notebook's, if one could be read. `seconds` is what it took."""

    marks: list[Mark]
    notes: list[str]
    language: str = ""
    seconds: float = 0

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
    return Marked(marks, list(why))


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


class Setting(NamedTuple):
    """The masters' folder, the seconds for one cell, and the sandbox, if there is to be one."""

    masters: Path
    seconds: float
    sandbox: Sandbox | None


def is_unchanged(work: NotebookNode, master: NotebookNode) -> bool:
    handout = notebooks.student_copy(master)
    is_whole = grade_ids(work) >= grade_ids(handout)
    return is_whole and not notebooks.answers_in(work, handout) and not notebooks.students_cells(work, handout)


def mark(work: NotebookNode, master: NotebookNode, setting: Setting, language: str | None = None) -> Marked:
    """Exercises are known by their ids, so `work` may come from any release. Checks speak the master's `language`."""
    handout, language = notebooks.student_copy(master), language or language_of(master)
    answered, present = notebooks.answers_in(work, handout), grade_ids(work)
    sources, pictures, notes = {}, {}, list(_tampering(work, master, handout))
    for blank in filter(is_solution, handout.cells):
        name = str(grade_id(blank))
        answer, (_, check) = answered.get(name) or blank, notebooks.answer_and_check(blank.source)
        sources[name] = notebooks.source_for(blank, answer).replace(check, "").rstrip()
        if blank.cell_type != "code":
            sources[name], pictures[name] = notebooks.PICTURE.sub("…", sources[name]), notebooks.pictures_in(answer)
        elif answer.cell_type != "code":
            notes.append(Message("{} was a Markdown or raw cell (run as code)", name))
    run = _Run(master, sources, _added_cells(work, handout), setting, language)
    run.all()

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
            if comment is _CANNOT_FAIL:
                notes.append(Message("test {} could not fail", name))
        shown = tuple(picture for id_ in answer_ids for picture in pictures.get(id_, ()))
        marks.append(Mark(name, score, points_of(cell), comment, "\n\n".join(answers), shown))
    if lacking := [each.name for each in marks if each.comment is LACKING]:
        notes.append(Message("the notebook lacks {}", ", ".join(lacking)))
    return Marked(marks, [*run.notes(), *notes], language, run.seconds)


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

    def __init__(
        self,
        master: NotebookNode,
        answers: dict[str, str],
        added: dict[int, list[Step]],
        setting: Setting,
        language: str,
    ) -> None:
        self.master, self.answers, self.added, self.setting, self.language = master, answers, added, setting, language
        self.seconds = 0.0
        # An instructor's master may have a function of its own that is called check.
        self._has_our_check = any(re.search(r"gcsa_lite.* import .*\bcheck\b", cell.source) for cell in master.cells)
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

    def all(self) -> None:
        for _ in range(1 + MOST_RESTARTS):
            with TemporaryDirectory(prefix="gcsa-", ignore_cleanup_errors=True) as folder:
                copy_files(self.setting.masters, Path(folder))
                with marking_kernel(Path(folder), self.setting.sandbox) as kernel:
                    if self._run_in(kernel):
                        self.seconds = kernel.seconds
                        return

    def _run_in(self, kernel: MarkingKernel) -> bool:
        step = None  # a kernel that does not start is no student's fault
        try:
            kernel.run(f"{_HELPER}.prepare(get_ipython(), {self.language!r})", _OUR_SECONDS)
            for step in (step for step in self._all_steps() if step not in self.stopped):
                if step.test:
                    self._test(kernel, step.test)
                elif step.is_students:
                    guarded = f"{_HELPER}.run_students_cell(get_ipython(), {step.source!r})"
                    if (reply := kernel.run(guarded, self.setting.seconds)).get("ename") == CellFault.__name__:
                        self._faults[step.source] = reply["evalue"]
                else:
                    kernel.run(step.source, self.setting.seconds)
        except (TimeoutError, KernelDied) as error:
            if step:
                timeout = Message("timeout after {:.0f} s", self.setting.seconds)
                self.stopped[step] = DIED if isinstance(error, KernelDied) else timeout
            return False
        return True

    def _test(self, kernel: MarkingKernel, name: str) -> None:
        """It passes only if the kernel says so, the real checks ran, and a wrong answer can still fail after it."""
        test = next(cell for cell in self.master.cells if grade_id(cell) == name)
        checks = notebooks.checks_in(test.source) if self._has_our_check else 0
        kernel.run(f"{_HELPER}.before_test(get_ipython(), {self.language!r}, {checks > 0})", _OUR_SECONDS)
        attempt = _attempt(test, kernel.run(test.source, self.setting.seconds))
        proof = kernel.run(f"{_HELPER}.after_test({checks})", _OUR_SECONDS)
        if (attempt.is_right or attempt.score) and proof.get("ename") != WrongAnswer.__name__:
            attempt = Attempt(comment=_CANNOT_FAIL)
        self.attempts[name] = max(self.attempts.get(name, attempt), attempt, key=lambda each: each[:3])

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


def _attempt(test: NotebookNode, reply: dict[str, Any]) -> Attempt:
    if reply["status"] != "ok":
        comment = _explained(reply.get("ename", ""), reply.get("evalue", ""), reply.get("traceback", []))
        return Attempt(0, False, "NameError" not in comment, comment, reply.get("ename") == EndlessLoop.__name__)
    # In nbgrader's format, a test that ends in a number gives that many points.
    if (value := reply["user_expressions"].get("value", {})).get("status") != "ok":
        return Attempt(comment=_CANNOT_FAIL)
    value = new_output("execute_result", data={"text/plain": value["data"].get("text/plain") or "None"})
    try:
        score = determine_grade(NotebookNode(test, outputs=[value]))[0]
    except ValueError as refusal:
        return Attempt(0, False, True, str(refusal))
    return Attempt(score, score == points_of(test), True, Message("partly right"))


def _explained(name: str, message: str, traceback: Sequence[str]) -> str:
    if name in (WrongAnswer.__name__, EndlessLoop.__name__):
        return message[:900]
    lines = re.findall(r"<your cell \d+>:(\d+)", re.sub(r"\x1b\[[\d;]*m", "", "\n".join(traceback)))
    fault = f"{name}: {message}".removesuffix(": ")[:600]
    return Message("{}\n  on line {} of your cell", fault, lines[-1]) if lines else fault
