import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcsa_lite import Detector


def found(entries, text, allow=()):
    return [[span.start, span.end] for span in Detector.from_lexicon(entries, allow).detect([text])[0]]


@given(
    st.lists(st.text("甲乙ab", min_size=1, max_size=3), min_size=1, max_size=5), st.text("甲乙abA *🍉，", max_size=20)
)
def test_lookup_agrees_with_a_regular_expression(entries, text):
    def pattern(entry):
        before, after = "(?<![ab])" * entry[0].isascii(), "(?![ab])" * entry[-1].isascii()
        return before + "[ *🍉]*".join(entry) + after

    expression = re.compile("|".join(map(pattern, sorted(entries, key=len, reverse=True))), re.IGNORECASE)
    assert found(entries, text) == [list(match.span()) for match in expression.finditer(text)]


@pytest.mark.parametrize(
    ("entries", "text", "expected"),
    [
        (["賭場", "VIP卡"], "赌场的ｖｉｐ卡", [[0, 2], [3, 7]]),
        (["赌场"], "İ去賭場", [[2, 4]]),
        (["赌场"], "别赌。场子散了", []),
        (["赌场"], "别赌\n场子散了", []),
        (["c++"], "c 和 c++", [[4, 7]]),
        (["🐷"], "你是🐷", [[2, 3]]),
        (["250"], "1250和250", [[5, 8]]),
    ],
)
def test_lookup_folds_and_keeps_offsets(entries, text, expected):
    assert found(entries, text) == expected


def test_an_allowed_phrase_protects_only_what_it_wholly_contains():
    assert found(["垃圾", "分类器"], "垃圾分类器和垃圾", allow=["垃圾分类"]) == [[2, 5], [6, 8]]


def test_cases_on_which_other_filters_failed(shared):
    cases = [json.loads(line) for line in (shared / "cases" / "lookup.jsonl").read_text(encoding="utf-8").splitlines()]
    assert cases
    for case in cases:
        assert found(case["lexicon"], case["text"], case.get("allow", ())) == case["expect"], case["id"]
