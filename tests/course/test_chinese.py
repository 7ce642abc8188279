import ast
import re
import runpy
import shutil
from pathlib import Path
from string import Formatter

import nbformat
import pytest
from nbgrader.utils import is_solution

from gcsa_lite.classroom.examiner import _exercises, _Marker
from gcsa_lite.classroom.execution import choose_notebooks
from gcsa_lite.classroom.handout import START
from gcsa_lite.course import check, is_weighted_gcn
from gcsa_lite.language import VARIABLE, Message, tr
from gcsa_lite.resources import NOTEBOOKS

TOOL = runpy.run_path(str(NOTEBOOKS.parent / "tools" / "translate.py"))
ENGLISH = choose_notebooks([])
HAN = re.compile("[一-鿿]")


def read(path):
    return nbformat.read(path, as_version=4)


def test_every_message_has_a_current_translation():
    faults = [fault for pair in TOOL["every_catalogue"]().items() for fault in TOOL["faults"](*pair)]
    assert not faults, "run tools/translate.py:\n" + "\n".join(faults)


@pytest.mark.parametrize(("old", "new"), [("The obvious way", "The plain way"), ("positions left", "places left")])
def test_a_change_to_the_english_is_named(tmp_path, old, new):
    (changed := tmp_path / ENGLISH[0].name).write_bytes(ENGLISH[0].read_bytes().replace(old.encode(), new.encode()))
    added, gone = TOOL["faults"](TOOL["catalogue_of"](changed), TOOL["messages_of"](changed))
    [cell] = [cell for cell in read(changed).cells if new in cell.source]
    assert cell.id in added and new in added and old in gone


def test_a_translated_message_takes_the_same_values():
    def fields(text):
        return [(name, form) for _, name, form, _ in Formatter().parse(text) if name is not None]

    entries = [entry for entry in TOOL["read_catalogue"](TOOL["MESSAGES"]) if entry.id]
    assert len(entries) > 200 and [entry.id for entry in entries if fields(entry.id) != fields(entry.string)] == []


class WithoutStrings(ast.NodeTransformer):
    def visit_Constant(self, node):
        return ast.Constant("") if isinstance(node.value, str) else node

    def visit_JoinedStr(self, node):
        return ast.JoinedStr([self.visit(part) for part in node.values if not isinstance(part, ast.Constant)])


@pytest.mark.parametrize("path", ENGLISH, ids=lambda path: path.stem)
def test_the_stored_edition_is_the_english_code_with_the_catalogues_words(path):
    english, chinese = read(path), read(TOOL["twin_of"](path))
    assert [cell.source for cell in chinese.cells] == [cell.source for cell in TOOL["chinese_notebook"](path).cells]
    for ours, theirs in zip(english.cells, chinese.cells, strict=True):
        assert (ours.id, ours.cell_type, ours.metadata | {"lang": "zh"}) == (
            theirs.id,
            theirs.cell_type,
            theirs.metadata,
        )
        if ours.cell_type == "code":
            first, second = (ast.dump(WithoutStrings().visit(ast.parse(cell.source))) for cell in (ours, theirs))
            assert first == second, ours.id
        else:
            assert HAN.search(theirs.source) and theirs.source.count("<details>") == ours.source.count("<details>")
    figures = [
        [
            shown.data["text/plain"]
            for cell in each.cells
            for shown in cell.get("outputs", [])
            if "image/png" in shown.get("data", {})
        ]
        for each in (english, chinese)
    ]
    assert len(figures[0]) == len(figures[1]), "renew the outputs, with make notebooks"
    assert all(description.startswith("图：") for description in figures[1])


@pytest.mark.parametrize("path", [path for path in TOOL["SOURCES"] if path.suffix == ".md"], ids=lambda path: path.stem)
def test_a_chinese_page_is_made_from_its_catalogue(path):
    assert TOOL["twin_of"](path).read_text("utf-8") == TOOL["translated_page"](path, TOOL["translator_of"](path))


@pytest.mark.parametrize("numbers", [["02"], pytest.param([], marks=pytest.mark.slow)], ids=["one", "all"])
def test_the_chinese_notebooks_run(gcsa, tmp_path, numbers):
    result = gcsa("run", *numbers, "--language", "zh", "--out", tmp_path)
    assert result.returncode == 0, result.stderr
    for master in choose_notebooks(numbers):
        cells = read(tmp_path / master.name).cells
        printed = "".join(shown.get("text", "") for cell in cells for shown in cell.get("outputs", []))
        assert "✓ 这里的例子全部正确" in printed and not re.search(
            "Warning(?!: nothing was)|findfont|✗|Right on", printed
        ), master.name
        assert f'href="en/{master.stem}.html"' in (tmp_path / f"{master.stem}.html").read_text("utf-8")
    assert '<html class="no-js" lang="zh-CN"' in (tmp_path / "index.html").read_text("utf-8")


def test_a_check_explains_a_fault_in_chinese(monkeypatch, capsys):
    monkeypatch.setenv(VARIABLE, "zh")
    check(abs, (-2, 3))
    check(dict, lambda _: is_weighted_gcn(lambda *sizes: 1))
    assert capsys.readouterr().out == "✗ abs(-2) 返回了 2，正确结果是 3。\n✗ dict 可以运行，但是它不是 nn.Module。\n"


def test_a_students_own_words_are_neither_translated_nor_formatted():
    message = Message("read from {}", "right {0}")
    assert (message, tr(message, language="zh")) == ("read from right {0}", "评分的文件是 right {0}")


def test_a_teacher_who_edits_one_edition_is_warned(tmp_path, caplog):
    assert all(_exercises(read(path)) == _exercises(read(TOOL["twin_of"](path))) for path in ENGLISH)
    (tmp_path / "zh").mkdir()
    edited = TOOL["twin_of"](ENGLISH[0]).read_bytes().replace(b"count_nodes", b"count_leaves")
    (tmp_path / "zh" / ENGLISH[0].name).write_bytes(edited)
    _Marker(Path(shutil.copy(ENGLISH[0], tmp_path)), None, None, "en")
    assert "have different exercises" in caplog.text


def test_a_cell_that_is_translated_anew_loses_its_old_output(tmp_path):
    (tmp_path / "zh").mkdir()
    stored, title = TOOL["twin_of"](ENGLISH[0]).read_text("utf-8"), "真正需要查树的位置很少"
    (tmp_path / "zh" / ENGLISH[0].name).write_text(stored.replace(title, "旧的标题"), "utf-8")
    cells = TOOL["chinese_notebook"](Path(shutil.copy(ENGLISH[0], tmp_path))).cells
    assert [cell.outputs for cell in cells if title in cell.source] == [[]]
    assert any(cell.get("outputs") for cell in cells)


def test_one_class_is_marked_in_both_languages(gcsa, tmp_path):
    name = ENGLISH[1].name
    for student, language in (("ann", "en"), ("张三", "zh"), ("李四", "zh")):
        assert gcsa("handout", "--language", language, "--out", copy := tmp_path / student).returncode == 0
        notebook, master = read(copy / name), read(choose_notebooks(["02"], language)[0])
        answers = [pair for pair in zip(notebook.cells, master.cells, strict=True) if is_solution(pair[0])]
        if student != "李四":
            answers[0][0].source, answers[1][0].source = answers[0][1].source, "def find_despite(*given): return []"
        (tmp_path / "in" / student).mkdir(parents=True)
        nbformat.write(notebook, tmp_path / "in" / student / "作业.ipynb")
    assert "你自己的一份课程副本" in read(copy / START).cells[0].source
    assert "已完成 0/3 题" in (said := gcsa("progress", copy).stdout) and "未作答" in said and "未检查" not in said
    assert "other edition" in gcsa("handout", "--out", copy).stderr
    shutil.rmtree(copy)

    graded = gcsa("grade", tmp_path / "in", "--out", tmp_path / "grades.csv")
    assert graded.returncode == 0 and "different exercises" not in graded.stderr
    rows = (tmp_path / "grades.csv").read_text("utf-8-sig").splitlines()[1:]
    assert [row.split(",", 2)[2] for row in rows[:2]] == ["1,6,read from 作业.ipynb"] * 2 and "0,6,blank" in rows[2]
    ann, zhang, li = ((tmp_path / "grades-feedback" / f"{s}.html").read_text("utf-8") for s in ("ann", "张三", "李四"))
    assert "should give" in ann and "正确结果是" in zhang and "评分的文件是" in zhang and "空白" in li
    assert not re.search("should give|Feedback|Not answered|read from|not run", zhang + li)
