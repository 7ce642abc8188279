import random
import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from gcsa_lite import Detector
from gcsa_lite.files.word_lists import read_lexicon
from gcsa_lite.lookup.automata import DFA, AhoCorasick
from gcsa_lite.lookup.characters import plain
from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.text.spans import leftmost_longest
from gcsa_lite.text.words import fold

entries = st.lists(st.text("甲乙𠮷", min_size=1, max_size=4), min_size=1, max_size=6)
plain_texts = st.text("甲乙𠮷丙", max_size=20)


def pairs(spans):
    return [[span.start, span.end] for span in spans]


def found(entries, text, allow=()):
    return pairs(Detector.from_lexicon(entries, allow).detect([text])[0])


@given(
    st.lists(st.text("甲乙ab", min_size=1, max_size=3), min_size=1, max_size=5), st.text("甲乙abA *🍉，", max_size=20)
)
def test_lookup_agrees_with_a_regular_expression(entries, text):
    def pattern(entry):
        before, after = "(?<![ab])" * entry[0].isascii(), "(?![ab])" * entry[-1].isascii()
        return before + "[ *🍉]*".join(entry) + after

    assume(not re.search("aaa|bbb", text.lower()))  # stretched letters have tests of their own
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
        (["他*的"], "他的他 * 的", [[2, 7]]),
        (["⬇头男"], "⬇\ufe0f头男", [[0, 4]]),
        (["dark net"], "darknet dark-net dark  nets", [[0, 7], [8, 16]]),
        (["mr. x", "赌场"], "Mr. X 去赌.场", [[0, 5], [7, 10]]),
        (["tea"], "ＴＥＡＭ éteẩ teaé tea", [[15, 18]]),
        (["\u200b"], "好\u200b", []),
        (["赌场\x00"], "去赌场", [[1, 3]]),
        (["🐷"], "你是🐷", [[2, 3]]),
        (["250"], "1250和250", [[5, 8]]),
    ],
)
def test_lookup_folds_and_keeps_offsets(entries, text, expected):
    assert found(entries, text) == expected


def test_an_allowed_phrase_protects_only_what_it_wholly_contains():
    assert found(["垃圾", "分类器"], "垃圾分类器和垃圾", allow=["垃圾分类"]) == [[2, 5], [6, 8]]


def test_cases_on_which_other_filters_failed(lookup_cases, tmp_path):
    for case in lookup_cases:
        for encoding in ("utf-8-sig", "gbk"):
            (tmp_path / "words").write_bytes("\r\n\r\n".join(case["lexicon"]).encode(encoding))
            entries = read_lexicon(tmp_path / "words")
            assert found(entries, case["text"], case.get("allow", ())) == case["expect"], case["id"]


@given(entries, plain_texts)
def test_every_match_is_found_however_entries_nest_overlap_or_touch(entries, text):
    assert set(Matcher(entries).find_all(text)) == set(AhoCorasick(entries).find_all(text))
    assert found(entries, text) == pairs(leftmost_longest(DFA.from_entries(entries).find_all(text)))


@pytest.mark.parametrize("characters", [251, 252, 253, 3000, 70_000])
def test_symbols_of_any_width_give_the_automatons_matches(characters):
    rng = random.Random(0)
    alphabet = [c for c in map(chr, range(0x3400, 0x32000)) if not 0xA000 <= ord(c) < 0x20000]
    alphabet = [c for c in alphabet if c.isalpha() and plain(c) == c][:characters]
    entries = [*alphabet[::2], *map("".join, zip(alphabet[1::2], alphabet[::2], strict=False))]
    text = "".join(rng.choices([*entries, *alphabet], k=3000))
    assert set(Matcher(entries).find_all(text)) == set(AhoCorasick(entries).find_all(text))


@given(st.lists(st.text("甲a*", min_size=1, max_size=3), min_size=1), st.lists(st.text("甲a* \n🍉", max_size=4)))
def test_a_text_gives_the_same_spans_alone_and_among_others(entries, texts):
    detector = Detector.from_lexicon(entries)
    assert detector.detect(texts) == [detector.detect([text])[0] for text in texts]


@given(entries, plain_texts, st.text(st.characters(exclude_categories=["Cs"])))
def test_whatever_comes_before_only_shifts_the_offsets(entries, text, before):
    shift = len(before) + 1
    after = [[start - shift, end - shift] for start, end in found(entries, f"{before}，{text}") if start >= shift]
    assert after == found(entries, text)


@given(st.lists(st.text("电脑ab1σ", min_size=1, max_size=3), min_size=1), st.text("电脑ab1σ "), st.randoms())
def test_any_spelling_of_an_entry_finds_any_spelling_in_a_text(entries, text, rng):
    forms = {"电": "电電", "脑": "脑腦", "a": "aAａＡ𝐚", "b": "bBｂⓑ", "1": "1１①", "σ": "σΣς", " ": " \u3000\xa0"}

    def respelt(word):
        return "".join(rng.choice(forms[character]) for character in word)

    assert found(map(respelt, entries), respelt(text)) == found(entries, text)


def test_folding_twice_changes_nothing():
    once = fold("".join(chr(point) for point in range(0x10000) if not 0xD800 <= point < 0xE000))
    assert fold(once) == once


@given(st.text(st.characters(categories=["So", "Sc", "Zs", "Cf", "Pd", "Ps"]).filter(lambda c: not fold(c).isalnum())))
def test_noise_may_lie_inside_a_span_and_never_at_its_edges(noise):
    assert found(["草莓"], f"{noise}草{noise}莓{noise}") == [[len(noise), 2 * len(noise) + 2]]


@pytest.mark.parametrize("end", [*"，。、；：！？…,;:!?｡﹐\t\n\r\v\f\x85\u2028\u2029", ". ", "．\u3000"])
def test_no_match_crosses_the_end_of_a_clause(end):
    assert found(["赌场", "sb", "赌*场"], f"赌*{end}场 s{end}b") == []


@given(entries, entries, plain_texts)
def test_an_allowed_phrase_drops_the_matches_inside_it_and_no_others(entries, allow, text):
    covers = AhoCorasick(allow).find_all(text)
    matches = AhoCorasick(entries).find_all(text)
    free = [m for m in matches if not any(cover.start <= m.start and m.end <= cover.end for cover in covers)]
    assert found(entries, text, allow) == pairs(leftmost_longest(free))
