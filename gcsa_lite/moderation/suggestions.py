"""`suggest`: entries that a lexicon lacks. They are like its entries, or are common only in the sensitive texts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import pairwise
from typing import NamedTuple

from gcsa_lite.errors import GcsaError, log
from gcsa_lite.files.labels import read_labelled
from gcsa_lite.files.texts import Texts, name_of, stream_rows
from gcsa_lite.lookup.groups import names_in
from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.moderation.detector import Detector, Lookup
from gcsa_lite.moderation.reviewing import check_detector
from gcsa_lite.resources import DEFAULT_ENCODER
from gcsa_lite.text.spans import Span, characters, label_of
from gcsa_lite.text.words import Lexicon, fold, segment, stop_words, word_count, word_counts

_CHINESE = re.compile("[\u4e00-\u9fff]{2,6}")
_LATIN = re.compile(
    r"""
      (?<![a-z0-9./:@_-])[a-z]{2,20}(?![a-z0-9]|[./@_-][a-z0-9])   # a word, and no piece of an address or a name
    | (?<=[a-z0-9])\.[a-z]{2,4}(?![a-z0-9.])                        # the ending of an address, such as .top
    """,
    re.VERBOSE,
)
_FEWEST_TEXTS = 3
_USUAL_NEIGHBOUR = 0.6
# A text that is already found is still worth this much, since new texts will not repeat the old ones exactly.
_FOUND_AGAIN = 0.3
# A word that jieba has counted so often, such as 可以 or 左右, only pads a phrase.
_EVERYDAY = 10_000
# An entry is sensitive in at least this share of the texts that hold it.
_PRECISION = 0.85
_MOSTLY = 0.8


class NewEntry(NamedTuple):
    """`score` is that of a few-shot model's best guess of it.

    With any other model, it is the share of the sensitive texts that it adds to those found so far, less false alarms.
    """

    entry: str
    score: float
    texts: int
    example: str


def new_entries(texts: Sequence[str], sensitive: Sequence[bool], lexicon: Lexicon, top: int) -> list[NewEntry]:
    """Best first. Each is chosen for the texts that neither the lexicon nor an earlier choice finds."""
    on_topic = {number for number, flag in enumerate(sensitive) if flag}
    known = Matcher(lexicon)
    words = [word for word in _words([fold(texts[number]) for number in sorted(on_topic)]) if not known.find_all(word)]
    holders: dict[str, set[int]] = defaultdict(set)
    for number, matches in enumerate(Matcher(words).find_in(texts)):
        for match in matches:
            holders[match.entry].add(number)
    costs = _costs(holders, on_topic, sum(len(text) for text, flag in zip(texts, sensitive, strict=True) if not flag))
    needed = {word: max(costs[word], _PRECISION * len(held)) for word, held in holders.items()}
    holders = {word: held for word, held in holders.items() if len(held & on_topic) > needed[word]}
    holders = {word: held for word, held in holders.items() if not _is_mostly_a_part(word, holders)}

    worth = [flag * (_FOUND_AGAIN if found else 1) for flag, found in zip(sensitive, known.find_in(texts), strict=True)]
    chosen: list[NewEntry] = []
    while holders and len(chosen) < top:
        gain, word = max((sum(worth[number] for number in held) - costs[word], word) for word, held in holders.items())
        if gain <= 0:
            break
        held = holders.pop(word)
        example = min((texts[number] for number in held & on_topic), key=lambda text: (abs(len(text) - 30), text))
        chosen.append(NewEntry(word, round(gain / len(on_topic), 4), len(held), example))
        for number in held:
            worth[number] *= _FOUND_AGAIN
        holders = {other: held for other, held in holders.items() if word not in other}
    return chosen


def _is_mostly_a_part(word: str, holders: dict[str, set[int]]) -> bool:
    """As 浏览 is of 浏览器."""
    longer = (other for other in holders if word in other and word != other)
    return any(len(holders[other]) >= _MOSTLY * len(holders[word]) for other in longer)


def _costs(holders: dict[str, set[int]], on_topic: set[int], harmless_characters: int) -> dict[str, float]:
    """False alarms in these texts, and those that a word's frequency in everyday Chinese foretells in others."""
    counts = word_counts()
    rate = harmless_characters / sum(len(word) * count for word, count in counts.items())
    return {word: len(held - on_topic) + rate * counts.get(word, 0) for word, held in holders.items()}


def _words(folded_texts: Sequence[str]) -> list[str]:
    """Words and short phrases that recur, less fragments: 线开 always follows 在, and so is no word of its own."""
    before, after = defaultdict[str, Counter[str]](Counter), defaultdict[str, Counter[str]](Counter)
    for text, names in zip(folded_texts, names_in(folded_texts, ()), strict=True):
        in_names = characters(names)
        phrases = [span for span in _phrases(text) if in_names.isdisjoint(characters([span]))]
        for word, span in {span.of(text): span for span in phrases}.items():
            before[word][text[span.start - 1 : span.start]] += 1
            after[word][text[span.end : span.end + 1]] += 1

    def is_fragment(neighbours: Counter[str]) -> bool:
        usual, count = neighbours.most_common(1)[0]
        return "\u4e00" <= usual <= "\u9fff" and count >= _USUAL_NEIGHBOUR * neighbours.total()

    recurring = [word for word in before if before[word].total() >= _FEWEST_TEXTS]
    return [word for word in recurring if word_count(word) or not any(map(is_fragment, (before[word], after[word])))]


def _phrases(text: str) -> Iterator[Span]:
    """One of jieba's words, or two that are each in its dictionary."""
    yield from (Span(*found.span()) for found in _LATIN.finditer(text))
    words = [word for word in segment(text) if word.of(text) not in stop_words()]
    parts = [word for word in words if len(word) > 1 and 0 < word_count(word.of(text)) < _EVERYDAY]
    joined = [Span(first.start, second.end) for first, second in pairwise(parts) if first.end == second.start]
    yield from (span for span in (*words, *joined) if _CHINESE.fullmatch(span.of(text)))


def suggest(
    detector: Detector,
    data: Texts,
    top: int = 50,
    *,
    column: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    threshold: float = 0.5,
    encoder: str = DEFAULT_ENCODER,
    device: str = "auto",
) -> list[NewEntry]:
    """Best first. For lookup, `gcsa-fewshot` first learns its list from these texts, with the last three options."""
    check_detector(detector)
    if top < 1:
        raise GcsaError(f"top must be at least 1, not {top}")
    if isinstance(detector.search, Lookup) or getattr(detector.search, "guesses_by_likeness", False):
        texts = [row.document.text for rows in stream_rows(data, column, encoding) for row in rows]
        if not texts:
            raise GcsaError(f"{name_of(data)} holds no texts")
        from gcsa_lite.moderation.list_training import best_guesses, learn_list

        if isinstance(detector.search, Lookup):
            detector = copy(detector)  # which keeps its allowed phrases
            detector.search, texts = learn_list(texts, detector.search.lexicon, encoder, device)
            detector.search.threshold = threshold
        found = [NewEntry(*guess) for guess in best_guesses(detector, texts, top)]
    else:
        documents = read_labelled(data, column=column, label_column=label_column, encoding=encoding)
        # Where a text has a label, that counts in place of the detector's verdict.
        sensitive = {document.text: label for document in documents if (label := label_of(document)) is not None}
        unlabelled = sorted({document.text for document in documents} - sensitive.keys())
        sensitive |= zip(unlabelled, map(bool, detector.detect(unlabelled)), strict=True)
        found = new_entries(list(sensitive), list(sensitive.values()), detector.search.lexicon, top)
    if not found:
        log.warning("There is no word to suggest.")
    return found
