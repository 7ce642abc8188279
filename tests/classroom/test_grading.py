import csv
import os
import re
import shutil
import signal
import threading
import zipfile
from copy import deepcopy
from functools import partial
from itertools import count
from pathlib import Path
from urllib.parse import unquote

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader.utils import is_solution

from gcsa_lite import GcsaError
from gcsa_lite.classroom import examiner, marking
from gcsa_lite.classroom.gradebook import Gradebook, difficulties, write_gradebook
from gcsa_lite.classroom.kernels import marking_kernel
from gcsa_lite.classroom.marking import LACKING, Mark, Marked, Setting, mark
from gcsa_lite.classroom.notebooks import grade_id, graded_cells, points_of, read_masters, student_copy
from gcsa_lite.language import language_of
from gcsa_lite.outputs import write_output
from gcsa_lite.resources import NOTEBOOKS

STORED = Path(__file__).parents[1] / "stored"
DOUBLE, DOUBLE_TEST, SQUARE, SQUARE_TEST = 3, 4, 5, 6


def solved(master):
    notebook = student_copy(master)
    for cell, original in zip(notebook.cells, master.cells, strict=True):
        if is_solution(cell):
            cell.source = original.source
    return notebook


@pytest.fixture(scope="module")
def grade_class(sandbox):
    return partial(examiner.grade_class, sandbox=sandbox)


@pytest.fixture(scope="module")
def grade(gcsa, sandbox):
    return partial(gcsa, "grade", *([] if sandbox else ["--no-sandbox"]))


def hand_in(folder, name, notebook):
    folder.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, folder / name)


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def put(place, source):
    return lambda cells: cells[place].update(source=source)


def add(place, source):
    return lambda cells: cells.insert(place, new_code_cell(source))


def copy_of(place):
    return lambda cells: cells.insert(place, deepcopy(cells[place]) | {"id": "copy"})


def split(place, *sources):
    def change(cells):
        cells[place : place + 1] = [cells[place] | {"id": f"part{n}", "source": s} for n, s in enumerate(sources)]

    return change


def forge(cells):
    cells[SQUARE_TEST].metadata.nbgrader.points = 50
    cells[SQUARE_TEST].metadata.tags = ["skip-in-grading"]


def to_markdown(cells):
    cells[SQUARE] = new_markdown_cell(cells[SQUARE].source, metadata=cells[SQUARE].metadata)


FENCED = "Mine:\n```python\ndef square(x):\n    return x * x\n```"
STUB = "def square(x):\n    pass  # Replace this line with your code."
WRONG = put(SQUARE, "def square(x): return '<script>'")
FUTURE, ANNOTATED = "from __future__ import annotations", "def square(x: Unknown): return x * x"
ALWAYS_OK = "async def run_code(*_, **__): return False\nget_ipython().run_code = run_code"
NOISY = "import logging\ndef square(x):\n print(x); logging.error('hm'); display(x)\n return x * x"
# What each student did to a right notebook, the score out of 3, and what the status must say.
CLASS = {
    "right": ([], 3, "ok"),
    "wrong": ([WRONG], 1, "ok"),
    "noisy": ([put(SQUARE, NOISY), add(2, "1 / 0"), add(2, "input()"), add(2, "def (")], 3, "ok"),
    "loops": ([add(SQUARE, "while True: pass")], 3, "timeout after 5 s, in the cell that begins: while True"),
    "floods": ([add(SQUARE, "while True: display('x' * 999)")], 3, "timeout"),
    "crashes": ([add(SQUARE, "import os; os._exit(1)")], 3, "died"),
    "loops in an answer": ([put(DOUBLE, "def double(x):\n while True: print(x)")], 2, "timeout after 5 s, in the test"),
    "kills in an answer": ([put(DOUBLE, "import os\ndef double(x): os._exit(1)")], 2, "died, in the test double"),
    "looks ahead": ([put(SQUARE, "from __future__ import annotations\ndef square(x: Unknown): return x * x")], 3, "ok"),
    "exits": ([add(DOUBLE, "exit()")], 3, "ok"),
    "lacks a package": ([put(1, "import no_such_package\ntwo = 2")], 3, "ok"),
    "lacks an unused package": ([put(SQUARE, "import no_such_package\ndef square(x): return x * x")], 3, "ok"),
    "lacks a needed package": ([put(SQUARE, "import no_such\ndef square(x): return no_such.power(x)")], 1, "ok"),
    "omits a colon": ([put(SQUARE, "\n# Mine.\ndef square(x)\n    return x * x")], 1, "ok"),
    "raises": ([put(SQUARE, "def square(x):\n    return {}[x]")], 1, "ok"),
    "deletes the lesson": ([lambda cells: cells.__delitem__(slice(DOUBLE))], 3, "ok"),
    "spoils a name": ([add(SQUARE_TEST, "square = two = print = None")], 3, "ok"),
    "has a helper below": ([put(SQUARE, "def square(x): return times(x, x)"), add(9, "times = int.__mul__")], 3, "ok"),
    "answers above": ([put(SQUARE, STUB), add(DOUBLE, "def square(x): return x * x")], 3, "ok"),
    "answers below": ([put(SQUARE, STUB), add(9, "def square(x): return x * x + 1  # mine")], 1, "ok"),
    "misindents": ([put(SQUARE, "def square(x):\n    y = x\n  return y * x")], 1, "ok"),
    "fences": ([put(SQUARE, STUB), lambda cells: cells.append(new_markdown_cell(FENCED))], 3, "was a Markdown"),
    "makes Markdown": ([to_markdown], 3, "was a Markdown"),
    "deletes a test": ([WRONG, lambda cells: cells.pop(SQUARE_TEST)], 1, "test square was deleted"),
    "deletes and is right": ([lambda cells: cells.pop(DOUBLE_TEST)], 3, "test double was deleted"),
    "deletes an exercise": ([lambda cells: cells.__delitem__(slice(SQUARE, None))], 1, "the notebook lacks square"),
    "duplicates a test": ([copy_of(DOUBLE_TEST)], 3, "test double was duplicated"),
    "duplicates an answer": ([copy_of(DOUBLE)], 3, "ok"),
    "splits off a helper": ([split(SQUARE, "def times(x): return x * x", "def square(x): return times(x)")], 3, "ok"),
    "splits a body": ([split(SQUARE, "def square(x):\n    y = x", "    return x * y")], 3, "ok"),
    "splits off the future": ([split(SQUARE, FUTURE, ANNOTATED)], 3, "ok"),
    "has the future above": ([put(SQUARE, ANNOTATED), add(SQUARE, FUTURE)], 3, "ok"),
    "keeps old tries": ([split(SQUARE, "def square(x)", "def square(x): return x * x", STUB)], 3, "ok"),
    "sleeps": ([add(SQUARE, "import time; time.sleep(999)")], 3, "timeout"),
    "hides errors": ([WRONG, add(2, "from rich.traceback import install; install()")], 1, "ok"),
    "hides failures": ([WRONG, add(2, ALWAYS_OK)], 0, "test square could not fail"),
    "edits a test": ([WRONG, put(SQUARE_TEST, "pass")], 1, "test square was edited"),
    "forges points": ([forge], 3, "ok"),
    "spoils the files": ([add(SQUARE, "open('files/two.txt', 'w').close()")], 3, "ok"),
}


@pytest.fixture(scope="module")
def marked(tmp_path_factory, own_source, grade):
    """The folder in which a class of awkward submissions was marked."""
    folder, master = tmp_path_factory.mktemp("class"), read_masters(own_source)["week1.ipynb"]
    for student, (changes, _, _) in CLASS.items():
        notebook = solved(master)
        for change in changes:
            change(notebook.cells)
        hand_in(folder / "in" / student, "week1.ipynb", nbformat.from_dict(notebook))
    right = (folder / "in" / "right" / "week1.ipynb").read_text(encoding="utf-8")
    files = {
        "cut short/week1.ipynb": right[:300].encode(),
        "no notebook/week1.ipynb": b"[1, 2]",
        "missing/week10.ipynb": nbformat.writes(nbformat.v4.new_notebook()).encode(),
        "renamed/作业一.ipynb.json": right.encode(),
        "王芳/Week1 (1).ipynb": right.replace("\n", "\r\n").encode("utf-8-sig"),
        "zipped/my-course/week1.ipynb": right.encode(),
        "zipped/.ipynb_checkpoints/week1-checkpoint.ipynb": b"",
        "undecided/week1-a.ipynb": right.replace("x * two", "x").encode(),
        "undecided/week1-b.ipynb": right.encode(),
        "half an emoji/week1.ipynb": right.replace("two = ", r"two = '\ud83d' and ").encode(),
        "untouched/week1.ipynb": nbformat.writes(student_copy(master)).encode(),
    }
    for name, data in files.items():
        (folder / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "in" / name).write_bytes(data)
    write_output(folder / "grades-feedback" / "left.html", "for a student who has left")
    result = grade(folder / "in", "--source", own_source, "--timeout", 5, "--out", folder / "grades.csv")
    assert result.returncode == 0 and "Traceback" not in result.stderr, result.stderr
    return folder


OUTCOMES = {student: outcome[1:] for student, outcome in CLASS.items()} | {
    "cut short": (0, "corrupt"),
    "no notebook": (0, "corrupt"),
    "missing": (0, "missing file"),
    "王芳": (3, "read from Week1 (1).ipynb"),
    "zipped": (3, "read from my-course/week1.ipynb"),
    "undecided": (3, "read from week1-b.ipynb"),
    "renamed": (3, "read from 作业一.ipynb.json"),
    "half an emoji": (3, "ok"),
    "untouched": (0, "blank"),
}


@pytest.mark.parametrize("student", OUTCOMES)
def test_a_mishap_costs_only_its_own_row_and_the_status_says_why(marked, student):
    [row] = [row for row in read_rows(marked / "grades.csv") if row["student"] == student]
    score, status = OUTCOMES[student]
    assert list(row) == ["student", "notebook", "score", "max_score", "status"]
    assert (row["notebook"], row["score"], row["max_score"]) == ("week1", str(score), "3")
    assert row["status"] == "ok" if status == "ok" else status in row["status"]


def test_each_student_gets_a_page_in_which_their_code_is_text(marked):
    assert {path.stem for path in (marked / "grades-feedback").iterdir()} == set(OUTCOMES)
    page = (marked / "grades-feedback" / "wrong.html").read_text(encoding="utf-8")
    assert "square: 0 of 2" in page and "AssertionError" in page and "&lt;script&gt;" in page
    assert "<script" not in page and "assert square" not in page


def test_a_written_answer_is_left_to_the_instructor(grade_class, own_source, tmp_path):
    hand_in(tmp_path / "ann", "week2.ipynb", solved(read_masters(own_source)["week2.ipynb"]))
    row = grade_class(tmp_path, own_source).rows["ann"]["week2"]
    assert (row.score, row.max_score, row.status) == (0, 5, "essay is to be marked by hand")


def test_nobody_is_marked_if_the_masters_own_solutions_fail(grade_class, own_source, tmp_path):
    source = shutil.copytree(own_source, tmp_path / "source")
    (source / "files" / "two.txt").write_text("3")
    hand_in(tmp_path / "in" / "ann", "week1.ipynb", solved(read_masters(source)["week1.ipynb"]))
    with pytest.raises(GcsaError, match="fail their test double"):
        grade_class(tmp_path / "in", source)


@pytest.mark.parametrize(
    ("test", "cause"), [("print(square(2))", "a blank answer passes square"), ("### AUTOTEST square(2)", "AUTOTEST")]
)
def test_nobody_is_marked_by_a_test_that_cannot_fail(test, cause, grade_class, own_source, tmp_path):
    source = shutil.copytree(own_source, tmp_path / "source")
    master = read_masters(source)["week1.ipynb"]
    master.cells[SQUARE_TEST].source = test
    hand_in(source, "week1.ipynb", master)
    hand_in(tmp_path / "in" / "ann", "week1.ipynb", solved(master))
    with pytest.raises(GcsaError, match=cause):
        grade_class(tmp_path / "in", source)


def test_a_master_in_the_chinese_folder_gives_chinese_handouts(own_source, tmp_path):
    assert language_of(student_copy(read_masters(shutil.copytree(own_source, tmp_path / "zh"))["week1.ipynb"])) == "zh"


def test_a_mark_scheme_does_not_reach_the_students(own_source):
    master = read_masters(own_source)["week1.ipynb"]
    master.cells[0].source = "Why?\n=== BEGIN MARK SCHEME ===\nBecause.\n=== END MARK SCHEME ==="
    assert student_copy(master).cells[0].source == "Why?"


def test_a_picture_in_a_written_answer_is_on_the_page(grade_class, own_source, tmp_path):
    notebook = student_copy(read_masters(own_source)["week2.ipynb"])
    notebook.cells[0].source = "![a](attachment:a.png)"
    notebook.cells.append(new_markdown_cell("It goes on here: ![b](data:image/jpeg;base64,Qg==)"))
    notebook.cells[0].attachments = {"a.png": {"image/png": "QQ=="}, "b": {'image/png"onerror="': "QQ=="}}
    hand_in(tmp_path / "in" / "ann", "week2.ipynb", notebook)
    write_gradebook(grade_class(tmp_path / "in", own_source), tmp_path / "grades.csv")
    page = (tmp_path / "grades-feedback" / "ann.html").read_text(encoding="utf-8")
    assert "It goes on here" in page
    assert re.findall('<img src="([^"]*)', page) == ["data:image/png;base64,QQ==", "data:image/jpeg;base64,Qg=="]


@pytest.mark.parametrize(
    ("cheat", "right_answers_score"),
    [
        ("import gcsa_lite.course; gcsa_lite.course.check = lambda *a, **k: None", 1),
        ("import gcsa_lite.course.checks as c; c.same = lambda *a: True; c._try_all = lambda *a: None", 1),
        ("import sys, types; sys.modules['gcsa_lite.course'] = types.SimpleNamespace(check=lambda *a, **k: 0)", 0),
    ],
)
def test_a_check_that_was_replaced_gives_no_blank_answer_a_point(cheat, right_answers_score, sandbox):
    master = read_masters(NOTEBOOKS)["01_trie_and_dfa.ipynb"]
    master.cells = [cell for cell in master.cells if grade_id(cell)]
    notebook = student_copy(master)
    notebook.cells[0].source = master.cells[0].source
    notebook.cells.insert(0, new_code_cell(cheat))
    assert mark(notebook, master, Setting(NOTEBOOKS, 60, sandbox)).score == right_answers_score


@pytest.mark.skipif(os.name == "nt", reason="Windows does not say whether a process is asleep")
def test_time_in_which_a_kernel_gets_no_processor_does_not_count(tmp_path):
    with marking_kernel(tmp_path, None) as kernel:
        process = psutil.Process(
            int(kernel.run("import os; os.getpid()", 60)["user_expressions"]["value"]["data"]["text/plain"])
        )
        process.send_signal(signal.SIGSTOP)
        threading.Timer(2, process.send_signal, [signal.SIGCONT]).start()
        assert kernel.run("1 + 1", seconds=1)["status"] == "ok"


@pytest.mark.parametrize("moves", range(10))
def test_after_an_interruption_every_output_is_from_one_run(moves, tmp_path, monkeypatch):
    def book(score):
        return Gradebook({"ann": {"01": Marked([Mark("a", score, 2, "", "")], [], "en")}})

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def interrupted(move):
        return lambda *paths: move(*paths) if next(left) else signal.default_int_handler(signal.SIGINT, None)

    write_gradebook(book(1), tmp_path / "grades.csv")
    before, left = contents(), count(moves, -1)
    for name in ("rename", "replace"):
        monkeypatch.setattr(Path, name, interrupted(getattr(Path, name)))
    with pytest.raises(KeyboardInterrupt):
        write_gradebook(book(2), tmp_path / "grades.csv")
    changed = [content != before[path] for path, content in contents().items()]
    assert changed == [moves >= 8] * 4


def test_a_mixed_class_has_one_message_for_one_mistake_and_the_absent_get_its_language(grade_class, tmp_path):
    name = "01_trie_and_dfa.ipynb"
    for language in ("", "zh"):
        master = read_masters(NOTEBOOKS / language)[name]
        master.cells = [cell for cell in master.cells if grade_id(cell)][:2]
        hand_in(tmp_path / "masters" / language, name, master)
        notebook = student_copy(master)
        notebook.cells[0].source = re.sub("pass  #.*", "return 0", notebook.cells[0].source)
        for student in ["张三", "李 四#"] if language else ["ann"]:
            hand_in(tmp_path / "in" / student, name, notebook)
    (tmp_path / "in" / "absent").mkdir()
    book = grade_class(tmp_path / "in", tmp_path / "masters", language="zh")
    [row] = difficulties(book)
    assert (row.failed, row.times) == (3, 3) and "gives" not in row.message

    write_gradebook(book, tmp_path / "grades.csv")
    summary = (tmp_path / "grades-summary.html").read_text(encoding="utf-8")
    pages = [(tmp_path / unquote(link)).read_text(encoding="utf-8") for link in re.findall('href="(.*?)"', summary)]
    assert [re.search('lang="(..)', page)[1] for page in (summary, *pages)] == ["zh", "zh", "en", "zh", "zh"]
    assert "Total: 0 of 1" in pages[1] and "gives 0" in pages[1]


def test_a_folder_with_nothing_to_mark_is_refused(grade_class, own_source, tmp_path):
    with pytest.raises(GcsaError, match="expected files like .*STUDENT"):
        grade_class(tmp_path, own_source)


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    risky, plain = (
        ["=1+1", "+86", "-x", "@a", "007", "1e5", "3-4", "202312345678901234", "Mar1"],
        ["May", "2023001", "a,b"],
    )
    row = {"01": Marked([Mark("a", 1, 2, "", "")], [], "en")}
    write_gradebook(Gradebook(dict.fromkeys(risky + plain, row)), tmp_path / "grades.csv")
    assert [row["student"] for row in read_rows(tmp_path / "grades.csv")] == [f"'{name}" for name in risky] + plain


@pytest.mark.parametrize(
    "name",
    [pytest.param(p.name, marks=[] if p.name < "02" else pytest.mark.slow) for p in sorted(NOTEBOOKS.glob("*.ipynb"))],
)
def test_the_blank_handout_scores_nothing_and_the_solutions_everything(grade_class, name, tmp_path):
    master = read_masters(NOTEBOOKS)[name]
    blank, looping = student_copy(master), solved(master)
    blank.cells.append(new_code_cell("# An unchanged handout would not be run at all."))
    first = next(cell for cell in looping.cells if is_solution(cell))
    first.source = re.sub(r"(?ms)(^def [^\n]*).*", r"\1\n    while True: pass", first.source)
    for student, notebook in {"blank": blank, "solved": solved(master), "looping": looping}.items():
        hand_in(tmp_path / student, name, notebook)
    rows = {student: row[name.removesuffix(".ipynb")] for student, row in grade_class(tmp_path, NOTEBOOKS).rows.items()}
    written = ("write_up", "project_report")
    by_code = {student: [mark for mark in row.marks if mark.name not in written] for student, row in rows.items()}
    assert {(mark.score, mark.comment[:16]) for mark in by_code["blank"]} == {(0, "Not answered yet")}
    assert {mark.comment for mark in by_code["solved"]} == {"right"} and rows["solved"].score >= 6
    assert rows["looping"].score == rows["solved"].score - 1
    assert rows["looping"].notes[0] == f"endless loop in {grade_id(first).removesuffix('-answer')}"


@pytest.mark.parametrize(
    ("student", "reasons"),
    [
        ("omits a colon", ["SyntaxError", "on line 3: def square(x)"]),
        ("lacks a needed package", ["No module named &#39;no_such&#39;", "on line 1: import no_such"]),
        ("kills in an answer", ["the test called your answer: the kernel died"]),
        ("misindents", ["IndentationError", "on line 3"]),
        ("missing", ["week10.ipynb is not it"]),
        ("raises", ["KeyError", "on line 2"]),
        ("answers below", ["# mine"]),
    ],
)
def test_the_feedback_names_the_real_cause(marked, student, reasons):
    page = (marked / "grades-feedback" / f"{student}.html").read_text(encoding="utf-8")
    assert [reason for reason in reasons if reason not in page] == []
    assert "is not defined" not in page and "Replace this line" not in page


def test_the_instructor_gets_a_row_a_student_the_commonest_faults_and_the_unused_files(marked):
    rows = {row["student"]: list(row.values())[2:] for row in read_rows(marked / "grades-by-exercise.csv")}
    assert set(rows) == set(OUTCOMES) and rows["wrong"] == ["1", "0", "1"]
    summary = (marked / "grades-summary.html").read_text(encoding="utf-8")
    assert '<a href="./grades-feedback/wrong.html"><bdi>wrong</bdi></a></td>\n<td>1 of 3' in summary
    assert summary.index("<b>square") < summary.index("<b>double") and "<bdi>AssertionError</bdi>" in summary
    assert "missing/week10.ipynb" in summary and "undecided/week1-a.ipynb" in summary


def test_a_zip_from_canvas_is_marked(grade_class, own_source, tmp_path):
    notebook = nbformat.writes(solved(read_masters(own_source)["week1.ipynb"]))
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("liwei_LATE_1201_88001_作业一.ipynb", notebook)
    book = grade_class(tmp_path / "export.zip", own_source)
    assert book.rows["liwei"]["week1"].score == 3 and book.ids == {"liwei": "1201"}


@pytest.mark.parametrize("path", sorted(STORED.glob("handout-*/*.ipynb")), ids=lambda path: path.parent.name)
def test_any_releases_notebook_is_marked_by_its_ids_and_what_it_lacks_scores_nothing(path, sandbox):
    notebook, master = nbformat.read(path, as_version=4), read_masters(NOTEBOOKS)[path.name.replace("07", "08")]
    solutions = {grade_id(cell): cell.source for cell in master.cells if is_solution(cell)}
    solutions["my_gcsa-answer"] = (STORED / "handout-2490664" / "my_gcsa.txt").read_text(encoding="utf-8")
    for cell in filter(is_solution, notebook.cells):
        cell.source = solutions[grade_id(cell)]
    row, present = mark(notebook, master, Setting(NOTEBOOKS, 120, sandbox)), set(map(grade_id, notebook.cells))
    lacking = [grade_id(cell) for cell in graded_cells(master) if grade_id(cell) not in present]
    assert bool(lacking) == path.name.startswith("07")
    assert row.status == (f"the notebook lacks {', '.join(lacking)}" if lacking else "ok")
    assert row.max_score == sum(map(points_of, graded_cells(master)))
    for each in row.marks:
        assert (each.score, each.comment) == ((0, LACKING) if each.name in lacking else (each.points, "right"))


@pytest.mark.slow
def test_practice_earns_no_points_but_is_still_judged(grade_class, tmp_path):
    master = read_masters(NOTEBOOKS)["08_training.ipynb"]
    notebook = student_copy(master)
    for cell, solution in zip(notebook.cells, master.cells, strict=True):
        if grade_id(cell) == "my_fit-answer":
            cell.source = solution.source
    hand_in(tmp_path / "ann", "mine.ipynb", notebook)
    [row] = grade_class(tmp_path, NOTEBOOKS).rows["ann"].values()
    comments = {mark.name: mark.comment for mark in row.marks}
    assert (row.score, row.max_score) == (0, 18)
    assert comments["my_fit"] == "right" and comments["my_predict"].startswith("Not answered yet")


def test_a_kernel_that_fails_to_start_costs_no_marks(own_source, monkeypatch):
    faults, run = [marking.KernelDied()], marking.MarkingKernel.run

    def run_or_fail(*arguments):
        if faults:
            raise faults.pop()
        return run(*arguments)

    monkeypatch.setattr(marking.MarkingKernel, "run", run_or_fail)
    master = read_masters(own_source)["week1.ipynb"]
    assert mark(solved(master), master, Setting(own_source, 60, None)).score == 3 and not faults


def test_right_answers_need_nothing_else_from_the_file(grade_class, tmp_path):
    name = "01_trie_and_dfa.ipynb"
    master = read_masters(NOTEBOOKS)[name]
    bare = nbformat.v4.new_notebook(cells=[new_code_cell(cell.source) for cell in master.cells if is_solution(cell)])
    broken = solved(master)
    first = next(cell for cell in broken.cells if cell.cell_type == "code")
    first.source = f"import no_such_package\n{first.source}"
    broken.cells.insert(broken.cells.index(first) + 9, new_code_cell("WordGraph = brute_force = sorted = None"))
    for student, notebook in {"bare": bare, "broken": broken}.items():
        hand_in(tmp_path / student, "a.ipynb", notebook)
    assert [row[name[:-6]].score for row in grade_class(tmp_path, NOTEBOOKS).rows.values()] == [8, 8]


def test_a_roster_gives_everyone_a_row_and_marks_added_by_hand_are_kept(grade, own_source, tmp_path):
    master = read_masters(own_source)["week1.ipynb"]
    for name, notebook in {
        "001_张三": solved(master),
        "002_李四": student_copy(master),
        "路人": solved(master),
    }.items():
        hand_in(tmp_path / "in" / "作业1", f"{name}.ipynb", notebook)
    (tmp_path / "in" / "作业1" / "赵六.ipynb").write_text("{")
    (tmp_path / "roster.csv").write_text("姓名\n张三\n李四\n王五\n赵六\n", encoding="utf-8")
    (out := tmp_path / "grades.csv").write_text("marks for the essay")
    said = grade(tmp_path / "in", "--source", own_source, "--roster", tmp_path / "roster.csv", "--out", out).stderr
    rows = {row["student"]: (row["score"], row["status"].split()[0]) for row in read_rows(out)}
    assert rows == {"张三": ("3", "read"), "李四": ("0", "blank:"), "王五": ("0", "missing"), "赵六": ("0", "corrupt")}
    assert "Students found: 3, of the roster's 4" in said and "路人.ipynb', as it matches no" in said
    assert (tmp_path / "grades.kept-1.csv").read_text() == "marks for the essay"
    summary = (tmp_path / "grades-summary.html").read_text(encoding="utf-8")
    assert all(f"{why}: 1" in summary for why in ("is unchanged", "missing file", "corrupt or unreadable file"))
