import csv
import json

import openpyxl
import pandas as pd
import pytest

from gcsa_lite import Detector, GcsaError, review
from gcsa_lite.files.labels import read_labelled
from gcsa_lite.text.spans import Span, label_of

LOOKUP = Detector.from_lexicon(["赌场"])
AWKWARD = ['=HYPERLINK("赌场")', "+86 赌场", "@你", " -1+1", "'=1", "007", '两行\n,"赌场"', "响铃\x07", "#N/A", "-2"]


def table(path):
    if path.suffix == ".xlsx":
        return [["" if cell is None else cell for cell in row] for row in openpyxl.load_workbook(path).active.values]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_a_sheet_has_the_users_columns_and_then_ours(gcsa, tmp_path):
    (tmp_path / "in.csv").write_text("用户,内容,Score,用户\n甲,别去赌场,5,a\n乙,你好,3,b\n", encoding="gbk")
    for name in ("out.csv", "out.xlsx"):
        assert gcsa("detect", tmp_path / "in.csv", "--column", "内容", "--out", tmp_path / name).returncode == 0
        header, first, second = table(tmp_path / name)
        assert header == ["用户", "内容", "original_Score", "用户_4", "flagged_words", "score", "label"]
        assert first[:5] == ["甲", "别去赌场", "5", "a", "赌场"] and second[4] == first[6] == ""
        assert (float(first[5]), float(second[5])) == (1, 0)


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_texts_stay_text_and_come_back_as_they_were(tmp_path, name):
    sheet = review(LOOKUP, AWKWARD, tmp_path / name)
    assert [document.text for document in read_labelled(sheet)] == AWKWARD
    if name.endswith("xlsx"):
        assert {cell.data_type for cell in openpyxl.load_workbook(sheet).active["A"]} == {"s"}
    else:
        assert [row[0] for row in table(sheet) if row[0].strip()[0] in "=+-@"] == ["-2"]


def test_every_field_of_json_gets_a_column(write_jsonl, tmp_path):
    rows = write_jsonl([{"text": "好", "label": "sport"}, {"text": "赌场", "user": {"name": "甲"}}])
    header, first, second = table(review(LOOKUP, rows, tmp_path / "sheet.csv"))
    assert header[:3] == ["text", "original_label", "user"]
    assert (first[1], json.loads(second[2])) == ("sport", {"name": "甲"})


def test_a_filled_sheet_keeps_its_labels(tmp_path):
    book = openpyxl.load_workbook(sheet := review(LOOKUP, ["赌场", "你好", "再见"], tmp_path / "sheet.xlsx"))
    book.active["D2"], book.active["D3"] = 1, 0
    book.save(sheet)
    with pytest.raises(GcsaError, match="also the input"):
        review(LOOKUP, sheet, sheet)
    assert list(map(label_of, read_labelled(review(LOOKUP, sheet, tmp_path / "again.csv")))) == [True, False, None]


def test_a_failure_leaves_the_earlier_sheet(tmp_path):
    before = (sheet := review(LOOKUP, ["赌场"], tmp_path / "sheet.xlsx")).read_bytes()
    with pytest.raises(GcsaError, match="Excel's limits"):
        review(LOOKUP, ["好" * 40_000], sheet)
    assert sheet.read_bytes() == before and list(tmp_path.iterdir()) == [sheet]


def test_one_file_may_mix_spans_labels_and_neither(write_jsonl):
    spans = [{"start": 0, "end": 2}]
    rows = [{"spans": spans}, {"spans": []}, {"label": 1}, {"label": "０"}, {"label": None}, {}]
    rows += [{"spans": spans, "label": 0}, {"spans": [], "label": True}, {"spans": spans, "label": "gambling"}]
    documents = read_labelled(write_jsonl([{"text": "赌场"} | row for row in rows]))
    assert list(map(label_of, documents)) == [True, False, True, False, None, None, False, True, True]
    assert [n for n, document in enumerate(documents) if document.spans == (Span(0, 2),)] == [0, 8]


def test_a_data_frame_is_read_like_its_file(tmp_path):
    frame = pd.DataFrame({"body": ["甲", "乙", "丙"], "Spam": [1, None, 0]})
    frame.to_csv(tmp_path / "a.csv", index=False)
    from_frame, from_file = (read_labelled(x, column="body", label_column="spam") for x in (frame, tmp_path / "a.csv"))
    assert from_frame == from_file and list(map(label_of, from_file)) == [True, None, False]


def test_an_unclear_label_and_a_missing_column_are_refused(tmp_path):
    (path := tmp_path / "a.csv").write_text("text,label\n甲,1\n乙,maybe\n", encoding="utf-8")
    with pytest.raises(GcsaError, match="line 3: its label is 'maybe'"):
        read_labelled(path)
    with pytest.raises(GcsaError, match="no column 'verdict'"):
        read_labelled(path, label_column="verdict")


def test_the_page_opens_with_its_counts_and_what_made_it(gcsa, tmp_path):
    (tmp_path / "more").write_text("苹果\n", encoding="utf-8")
    page = gcsa("detect", "--add-lexicon", tmp_path / "more", "--format", "html", stdin="赌场\n苹果\n你好").stdout
    top = page[: page.index("<table")]
    assert "2 of 3 texts are flagged" in top and "lookup of 58 entries" in top


def test_labels_stay_labels_in_a_sheet_that_has_lost_its_scores(tmp_path):
    rows = [{"text": "赌场", "flagged_words": "赌场", "label": 0}]
    assert list(map(label_of, read_labelled(review(LOOKUP, rows, tmp_path / "again.csv")))) == [False]
