from importlib.util import find_spec

import pytest

from gcsa_lite import GcsaError
from gcsa_lite.errors import warn_once
from gcsa_lite.text import parsing
from gcsa_lite.text.parsing import ROOT, SAMPLE_TREES, SPACY_MODEL, Treebank, load_parser, to_conllu
from gcsa_lite.text.words import segment, sentences
from gcsa_lite.training.datasets import PAPER_SENTENCE

needs_spacy = pytest.mark.skipif(not find_spec(SPACY_MODEL), reason="spaCy's Chinese model is not installed")
AWKWARD = ["", " \n", "🐷", " 我  去　赌场\n", "你好！他是骗子。真的吗？", "好" * 300, "a\x00b\u200b", PAPER_SENTENCE]


@pytest.mark.parametrize("name", [pytest.param("spacy", marks=needs_spacy), "chain", "bundled"])
def test_each_sentence_is_one_tree_over_jiebas_words(name):
    for text, parse in zip(AWKWARD, load_parser(name).parse(AWKWARD), strict=True):
        assert parse.forms == [word.of(text) for word in segment(text)]
        assert parse.heads.count(ROOT) == len(sentences(text))
        for word in range(len(parse.words)):
            path = [word]
            while parse.heads[path[-1]] != ROOT:
                path.append(parse.heads[path[-1]])
                assert len(path) <= len(parse.words)
            assert len({parse.sentence_of[step] for step in path}) == 1


@needs_spacy
def test_spacy_keeps_no_words_of_a_stream():
    parser, strings = load_parser("spacy"), parsing._spacy().vocab.strings
    before = len(strings)
    parser.parse([f"他叫stream{number}" for number in range(50)])
    assert len(strings) == before


@needs_spacy
def test_bundled_trees_are_spacys(sample):
    texts = [document.text for document in sample.train + sample.dev + sample.test] + [PAPER_SENTENCE]
    pairs = zip(load_parser(str(SAMPLE_TREES)).parse(texts), load_parser("spacy").parse(texts), strict=True)
    # Rounding differs between processors, and may turn a close call.
    assert sum(stored == fresh for stored, fresh in pairs) >= 0.99 * len(texts)


def test_without_spacy_new_text_is_a_chain_and_the_user_is_told(monkeypatch, caplog):
    monkeypatch.setattr(parsing, "find_spec", lambda name: None)
    warn_once.cache_clear()
    assert load_parser().parse([PAPER_SENTENCE])[0].relations.count("nsubj") > 0
    assert not caplog.text
    assert load_parser().parse(["小猫喜欢鱼"])[0].heads == (ROOT, 0, 1)
    assert "as a chain" in caplog.text
    with pytest.raises(GcsaError, match="spacy download"):
        load_parser("spacy")


def test_a_conllu_file_gives_its_own_words_and_heads(tmp_path):
    rows = [
        "1-2 别去 _ _ _ _ _ _ _ _",
        "1 别 _ _ _ _ 2 advmod _ _",
        "2 去 _ _ _ _ 0 root _ _",
        "3 赌场 _ _ _ _ 2 obj _ _",
    ]
    path = tmp_path / "trees.conllu"
    path.write_text("\n".join(rows).replace(" ", "\t"), encoding="utf-8")
    parse = load_parser(str(path)).parse(["别去 赌场\n别去赌场"])[0]
    assert [(word.start, word.end) for word in parse.words] == [(0, 1), (1, 2), (3, 5), (6, 7), (7, 8), (8, 10)]
    assert parse.arcs == [(1, 0, "advmod"), (1, 2, "obj"), (4, 3, "advmod"), (4, 5, "obj")]
    with pytest.raises(GcsaError, match="no tree for the sentence '你好'"):
        load_parser(str(path)).parse(["你好"])


def test_trees_survive_being_written(tmp_path):
    tree = load_parser("bundled").parse([PAPER_SENTENCE])[0]
    (tmp_path / "a.conllu").write_text(to_conllu([tree]), encoding="utf-8")
    assert Treebank(tmp_path / "a.conllu").tree(PAPER_SENTENCE) == tree


@pytest.mark.parametrize("content", ["not a treebank", "1\t好\t_\t_\t_\t_\t5\tdep\t_\t_", "1\t好"])
def test_a_broken_conllu_file_is_refused(tmp_path, content):
    (tmp_path / "a.conllu").write_text(content, encoding="utf-8")
    with pytest.raises(GcsaError, match="a.conllu"):
        load_parser(str(tmp_path / "a.conllu"))
