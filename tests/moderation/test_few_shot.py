"""On the real BERT, since a random encoder knows no kinds."""

import json
import pickle
import re
import shlex
import shutil
from pathlib import Path

import pytest
import torch
from safetensors import safe_open

from gcsa_lite import Detector, GcsaError, evaluate, suggest, train
from gcsa_lite.files import read_lexicon, read_texts
from gcsa_lite.lookup.groups import group_names
from gcsa_lite.model import Encoder, few_shot, pipeline
from gcsa_lite.model.few_shot import SHIPPED_WEIGHTS, attention, load_network
from gcsa_lite.moderation import list_training
from gcsa_lite.resources import BUNDLED_DATA
from gcsa_lite.text.spans import characters
from gcsa_lite.text.words import segment

ROOT = Path(__file__).parents[2]
REVIEWS = [document.text for document in read_texts(BUNDLED_DATA / "examples" / "reviews.txt")]
SPOILT = list(read_lexicon(BUNDLED_DATA / "examples" / "spoilt.txt"))
DRINKS = ["可乐", "奶茶", "豆浆", "咖啡", "雪碧"]
NEW = ["这块肉已经腐烂了", "我要一杯橙汁", "今天天气很好"]


def fitted(folder, lexicon, data=REVIEWS, **options):
    return Detector.load(train(data, folder, lexicon, method="gcsa-fewshot", device="cpu", **options), device="cpu")


def guesses(detector, texts):
    return {span.text: span for spans in detector.detect(texts) for span in spans if span.is_guess}


@pytest.fixture(scope="module", autouse=True)
def one_bert():
    with pytest.MonkeyPatch.context() as patch:
        bert = Encoder(device="cpu")
        for module in (list_training, pipeline):
            patch.setattr(module, "Encoder", lambda *_: bert)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return train(REVIEWS, tmp_path_factory.mktemp("few-shot") / "model", SPOILT, method="gcsa-fewshot", device="cpu")


@pytest.fixture(scope="module")
def model(folder):
    return Detector.load(folder, device="cpu")


@pytest.mark.parametrize("page", ["README.md", "README.zh-CN.md", "docs/new-words.md"])
def test_the_first_example_runs_as_printed(page, gcsa, monkeypatch):
    monkeypatch.chdir(ROOT)
    found = re.search(
        r"^gcsa (suggest data/.*)\n```\s+```text\n([^`]*)", (ROOT / page).read_text("utf-8"), re.MULTILINE
    )
    printed, shown = gcsa(*shlex.split(found[1])).stdout.splitlines(), found[2].splitlines()
    assert [row.split(",")[::2] for row in printed] == [row.split(",")[::2] for row in shown] and len(shown) > 3


def test_a_guess_has_its_own_score_and_names_an_entry(model):
    found = guesses(model, NEW)
    assert list(found) == ["腐烂"] and 0.5 <= found["腐烂"].score < 1 and found["腐烂"].nearest in SPOILT
    assert len({span.score for span in guesses(model, REVIEWS).values()}) > 5
    assert pickle.loads(pickle.dumps(model)).detect(NEW) == model.detect(NEW)


def test_every_hit_of_lookup_is_kept_at_any_threshold(folder, model):
    texts = [*REVIEWS[:20], "变*质的過期面包", "", " ", "\u200b"]
    hits = Detector.from_lexicon(SPOILT).detect(texts)
    assert all(characters(its) <= characters(spans) for its, spans in zip(hits, model.detect(texts), strict=True))
    assert Detector.load(folder, threshold=1, device="cpu").detect(texts) == hits


def test_words_that_touch_are_joined(model):
    assert [[span.text for span in spans] for spans in model.detect(["菜都发霉腐烂了"])] == [["发霉腐烂"]]


def test_nothing_is_flagged_or_suggested_inside_an_allowed_phrase(folder):
    assert Detector.load(folder, allow=["已经腐烂", "过期作废"], device="cpu").detect([NEW[0], "过期作废"]) == [[], []]
    found = [new.entry for new in suggest(Detector.from_lexicon(SPOILT, allow=["腐烂"]), REVIEWS, device="cpu")]
    assert "变味" in found and "腐烂" not in found


def test_a_swapped_list_finds_its_own_kind_and_an_added_one_finds_both(folder):
    assert list(guesses(Detector.load(folder, lexicon=DRINKS, device="cpu"), NEW)) == ["橙汁"]
    assert list(guesses(Detector.load(folder, add_lexicon=DRINKS, device="cpu"), NEW)) == ["腐烂", "橙汁"]


def test_a_guess_names_no_entry_that_was_taken_out(folder, model):
    rest = [entry for entry in SPOILT if entry != guesses(model, NEW)["腐烂"].nearest]
    assert guesses(Detector.load(folder, lexicon=rest, device="cpu"), NEW)["腐烂"].nearest in rest


def test_each_category_is_a_kind_and_a_small_one_is_looked_up(tmp_path, caplog):
    model = fitted(tmp_path, {"spoilt": SPOILT, "drink": DRINKS, "weather": ["天气"]})
    found = [(span.text, span.category) for spans in model.detect(NEW) for span in spans]
    assert found == [("腐烂", "spoilt"), ("橙汁", "drink"), ("天气", "weather")]
    assert "only lookup is used for the category weather" in caplog.text


def test_five_entries_that_stand_nowhere_work_on_one_short_text():
    lookup = Detector.from_lexicon(["红茶", "绿茶", "果汁", "汽水", "咖啡"])
    assert [new.entry for new in suggest(lookup, ["下午我在车站买了一杯奶茶"], device="cpu")] == ["奶茶"]


@pytest.mark.parametrize(
    "words",
    [
        "桌子 跑步 蓝色 昨天 经济 猫咪 下雨 钢琴 思考 地铁 铅笔 温柔 海洋 会议 袜子 数学 睡觉 米饭 森林 电池",
        "菠菜 溜冰 飞行 猪肉 茶叶 小马 叶子 邮票 开车 上岸 出海 快餐 学生 散步 老师 资源 福利",
    ],
)
def test_unrelated_words_and_code_words_are_only_looked_up(words, folder, tmp_path, caplog):
    assert fitted(tmp_path / "new", words.split()).detect(REVIEWS) == Detector.from_lexicon(words.split()).detect(
        REVIEWS
    )
    assert "hardly more alike than unrelated words" in caplog.text
    with pytest.raises(GcsaError, match="so it is kept"):
        fitted(shutil.copytree(folder, tmp_path / "old"), words.split())


def test_no_group_of_people_is_guessed_unless_the_list_holds_it(folder, tmp_path):
    texts = ["河南人和女生都来了", "他是上海的黑人，也是穆斯林"]
    everything = Detector.load(folder, threshold=0, device="cpu").detect(texts)
    flagged = " ".join(span.text for spans in everything for span in spans)
    assert flagged and not re.search("河南|女生|黑人|穆斯林", flagged)
    people = fitted(tmp_path, ["男生", "男人", "男孩", "女孩", "老人", "小伙子"])
    assert [[span.text for span in spans] for spans in people.detect(["这个女生很高", "这个男生很高"])] == [
        [],
        ["男生"],
    ]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("我是河南人", {"河南人"}),
        ("温州人和東北人", {"温州人", "東北人"}),
        ("女生们来了", {"女生", "女生们"}),
        ("我邻居是非裔", {"非裔"}),
        ("去中国人民银行", set()),
        ("你这个蠢人", set()),
    ],
)
def test_a_groups_name_ends_where_a_word_ends(text, names):
    assert {span.of(text) for span in group_names(text, segment(text))} == names


def test_labels_choose_the_threshold(model, tmp_path, caplog):
    rows = [{"text": text, "label": int(number < 47)} for number, text in enumerate(REVIEWS)]
    with_labels = fitted(tmp_path / "right", SPOILT, rows)
    assert evaluate(with_labels, rows).f1.value > evaluate(model, rows).f1.value
    opposite = fitted(tmp_path / "opposite", SPOILT, [row | {"label": 1 - row["label"]} for row in rows])
    assert opposite.search.threshold == 0.5 and "the labels are not used" in caplog.text


def test_training_reports_the_left_out_entries_and_its_first_guesses(gcsa, tmp_path):
    examples = BUNDLED_DATA / "examples"
    options = ("--data", examples / "reviews.txt", "--lexicon", examples / "spoilt.txt", "--out", tmp_path)
    report = gcsa("train", "--method", "gcsa-fewshot", *options).stderr
    assert re.search(r"[1-6] of 6 left-out entries were found again", report) and re.search(
        "first guesses: .*腐烂", report
    )
    assert "guess, like" in gcsa("detect", "--model", tmp_path, "--format", "html", stdin=NEW[0]).stdout
    assert "腐烂" in gcsa("suggest", examples / "reviews.txt", "--model", tmp_path).stdout


def test_a_large_pile_is_sampled_in_the_same_way_for_any_list(monkeypatch):
    monkeypatch.setattr(list_training, "MOST_CHARACTERS", 300)
    passages, sample = list_training.passages_of(REVIEWS * 2, dict.fromkeys(SPOILT))
    assert len(passages) == len(REVIEWS) and 10 < len(sample) < 30
    assert list_training.passages_of(REVIEWS[::-1], dict.fromkeys(DRINKS))[1] == sample


def test_neither_the_folder_nor_the_shipped_weights_hold_a_text(folder):
    config = json.loads((folder / "config.json").read_bytes())
    words = set(re.findall("[\u4e00-\u9fff]+", json.dumps(config | {"stop_words": []}, ensure_ascii=False)))
    assert words == set(SPOILT)
    with safe_open(SHIPPED_WEIGHTS, "pt") as weights:
        assert set(weights.keys()) == set(load_network().state_dict()) and "CLUENER" in str(weights.metadata())


def test_attention_reads_the_value_of_a_near_key_and_nothing_from_a_far_one():
    assert attention(torch.eye(3), torch.eye(3)[:2], torch.tensor([0.5, 0.2])).tolist() == pytest.approx(
        [0.5, 0.2, 0], abs=1e-3
    )


def test_a_word_hears_its_neighbours_but_no_other_text():
    torch.manual_seed(0)
    x, text_of = torch.rand(6, few_shot.SIMILARITIES + few_shot.FACTS), torch.tensor([0, 0, 0, 1, 1, 1])
    changed = x + 3 * (torch.arange(6) == 2)[:, None]
    moved = load_network()(x, text_of) != load_network()(changed, text_of)
    assert moved[1:].tolist() == [True, True, False, False, False]
