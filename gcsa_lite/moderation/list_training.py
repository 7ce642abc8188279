"""Fitting `gcsa-fewshot` to a word list and unlabelled texts. Any labels only choose the threshold."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gcsa_lite.errors import log
from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.few_shot import SHIPPED_WEIGHTS, load_network
from gcsa_lite.model.folder import refuse_if_it_has_learnt
from gcsa_lite.model.guessing import FewShotModel
from gcsa_lite.model.kinds import learn_kinds, own_sentences, read_pile
from gcsa_lite.model.passages import cut
from gcsa_lite.moderation.detector import Detector
from gcsa_lite.progress import batches_of
from gcsa_lite.resources import sha256
from gcsa_lite.text.spans import Document, WholeText, label_of
from gcsa_lite.text.words import Lexicon, fold
from gcsa_lite.training.datasets import Dataset
from gcsa_lite.training.examples import is_sensitive_somewhere
from gcsa_lite.training.metrics import THRESHOLDS, f1

LAYERS = 8  # seven lose a point of F1 on dev, and nine to twelve gain less than one
# The first bounds the time and the memory. With fewer than the second, whitening would learn the pile by heart.
MOST_CHARACTERS, FEWEST_CHARACTERS = 200_000, 10_000
FEWEST_LABELS = 10
# A word that is guessed in fewer of its texts, as 味道 (taste) is for spoilt food, would be a bad entry.
LOWEST_GUESSED_SHARE = 1 / 3
# A guess without its brackets, and cut at any comma.
_NAME = re.compile(r"\w+(?:[ :·.&'-]\w+)*")


def passages_of(texts: Sequence[str], lexicon: Lexicon) -> tuple[list[str], list[str]]:
    """All that are distinct, and a sample. Their hashes choose it, so that another list finds its vectors kept."""
    find_entries = Matcher(lexicon).find_all
    passages = sorted({place.of(text) for text in texts for place in cut(text, find_entries)}, key=sha256)
    return passages, next(batches_of(passages, len, MOST_CHARACTERS), [])


def learn_list(
    texts: Sequence[str], lexicon: Lexicon, encoder_name: str, device: str, weights: str | Path | None = None
) -> tuple[FewShotModel, list[str]]:
    """The model, and the passages of its pile."""
    encoder, network = Encoder(encoder_name, LAYERS, device), load_network(weights or SHIPPED_WEIGHTS)
    passages, sample = passages_of(texts, lexicon)
    if len(sample) < len(passages):
        log.info("reading a random %d of the %d distinct lines, and some that hold entries", len(sample), len(passages))
    present = {match.entry for found in Matcher(lexicon).find_in(passages) for match in found}
    log.info("%d of the %d entries stand in these texts.", len(present), len(lexicon))
    if not present:
        log.warning("Warning: if these texts hold no word of the list's kind, every guess will be wrong.")
    filled = sample if sum(map(len, sample)) >= FEWEST_CHARACTERS else [*sample, *own_sentences()]
    pile = read_pile(filled, encoder)
    kinds = learn_kinds(lexicon, pile, network, passages[len(sample) :])
    return FewShotModel(lexicon, kinds, network, pile.whitening, encoder, cache=True), sample


def best_guesses(detector: Detector, texts: Sequence[str], top: int) -> list[tuple[str, float, int, str]]:
    """Each with its best score, the number of texts that hold it, and the text of that score."""
    guesses, entries = defaultdict(list), "\n".join(map(fold, detector.search.lexicon))
    for text, spans in zip(texts, detector.detect(texts), strict=True):
        for span in spans:
            for word in _NAME.findall(fold(span.text)) if span.is_guess else ():
                guesses[word].append((round(span.score, 4), text))
    holders = Counter(word for found in Matcher(guesses).find_in(texts) for word in {match.entry for match in found})
    best: list[tuple[str, float, int, str]] = []
    for word in sorted(guesses, key=lambda word: (max(guesses[word]), word), reverse=True):
        # Part of an entry, or a phrase around a better guess, would add nothing to the list.
        is_new = len(word) > 1 and word not in entries and not any(better in word for better, *_ in best)
        if is_new and len(best) < top and len(guesses[word]) >= LOWEST_GUESSED_SHARE * holders[word]:
            score, example = max(guesses[word])
            best.append((word, score, holders[word], example))
    return best


def save_few_shot(dataset: Dataset, out: Path, encoder_name: str, device: str, weights: str | Path | None) -> Path:
    texts = [document.text for document in dataset.train]
    model, sample = learn_list(texts, dataset.lexicon, encoder_name, device, weights)
    if model.kinds:
        _choose_threshold(model, dataset.dev or dataset.train)
        guesses = " ".join(word for word, *_ in best_guesses(Detector(model), sample, 10)) or "none"
        log.info("Its first guesses: %s. If they are not your kind of word, change the list.", guesses)
    else:
        refuse_if_it_has_learnt(out)
    model.save(out, dataset.name)
    log.info("Saved the model in %s", out)
    return out


def _choose_threshold(model: FewShotModel, documents: Sequence[Document]) -> None:
    """By F1 over characters if enough words are labelled, and else over whole texts."""
    if sum(bool(text.spans) for text in documents) >= FEWEST_LABELS:
        documents = [text for text in documents if not is_sensitive_somewhere(text)]
    else:
        documents = [WholeText(text.id, text.text, label=label_of(text)) for text in documents]
    labelled = sorted((text for text in documents if label_of(text) is not None), key=lambda text: sha256(text.text))
    if not (labelled := next(batches_of(labelled, lambda text: len(text.text), MOST_CHARACTERS), [])):
        return
    judged = model.judge_at([*THRESHOLDS, 0.99], [text.text for text in labelled])
    if not any(text.spans for text in labelled):
        labels, scores = np.array(list(map(label_of, labelled))), np.array([score for _, score in judged[0.5]])
        if min(labels.sum(), (~labels).sum()) < FEWEST_LABELS:
            log.warning("Warning: the labels are not used. A threshold needs %d of each, 1 and 0.", FEWEST_LABELS)
            return
        if scores[labels].mean() <= scores[~labels].mean():
            log.warning("Warning: the labels are not used, since the texts labelled 0 are more like your list.")
            return
    model.threshold = max(judged, key=lambda level: f1(labelled, [spans for spans, _ in judged[level]]))
    log.info("The %d labelled texts choose the threshold %s.", len(labelled), model.threshold)
