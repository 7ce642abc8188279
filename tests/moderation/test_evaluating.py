import json

import pytest

from gcsa_lite import Detector, GcsaError, evaluate
from gcsa_lite.moderation.suggestions import new_entries

ROWS = [
    *[{"text": "来赌场", "label": 1}] * 8,
    *[{"text": "来玩牌", "label": 1}] * 2,
    *[{"text": "<b>赌场风云\x1b", "label": 0}] * 4,
    *[{"text": "你好", "label": 0}] * 36,
    {"text": "赌场"},
]


def test_rates_on_an_example_worked_by_hand():
    result = evaluate(Detector.from_lexicon(["赌场"]), ROWS)
    assert (result.sensitive, result.harmless, result.unlabelled, result.flagged) == (10, 40, 1, 12)
    assert result.recall == pytest.approx((0.8, 0.490, 0.943), abs=1e-3)
    assert (result.precision.value, result.false_alarms.value) == pytest.approx((8 / 12, 0.1))
    assert result.f1.low < result.f1.value == pytest.approx(16 / 22)
    assert [mistake.text for mistake in result.worst_misses] == ["来玩牌"] * 2 and len(result.worst_false_alarms) == 4
    assert "too few sensitive texts" in str(result) and "50 of the 51" in str(result)


def test_a_rate_with_nothing_to_count_is_none_and_no_labels_are_refused():
    result = evaluate(Detector.from_lexicon(["赌场"]), [{"text": "你好", "label": 0}])
    assert (result.precision, result.recall, result.f1, result.false_alarms.value) == (None, None, None, 0)
    with pytest.raises(GcsaError, match="has no labels"):
        evaluate(Detector.from_lexicon(["赌场"]), ["你好"])


def test_each_format_keeps_users_text_as_text(gcsa, write_jsonl):
    text, page, data = (gcsa("evaluate", write_jsonl(ROWS), "--format", f).stdout for f in ("text", "html", "json"))
    assert "0.490 to 0.943" in text and "<b>【赌场】风云" in text and "\x1b" not in text + data
    assert "&lt;b&gt;<mark>赌场</mark>" in page
    assert json.loads(data)["false_alarms"]["value"] == 0.1


def test_both_reports_count_hits_by_entry_and_say_how_many_errors_they_show(gcsa, write_jsonl):
    path = write_jsonl([*ROWS, *[{"text": "赌场的骗子", "label": 0}] * 9])
    assert evaluate(Detector.from_lexicon(["赌场", "骗子"]), path).entries == [("赌场", 21, 13), ("骗子", 9, 9)]
    for form in ("text", "html"):
        report = gcsa("evaluate", path, "--format", form).stdout
        assert "False alarms: the first 10 of 13" in report and "Misses: the first 2 of 2" in report
        assert "Hits by entry: 2 of 2" in report
    assert "<bdi>赌场</bdi>&nbsp;<b>22</b>" in gcsa("detect", path, "--format", "html").stdout


def test_suggestions_are_whole_words_that_the_lexicon_lacks():
    adverts = [f"{a}在线开户{b}，上赌场，{c}" for a in "甲乙丙" for b, c in (("吧", "http://a.top"), ("呀", "微信"))]
    rows = [{"text": text, "label": 1} for text in adverts] + [{"text": f"微信{n}在线", "label": 0} for n in range(9)]
    found = new_entries([row["text"] for row in rows], [row["label"] == 1 for row in rows], {"赌场": None}, top=50)
    entries = {new.entry for new in found}
    assert {"http", ".top"} <= entries and any("开户" in entry for entry in entries)
    assert not entries & {"赌场", "微信", "在线", "线开", "htt"}
    assert all(new.entry in new.example and new.texts in (3, 6) for new in found)
