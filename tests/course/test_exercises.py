"""Every exercise's visible check and marking test, run on right, blank and wrong answers."""

import ast
import tomllib
from contextlib import suppress
from pathlib import Path
from textwrap import indent

import pytest
from nbgrader.utils import is_grade, is_solution

from gcsa_lite.classroom.notebooks import grade_id, points_of, read_masters, student_copy, without_solutions
from gcsa_lite.course import checks
from gcsa_lite.course.watching import WrongAnswer
from gcsa_lite.resources import NOTEBOOKS


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


MASTERS = read_masters(NOTEBOOKS)
HANDOUTS = {name: student_copy(master) for name, master in MASTERS.items()}
WRONG = tomllib.loads(Path(__file__).with_name("wrong_answers.toml").read_text(encoding="utf-8"))
EDITED = tomllib.loads(Path(__file__).with_name("edited_answers.toml").read_text(encoding="utf-8"))
[LESSONS_GCSA] = [c.source for c in MASTERS["08_training.ipynb"].cells if c.source.startswith("class GCSA")]
BUILDS_ON = {"gated_gcsa": ["gated_gcn", "blend_best"]}
NOTEBOOK_OF = {grade_id(c): name for name, master in MASTERS.items() for c in code_cells(master) if is_grade(c)}


class Exercise:
    def __init__(self, name):
        master = MASTERS[NOTEBOOK_OF[name]]
        ours, theirs = (
            {grade_id(c): c.source for c in notebook.cells} for notebook in (master, without_solutions(master))
        )
        self.solution, self.blank = ours[f"{name}-answer"], theirs[f"{name}-answer"]
        self.marking, self.visible = ours[name], theirs[name]
        # Only the lesson's imports and functions, since grading skips the cells that compute.
        lesson = ast.parse("\n".join(cell.source for cell in code_cells(master) if not grade_id(cell)))
        kinds = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef
        self.lesson = [ast.unparse(node) for node in lesson.body if isinstance(node, kinds)]
        self.lesson += [ours[f"{earlier}-answer"] for earlier in BUILDS_ON.get(name, [])]

    def with_body(self, body):
        return f"{self.solution.splitlines()[0]}\n{indent(body, '    ')}"

    def run(self, answer, test):
        names = {"__name__": "__main__"}
        for definition in self.lesson:
            with suppress(NameError):  # a default argument may need a result of the lesson
                exec(definition, names)
        for cell in (answer, test):
            exec(cell, names)

    def assert_refused(self, answer, capsys, message=""):
        self.run(answer, self.visible)
        assert capsys.readouterr().out.startswith(f"✗ {message}")
        with pytest.raises(WrongAnswer):
            self.run(answer, self.marking)
        capsys.readouterr()


@pytest.mark.parametrize("name", NOTEBOOK_OF)
def test_the_solution_passes_and_the_blank_and_two_wrong_answers_fail(name, capsys):
    exercise = Exercise(name)
    exercise.run(exercise.solution, exercise.marking)
    assert [line[0] for line in capsys.readouterr().out.splitlines()] == ["✓", "✓"]
    exercise.assert_refused(exercise.blank, capsys, "Not answered yet")
    assert len(WRONG.get(name, [])) + sum(edit[0] != "✓" for edit in EDITED.get(name, [])) >= 2
    for body in WRONG.get(name, []):
        # The message shows that the answer ran, and was refused for its result.
        exercise.run(exercise.with_body(body), exercise.visible)
        assert " gives " in capsys.readouterr().out
        exercise.assert_refused(exercise.with_body(body), capsys)


@pytest.mark.parametrize("name", NOTEBOOK_OF)
def test_in_marking_an_answer_that_fails_only_the_visible_examples_fails(name, monkeypatch):
    exercise, tries = Exercise(name), []

    def fail_at_first(*_):
        tries.append(name)
        if len(tries) == 1:
            raise WrongAnswer("the visible one")

    monkeypatch.setattr(checks, "passed_in_marking", [])
    monkeypatch.setattr(checks, "_try_all", fail_at_first)
    assert "check(" in exercise.visible and exercise.marking.startswith(exercise.visible)
    with pytest.raises(WrongAnswer, match="the visible one"):
        exercise.run(exercise.solution, exercise.marking)


@pytest.mark.parametrize(
    ("name", "edit"), [(name, edit) for name in EDITED for edit in EDITED[name]], ids=lambda value: str(value)[:30]
)
def test_another_right_design_passes_and_a_usual_mistake_is_named(name, edit, capsys):
    exercise = Exercise(name)
    answer = exercise.solution
    for old, new in zip(edit[1::2], edit[2::2], strict=True):
        assert old in answer
        answer = answer.replace(old, new)
    exercise.run(answer, exercise.visible)
    assert edit[0] in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("count_nodes", "return len(Trie(entries))"),
        ("settle", "return [(s.start, s.end) for s in leftmost_longest(Span(*match) for match in matches)]"),
        ("search_trie", "return brute_force(ends.values(), text)"),
        ("word_targets", "return targets_of([Span(*w) for w in words], [Span(*s) for s in labels])"),
    ],
)
def test_calling_a_ready_made_solution_earns_nothing(name, body, capsys):
    exercise = Exercise(name)
    exercise.assert_refused(exercise.with_body(body), capsys, "Your answer calls")


@pytest.mark.parametrize(
    ("name", "pasted"),
    [
        ("gated_gcn", "class GatedGCN(WeightedGCN):\n def forward(s, x, i, t, d): return super().forward(x, i, t)"),
        ("gated_gcsa", "class GatedGCSA(GCSA): pass"),
        ("gated_gcsa", LESSONS_GCSA.replace("GCSA", "GatedGCSA").replace("batch.edge_type", "batch.edge_direction")),
    ],
)
def test_the_lessons_code_earns_nothing_in_the_assignment(name, pasted, capsys):
    Exercise(name).assert_refused(pasted, capsys)


@pytest.mark.parametrize("name", MASTERS)
def test_a_notebook_has_exercises_with_hints_a_chinese_synopsis_and_readings(name):
    cells = MASTERS[name].cells
    prompts = [cells[place - 1].source for place, cell in enumerate(cells) if is_solution(cell)]
    assert 3 <= len(prompts) == sum(map(is_grade, cells))
    assert sum(points_of(cell) > 0 for cell in cells if is_grade(cell)) <= 9
    assert all("<summary>Hint</summary>" in prompt for prompt in prompts)
    assert "*Warm-up" in prompts[0] and any("*Open-ended" in prompt for prompt in prompts)
    assert "本章概要" in cells[0].source
    [readings] = [cell.source for cell in cells if cell.source.startswith("## Further reading")]
    assert readings.count("](https://") in (2, 3)


@pytest.mark.parametrize("name", NOTEBOOK_OF)
def test_after_a_restart_an_exercises_cell_runs_alone_as_far_as_its_check(name, monkeypatch):
    [cell] = [cell for cell in HANDOUTS[NOTEBOOK_OF[name]].cells if grade_id(cell) == f"{name}-answer"]
    tried = []
    monkeypatch.setattr("gcsa_lite.course.check", lambda *cases, **_: tried.append(cases))
    exec(cell.source, {})
    assert tried
