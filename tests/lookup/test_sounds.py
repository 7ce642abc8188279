import pytest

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
