import sys
from dataclasses import replace
from itertools import combinations

import pytest
import torch

from gcsa_lite.model.features import collate
from gcsa_lite.model.networks import Method, variant
from gcsa_lite.reproduction import runs
from gcsa_lite.reproduction.benchmark import tree_growth
from gcsa_lite.reproduction.counting import single, value
from gcsa_lite.reproduction.like_with_like import CUE, _with_share, make_folds, thinned_lexicon, with_cue
from gcsa_lite.reproduction.planting import accuracy, corpora, cut_of, match_decoys, plant
from gcsa_lite.reproduction.protocol import EXPERIMENTS, as_chain, exact_lookup, oddly_cut_words
from gcsa_lite.reproduction.runs import Run, Study, run_all
from gcsa_lite.text.parsing import ROOT, one_tree
from gcsa_lite.text.spans import Document, Span
from gcsa_lite.training.datasets import lexicon_from_labels, load_dataset
from gcsa_lite.training.examples import make_examples


@pytest.fixture
def task(tiny_encoder, tmp_path):
    task = Study("sample", tmp_path, encoder=tiny_encoder, parser="bundled", device="cpu").task
    return replace(task, dataset=replace(task.dataset, train=task.dataset.train[:60]), epochs=2)


def test_each_text_but_devs_is_tested_once_by_a_fold_that_never_met_it(sample):
    folds = make_folds(replace(sample, lexicon=lexicon_from_labels(sample.train)), 4)
    tested = [document.id for fold in folds for document in fold.test]
    assert sorted(tested) == sorted(document.id for document in (*sample.train, *sample.test))
    for fold in folds:
        assert fold.dev == sample.dev and not set(fold.train) & set(fold.test) and len(fold.train) > 2 * len(fold.test)
        assert fold.lexicon == lexicon_from_labels(fold.train)


def test_no_match_inside_a_speakers_tag_counts():
    texts = [Document(0, "Weibo_text:你好\nUser1:好"), Document(1, "User:我的ex")]
    test = runs.Test(texts, lambda _, found: {"found": single(sum(map(len, found)))}, {"ex": None, "se": None})
    assert [value(counts) for counts in test.of_search(exact_lookup).values()] == [1]


def test_a_rewrite_or_a_twin_of_a_test_text_is_never_trained_on(sample):
    pairs = [
        Document(f"{n}-{kind}", sample.train[2 * n + (kind == "toxic")].text)
        for n in range(20)
        for kind in ("toxic", "neutral")
    ]
    twins = [Document(f"twin {n}", f"这几句话几乎完全一样只差一个数字{n}") for n in range(10)]
    for fold in make_folds(replace(sample, train=[*pairs, *twins, *sample.dev]), 2):
        trained, tested = (
            {str(d.id).partition("-")[0] for d in split if d in pairs} for split in (fold.train, fold.test)
        )
        assert trained and tested and not trained & tested
        assert set(twins) & set(fold.test) and not set(twins) & set(fold.train)


def test_thinner_lexicons_lie_inside_fuller_ones(sample):
    thin = [thinned_lexicon(sample.lexicon, share) for share in (0.2, 0.6, 1.0)]
    assert all(a.items() < b.items() for a, b in combinations(thin, 2)) and thin[-1] == sample.lexicon


def test_only_the_rivals_with_lookup_read_its_hits_and_each_of_the_three_reads_the_lexicon(task):
    examples = make_examples(task.dataset, task.encoder, task.parser)
    batch, entries = collate(examples.train), examples.features.entry_vectors
    hitless = batch.clone()
    hitless.hit_features = torch.zeros_like(batch.hit_features)
    for name, method in EXPERIMENTS["same inputs"].items():
        if isinstance(method, Method):
            logits = (network := method.new_network(examples.features).eval())(batch, entries)
            assert logits.equal(network(hitless, entries)) != name.endswith("with lookup")
            assert logits.equal(network(batch, entries[:5])) != (name == "gcsa-sigmoid")


def test_a_thin_lexicon_is_trained_with_as_well_as_tested_with(task):
    thin, other = (_with_share(task, 0.2, order) for order in (0, 1))
    assert thin.dataset.lexicon == thin.tests[0].lexicon != other.dataset.lexicon and len(thin.dataset.lexicon) == 11


def test_the_control_labels_the_cues_head_and_dependents():
    words = [Span(0, 1), Span(1, 3), Span(3, 5), Span(5, 6), Span(6, 8)]
    tree, answer = with_cue(one_tree("他昨天想要去赛场", words, [2, 3, ROOT, 2, 3], ["dep"] * 5), 3)
    assert answer.text == tree.text == f"他昨天想要{CUE}赛场"
    assert [span.of(answer.text) for span in answer.spans] == ["昨天", "想要", "赛场"]
    assert as_chain(tree).heads == (ROOT, 0, 1, 2, 3)


def test_a_decoy_is_cut_like_its_word_if_the_harmless_texts_have_such_a_one(sample):
    words = {"test": ["刷单", "赌场", "跑分"]}
    matched, unmatched = (match_decoys(words, words["test"], texts)["test"] for texts in (corpora(sample)[2], ()))
    assert list(map(cut_of, matched)) == list(map(cut_of, words["test"])) != list(map(cut_of, unmatched))


@pytest.mark.slow
def test_the_untrained_rule_is_near_chance_on_the_public_words(public_data):
    dataset = load_dataset("toxirewrite")
    texts = plant(*corpora(dataset)[:2], 3000, corpora(dataset)[2]).texts["train"]
    assert value(accuracy(texts, oddly_cut_words({}, [text.text for text in texts]))) == pytest.approx(0.5, abs=0.05)


def test_growth_measures_each_size_in_each_round():
    found = tree_growth("别去赌场" * 50, rounds=2, sizes=(100, 1000))
    small, large = (counts for key, counts in found.items() if key.metric == "megabytes")
    assert len(small) == 2 and 5 < value(large) / value(small) < 15


def test_workers_give_what_one_process_gives_and_hand_back_their_errors(task, tmp_path, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    if sys.platform != "linux":
        pytest.skip("workers need Linux")
    seeds = [Run("benchmark", "paper", variant("gcsa-sigmoid"), task, seed, rate=0.01) for seed in (0, 1, 2)]
    alone, together = (
        {key: value(counts) for key, counts in run_all(seeds, tmp_path / str(n), n).items()} for n in (1, 2)
    )
    assert together == pytest.approx(alone, abs=0.02, nan_ok=True)
    with pytest.raises(ValueError, match="become NaN"):
        run_all([replace(run, rate=float("nan")) for run in seeds], tmp_path / "failed", 2)
