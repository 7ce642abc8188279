"""The topic model: a linear model of a whole text's n-grams. It needs no encoder, and so no torch.

Its logit is a sum over the text's characters, so the words that carry the score can be read off, and flagged.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.numpy import save
from scipy.special import expit

from gcsa_lite.lookup.groups import names_in
from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.model.decoding import ScoredSpan, cutting_no_word, decode, detection
from gcsa_lite.model.folder import SavedModel, TopicConfig, write_folder
from gcsa_lite.model.passages import Passage, Passages
from gcsa_lite.text.parsing import Parse, load_parser
from gcsa_lite.text.spans import Found, Judgement, Match, Span, characters, outside
from gcsa_lite.text.words import Lexicon, fold

# At 1, every text would have the same weight of evidence, and one word could raise the alarm in a short one.
LENGTH_POWER = 0.75
# Words are flagged until they hold this share of the text's evidence, or would pass this share of its length.
_EVIDENCE_SHOWN, _MOST_COVERED = 0.5, 0.5
# A link, a Latin word and a number each count once, as a Chinese character does.
_TOKEN = re.compile(r"(?P<link>(?:https?://|www\.)[!-~]+)|[a-z]+|0+|.", re.DOTALL)
_CHARACTER = re.compile(r"(?P<link>(?!))|.", re.DOTALL)  # the tokens of formats 2 and 3


def ngrams(text: str, hidden: Iterable[Span] = (), token: re.Pattern[str] = _TOKEN) -> Iterator[tuple[str, int, int]]:
    """Each run of one to three tokens that avoids `hidden`, with its start and end. All digits count as one."""
    found, places = list(token.finditer(re.sub(r"\d", "0", fold(text)))), characters(hidden)
    forms, edges = ["://" if each["link"] else each[0] for each in found], [0, *(each.end() for each in found)]
    for size in (1, 2, 3):
        for first in range(len(forms) - size + 1):
            start, end = edges[first], edges[first + size]
            if not places or places.isdisjoint(range(start, end)):
                yield "".join(forms[first : first + size]), start, end


def as_one_line(text: str) -> str:
    """A topic belongs to a whole comment, however many lines it has."""
    return re.sub(r"[\r\n]", " ", text)


class TopicModel:
    """logit = spelling · s / |s|^LENGTH_POWER + bias, where s has the `rarity` (the idf) of each n-gram in the text.

    In a text that holds an entry, the logit gains `entry_bonus`, and the score starts from `entry_floor`.
    """

    length_power = LENGTH_POWER

    def __init__(self, config: TopicConfig, weights: dict[str, np.ndarray], lexicon: Lexicon) -> None:
        self.config, self.weights, self.lexicon, self.threshold = config, weights, lexicon, config.threshold
        self._numbers = {ngram: number for number, ngram in enumerate(config.ngrams)}
        self._matcher, self._trained = Matcher(lexicon), set(map(fold, config.trained_entries))
        self._listed, self._token = set(map(fold, lexicon)), _CHARACTER if config.format_version < 4 else _TOKEN

    def save(self, folder: Path) -> None:
        keys = self.config.model_dump(exclude={"weights_sha256"}) | {"threshold": self.threshold}
        write_folder(folder, keys, self.lexicon, save(self.weights))

    def judge(self, texts: Sequence[str], allowed: Found = ()) -> list[Judgement]:
        passages = Passages(list(map(as_one_line, texts)), allowed, self._matcher.find_all, self.config.longest_passage)
        matches = self._matcher.find_in([passage.text for passage in passages.distinct])
        judged = zip(texts, passages.judgements(list(self.judge_passages(passages.distinct, matches))), strict=True)
        return [Judgement([replace(s, text=s.of(text)) for s in spans], score) for text, (spans, score) in judged]

    def judge_passages(self, passages: Sequence[Passage], matches: Sequence[Sequence[Match]]) -> Iterator[Judgement]:
        texts = list(map(without_allowed, passages))
        for passage, text, found, names in zip(passages, texts, matches, names_in(texts, self._listed), strict=True):
            names = outside(names, found)
            yield self.judgement(passage, found, self.evidence(text, names), names=names)

    def evidence(self, text: str, names: Sequence[Span] = ()) -> list[float]:
        """What each character adds to the logit. An n-gram that is repeated shares its weight among its places."""
        places: dict[str, list[range]] = {}
        for ngram, start, end in ngrams(text, names, self._token):
            if ngram in self._numbers:
                places.setdefault(ngram, []).append(range(start, end))
        present, evidence = [self._numbers[ngram] for ngram in places], [0.0] * len(text)
        rarity = self.weights["rarity"][present]
        amounts = self.weights["spelling"][present] * rarity / np.linalg.norm(rarity) ** self.length_power
        for runs, amount in zip(places.values(), amounts.tolist(), strict=True):
            for run in runs:
                for place in run:
                    evidence[place] += amount / len(runs) / len(run)
        return evidence

    def judgement(
        self,
        passage: Passage,
        matches: Sequence[Match],
        evidence: list[float],
        similar: Callable | None = None,
        names: Sequence[Span] = (),
    ) -> Judgement:
        """`similar` names the entry for a guess. By default, that is the one with most of the guess's characters."""
        (text, allowed), hits = passage, outside(matches, passage.allowed)
        has_words = any(map(str.isalnum, without_allowed(Passage(text, (*allowed, *names)))))
        logit = sum(evidence) + float(self.weights["bias"])
        score = by_evidence = float(expit(logit)) if hits or has_words else 0.0
        if hits:
            floor, bonus = (float(self.weights.get(name, 0)) for name in ("entry_floor", "entry_bonus"))
            score = floor + (1 - floor) * float(expit(logit + bonus))
        added = [hit for hit in hits if fold(hit.entry) not in self._trained]
        if score < self.threshold and not added:  # most texts end here, and are never cut into words
            return Judgement([], score)

        def by_spelling(span: ScoredSpan) -> str:
            return max(self.lexicon, key=lambda entry: len(set(entry) & set(fold(span.of(text)))))

        [parse] = load_parser("chain").parse([text])
        added = cutting_no_word(added, parse)
        is_telling = by_evidence >= self.threshold
        shown = self._telling(parse, evidence, characters(hits), allowed, names) if is_telling else set()
        required = hits if by_evidence < self.threshold <= score else added
        spans = decode(parse, [score if w in shown else -1.0 for w in parse.words], self.threshold, allowed, required)
        score = 1.0 if added else score
        spans = [replace(span, score=min(span.score, score)) for span in spans]
        return Judgement([detection(span, text, hits, self.lexicon, similar or by_spelling) for span in spans], score)

    def _telling(
        self, parse: Parse, evidence: list[float], in_entries: set[int], allowed: tuple, names: Sequence[Span]
    ) -> set[Span]:
        """The words of the entries, and then those with the most evidence."""
        words = outside(parse.words, [*allowed, *names])
        words = [word for word in words if any(map(str.isalnum, word.of(parse.text)))]
        words = [word for word in words if fold(word.of(parse.text)) not in self.config.stop_words] or words
        of_word = {word: max(0, sum(evidence[word.start : word.end])) for word in words}
        shown = {word for word in outside(parse.words, allowed) if in_entries & characters([word])}
        wanted, room = _EVIDENCE_SHOWN * sum(of_word.values()), _MOST_COVERED * len(parse.text)
        for word in sorted(of_word.keys() - shown, key=lambda word: (-of_word[word], word.start)):
            has_enough = sum(of_word.get(other, 0) for other in shown) >= wanted
            if shown and (has_enough or sum(map(len, shown)) + len(word) > room):
                break
            shown.add(word)
        return shown


def checked_weights(saved: SavedModel) -> dict[str, np.ndarray]:
    size = len(saved.config.ngrams)
    # Of a topic model's weights, only a rarity and a spread can never be zero.
    untrained = {name: np.full_like(weight, name == "spread") for name, weight in saved.weights.items()}
    saved.check_weights(untrained | {"rarity": np.ones(size), "spelling": np.zeros(size), "bias": np.zeros(())})
    return saved.weights


def without_allowed(passage: Passage) -> str:
    """An allowed phrase is no evidence either."""
    places = characters(passage.allowed)
    return "".join(" " if place in places else character for place, character in enumerate(passage.text))
