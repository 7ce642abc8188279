from hypothesis import given
from hypothesis import strategies as st

from gcsa_lite.text.spans import Span, half_covered, merge_words
from gcsa_lite.text.words import fold, preprocess, segment, sentences


@given(st.text())
def test_folding_keeps_the_length(text):
    assert len(fold(text)) == len(text)


@given(st.text() | st.text("赌场ab。！” \n\r\u3000\x00"))
def test_words_and_sentences_hold_every_visible_character_once(text):
    for cut in (segment, sentences):
        assert "".join("".join(span.of(text) for span in cut(text)).split()) == "".join(text.split())


def test_preprocessing_drops_clutter_and_keeps_offsets():
    text = "@小王 这些LOSERS又去賭場了[微笑]🐷 @ http://t.cn/a1 :D"
    assert [(word.of(text), word.form) for word in preprocess(text)] == [
        ("LOSERS", "loser"),
        ("去", "去"),
        ("賭場", "赌场"),
    ]


def test_a_word_is_positive_from_half_of_its_characters():
    assert half_covered([Span(0, 2), Span(2, 4), Span(4, 7)], [Span(1, 5)]) == [True, True, False]


def test_flagged_words_merge_across_a_space_but_not_a_line_break():
    words = [Span(0, 1), Span(2, 3), Span(4, 5), Span(5, 6), Span(6, 7)]
    assert merge_words("甲 乙\n丙丁戊", words, [True, True, True, False, True]) == [Span(0, 3), Span(4, 5), Span(6, 7)]
