import pytest

from gcsa_lite.errors import GcsaError
from gcsa_lite.files.labels import read_labelled

BIO = "去 O\n赌 B-X\n场 I-X\n下 B-X\n注 I-X\n\n好 O\n"
BMES = "去 O\n赌 B-X\n场 E-X\n下 B-X\n注 E-X\n\n好 O\n"


def read(folder, content, name="train.txt", encoding="utf-8"):
    (folder / name).write_bytes(content.encode(encoding))
    return [(text.text, [span.of(text.text) for span in text.spans]) for text in read_labelled(folder / name)]


@pytest.mark.parametrize("name", ["train.txt", "train.char.bmes", "train.tsv", "example.train"])
@pytest.mark.parametrize(
    "content",
    [
        BIO,
        BMES,
        BIO.replace(" ", "\t").replace("\n", "\r\n"),
        "\ufeff\n" + BIO.replace("\n\n", "\n \n\n").rstrip(),
        BIO.replace("-X", ""),
        BIO.replace("-", "_").replace(" ", " n "),
        "-DOCSTART- -X- O\n\n" + BIO,
        "去 O\n赌场 S-X\n下注 S-X\n\n好 O\n",
    ],
)
def test_each_layout_gives_the_same_spans(tmp_path, name, content):
    assert read(tmp_path, content, name) == [("去赌场下注", ["赌场", "下注"]), ("好", [])]


def test_a_space_is_a_token_and_a_stray_inside_tag_begins_a_span(tmp_path):
    content = "a B-X\n  I-X\nb I-X\n\u3000 O\n赌 I-X\n场 I-Y\n"
    assert read(tmp_path, content, encoding="gb18030") == [("a b\u3000赌场", ["a b", "赌", "场"])]


def test_latin_words_stay_apart_and_letters_stay_together(tmp_path):
    content = "买 O\nbuy O\ncasino B-X\nchips I-X\n和 O\nq B-X\nq I-X\n"
    assert read(tmp_path, content) == [("买buy casino chips和qq", ["casino chips", "qq"])]


def test_a_line_with_no_tag_is_named(tmp_path):
    with pytest.raises(GcsaError, match="line 3: expected a token and a tag"):
        read(tmp_path, "去 O\n赌 B-X\n场\n", "train.bio")


def test_texts_that_end_in_a_letter_stay_texts(tmp_path):
    assert [text for text, _ in read(tmp_path, "选 B\n我是 O\n今天天气好\n")] == ["选 B", "我是 O", "今天天气好"]
