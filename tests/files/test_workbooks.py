import datetime
import zipfile

import pytest
from openpyxl import Workbook

from gcsa_lite import Detector, GcsaError, review
from gcsa_lite.files import read_lexicon, read_texts, reports


def saved(book, path, part="", edit=lambda xml: xml):
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, edit(content) if name.endswith(part) else content)
    return path


def book_of(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize(
    ("part", "old", "new"),
    [
        ("styles.xml", b"</fills>", b"<fill/></fills>"),
        ("styles.xml", b'<family val="2"', b'<family val="34"'),
        ("core.xml", b"</dcterms:created>", b" or so</dcterms:created>"),
    ],
)
def test_cells_read_as_excel_shows_them_whatever_the_styles(tmp_path, part, old, new):
    book = book_of(["text"], [123], [datetime.datetime(2026, 1, 2)], [2.5])
    book.active["A2"].number_format = "000000"

    def edit(xml):
        assert old in xml
        return xml.replace(old, new)

    texts = [document.text for document in read_texts(saved(book, tmp_path / "a.xlsx", part, edit))]
    assert texts == ["000123", "2026-01-02 00:00:00", "2.5"]


def test_a_merged_cell_counts_in_each_of_its_rows(tmp_path):
    book = book_of(["词库"], ["敏感词", "分类"], ["赌场", "博彩"], ["下注"], ["骗子"])
    for cells in ("A1:B1", "B3:B4"):
        book.active.merge_cells(cells)
    assert read_lexicon(saved(book, tmp_path / "a.xlsx")) == {"赌场": "博彩", "下注": "博彩", "骗子": None}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda xml: xml + b" " * 60_000_000, "limit is 50 MB"),
        (lambda xml: xml.replace(b'<row r="2"', b'<row r="999999999"'), "1,048,576 rows"),
    ],
)
def test_a_workbook_past_a_limit_is_refused(tmp_path, edit, message):
    with pytest.raises(GcsaError, match=message):
        read_texts(saved(book_of(["text"], ["甲"]), tmp_path / "a.xlsx", "sheet1.xml", edit))


def test_a_long_text_of_control_characters_comes_back_whole(tmp_path):
    text = "\x07" * 30_000 + "赌场"
    assert read_texts(review(Detector.from_lexicon(["赌场"]), [text], tmp_path / "a.xlsx"))[0].text == text


def test_more_rows_than_excel_holds_are_refused_before_any_is_searched(tmp_path, monkeypatch):
    monkeypatch.setattr(reports, "MAX_EXCEL_ROWS", 3)
    monkeypatch.setattr(Detector, "judge", lambda *_: pytest.fail("it searched"))
    with pytest.raises(GcsaError, match="row 3 does not fit"):
        review(Detector.from_lexicon(["赌场"]), ["好" * 30_000] * 3, tmp_path / "a.xlsx")
