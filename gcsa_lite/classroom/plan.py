"""What to run for a submission: the master's lesson and tests, with the student's own cells among them."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from nbformat import NotebookNode
from nbgrader.utils import is_grade, is_locked, is_solution

from gcsa_lite.classroom import notebooks
from gcsa_lite.language import Message


@dataclass(frozen=True)
class Step:
    """A cell to run. `test` is the id of a graded cell, and a step that `is_extra` is the student's but no answer."""

    source: str
    is_students: bool = False
    is_extra: bool = False
    test: str | None = None


@dataclass
class Plan:
    """`answers` has the text that stands for each answer cell of the master. `absent` ids came in a later edition."""

    steps: list[Step] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)
    absent: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def plan_marking(submission: NotebookNode, master: NotebookNode) -> Plan:
    handout, plan = notebooks.student_copy(master), Plan()
    extras = _extra_cells(submission, master, handout)
    every_extra = [cell for cells in extras.values() for cell in cells]
    every_extra = [*code_in_markdown(submission, master), *every_extra]
    edition, is_absent = notebooks.edition_of(submission.cells), False

    def add_extras(place: int) -> None:
        plan.steps += [
            Step(cell.source, True, True) for cell in extras[place] if notebooks.SKIP not in notebooks.tags_of(cell)
        ]

    add_extras(-1)
    for place, (cell, blank) in enumerate(zip(master.cells, handout.cells, strict=True)):
        name = notebooks.grade_id(cell)
        copies = [copy for copy in submission.cells if name and notebooks.grade_id(copy) == name]
        if name and is_solution(cell):
            answer = _answer(blank, copies, every_extra, plan.notes)
            is_absent = answer is None and notebooks.edition_of([cell]) > edition
            plan.answers[name] = (answer or blank).source
            if answer and answer.cell_type != blank.cell_type == "code":
                plan.answers[name] = _unfenced(answer.source)
        if name and is_absent and notebooks.edition_of([cell]) > edition:
            plan.absent.add(name)
        elif cell.cell_type == "code" and name and is_solution(cell):
            plan.steps.append(Step(plan.answers[name], is_students=True))
        elif cell.cell_type == "code" and name and is_locked(cell):
            plan.steps.append(Step(cell.source, test=name if is_grade(cell) else None))
            if fault := _fault(copies, cell, blank, is_current=edition >= notebooks.edition_of(master.cells)):
                what = Message("test {}", name) if is_grade(cell) else Message("locked cell {}", name)
                plan.notes.append(Message("{} was {} (restored)", what, fault))
        elif cell.cell_type == "code" and notebooks.SKIP not in notebooks.tags_of(cell):
            plan.steps.append(Step(cell.source))
        add_extras(place)
    return plan


def code_in_markdown(submission: NotebookNode, master: NotebookNode) -> list[NotebookNode]:
    given = {cell.source for cell in (*master.cells, *notebooks.student_copy(master).cells)}
    others = (cell for cell in submission.cells if cell.cell_type != "code" and cell.source not in given)
    return [cell for cell in others if notebooks.defined_names(cell.source)]


def _unfenced(markdown: str) -> str:
    return "\n".join(re.findall(r"^```[^\n]*\n(.*?)^```", markdown, re.DOTALL | re.MULTILINE)) or markdown


def _extra_cells(
    submission: NotebookNode, master: NotebookNode, handout: NotebookNode
) -> dict[int, list[NotebookNode]]:
    """The code that the student added or edited, by the place of the master's cell that it follows."""
    place_of: dict[str | None, int] = {}
    for place, (cell, blank) in enumerate(zip(master.cells, handout.cells, strict=True)):
        place_of |= dict.fromkeys(
            [cell.get("id"), notebooks.grade_id(cell), cell.source.strip(), blank.source.strip()], place
        )
    given = {cell.source.strip() for cell in notebooks.code_cells(handout)} | {""}
    extras: dict[int, list[NotebookNode]] = defaultdict(list)
    place = -1
    for cell in submission.cells:
        keys = filter(None, [notebooks.grade_id(cell), cell.source.strip(), str(cell.get("id", ""))])
        place = next((place_of[key] for key in keys if key in place_of), place)
        is_the_masters = cell.source.strip() in given or (notebooks.grade_id(cell) or "") in place_of.keys() - {""}
        if cell.cell_type == "code" and not is_the_masters:
            extras[place].append(cell)
    return extras


def _answer(
    blank: NotebookNode, copies: list[NotebookNode], extras: list[NotebookNode], notes: list[str]
) -> NotebookNode | None:
    """What the student wrote in the answer's cell, or else in another cell that defines the same name."""
    written = [copy for copy in copies if copy.source.strip() and not notebooks.same_text(copy, blank)]
    if blank.cell_type == "code":
        names = notebooks.defined_names(blank.source)
        written = written or [cell for cell in extras if names & notebooks.defined_names(cell.source)]
        if written and written[-1].cell_type != "code":
            notes.append(Message("{} was a Markdown or raw cell (run as code)", notebooks.grade_id(blank)))
    return written[-1] if written else None


def _fault(copies: list[NotebookNode], cell: NotebookNode, blank: NotebookNode, is_current: bool) -> str | None:
    if len(copies) != 1:
        return Message("duplicated") if copies else Message("deleted")
    # An earlier handout's checks may differ through no doing of the student's.
    is_edited = copies[0].source.split() not in (cell.source.split(), blank.source.split())
    return Message("edited") if is_edited and is_current else None
