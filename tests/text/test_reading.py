import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcsa_lite import GcsaError
from gcsa_lite.text.reading import read_labelled, read_text, read_texts


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "别去赌场, 好吗\r\n\r\n你好\r\n"),
        ("a.jsonl", '{"text": "别去赌场, 好吗"}\n\n{"id": "b", "text": "你好"}'),
        ("a.csv", 'id,text\n1,"别去赌场, 好吗"\n,\n2,你好\n'),
        ("a.csv", "评论导出\n\nID; Text \n1;别去赌场, 好吗\n2;你好\n"),
        ("a.csv", 'id, "text"\n1, "别去赌场, 好吗"\n2, 你好\n'),
        ("a.tsv", "text\tid\n别去赌场, 好吗\t1\n你好\t2\n"),
    ],
)
def test_texts_read_the_same_however_they_were_saved(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content.encode(encoding))
    assert [document.text for document in read_texts(tmp_path / name)] == ["别去赌场, 好吗", "你好"]


@given(st.text("赌场a1 ,！*☆🐷\u200b\n"))
def test_utf8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "untidy.txt"
    path.write_bytes(text.encode())
    assert read_text(path) == text


def test_another_encoding_can_be_named(tmp_path):
    (tmp_path / "a.txt").write_bytes("賭場".encode("big5"))
    assert read_texts(tmp_path / "a.txt", encoding="big5")[0].text == "賭場"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,comment\n1,你好\n", "no column 'text'.*--column"),
        ("id,text\n1,你好,再见\n", "row 1: 3 cells"),
        ('id,text\n1,"你好\n2,再见\n', "row 1: a quotation mark"),
    ],
)
def test_a_table_that_would_lose_text_is_refused(tmp_path, content, cause):
    (tmp_path / "a.csv").write_text(content, encoding="utf-8")
    with pytest.raises(GcsaError, match=cause):
        read_texts(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ([1], "one JSON object"),
        ({"spans": []}, '"text" is missing'),
        ({"text": "赌场"}, '"spans" must be a list'),
        ({"text": "赌场", "spans": [[0, 2]]}, "whole number"),
        ({"text": "赌场", "spans": [{"start": 1, "end": 1}]}, "is empty"),
        ({"text": "赌场", "spans": [{"start": -1, "end": 1}]}, "outside its text"),
        ({"text": "\ud83d", "spans": []}, "surrogate"),
    ],
)
def test_a_bad_training_line_is_named(write_jsonl, record, cause):
    with pytest.raises(GcsaError, match=f"line 2: .*{cause}"):
        read_labelled(write_jsonl([{"text": "好", "spans": []}, record]))
