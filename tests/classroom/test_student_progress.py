import subprocess
import sys

import nbformat
from nbformat.v4 import new_output
from nbgrader.utils import is_grade, is_solution

from gcsa_lite.classroom.handout import START, write_handout
from gcsa_lite.classroom.lab import show_progress
from gcsa_lite.resources import NOTEBOOKS


def test_the_command_and_the_start_page_list_each_exercise(gcsa, tmp_path):
    write_handout(NOTEBOOKS, tmp_path)
    notebook = nbformat.read(path := tmp_path / "01_trie_and_dfa.ipynb", 4)
    answers, checks = ([cell for cell in notebook.cells if kind(cell)] for kind in (is_solution, is_grade))
    for number, printed in enumerate(["✓ Right", "✗ f() gives 1", "✓ Right", "✗ Not answered yet"]):
        answers[number].execution_count, checks[number].execution_count = 2 * number + 1, 2 * number + 2
        checks[number].outputs = [new_output("stream", text=printed)]
    for answer in answers[:3]:
        answer.source = "def f(): return 1"
    answers[2].execution_count = 20
    nbformat.write(notebook, path)
    (tmp_path / "broken.ipynb").write_text("[]")

    said = gcsa("progress", tmp_path).stdout
    assert [line[:14].strip() for line in said.splitlines()[1:5]] == ["done", "wrong", "not checked", "untouched"]
    assert "1 of 4 done" in said and "broken.ipynb: not a notebook" in said
    show_progress(tmp_path)
    assert nbformat.read(tmp_path / START, 4).cells[-1].outputs[0].text == said.rstrip()


def test_it_waits_for_no_slow_library():
    code = "import sys, gcsa_lite.classroom.student_progress; print({'nbformat', 'nbgrader', 'torch'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
