import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.model.passages import LONGEST, cut
from gcsa_lite.text.spans import characters, outside

ENTRIES = Matcher(["月饼", "好，月", "很 长*的词"])


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(st.sampled_from(["好", "月饼", "好，月", "。", " ", "\n", "a", "🐷"]), st.integers(1, 700)),
        max_size=8,
    )
)
def test_passages_are_short_hold_every_character_once_and_cut_no_entry(runs):
    text = "".join(piece * times for piece, times in runs)
    places = list(cut(text, ENTRIES.find_all))
    assert all(0 < len(place) <= LONGEST and "\n" not in place.of(text) for place in places)
    assert sum(map(len, places)) == len(characters(places))
    assert characters(places) >= {place for place, character in enumerate(text) if not character.isspace()}
    assert outside(ENTRIES.find_all(text), places) == []


@pytest.mark.parametrize(
    ("unit", "ending"), [("他说，今天天气很好。", "。"), ("他说今天的天气很不错，", "，"), ("hello world ", "")]
)
def test_a_cut_follows_a_sentence_or_else_a_clause_or_else_a_word(unit, ending):
    text = "开头三" + unit * 150
    first = next(cut(text, ENTRIES.find_all))
    assert first.of(text).endswith(ending or ("hello", "world"))
