import csv
import io
import json
import tracemalloc

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from gcsa_lite import GcsaError
from gcsa_lite.errors import MAX_TEXT_CHARACTERS
from gcsa_lite.files.labels import read_labelled
from gcsa_lite.files.texts import read_texts, stream_rows


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "别去赌场, 好吗\r\n\r\n你好\r\n"),
        ("a.jsonl", '{"text": "别去赌场, 好吗"}\n\n{"id": "b", "text": "你好"}'),
        ("a.csv", 'id,text\n1,"别去赌场, 好吗"\n,\n2,你好\n'),
        ("a.csv", "评论导出\n\nID; Text \n1;别去赌场, 好吗\n2;你好\n"),
        ("a.csv", 'id, "text"\n1, "别去赌场, 好吗"\n2, 你好\n'),
        ("a.csv", "sep=;\r导出日期;2026-01-01\r;;\rid;TEXT;note\r1;别去赌场, 好吗;\r2;你好;\r"),
        ("a.jsonl", '{"ID": NaN, "Text": "别去赌场, 好吗"}\n{"text": "你好"}'),
        ("a.tsv", "text\tid\n别去赌场, 好吗\t1\n你好\t2\n"),
    ],
)
def test_texts_read_the_same_however_they_were_saved(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content.encode(encoding))
    assert [document.text for document in read_texts(tmp_path / name)] == ["别去赌场, 好吗", "你好"]


@given(
    st.lists(st.text('赌a ,;\t"\n\u2028=🐷'), max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_texts_survive_a_table(tmp_path_factory, texts, delimiter, encoding):
    # In a TSV, a text's further line with a tab in it would pass for a row.
    assume(delimiter != "\t" or not any("\t" in text and "\n" in text for text in texts))
    table, path = io.StringIO(), tmp_path_factory.getbasetemp() / "any.csv"
    csv.writer(table, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    path.write_bytes(table.getvalue().encode(encoding))
    assert [(int(document.id), document.text) for document in read_texts(path)] == list(enumerate(texts))


def test_a_text_in_unquoted_tsv_may_begin_with_a_quotation(tmp_path):
    (tmp_path / "a.tsv").write_text('id\ttext\n1\t"赌场"很大\n2\t你好\n', encoding="utf-8")
    assert [document.text for document in read_texts(tmp_path / "a.tsv")] == ['"赌场"很大', "你好"]


def test_a_folder_gives_its_articles_and_the_rows_of_its_tables(tmp_path, caplog):
    (tmp_path / "sub").mkdir()
    files = {"b.txt": "标题\r\n正文\r\n", "a.txt": "", "sub/c.csv": "text\n你好\n", ".d.txt": "隐藏", "e.png": ""}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content.encode("gbk"))
    expected = [("a.txt", ""), ("b.txt", "标题\n正文"), ("sub/c.csv:1", "你好")]
    assert [(document.id, document.text) for document in read_texts(tmp_path)] == expected
    assert "files skipped" in caplog.text


def test_a_folder_with_no_texts_is_named(tmp_path):
    with pytest.raises(GcsaError, match="holds no .txt"):
        read_texts(tmp_path)


LAYOUTS = {"a.txt": "{}\n", "a.csv": "{}\n", "a.jsonl": json.dumps({"text": "{}"}).join("{}") + "\n"}


@pytest.mark.parametrize("name", LAYOUTS)
def test_ten_times_the_texts_take_the_same_memory(tmp_path, name):
    def peak(count):
        lines = LAYOUTS[name].format("text") + LAYOUTS[name].format("some comment " * 20) * count
        (tmp_path / name).write_text(lines, encoding="utf-8")
        tracemalloc.start()
        assert sum(map(len, stream_rows(tmp_path / name))) >= count
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    assert peak(20_000) < 1.2 * peak(2_000)


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_longest_text_is_read_and_a_longer_one_is_refused(tmp_path, name):
    def read(length):
        (tmp_path / name).write_text("".join(map(LAYOUTS[name].format, ["text", "a" * length])), encoding="utf-8")
        return read_texts(tmp_path / name)[-1].text

    assert len(read(MAX_TEXT_CHARACTERS)) == MAX_TEXT_CHARACTERS
    with pytest.raises(GcsaError, match="line 2: .*limit.* 1,000,000"):
        read(MAX_TEXT_CHARACTERS + 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,comment\n1,你好\n", "no column 'text'.*--column"),
        ("id,text\n1,你好,再见\n", "line 2: 3 cells"),
        ('id,text\n1,"你好\n2,再见\n', "line 2: a quotation mark"),
        ("id,type,comment\n1,text,你好\n", "no column 'text'.*--column"),
        ("text,Text\n你好,再见\n", "two columns"),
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
        ({"text": "赌场", "spans": 1}, '"spans" must be a list'),
        ({"text": "赌场", "spans": [[0, 2]]}, "whole number"),
        ({"text": "赌场", "spans": [{"start": 1, "end": 1}]}, "is empty"),
        ({"text": "赌场", "spans": [{"start": -1, "end": 1}]}, "outside its text"),
        ({"text": "\ud83d", "spans": []}, "surrogate"),
    ],
)
def test_a_bad_training_line_is_named(write_jsonl, record, cause):
    with pytest.raises(GcsaError, match=f"line 2: .*{cause}"):
        read_labelled(write_jsonl([{"text": "好", "spans": []}, record]))
