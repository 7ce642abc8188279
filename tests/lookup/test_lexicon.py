import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcsa_lite import GcsaError
from gcsa_lite.lookup.lexicon import format_lexicon, make_lexicon, read_lexicon


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(
    "content",
    [
        "赌场\t赌博\n骗子\n",
        "赌场,赌博\r\n\r\n骗子,\r\n",
        " 赌场 ，赌博\n骗子",
        "备注,类别,敏感词\n常见,赌博,赌场\n,,骗子\n",
        "赌场;赌博\n骗子;\n;\n",
        '我的词库\nEntry,Category\n"赌场", "赌博"\n骗子\n',
    ],
)
def test_a_lexicon_reads_the_same_however_it_was_saved(tmp_path, content, encoding):
    (tmp_path / "words").write_bytes(content.encode(encoding))
    assert read_lexicon(tmp_path / "words") == {"赌场": "赌博", "骗子": None}


def test_the_authors_one_line_list_has_ten_entries(shared):
    assert list(read_lexicon(shared / "data" / "paper-lexicon" / "corpus.txt").values()) == [None] * 10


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
