import json
import subprocess
import sys

import pytest

from gcsa_lite import Detector


def found(entry, text, **options):
    return [span.text for span in Detector.from_lexicon([entry], **options).detect([text])[0]]


@pytest.mark.parametrize(
    ("entry", "disguise"),
    [
        *(("killer", word) for word in ["kiiiller", "kkkilllllerrr", "KILLLER", "k.iiii.ller", "kíííller"]),
        *(("毒品", f"毒{filler}品") for filler in "\u115f\uffa0\u034f\u180e\u17b4\u20dd\U000e0041"),
        *(("spam", word) for word in ["spåm", "spa\u030am", "ѕрам", "SΡΑΜ", "ꜱᴘᴀᴍ", "🅢🅟🅐🅜", "s'p'a'm", "s\u200bpam"]),
        *(("89", word) for word in ["➑➒", "⓼⓽", "٨٩", "⑻⑼", "8\ufe0f\u20e39", "8*9"]),
        ("1314", "1.3.1.4"),
        ("3.5", "3.5"),
        ("don't", "don’t"),
        ("马口", "⻢ロ"),
        ("вор", "ВОР"),
    ],
)
def test_a_disguise_is_found_with_its_true_offsets(entry, disguise):
    assert found(entry, f"𠮷 www 你{disguise}好") == [disguise]


@pytest.mark.parametrize(
    ("entry", "text"),
    [
        ("lose", "loose wwww"),
        ("killer", "kiiiler"),
        ("spam", "antispaaam"),
        ("89", "8889"),
        *(("89", text) for text in ["8.9", "８．９", "0.89", "89.5", "1\u200b89", "❶89"]),
        *(("sb", text) for text in ["he’s b", "sb\u00adx", "u\u3164sb", "u\u0301sb", "ѕsb"]),
        ("hell", "he'll"),
    ],
)
def test_what_only_resembles_an_entry_is_not(entry, text):
    assert found(entry, text) == []


@pytest.mark.parametrize(
    ("entry", "text"), [("spam", "spam's"), ("spam", "'spam'"), ("89", "是89. 5个"), ("вор", "воры")]
)
def test_punctuation_beside_a_word_does_not_hide_it(entry, text):
    assert found(entry, text) == [entry]


def test_the_edge_cases_of_other_filters(shared):
    for case in map(json.loads, (shared / "cases" / "edges.jsonl").read_text(encoding="utf-8").splitlines()):
        [spans] = Detector.from_lexicon(case["lexicon"]).detect([case["text"]])
        assert [[span.start, span.end] for span in spans] == case["expect"], case["id"]


@pytest.mark.parametrize("pinyin", [False, True])
def test_a_match_is_found_across_the_seam_between_two_parts_of_a_search(monkeypatch, pinyin):
    monkeypatch.setattr("gcsa_lite.lookup.matcher._MATCHES_AT_ONCE", 7)
    monkeypatch.setattr("gcsa_lite.lookup.sounds._PART", 7)
    word = "非法jizi" if pinyin else "非法*集资"
    assert found("非法集资", f"{word}好" * 50, pinyin=pinyin) == [word] * 50


@pytest.mark.skipif(sys.platform != "linux", reason="it reads Linux's count of memory")
@pytest.mark.slow
def test_nested_entries_on_the_longest_text_take_little_memory():
    program = """
from gcsa_lite import Detector
[spans] = Detector.from_lexicon(["哈" * n for n in range(2, 21)]).detect(["哈" * 1_000_000])
print(len(spans), open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])"""
    spans, kilobytes = map(int, subprocess.check_output([sys.executable, "-c", program]).split())
    assert spans == 50_000 and kilobytes < 290_000


@pytest.mark.parametrize(
    ("entry", "text", "is_found"),
    [
        *(("penis", text, text[0] == "p") for text in ["the pen is red", "p e n i s", "pen*is"]),
        *(("scam", text, True) for text in ["sc am", "s cam", "sca m"]),
        *(("赌博", text, "主" not in text) for text in ["别打赌 博主说得对", "快来赌 博吧", "网络赌 博", "赌 博网站"]),
        *(("sb", text, False) for text in ["https://example.com/p/K7x3Sb", "看t.cn/a_sb", "a.com/v?id=sb"]),
        *(("sb", text, True) for text in ["https://example.com/a 你是sb", "https://example.com/a你是sb2", "sb.com"]),
        *(("88", text, False) for text in ["8-8", "8/8开业", "2024-8-8", "2024/8/8", "8.8.2024", "1988-8-8 12:00"]),
        *(("250", text, False) for text in ["1,250", "250,000", "1,250,000"]),
        ("12", "2024-12-01", False),
        *(("250", text, True) for text in ["38，250", "250,38", "2-5-0", "QQ-250"]),
        ("20240808", "2024-08-08", True),
    ],
)
def test_a_date_or_a_number_with_commas_is_one_number(entry, text, is_found):
    assert bool(found(entry, f"共{text}个")) == is_found
