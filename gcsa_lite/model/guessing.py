"""A whole `gcsa-fewshot` model: from texts to lookup's hits and its guesses, and its way into a folder and out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import torch
from safetensors.torch import save

from gcsa_lite.errors import explained
from gcsa_lite.lookup.groups import group_names, is_place, is_region
from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.few_shot import FewShotGCN, Keys, Whitening, read_words
from gcsa_lite.model.folder import CONFIG, FEW_SHOT, WEIGHTS, SavedModel, write_folder
from gcsa_lite.model.kinds import FEWEST_ENTRIES, Kind, learn_kinds, own_sentences, read_pile
from gcsa_lite.model.passages import LONGEST, Passage, Passages
from gcsa_lite.model.pipeline import encoder_keys, open_encoder
from gcsa_lite.progress import batches_of, progress
from gcsa_lite.text.spans import (
    Detection,
    Found,
    Judgement,
    Likeness,
    Span,
    characters,
    leftmost_longest,
    merge_words,
    outside,
)
from gcsa_lite.text.words import Lexicon, fold, stop_words, survivors

_BATCH_CHARACTERS = 1 << 14


class Reading(NamedTuple):
    """One passage. A word that is no candidate, such as a bracket, can only be part of a candidate's guess."""

    text: str
    hits: list[Detection]
    scores: dict[Span, float]  # of the words that may be flagged
    candidates: dict[Span, str]  # each with the entry that it is most like


@dataclass(repr=False)
class FewShotModel:
    """A word scores 0.5 at its kind's cut. What users search is theirs, so its vectors are kept only with `cache`."""

    lexicon: Lexicon
    kinds: list[Kind]
    network: FewShotGCN
    whitening: Whitening
    encoder: Encoder
    threshold: float = 0.5
    stop_words: frozenset[str] = field(default_factory=stop_words)
    cache: bool = False

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.lexicon)

    @cached_property
    def _lists_places(self) -> bool:
        return any(is_place(fold(entry)) for entry in self.lexicon)

    def detect(self, texts: Sequence[str], allowed: Found = ()) -> list[list[Detection]]:
        return [judgement.spans for judgement in self.judge(texts, allowed)]

    def judge(self, texts: Sequence[str], allowed: Found = ()) -> list[Judgement]:
        return self.judge_at([self.threshold], texts, allowed)[self.threshold]

    def judge_at(self, levels: Sequence[float], texts: Sequence[str], allowed: Found = ()) -> dict[float, list]:
        """The texts' judgements at each of several thresholds, from one reading."""
        passages = Passages(texts, allowed, self._matcher.find_all, LONGEST)
        batches = list(batches_of(passages.distinct, lambda passage: len(passage.text), _BATCH_CHARACTERS))
        readings = [reading for batch in progress(batches, "reading") for reading in self._read(batch)]
        return {level: passages.judgements([self._judgement(each, level) for each in readings]) for level in levels}

    def _read(self, passages: Sequence[Passage]) -> Iterator[Reading]:
        texts = [passage.text for passage in passages]
        found = zip(passages, self._matcher.find_in(texts, longest_only=True), self._scored(texts), strict=True)
        for (text, allowed), matches, scored in found:
            hits = [
                Detection(match.start, match.end, match.of(text), 1.0, self.lexicon[match.entry], match.entry)
                for match in leftmost_longest(outside(matches, allowed))
            ]
            in_names = characters(group_names(text, list(scored)))
            words = [word for word in outside(scored, allowed) if word.end - 1 not in in_names]
            candidates = {
                word: scored[word][1]
                for word, is_kept in zip(words, survivors(text, words, self.stop_words), strict=True)
                if is_kept and (self._lists_places or not is_region(fold(word.of(text))))
            }
            yield Reading(text, hits, {word: scored[word][0] for word in words}, candidates)

    def _scored(self, texts: Sequence[str]) -> list[dict[Span, tuple[float, str]]]:
        """Each word's highest score over the kinds, and its nearest entry in the kind that it is most like."""
        if not self.kinds:
            return [{} for _ in texts]
        words = self.whitening.apply(read_words(texts, self.encoder, self.cache))
        logits = torch.stack([self.network.logits(words, kind.keys) for kind in self.kinds], dim=1)
        scores = (logits - torch.tensor([kind.cut for kind in self.kinds])).amax(dim=1).sigmoid().tolist()
        nearest = [(words.vectors @ kind.keys.entries[:, 0].T).argmax(dim=1).tolist() for kind in self.kinds]
        entries = [self.kinds[best].entries[nearest[best][row]] for row, best in enumerate(logits.argmax(1).tolist())]
        pairs = zip(scores, entries, strict=True)
        return [{word: next(pairs) for word in text_words} for text_words in words.spans]

    def _judgement(self, reading: Reading, threshold: float) -> Judgement:
        """Flagged words are joined to each other, and to the hits that they touch. The other hits stay as they are."""
        text, hits, scores, candidates = reading
        flagged = outside((word for word, score in scores.items() if score >= threshold), hits)
        parts, spans = sorted([*flagged, *hits], key=lambda part: part.start), list[Detection]()
        for span in merge_words(text, parts, [True] * len(parts)):
            its_hits = [hit for hit in hits if span.start <= hit.start < span.end]
            its_words = [word for word in flagged if span.start <= word.start < span.end]
            guessed = [word for word in its_words if word in candidates]
            if its_hits and its_words:
                spans.append(replace(max(its_hits, key=len), start=span.start, end=span.end, text=span.of(text)))
            elif guessed:
                score, entry = fmean(scores[word] for word in guessed), candidates[max(guessed, key=scores.__getitem__)]
                spans.append(Likeness(span.start, span.end, span.of(text), score, self.lexicon[entry], entry))
            else:
                spans += its_hits
        return Judgement(spans, 1.0 if hits else max((scores[word] for word in candidates), default=0.0))

    def save(self, folder: Path, data: str) -> None:
        """Of the user's texts it keeps only vectors. The network is copied, so that a later one changes nothing."""
        weights = self.network.state_dict() | self.whitening._asdict()
        for number, kind in enumerate(self.kinds):
            weights |= {f"{number}.{name}": tensor for name, tensor in kind.keys._asdict().items()}
        keys = {
            "data": data,
            "method": FEW_SHOT,
            "threshold": self.threshold,
            "kinds": [{"entries": kind.entries, "cut": kind.cut} for kind in self.kinds],
            "trained_entries": list(self.lexicon),
            "longest_passage": LONGEST,
            "stop_words": sorted(self.stop_words),
        }
        contents = save({name: tensor.contiguous() for name, tensor in weights.items()})
        write_folder(folder, keys | encoder_keys(self.encoder), self.lexicon, contents)


def open_few_shot(saved: SavedModel, lexicon: Lexicon, device: str) -> FewShotModel:
    """A kind stays while the `lexicon` holds half of its entries. New entries make kinds of their own.

    The folder holds none of the user's texts, so those are learnt on the kit's own sentences.
    """
    config, encoder, network = saved.config, open_encoder(saved, device), FewShotGCN()
    weights = {name: torch.tensor(weight) for name, weight in saved.weights.items()}
    kinds, settled = [], set(config.trained_entries)
    with explained(f"{saved.folder / WEIGHTS} does not fit the model that {CONFIG} describes", LookupError):
        network.load_state_dict({name: weights[name] for name in network.state_dict()})
        whitening = Whitening(*(weights[name] for name in Whitening._fields))
        for number, kind in enumerate(config.kinds):
            keys = Keys(*(weights[f"{number}.{name}"] for name in Keys._fields))
            listed = [entry for entry in kind.entries if entry in lexicon]
            if 2 * len(listed) >= len(kind.entries):
                is_listed = torch.tensor([entry in lexicon for entry in kind.entries])
                kinds.append(Kind(listed, keys._replace(entries=keys.entries[is_listed]), kind.cut))
            else:
                settled -= set(kind.entries)
    new = {entry: category for entry, category in lexicon.items() if entry not in settled}
    if len(new) >= FEWEST_ENTRIES:
        kinds += learn_kinds(new, read_pile(own_sentences(), encoder, whitening), network, name="the new list")
    return FewShotModel(lexicon, kinds, network, whitening, encoder, config.threshold, frozenset(config.stop_words))
