import json

import pytest
from openpyxl import Workbook

from gcsa_lite import GcsaError
from gcsa_lite.files.labels import read_labelled
from gcsa_lite.files.tables import BadRows
from gcsa_lite.files.texts import read_texts, stream_rows

TEXT = "👍🏽别去赌场"  # the emoji is 1 grapheme, 2 code points and 4 units of UTF-16


def rows_of(path):
    return [(document.id, document.text) for document in read_texts(str(path))]


def test_a_workbook_gives_its_texts_whatever_their_cells_hold(tmp_path, caplog):
    book = Workbook()
    for row in (["导出"], ["ID", "Text"], ["a", "别去\n赌场"], [], [7, 13800138000], [8], [9, "=赌场"]):
        book.active.append(row)
    book.create_sheet("notes").append(["说明"])
    for row in (["text"], ["你好"]):
        (book["more"] if "more" in book else book.create_sheet("more")).append(row)
    book.save(path := tmp_path / "a.xlsx")
    assert rows_of(path) == [("a", "别去\n赌场"), ("7", "13800138000"), ("8", ""), ("9", "=赌场"), ("more:1", "你好")]
    assert "sheets skipped" in caplog.text
    with pytest.raises(GcsaError, match="no column 'body'.*--column"):
        read_texts(path, "body")
    with pytest.raises(GcsaError, match="a spreadsheet or an archive; give it as a file saved as .xlsx"):
        read_texts(path.rename(tmp_path / "a.xls"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("layout", ["[\n{}\n]", "[{}]", None])
def test_json_rows_may_hold_numbers_and_nulls(tmp_path, layout, encoding):
    rows = ['{"id": 1.5, "text": "别去赌场"}', '{"text": 8.80}', '{"text": 250}', '{"text": null}']
    (tmp_path / "a").write_bytes((layout.format(",".join(rows)) if layout else "\n".join(rows)).encode(encoding))
    assert rows_of(tmp_path / "a") == [(1.5, "别去赌场"), (2, "8.80"), (3, "250"), (4, "")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", b'{"text": "a"}\n{"text": "b\n{"text": "c"}\n{"text": "d"}'),
        ("a.jsonl", b'{"text": "a"}\n{"text": ["b"]}\n{"text": "c"}\n{"text": "d"}'),
        ("a.csv", b"text\nb,b\na\nc\nd"),
        ("a.csv", b'text\n"b\na\n"c"\nd'),
        ("a.csv", b'text\n"b\na\nc\nd'),
        ("a.txt", b"a\nb\xff\nc\nd"),
    ],
)
def test_a_broken_row_names_its_line_or_is_skipped_alone(tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content)
    with pytest.raises(GcsaError, match="line 2: "):
        read_texts(path, encoding="utf-8")
    bad_rows = BadRows(skip=True)
    assert [d.document.text for batch in stream_rows(path, None, "utf-8", bad_rows) for d in batch] == ["a", "c", "d"]
    assert bad_rows.count == 1


def region(start, end):
    return {"start": start, "end": end, "text": "赌场", "labels": ["gambling"]}


def task(text, *annotations):
    results = [{"result": [{"type": "labels", "value": value} for value in regions]} for regions in annotations]
    return {"id": 1, "data": {"comment": text}, "annotations": results}


EXPORTS = {
    "doccano": [{"text": TEXT, "label": [[6, 8, "gambling"]], "Comments": []}, {"text": "好", "label": []}],
    "doccano with relations": [
        {"text": TEXT, "entities": [{"id": 1, "start_offset": 6, "end_offset": 8}], "relations": []},
        {"text": "好", "entities": []},
    ],
    "doccano by graphemes": [{"text": TEXT, "label": [[3, 5, "gambling"]]}, {"text": "好", "label": []}],
    "label studio": [task(TEXT, [region(4, 6)]), task("好", []), task("nobody labelled this")],
    "old label studio": [task(TEXT, [region(6, 8)]), task("好", [])],
    "label studio's short form": [
        {"text": TEXT, "ner": [region(4, 6)], "annotation_id": 1},
        {"text": "好", "annotation_id": 2},
        {"text": "nobody labelled this"},
    ],
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_keeps_its_labels_after_an_emoji(tmp_path, name):
    content = json.dumps(EXPORTS[name], indent=1) if "studio" in name else "\n".join(map(json.dumps, EXPORTS[name]))
    (tmp_path / "a.json").write_text(content, encoding="utf-8")
    documents = read_labelled(tmp_path / "a.json", graphemes="graphemes" in name)
    assert [[span.of(document.text) for span in document.spans] for document in documents] == [["赌场"], []]


@pytest.mark.parametrize(
    ("row", "cause"),
    [({"text": TEXT, "label": ["toxic"]}, "labelled words"), (task(TEXT, [region(0, 2)]), "not at its offsets")],
)
def test_labels_that_cannot_be_placed_are_refused(write_jsonl, row, cause):
    with pytest.raises(GcsaError, match=f"line 1: .*{cause}"):
        read_labelled(write_jsonl([row]))


def test_every_label_of_a_text_is_read_by_graphemes(write_jsonl):
    row = {"text": TEXT, "label": [[1, 2, "other"], [3, 5, "gambling"]]}
    (document,) = read_labelled(write_jsonl([row]), graphemes=True)
    assert [span.of(document.text) for span in document.spans] == ["别", "赌场"]
