"""The paper's test on news, with synthetic labels: sensitive words and harmless decoys, planted in sentences."""

import math
import random
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import cycle, islice
from typing import Any

import numpy as np

from gcsa_lite.lookup.automata import Trie
from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.moderation.comments import chnci_comments
from gcsa_lite.reproduction import protocol
from gcsa_lite.reproduction.counting import Counts, alarm_counts, counts_of, measures, single, value
from gcsa_lite.reproduction.like_with_like import stable_hash
from gcsa_lite.reproduction.runs import Run, Search, Study, Test
from gcsa_lite.reproduction.trials import three_splits
from gcsa_lite.resources import fetch, files_of, manifest
from gcsa_lite.text.spans import Document, Found, Span, half_covered
from gcsa_lite.text.words import Lexicon, fold, segment, sentences, word_count, word_counts
from gcsa_lite.training.datasets import SPLITS, Dataset, public_words
from gcsa_lite.training.metrics import labelled_words

SPLIT_OF_DIGIT = ["train"] * 7 + ["dev"] + ["test"] * 2
# A word that lies inside more pool words than this would chain much of the pool into one group.
MOST_CONTAINERS = 8
SENTENCE_LENGTHS = range(8, 101)
_UNTOUCHED_ARTICLES = 20
CHINESE_WORD = re.compile("[\u4e00-\u9fff]{2,}")
LONGEST_ARTICLE = 1000
_DICTIONARY_WORDS = 40_000
_MOST_PIECES, _LONGEST = 5, 10

# For each piece that jieba cuts a word into: its length, and whether the dictionary has it.
Cut = tuple[tuple[int, bool], ...]


@dataclass(frozen=True)
class PlantedText(Document):
    decoys: tuple[Span, ...] = ()


@dataclass(frozen=True, repr=False)
class Planted:
    """Each of `texts`, `words` and `decoys` has the keys train, dev and test."""

    texts: dict[str, list[PlantedText]]
    words: dict[str, list[str]]
    decoys: dict[str, list[str]]

    def lexicon(self, share: float) -> Lexicon:
        """That share of each split's words. A smaller lexicon lies inside every larger one."""
        return dict.fromkeys(word for words in self.words.values() for word in words[: round(share * len(words))])


def deal(pool: Iterable[str]) -> dict[str, list[str]]:
    """Deal words into splits, each with those that contain it. Decoys are all Chinese, so other words are left out."""
    words = sorted(filter(CHINESE_WORD.fullmatch, pool))
    trie = Trie(words)
    containers: dict[str, set[str]] = {word: set() for word in words}
    for word in words:
        for match in trie.find_all(word):
            containers[match.entry].add(word)
    group_of = {word: {word} for word in words if len(containers[word] - {word}) <= MOST_CONTAINERS}
    for word in group_of:
        joined = set().union(*(group_of[other] for other in containers[word] if other in group_of))
        group_of.update(dict.fromkeys(joined, joined))
    dealt: dict[str, list[str]] = {split: [] for split in SPLIT_OF_DIGIT}
    for word in sorted(group_of, key=lambda word: stable_hash(word, "order")):
        dealt[SPLIT_OF_DIGIT[stable_hash(min(group_of[word]), "split") % 10]].append(word)
    return dealt


def plant_in(sentence: str, word: str | None, decoys: Sequence[str], rng: random.Random) -> PlantedText:
    """Each insertion goes before a different word, so that no two of them touch."""
    insertions = [(decoy, False) for decoy in decoys] + ([(word, True)] if word else [])
    places = rng.sample([host.start for host in segment(sentence)], len(insertions))
    spans: dict[bool, list[Span]] = {True: [], False: []}
    text, done = "", 0
    for place, (inserted, sensitive) in sorted(zip(places, insertions, strict=True)):
        text, done = text + sentence[done:place] + inserted, place
        spans[sensitive].append(Span(len(text) - len(inserted), len(text)))
    return PlantedText("", text + sentence[done:], tuple(spans[True]), decoys=tuple(spans[False]))


def plant(
    articles: Mapping[str, Sequence[str]], pool: Collection[str], total: int | None, harmless_texts: Iterable[str] = ()
) -> Planted:
    """Half the sentences get a pool word and a decoy, and half two decoys. Too few sentences are used again."""
    words, matcher, rng = deal(pool), Matcher(sorted(pool)), random.Random(0)
    decoys, texts, used = match_decoys(words, pool, harmless_texts), {}, set[str]()
    for split, of_split in articles.items():
        every = {span.of(article).strip() for article in of_split for span in sentences(article)} - used
        used |= every
        hosts = sorted(s for s in every if len(s) in SENTENCE_LENGTHS and not matcher.find_all(s) and segment(s)[2:])
        rng.shuffle(hosts)
        wanted = len(hosts) if total is None else round(total * SPLIT_OF_DIGIT.count(split) / 10)
        texts[split] = [
            plant_in(host, None, rng.choices(decoys[split], k=2), rng)
            if number % 2
            else plant_in(host, rng.choice(words[split]), [rng.choice(decoys[split])], rng)
            for number, host in enumerate(islice(cycle(hosts), wanted))
        ]
    return Planted(texts, words, decoys)


def accuracy(texts: Sequence[PlantedText], found: Found, leave_out: Collection[str] = ()) -> Counts:
    """The mean of two shares: planted words that are flagged, and decoys that are not."""
    words, decoys = [], []
    for text, spans in zip(texts, found, strict=True):
        caught = half_covered((span for span in text.spans if span.of(text.text) not in leave_out), spans)
        words.append((sum(caught), len(caught)))
        decoys.append((half_covered(text.decoys, spans).count(False), len(text.decoys)))
    return counts_of(words, decoys)


def run_planted(study: Study) -> None:
    articles, pool, harmless = corpora(study.dataset)
    planted = plant(articles, pool, study.sizes.sentences, harmless)
    for split, texts in planted.texts.items():
        sizes = {
            "articles": len(articles[split]),
            "sentences": len(texts),
            "pool_words": len(planted.words[split]),
            "planted_words": sum(len(text.spans) for text in texts),
            "decoys": sum(len(text.decoys) for text in texts),
        }
        study.measures |= measures("set-up", split, {name: single(size) for name, size in sizes.items()})
    for experiment, each in (("planted", planted), ("dictionary decoys", plant(articles, pool, study.sizes.sentences))):
        task = replace(study.task, tests=list(_accuracy_tests(each)))
        study.run(Run(experiment, name, rule, task) for name, rule in _shortcuts(each).items())

    train, dev, test = (planted.texts[split] for split in SPLITS)
    main, tests = planted.lexicon(protocol.MAIN_SHARE), list(_accuracy_tests(planted))
    untouched = [Document("", text) for text in articles["test"][: study.sizes.articles and _UNTOUCHED_ARTICLES]]
    tests += [Test(test, _top_1, each.lexicon, each.share, argmax=True) for each in tests]
    tests.append(Test(train, partial(_accuracies, {"train_accuracy": ()}), main, protocol.MAIN_SHARE))
    tests.append(Test(untouched, alarm_counts, main, protocol.MAIN_SHARE))
    lexicon = dict.fromkeys(word for word in main if word not in planted.words["test"])
    dataset = Dataset("planted", [*train], [*dev], [], lexicon, hide_own_labels=False)
    task = replace(study.task, dataset=dataset, tests=tests, quality=_quality)
    # No verdict rests on these, so one seed will do.
    study.run(protocol.runs_of("planted", task, study.sizes.seeds[:1]))


def _accuracy_tests(planted: Planted) -> Iterator[Test]:
    for share in protocol.PLANTED_SHARES:
        leave_out = {"accuracy": (), "outside_accuracy": planted.lexicon(share)}
        yield Test(planted.texts["test"], partial(_accuracies, leave_out), planted.lexicon(share), share)


def _accuracies(leave_out: Mapping[str, Any], texts: Sequence[PlantedText], found: Found) -> dict[str, Counts]:
    return {metric: accuracy(texts, found, words) for metric, words in leave_out.items()}


def _quality(texts: Sequence[PlantedText], found: Found) -> float:
    return value(accuracy(texts, found))


def _top_1(texts: Sequence[PlantedText], best_words: Found) -> dict[str, Counts]:
    """The paper's rule, on sentences with a planted word: whether the word that scores highest is part of it."""
    pairs = zip(texts, best_words, strict=True)
    return {"top_1": counts_of([(any(half_covered(words, text.spans)), bool(text.spans)) for text, words in pairs])}


def _shortcuts(planted: Planted) -> dict[str, Search]:
    """Rules that know nothing of meaning. If one of them scores well, the test leaks."""

    def by_frequency(limit: float, flags_rare: bool, _: Lexicon, texts: Sequence[str]) -> Found:
        return [[word for word in segment(text) if (commonness(word.of(text)) < limit) == flags_rare] for text in texts]

    def by_telltale(_: Lexicon, texts: Sequence[str]) -> Found:
        return [[word for word in segment(text) if not telltale.isdisjoint(word.of(text))] for text in texts]

    def with_the_dfa(lexicon: Lexicon, texts: Sequence[str]) -> Found:
        pairs = zip(protocol.oddly_cut_words(lexicon, texts), protocol.exact_lookup(lexicon, texts), strict=True)
        return [[*odd, *listed] for odd, listed in pairs]

    # A telltale character is at least three times as common in the training words as in their decoys.
    in_words, in_decoys = Counter("".join(planted.words["train"])), Counter("".join(planted.decoys["train"]))
    telltale = {character for character, count in in_words.items() if count >= 3 * (in_decoys[character] + 1)}
    # Dev chooses whether rare or common characters are flagged, and where rare begins.
    rules = [partial(by_frequency, step / 4, flags_rare) for step in range(10, 23) for flags_rare in (True, False)]
    dev = planted.texts["dev"]
    return {
        protocol.UNTRAINED_RULE: protocol.oddly_cut_words,
        "character frequency": max(rules, key=lambda rule: _quality(dev, rule({}, [text.text for text in dev]))),
        "telltale characters": by_telltale,
        f"{protocol.UNTRAINED_RULE} with the dfa": with_the_dfa,
    }


def split_articles(dataset: Dataset) -> dict[str, list[str]]:
    """80/20 as in the paper, with dev taken from the 80. For the sample, its clean sentences stand in."""
    if dataset.name == "sample":
        articles = [d.text for d in (*dataset.train, *dataset.dev, *dataset.test) if d.kind == "clean"]
    else:
        files = map(fetch("thucnews").joinpath, files_of(manifest()["thucnews"]))
        articles = [text for file in files if 0 < len(text := file.read_text(encoding="utf-8")) <= LONGEST_ARTICLE]
    random.Random(0).shuffle(articles)
    return three_splits(articles, dev_from=0.7, test_from=0.8)


def corpora(dataset: Dataset) -> tuple[dict[str, list[str]], set[str], list[str]]:
    """The articles, the pool of sensitive words, and the harmless comments that decoys are taken from."""
    if dataset.name == "sample":
        more: Iterable[str] = labelled_words(d for d in dataset.train if d.kind != "disguised")
        harmless = [d.text for d in (*dataset.train, *dataset.dev, *dataset.test) if not d.spans]
    else:
        more, harmless = public_words("sexhatelex", "ldnoobw", "paper-lexicon"), chnci_comments("train")
    return split_articles(dataset), {fold(word) for word in (*dataset.lexicon, *more) if len(word) > 1}, harmless


@cache
def _character_counts() -> Counter[str]:
    counts = Counter[str]()
    for word, count in word_counts().items():
        for character in word:
            counts[character] += count
    return counts


def commonness(word: str) -> float:
    """How common its characters are in jieba's dictionary: the mean of log₁₀ of their counts, from 0 to about 6."""
    return sum(math.log10(_character_counts()[character] + 1) for character in word) / len(word)


@cache
def cut_of(word: str) -> Cut:
    return tuple((len(piece), word_count(piece.of(word)) > 0) for piece in segment(word))


def _phrases(texts: Iterable[str]) -> Iterator[str]:
    """Runs of a few words. Comments are full of slang and names, which jieba cuts as badly as it cuts abuse."""
    for text in map(fold, texts):
        words = segment(text)
        for number, first in enumerate(words):
            yield from (text[first.start : last.end] for last in words[number : number + _MOST_PIECES])


def _rarity(word: str) -> tuple[float, float]:
    return commonness(word), math.log10(word_count(word) + 1) / 2


def match_decoys(
    words: Mapping[str, Sequence[str]], pool: Collection[str], harmless_texts: Iterable[str] = ()
) -> dict[str, list[str]]:
    """For each word, an unused decoy of the same length and cut, and then of the nearest rarity.

    Decoys are whole words of jieba's dictionary, or come from the harmless texts. With no texts, only lengths match.
    """
    sensitive = Trie(pool)
    parts = {word[start:end] for word in pool for end in range(len(word) + 1) for start in range(end)}
    listed = random.Random(0).sample(sorted(word_counts()), _DICTIONARY_WORDS)
    candidates = {*(word for word in listed if cut_of(word) == ((len(word), True),)), *_phrases(harmless_texts)}
    by_cut: dict[Cut, list[str]] = {}
    for word in sorted(candidates - parts):
        if len(word) <= _LONGEST and CHINESE_WORD.fullmatch(word) and not sensitive.find_all(word):
            by_cut.setdefault(cut_of(word), []).append(word)
    rarities = {cut: np.array([_rarity(word) for word in group]) for cut, group in by_cut.items()}

    def take(word: str) -> str:
        if (cut := cut_of(word)) not in by_cut:
            cut = min(by_cut, key=lambda other: tuple(abs(_outline(cut) - _outline(other))))
        nearest = int(abs(rarities[cut] - _rarity(word)).sum(axis=1).argmin())
        decoy, rarities[cut] = by_cut[cut].pop(nearest), np.delete(rarities[cut], nearest, axis=0)
        if not by_cut[cut]:
            del by_cut[cut]
        return decoy

    # In a random order, so that no split is left with the poorest matches.
    every = [word for dealt in words.values() for word in dealt]
    decoy_of = {word: take(word) for word in random.Random(0).sample(every, len(every))}
    return {split: [decoy_of[word] for word in dealt] for split, dealt in words.items()}


def _outline(cut: Cut) -> np.ndarray:
    """Its characters, those of them that lie in single or unknown pieces, and its pieces."""
    oddly_cut = sum(length for length, is_known in cut if length == 1 or not is_known)
    return np.array([sum(length for length, _ in cut), oddly_cut, len(cut)])
