import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcsa_lite import GcsaError
from gcsa_lite.errors import MAX_ENTRY_CHARACTERS
from gcsa_lite.files.word_lists import format_lexicon, read_lexicon
from gcsa_lite.text.words import make_lexicon


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(
    "content",
    [
        "赌场\t赌博\n骗子\n",
        "赌场,赌博\r\n\r\n骗子,\r\n",
        " 赌场 ，赌博\n骗子",
        "备注,类别,敏感词\n常见,赌博,赌场\n,,骗子\n",
        "赌场;赌博\n骗子;\n;\n",
        "赌场；赌博\r骗子；\r",
        "标题\n导出,2026\n\nKEYWORD;备注;Type\n赌场;;赌博\n;空行;\n骗子;;\n",
        '我的词库\nEntry,Category\n"赌场", "赌博"\n骗子\n',
    ],
)
def test_a_lexicon_reads_the_same_however_it_was_saved(tmp_path, content, encoding):
    (tmp_path / "words").write_bytes(content.encode(encoding))
    assert read_lexicon(tmp_path / "words") == {"赌场": "赌博", "骗子": None}


def test_the_authors_one_line_list_has_ten_entries(shared):
    assert list(read_lexicon(shared / "data" / "paper-lexicon" / "corpus.txt").values()) == [None] * 10


@pytest.mark.parametrize("mark", ",，;；、\t")
def test_a_list_on_one_line_may_have_any_separator(tmp_path, mark):
    (tmp_path / "words").write_text(mark.join(["赌场", "骗子", "诈骗"]), encoding="utf-8")
    assert list(read_lexicon(tmp_path / "words")) == ["赌场", "骗子", "诈骗"]


@pytest.mark.parametrize(("name", "entries"), [("words.csv", ["赌场"]), ("words.txt", ["敏感词", "赌场"])])
def test_only_a_table_has_a_header_of_one_column(tmp_path, name, entries):
    (tmp_path / name).write_text("敏感词\n赌场\n", encoding="utf-8")
    assert list(read_lexicon(tmp_path / name)) == entries


def test_columns_that_look_swapped_are_refused_until_a_header_names_them(tmp_path):
    rows = "赌博,赌场\n赌博,赌徒\n欺诈,骗子\n"
    (tmp_path / "words").write_text(rows, encoding="utf-8")
    with pytest.raises(GcsaError, match="category,entry"):
        read_lexicon(tmp_path / "words")
    (tmp_path / "words").write_text(f"category,entry\n{rows}", encoding="utf-8")
    assert read_lexicon(tmp_path / "words") == {"赌场": "赌博", "赌徒": "赌博", "骗子": "欺诈"}


def test_a_lexicon_past_a_limit_is_refused(tmp_path, monkeypatch):
    assert make_lexicon(["长" * MAX_ENTRY_CHARACTERS])
    with pytest.raises(GcsaError, match="limit is 1,000"):
        make_lexicon(["长" * (MAX_ENTRY_CHARACTERS + 1)])
    for module in ("files.word_lists", "text.words"):
        monkeypatch.setattr(f"gcsa_lite.{module}.MAX_ENTRIES", 50)
    for count in (51, 500):
        (tmp_path / "words").write_text("\n".join(map(str, range(count))), encoding="utf-8")
        with pytest.raises(GcsaError, match="limit of 50 entries"):
            read_lexicon(tmp_path / "words")


def test_a_quoted_cell_may_hold_any_separator_but_no_line_break(tmp_path):
    path = tmp_path / "words.csv"
    path.write_text('"赌\t场",赌博\n"骗,子";欺诈\n5"屏,其他\n', encoding="utf-8")
    assert read_lexicon(path) == {"赌 场": "赌博", "骗,子": "欺诈", '5"屏': "其他"}
    path.write_text('骗子,欺诈\n"赌场\n赌徒",赌博\n', encoding="utf-8")
    with pytest.raises(GcsaError, match="line 2: a cell holds a line break"):
        read_lexicon(path)


def test_a_line_with_too_many_cells_is_named(tmp_path):
    (tmp_path / "words").write_text("骗子\n赌场,赌博,赌徒\n", encoding="utf-8")
    with pytest.raises(GcsaError, match="line 2"):
        read_lexicon(tmp_path / "words")


@given(
    st.lists(st.text('甲a,，;" \t\n', min_size=1).filter(str.strip), min_size=1), st.sampled_from([None, "category"])
)
def test_any_lexicon_survives_being_saved(tmp_path_factory, entries, category):
    lexicon = make_lexicon(dict.fromkeys(entries, category))
    path = tmp_path_factory.getbasetemp() / "saved.tsv"
    path.write_text(format_lexicon(lexicon), encoding="utf-8")
    assert list(read_lexicon(path).items()) == list(lexicon.items())
