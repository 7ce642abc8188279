from itertools import combinations, islice, permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcsa_lite.moderation.comments import cold_comments
from gcsa_lite.reproduction.counting import value
from gcsa_lite.reproduction.planting import MOST_CONTAINERS, PlantedText, accuracy, corpora, deal, plant, split_articles
from gcsa_lite.reproduction.protocol import LOOKUPS, PLANTED_SHARES
from gcsa_lite.text.spans import Span, characters
from gcsa_lite.text.words import segment
from gcsa_lite.training.datasets import load_dataset


@pytest.fixture(scope="module")
def planted(sample):
    return plant(split_articles(sample), corpora(sample)[1], 400)


def host(text):
    inserted = characters([*text.spans, *text.decoys])
    return "".join(character for place, character in enumerate(text.text) if place not in inserted)


@given(st.sets(st.text("甲乙丙丁", min_size=2, max_size=4), max_size=60))
def test_no_word_lies_inside_a_word_of_another_split(pool):
    dealt = deal(pool)
    for first, second in permutations(dealt.values(), 2):
        assert not [(a, b) for a in first for b in second if a in b]
    kept = {word for word in pool if sum(word in other for other in pool - {word}) <= MOST_CONTAINERS}
    assert sorted(word for words in dealt.values() for word in words) == sorted(kept)


def test_each_sentence_gets_two_insertions_from_its_own_split_at_word_boundaries(planted, sample):
    articles = split_articles(sample)
    for split, texts in planted.texts.items():
        assert sorted((len(t.spans), len(t.decoys)) for t in texts) == sorted([(0, 2), (1, 1)] * (len(texts) // 2))
        for text in texts:
            assert any(host(text) in article for article in articles[split])
            assert {span.of(text.text) for span in text.spans} <= set(planted.words[split])
            assert {span.of(text.text) for span in text.decoys} <= set(planted.decoys[split])
            first, second = sorted([*text.spans, *text.decoys], key=lambda span: span.start)
            assert first.end < second.start
            assert {first.start, second.start - len(first)} <= {word.start for word in segment(host(text))}


def test_the_splits_share_no_sentence_and_no_decoy(planted):
    for first, second in combinations(planted.texts, 2):
        assert not set(map(host, planted.texts[first])) & set(map(host, planted.texts[second]))
        assert not set(planted.decoys[first]) & set(planted.decoys[second])


def test_decoys_are_as_long_as_their_words_and_overlap_no_pool_word(planted, sample):
    pool = corpora(sample)[1]
    for split, decoys in planted.decoys.items():
        assert list(map(len, decoys)) == list(map(len, planted.words[split]))
        assert not [(decoy, word) for decoy in decoys for word in pool if word in decoy or decoy in word]


def test_planting_gives_the_same_sentences_every_time(planted, sample):
    assert plant(split_articles(sample), sorted(corpora(sample)[1], reverse=True), 400).texts == planted.texts


def test_the_dfa_scores_a_half_plus_half_its_lexicons_share(planted):
    texts = planted.texts["train"]
    for share in PLANTED_SHARES:
        assert set(planted.lexicon(share - 0.2)) < set(planted.lexicon(share))
        found = LOOKUPS["dfa"](planted.lexicon(share), [text.text for text in texts])
        assert value(accuracy(texts, found)) == pytest.approx(0.5 + share / 2, abs=0.07)


def test_accuracy_weighs_words_and_decoys_equally():
    texts = [
        PlantedText("", "骗子的陶器", (Span(0, 2),), decoys=(Span(3, 5),)),
        PlantedText("", "赌场的陶器", (Span(0, 2),), decoys=(Span(3, 5),)),
        PlantedText("", "花瓶的陶器", decoys=(Span(0, 2), Span(3, 5))),
    ]
    found = [[Span(1, 2)], [], [Span(0, 2)]]
    assert value(accuracy(texts, found)) == (1 / 2 + 3 / 4) / 2
    assert value(accuracy(texts, found, leave_out={"骗子"})) == (0 + 3 / 4) / 2


def test_cold_loses_the_comments_that_the_benchmark_holds(public_data):
    dataset = load_dataset("toxirewrite")
    first = list(islice(cold_comments("test", dataset.train), 5))
    dataset.train.append(PlantedText("", f"另一行\n{first[0].text}！"))
    assert list(islice(cold_comments("test", dataset.train), 4)) == first[1:]
