"""What the planted test is made of: articles, a pool of sensitive words, and for each of those a harmless decoy."""

import math
import random
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from gcsa_lite.lookup.automata import Trie
from gcsa_lite.moderation.comments import chnci_comments
from gcsa_lite.resources import fetch, files_of, manifest
from gcsa_lite.text.words import fold, segment, word_count, word_counts
from gcsa_lite.training.datasets import Dataset, public_words
from gcsa_lite.training.metrics import labelled_words

CHINESE_WORD = re.compile("[\u4e00-\u9fff]{2,}")
LONGEST_ARTICLE = 1000
_DICTIONARY_WORDS = 40_000
_MOST_PIECES, _LONGEST = 5, 10

# For each piece that jieba cuts a word into: its length, and whether the dictionary has it.
Cut = tuple[tuple[int, bool], ...]


def split_articles(dataset: Dataset) -> dict[str, list[str]]:
    """80/20 as in the paper, with dev taken from the 80. For the sample, its clean sentences stand in."""
    if dataset.name == "sample":
        articles = [d.text for d in (*dataset.train, *dataset.dev, *dataset.test) if d.kind == "clean"]
    else:
        files = map(fetch("thucnews").joinpath, files_of(manifest()["thucnews"]))
        articles = [text for file in files if 0 < len(text := file.read_text(encoding="utf-8")) <= LONGEST_ARTICLE]
    random.Random(0).shuffle(articles)
    dev, test = round(0.7 * len(articles)), round(0.8 * len(articles))
    return {"train": articles[:dev], "dev": articles[dev:test], "test": articles[test:]}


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


def cut_of(word: str) -> Cut:
    return tuple((len(piece), word_count(piece.of(word)) > 0) for piece in segment(word))


def _oddly_cut(cut: Cut) -> int:
    """The characters that lie in single or unknown pieces."""
    return sum(length for length, is_known in cut if length == 1 or not is_known)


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
            cut = min(by_cut, key=lambda other: _unlikeness(cut, other))
        nearest = int(abs(rarities[cut] - _rarity(word)).sum(axis=1).argmin())
        decoy, rarities[cut] = by_cut[cut].pop(nearest), np.delete(rarities[cut], nearest, axis=0)
        if not by_cut[cut]:
            del by_cut[cut]
        return decoy

    # In a random order, so that no split is left with the poorest matches.
    every = [word for dealt in words.values() for word in dealt]
    decoy_of = {word: take(word) for word in random.Random(0).sample(every, len(every))}
    return {split: [decoy_of[word] for word in dealt] for split, dealt in words.items()}


def _unlikeness(cut_of_word: Cut, other: Cut) -> tuple[int, int, int]:
    first, second = (sum(length for length, _ in cut) for cut in (cut_of_word, other))
    return abs(first - second), abs(_oddly_cut(cut_of_word) - _oddly_cut(other)), abs(len(cut_of_word) - len(other))
