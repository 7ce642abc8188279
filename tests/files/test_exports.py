import json
import zipfile

import pandas as pd
import pytest
from openpyxl import Workbook

from gcsa_lite import GcsaError
from gcsa_lite.files.labels import read_labelled
from gcsa_lite.files.tables import BadRows
from gcsa_lite.files.texts import read_texts, stream_rows
from gcsa_lite.text.spans import Span, label_of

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
    [
        ({"text": TEXT, "label": ["toxic"]}, "write 1 for a sensitive text"),
        (task(TEXT, [region(0, 2)]), "not at its offsets"),
    ],
)
def test_labels_that_cannot_be_placed_are_refused(write_jsonl, row, cause):
    with pytest.raises(GcsaError, match=f"line 1: .*{cause}"):
        read_labelled(write_jsonl([row]))


def test_every_label_of_a_text_is_read_by_graphemes(write_jsonl):
    row = {"text": TEXT, "label": [[1, 2, "other"], [3, 5, "gambling"]]}
    (document,) = read_labelled(write_jsonl([row]), graphemes=True)
    assert [span.of(document.text) for span in document.spans] == ["别", "赌场"]


def labels_in(path, **options):
    return {document.text: (label_of(document), document.spans or ()) for document in read_labelled(path, **options)}


def test_doccanos_classes_are_labels_and_a_text_with_none_is_unread(write_jsonl):
    rows = [{"text": "甲", "label": ["1"]}, {"text": "乙", "label": ["0"]}, {"text": "丙", "label": []}]
    assert labels_in(write_jsonl(rows)) == {"甲": (True, ()), "乙": (False, ()), "丙": (None, ())}


@pytest.mark.parametrize("name", ["export", "export.zip"])
def test_doccanos_files_for_each_annotator_give_each_text_once(tmp_path, name):
    files = {"a.jsonl": ([[0, 1, "x"]], [], []), "b.jsonl": ([], [[0, 1, "x"]], [])}
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for file, labels in files.items():
            rows = ({"id": n, "text": "甲乙丙"[n], "label": label} for n, label in enumerate(labels))
            archive.writestr(file, "\n".join(map(json.dumps, rows)))
        archive.extractall(tmp_path / "export")
    assert [label_of(document) for document in read_labelled(tmp_path / name)] == [True, True, False]


def test_label_studios_forms_agree_on_spans_choices_and_second_annotators(tmp_path, write_jsonl):
    region = {"start": 0, "end": 1, "text": "甲", "labels": ["x"]}
    done = [(1, "甲", [], "0"), (1, "甲", [region], "1"), (2, "乙", [], "1"), (3, "丙", [], "0")]
    expected = {"甲": (True, (Span(0, 1),)), "乙": (True, ()), "丙": (False, ())}
    tasks, short = {}, []
    for number, text, regions, choice in done:
        result = [{"value": value} for value in (*regions, {"choices": [choice]})]
        tasks.setdefault(number, {"id": number, "data": {"body": text}, "annotations": []})
        tasks[number]["annotations"].append({"result": result})
        short.append({"id": number, "annotation_id": 9, "text": text, "verdict": choice, "words": regions or ""})
    assert labels_in(write_jsonl(tasks.values())) == expected
    assert labels_in(write_jsonl(short), label_column="verdict") == expected
    table = pd.DataFrame(short).assign(words=lambda rows: [json.dumps(w) if w else "" for w in rows.words])
    table.to_csv(tmp_path / "a.csv", index=False)
    assert labels_in(tmp_path / "a.csv", label_column="verdict") == expected


def test_a_text_may_lie_in_a_nested_field(write_jsonl):
    path = write_jsonl([{"content": {"Body": {"text": "甲"}}}, {"content.body.text": "乙"}])
    assert [document.text for document in read_texts(path, "content.body.text")] == ["甲", "乙"]


def test_joined_tables_may_repeat_their_header_in_any_order(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\n甲,1\n\ufeffLabel,Text\n0,乙\n", encoding="utf-8")
    assert rows_of(tmp_path / "a.csv") == [(1, "甲"), (2, "乙")]


@pytest.mark.parametrize("above", ["甲,,0,1", "甲,,0,", "甲,,,1"])
def test_rows_that_were_sorted_above_the_header_do_not_vanish(tmp_path, above):
    (tmp_path / "a.csv").write_text(f"{above}\ntext,flagged_words,score,label\n乙,,0,0\n", encoding="utf-8")
    with pytest.raises(GcsaError, match="move the header above"):
        read_labelled(tmp_path / "a.csv")


def test_of_two_choices_one_can_be_named_and_an_empty_submission_is_unread(write_jsonl):
    answers = [{"from_name": name, "value": {"choices": [choice]}} for name, choice in (("bad", "1"), ("urgent", "no"))]
    tasks = [
        {"data": {"text": text}, "annotations": [{"result": result}]} for text, result in (("甲", answers), ("乙", []))
    ]
    assert labels_in(write_jsonl(tasks), label_column="bad") == {"甲": (True, ()), "乙": (None, ())}


def test_a_row_above_the_header_of_a_single_column_is_named(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("甲\ntext\n乙\n", encoding="utf-8")
    assert rows_of(tmp_path / "a.csv") == [(1, "乙")] and "'甲' stands above the header" in caplog.text
