import shutil
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from nbgrader.utils import is_solution

from gcsa_lite.classroom.handout import START, renew_course, write_handout
from gcsa_lite.classroom.marking import Setting, mark
from gcsa_lite.classroom.notebooks import answer_and_check, grade_id, read_masters, read_notebook
from gcsa_lite.language import language_of
from gcsa_lite.resources import NOTEBOOKS

STORED, FIRST = Path(__file__).parents[1] / "stored", "01_trie_and_dfa.ipynb"


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def answers(path):
    return {grade_id(c): answer_and_check(c.source)[0] for c in read_notebook(path).cells if is_solution(c)}


def edit(path, change):
    change((notebook := read_notebook(path)).cells)
    nbformat.write(notebook, path)


def answer(name, source):
    return lambda cells: next(cell for cell in cells if grade_id(cell) == f"{name}-answer").update(source=source)


def test_a_released_folder_keeps_its_old_notebooks_and_its_answers_still_earn_their_points(tmp_path):
    old = shutil.copy(STORED / "handout-5d15e7a" / FIRST, tmp_path)
    before = Path(old).read_bytes()
    assert renew_course(tmp_path) == "en"
    assert (tmp_path / "old-notebooks-1" / FIRST).read_bytes() == before
    assert sorted(path.name for path in tmp_path.glob("*.ipynb")) == [START, *read_masters(NOTEBOOKS)]
    news = read_notebook(tmp_path / START).cells[0].source
    assert "old-notebooks-1" in news and "new notebooks: 3." in news
    row = mark(read_notebook(tmp_path / FIRST), read_masters(NOTEBOOKS)[FIRST], Setting(NOTEBOOKS, 60, None))
    assert [each.comment == "right" for each in row.marks] == [True, True, True, False] and row.status == "ok"

    renewed = contents(tmp_path)
    renew_course(tmp_path)
    assert contents(tmp_path) == renewed


@pytest.mark.parametrize("path", [STORED / "handout-8482d2d" / FIRST, STORED / "handout-2490664" / "07_training.ipynb"])
def test_an_answer_follows_its_id_to_another_number_and_an_untouched_stub_does_not(tmp_path, path):
    write_handout(NOTEBOOKS, tmp_path / "fresh")
    (folder := tmp_path / "mine").mkdir()
    first = next(iter(answers(old := Path(shutil.copy(path, folder / "42_renumbered.ipynb")))))
    edit(old, answer(first.removesuffix("-answer"), "mine = 1"))
    renew_course(folder)
    name = path.name.replace("07", "08")
    assert answers(folder / name) == answers(tmp_path / "fresh" / name) | {first: "mine = 1"}
    assert not old.exists()


def test_an_answer_brings_its_helpers_and_may_stand_in_another_cell(tmp_path):
    old = Path(shutil.copy(STORED / "handout-8482d2d" / FIRST, tmp_path))
    helpers = ["import itertools as it", "def all_prefixes(e):\n    return it.accumulate(e)"]
    mine = "def count_nodes(entries):\n    return 1 + len({p for scratch in entries for p in all_prefixes(scratch)})"
    edit(old, lambda cells: cells.extend(map(new_code_cell, [mine, *helpers, "scratch = 1"])))
    renew_course(tmp_path)
    sources = [answer_and_check(cell.source)[0] for cell in read_notebook(old).cells]
    assert sources[sources.index(mine) - 2 :][:2] == helpers and "scratch = 1" not in sources


def test_a_folder_changes_its_language_only_when_asked(tmp_path):
    renew_course(tmp_path)
    edit(tmp_path / FIRST, answer("settle", "mine = '我的'"))
    for asked, language, moves in (("zh", "zh", 1), (None, "zh", 1), ("zh", "zh", 1), ("en", "en", 2)):
        assert renew_course(tmp_path, asked) == language
        assert {language_of(read_notebook(path)) for path in tmp_path.glob("*.ipynb")} == {language}
        assert answers(tmp_path / FIRST)["settle-answer"] == "mine = '我的'"
        assert len(list(tmp_path.glob("old-notebooks-*"))) == moves
    assert "Replace this line" in answers(tmp_path / FIRST)["count_nodes-answer"]


def test_what_is_not_the_courses_stays_where_it_is(tmp_path):
    (masters := tmp_path / "masters").mkdir()
    shutil.copy(NOTEBOOKS / "02_where_lookup_fails.ipynb", masters)
    write_handout(masters, folder := tmp_path / "mine")
    shutil.rmtree(folder / "docs", ignore_errors=True)
    nbformat.write(new_notebook(cells=[new_code_cell("def settle(): pass")]), folder / "notes.ipynb")
    (folder / "04_dependency_graphs.ipynb").write_text("{ cut short")
    (folder / "words.txt").write_text("mine")
    before = contents(folder)
    shutil.copy(STORED / "handout-8482d2d" / FIRST, folder)
    renew_course(folder)
    assert before.items() <= contents(folder).items()
    assert [path.name for path in (folder / "old-notebooks-1").iterdir()] == [FIRST]


@pytest.mark.parametrize("release", ["8482d2d", "5d15e7a"])
def test_an_import_in_a_lessons_cell_and_a_cell_that_fills_a_table_come_along(tmp_path, release):
    def work(cells):
        lesson = next(cell for cell in cells if cell.cell_type == "code" and "import " in cell.source)
        lesson.source = f"import itertools\n{lesson.source}"
        cells += [new_code_cell("ROOTS = {}"), new_code_cell("ROOTS['trie'] = 1")]
        prefixes = "{p for e in entries for p in itertools.accumulate(e)}"
        answer("count_nodes", f"def count_nodes(entries):\n    return ROOTS['trie'] + len({prefixes})")(cells)

    edit(old := Path(shutil.copy(STORED / f"handout-{release}" / FIRST, tmp_path)), work)
    renew_course(tmp_path)
    assert (
        mark(read_notebook(old), read_masters(NOTEBOOKS)[FIRST], Setting(NOTEBOOKS, 60, None)).marks[0].comment
        == "right"
    )
    assert "course.style" not in old.read_text(encoding="utf-8")
