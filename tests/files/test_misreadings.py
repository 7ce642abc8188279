"""Files that could be read wrongly with no error."""

import subprocess
import sys

import pytest
from xlsxwriter import Workbook

from gcsa_lite import GcsaError
from gcsa_lite.files import read_lexicon, read_texts
from gcsa_lite.files.labels import read_labelled


def texts_in(path, content=None):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [document.text for document in read_texts(path)]


@pytest.mark.parametrize("encoding", ["big5", "gbk"])
def test_big5_and_gbk_are_told_apart(tmp_path, encoding):
    words = ["賭場", "詐騙", "洗錢"]
    assert texts_in(path := tmp_path / "a.txt", "\n".join(words).encode(encoding)) == words == list(read_lexicon(path))


@pytest.mark.parametrize("line", ["别去赌场".encode("gbk"), "别去赌场".encode()[:-1]])
def test_one_bad_line_among_utf_8_is_named(tmp_path, line):
    with pytest.raises(GcsaError, match="line 2: not valid utf_8"):
        texts_in(tmp_path / "a.txt", "今天天气\n".encode() + line + "\n很好\n".encode())


def test_a_folders_own_output_is_not_read(tmp_path):
    (tmp_path / "a.txt").write_text("赌场" * 40_000, encoding="utf-8")
    with (tmp_path / "out.jsonl").open("wb") as out:
        subprocess.run([sys.executable, "-m", "gcsa_lite", "detect", tmp_path], stdout=out, timeout=60, check=True)
    assert (tmp_path / "out.jsonl").read_bytes().count(b"\n") == 1


def test_a_text_that_excel_took_for_a_formula_is_the_text(tmp_path):
    with Workbook(tmp_path / "a.xlsx") as book:
        (sheet := book.add_worksheet()).write("A1", "text")
        sheet.write_formula("A2", "=-快来赌场", value="#NAME?")
        sheet.write_formula("A3", '="好"', value="好")
    assert texts_in(tmp_path / "a.xlsx") == ["-快来赌场", "好"]


def test_quotation_marks_merge_no_rows_of_a_tsv_but_may_hold_a_line_break(tmp_path):
    assert texts_in(tmp_path / "a.tsv", 'id\ttext\n1\t"甲\n2\t乙\n3\t丙"\n') == ['"甲', "乙", '丙"']
    assert texts_in(tmp_path / "a.tsv", 'id\ttext\n1\t"甲\n乙"\n2\t丙\n') == ["甲\n乙", "丙"]


@pytest.mark.parametrize(
    "content",
    [
        "去0\tO\n 0\tO\n赌0\tB-X\n场1\tI-X\n",
        "1 去 n O\n2   w O\n3 赌 n B-X\n4 场 n I-X\n",
        "去\tn\tO\n \tw\tO\n赌\tn\tB-X\n场\tn\tL-X\n",
        "去 O\n  O\n赌场 U-X\n",
    ],
)
def test_only_the_tokens_of_a_tagged_file_are_its_text(tmp_path, content):
    (tmp_path / "a.txt").write_text(content, encoding="utf-8")
    [document] = read_labelled(tmp_path / "a.txt")
    assert (document.text, [span.of(document.text) for span in document.spans]) == ("去 赌场", ["赌场"])


@pytest.mark.parametrize("line", ["{word}({count})", "{word} {count}次"])
def test_a_count_on_every_line_is_cut_off(tmp_path, line):
    lines = (line.format(word=word, count=count) for word, count in (("赌场", 12), ("骗子", 3), ("诈骗", 7)))
    (tmp_path / "words.txt").write_text("\n".join(lines), encoding="utf-8")
    assert list(read_lexicon(tmp_path / "words.txt")) == ["赌场", "骗子", "诈骗"]


def test_hong_kongs_big5_is_read(tmp_path):
    texts = ["這家賭場是騙子開的", "佢嘅朋友今天沒有來"]
    assert texts_in(tmp_path / "texts.txt", "\n".join(texts).encode("big5hkscs")) == texts
