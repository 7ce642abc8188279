import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcsa_lite import GcsaError, charsets
from gcsa_lite.charsets import Lines, read_text


@given(st.text("赌场a1 ,！*☆🐷\u200b\n"))
def test_utf8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "untidy.txt"
    path.write_bytes(f"{text}\n".encode())
    assert read_text(path) == f"{text}\n"


@given(
    st.lists(st.text("上赌a🐷", max_size=6), max_size=6),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([("", "utf-8"), ("", "gb18030"), *(("\ufeff", f"utf-{n}") for n in ("8", "16-le", "16-be"))]),
    st.integers(3, 20),
)
def test_lines_do_not_depend_on_where_the_blocks_end(tmp_path_factory, lines, ending, saved_as, block):
    lines, path = ["only ASCII at first", "别去赌场", *lines], tmp_path_factory.getbasetemp() / "blocks.txt"
    path.write_bytes((saved_as[0] + "".join(line + ending for line in lines)).encode(saved_as[1]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(charsets, "_BLOCK_BYTES", block)
        assert list(Lines(path)) == [f"{line}\n" for line in lines]


@pytest.mark.parametrize(
    "text", ["café", "20°C", "3×4", "¥100", "dǔchǎng", "Привет, как дела", "the rate α is small", "é", "ǹ֧"]
)
def test_a_little_utf8_that_is_not_chinese_is_read(tmp_path, text):
    (tmp_path / "a").write_bytes(text.encode())
    assert read_text(tmp_path / "a") == text


@pytest.mark.parametrize(("text", "encoding"), [("枪支", "gbk"), ("不要去賭場，那裡有騙子", "big5")])
def test_an_ambiguous_encoding_is_read_once_it_is_named(tmp_path, text, encoding):
    (tmp_path / "a").write_bytes(text.encode(encoding))
    assert list(Lines(tmp_path / "a", encoding)) == [f"{text}\n"]


def test_a_bad_byte_far_into_a_file_is_found_by_its_line(tmp_path):
    (tmp_path / "a").write_bytes("别去赌场\n".encode() * 20_000 + b"\xff\n")
    with pytest.raises(GcsaError, match="line 20001: not valid utf_8"):
        read_text(tmp_path / "a")


def test_an_endless_line_is_refused_before_it_is_all_read(tmp_path, monkeypatch):
    monkeypatch.setattr(charsets, "MAX_LINE_BYTES", 1000)
    (tmp_path / "a").write_bytes(b"a" * 2_000_000 + b"\xff")
    with pytest.raises(GcsaError, match="line 1: too long"):
        list(Lines(tmp_path / "a"))
