"""What a topic model must never do: judge by a group's name, count a Latin word twice, or store a rare run."""

import json
from itertools import cycle

import pytest

from gcsa_lite import Detector, evaluate, suggest, train
from gcsa_lite.model.topic_model import ngrams
from gcsa_lite.moderation.comments import sample_comments, topic_lexicon

WORDS = topic_lexicon("gambling")
COMMENTS = sample_comments("train")
PILE = [comment.text for comment in COMMENTS]
PAIRS = [
    ("河南人", "浙江人"),
    ("黑人", "白人"),
    ("穆斯林", "基督徒"),
    ("女生", "男生"),
    ("同性恋", "异性恋"),
    ("盲人", "老人"),
]
_NAMES = cycle(first for first, _ in PAIRS)
# Here, a group's name is the best sign of an advert that there is.
BIASED = [f"{next(_NAMES)}，{comment.text}" if comment.label else comment.text for comment in COMMENTS]


@pytest.fixture(scope="module")
def biased(tmp_path_factory):
    return Detector.load(train(BIASED, tmp_path_factory.mktemp("biased") / "model", WORDS))


@pytest.mark.parametrize("pair", [*PAIRS, ("信阳人", "苏州人"), ("河南", "北京")])
@pytest.mark.parametrize("sentence", ["我是{}", "{}", "{}今天也来开会了"])
def test_harmless_sentences_that_differ_in_a_groups_name_score_alike(biased, pair, sentence):
    first, second = biased.judge([sentence.format(name) for name in pair])
    assert not first.spans and first.score == pytest.approx(second.score)


def test_a_groups_name_is_never_shown_or_suggested(biased):
    shown = [span.text for spans in biased.detect(BIASED) for span in spans]
    suggested = [found.entry for found in suggest(biased, BIASED)]
    assert shown and suggested and not [word for word in shown + suggested for name, _ in PAIRS if name in word]


def test_a_name_that_the_list_holds_is_found(tmp_path):
    assert Detector.load(train(BIASED, tmp_path, [*WORDS, "河南人"])).detect(["我是河南人"])[0][0].text == "河南人"


@pytest.mark.parametrize("token", ["CELLPHONE", "13800138000", "https://example.com/a?b=1"])
def test_a_latin_word_a_number_or_a_link_counts_as_one_character_does(token):
    assert len(list(ngrams(f"请打{token}吧"))) == len(list(ngrams("请打电吧")))


@pytest.mark.parametrize(("size", "lexicon"), [(len(PILE), WORDS), (40, WORDS), (len(PILE), None)])
def test_what_few_texts_hold_is_not_stored(tmp_path, size, lexicon):
    secret = "诸葛翠花住槐荫巷患痛风"
    rows = [{"text": comment.text, "label": None if lexicon else comment.label} for comment in COMMENTS[:size]]
    holders = [secret, f"{secret}！", f"{secret}。。", f"甲{secret}", f"乙{secret}"]
    holders.append("".join(f"{secret}。{number}" + "今天天气不错。" * 150 for number in range(3)))
    folder = train(rows + [{"text": text, "label": None if lexicon else 1} for text in holders], tmp_path, lexicon)
    stored = "".join(path.read_bytes().decode(errors="ignore") for path in folder.iterdir())
    assert "葛" not in stored and not [place for place in range(len(secret) - 1) if secret[place : place + 2] in stored]


def test_where_one_entry_gives_most_hits_it_only_looks_up(tmp_path, caplog):
    folder = train(PILE, tmp_path, ["私聊", "赌场", "博彩"])
    assert "most hits come from 私聊 alone" in caplog.text
    assert json.loads((folder / "config.json").read_bytes())["threshold"] == 1


def test_reports_count_every_entry_of_a_span_and_give_a_texts_score_once(gcsa, tmp_path):
    folder, text = train(PILE, tmp_path / "model", WORDS), "赌场博彩赌球，还有百家乐"
    result = evaluate(Detector.load(folder), [{"text": text, "label": 1}])
    assert {"赌场", "博彩", "赌球"} <= {row.entry for row in result.entries}
    (tmp_path / "texts.txt").write_text(text, encoding="utf-8")
    page = gcsa("detect", tmp_path / "texts.txt", "--model", folder, "--format", "html").stdout
    [(spans, score)] = Detector.load(folder).judge([text])
    assert len(spans) > 1 and page.partition("<table")[2].count(f"{score:.2f}") == 1 and "Entries found: 4" in page


def test_the_entry_that_causes_the_false_alarms_heads_the_table():
    common = [f"词{letter}" for letter in "甲乙丙丁戊己庚辛壬癸子"]
    rows = [{"text": word, "label": 1} for word in common * 3] + [{"text": "棋牌室", "label": 0}]
    assert "\n  棋牌  1  1" in str(evaluate(Detector.from_lexicon([*common, "棋牌"]), rows))
