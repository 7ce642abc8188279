import pytest

from gcsa_lite import Detector
from gcsa_lite.lookup.sounds import SoundMatcher


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("别去堵厂", ["堵厂"]),
        ("别去DuChang玩", ["DuChang"]),
        ("别去du场", ["du场"]),
        ("🐷杜*肠", ["杜*肠"]),
        ("别去肚残", ["肚残"]),  # can, from a speaker who blurs ch and -ng
        ("别去堵，厂", []),
        ("aduchang", []),
        ("去赌", []),
        ("", []),
    ],
)
def test_an_entry_is_found_by_its_sound(text, found):
    matches = SoundMatcher(["赌场", "sb", "赌"]).find_all(text)
    assert [(match.of(text), match.entry) for match in matches] == [(word, "赌场") for word in found]


def test_a_match_neither_starts_nor_ends_inside_a_syllable():
    assert SoundMatcher(["西安"]).find_all("先生想") == []
    assert [match.of("洗按") for match in SoundMatcher(["西安"]).find_all("洗按")] == ["洗按"]


@pytest.mark.parametrize(
    ("entry", "text", "found"),
    [
        ("赌场", "别去堵厂和DuChang", ["堵厂", "DuChang"]),
        ("賭場", "du 场、dǔchǎng", ["du 场", "dǔchǎng"]),
        ("赌场", "肚残 aduchang du，chang du. chang", []),
        ("银行", "yinhang、音航、yin行", ["yinhang", "音航", "yin行"]),
        ("银行", "银杏", []),
        ("西安人", "先人", []),
        ("美女", "meinv 和 meinǚ", ["meinv", "meinǚ"]),
        ("傻b", "shab 沙B", ["shab", "沙B"]),
        ("赌", "du 堵 赌", ["赌"]),
    ],
)
def test_lookup_with_pinyin(entry, text, found):
    spans = Detector.from_lexicon([entry], pinyin=True).detect([text])[0]
    assert [(span.text, span.nearest) for span in spans] == [(word, entry) for word in found]


def test_pinyin_is_off_unless_asked_for_and_yields_to_spelling_and_to_allowed_phrases():
    assert Detector.from_lexicon(["赌场"]).detect(["duchang"]) == [[]]
    [spans] = Detector.from_lexicon(["诈骗", "炸片", "赌场"], ["肚肠"], pinyin=True).detect(["炸片和肚肠"])
    assert [span.nearest for span in spans] == ["炸片"]


def test_pinyin_lookup_joins_no_two_chinese_words_across_a_blank():
    found = Detector.from_lexicon(["赌博"], pinyin=True).detect(["别打赌 博主说得对", "堵 博", "去du bo吧"])
    assert list(map(len, found)) == [0, 1, 1]
