"""What a student does in the lab, played in a real kernel, and what the check and the progress then say."""

import os
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from nbgrader.utils import is_solution

from gcsa_lite.classroom.handout import START, write_handout
from gcsa_lite.classroom.kernels import this_python
from gcsa_lite.classroom.lab import show_progress
from gcsa_lite.classroom.student_progress import progress_report
from gcsa_lite.resources import NOTEBOOKS

NAME, STUB = "01_trie_and_dfa.ipynb", "pass  # Replace this line with your code."
RIGHT = 'return len({entry[:n] for entry in entries for n in range(len(entry) + 1)} | {""})'


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    write_handout(NOTEBOOKS, folder := tmp_path_factory.mktemp("course"))
    return folder


@pytest.fixture(scope="module")
def student(course):
    """Types a body into the first exercise, runs its cell alone unless told not to, and saves."""
    notebook = nbformat.read(course / NAME, 4)
    place, cell = next(pair for pair in enumerate(notebook.cells) if is_solution(pair[1]))
    blank, client = cell.source, NotebookClient(notebook, allow_errors=True, kernel_manager_class=this_python())

    def write(body, run=True, name="count_nodes"):
        cell.source = blank.replace(STUB, body).replace("def count_nodes", f"def {name}")
        if run:
            client.execute_cell(cell, place)
        nbformat.write(notebook, course / NAME)
        shown = "".join(output.get("text", output.get("ename", "")) for output in cell.outputs)
        return shown, progress_report(course).splitlines()[2][:14].strip()

    with client.setup_kernel():
        yield write


def test_a_right_answer_needs_only_its_own_cell_in_a_fresh_kernel(student):
    assert student(RIGHT) == ("✓ Right on every example here.\n", "done")


def test_a_syntax_error_is_shown_though_an_earlier_version_passed(student):
    student(RIGHT)
    assert student("return len（entries)") == ("SyntaxError", "wrong")


def test_a_renamed_answer_does_not_pass_on_the_one_that_the_kernel_still_holds(student):
    student(RIGHT)
    shown, state = student("return 0", name="count_node")
    assert shown.startswith("✗ This cell does not define `count_nodes`") and state == "wrong"


def test_a_helper_that_is_called_check_is_named_as_the_cause(student):
    assert "another name" in student("return check(entries)\n\ndef check(entries): return 0")[0]


def test_a_tick_does_not_count_once_the_answer_is_edited(student):
    student(RIGHT)
    assert student("return 0", run=False) == ("✓ Right on every example here.\n", "not checked")


def test_only_the_handouts_own_cell_is_untouched(student):
    assert student(f"{STUB}\n    return 0")[1] == "wrong" and student(STUB)[1] == "untouched"


def test_the_command_and_the_start_page_give_the_total_and_then_each_title(gcsa, course):
    (course / "broken.ipynb").write_text("[]")
    said = gcsa("progress", course).stdout
    assert said.startswith("In all, of 69 exercises: ") and "broken.ipynb: not a notebook" in said
    assert "  untouched   2. Settle the overlaps\n" in said and "-answer" not in said
    show_progress(course)
    assert nbformat.read(course / START, 4).cells[-1].outputs[0].text == said.rstrip()


def test_the_start_page_needs_no_gcsa_on_the_path(course, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    page = nbformat.read(course / START, 4)
    page.cells = page.cells[-1:]
    NotebookClient(page, kernel_manager_class=this_python()).execute(cwd=course)
    assert "In all, of 69" in page.cells[0].outputs[0].text


def test_it_waits_for_no_slow_library():
    code = "import sys, gcsa_lite.classroom.student_progress; print({'nbformat', 'nbgrader', 'torch'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
