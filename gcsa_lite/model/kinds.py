"""What `gcsa-fewshot` learns of a list from unlabelled texts, the pile: its keys, and where its kind of word ends."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize
from torch_geometric.utils import scatter

from gcsa_lite.errors import log
from gcsa_lite.files.texts import read_texts
from gcsa_lite.lookup.matcher import Matcher
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.few_shot import FewShotGCN, Keys, Whitening, Words, read_words
from gcsa_lite.progress import batches_of
from gcsa_lite.resources import BUNDLED_DATA, sha256
from gcsa_lite.text.spans import Span
from gcsa_lite.text.words import Lexicon, bundled_words, word_counts

# Of a longer list, so many entries stand for the rest. They share so many characters of text.
FEWEST_ENTRIES, MOST_ENTRIES, CHARACTERS_OF_USES = 3, 200, 40_000
PLANTINGS, PLANTED_CONTEXT, NEIGHBOURS, FOLDS = 2, 20, 300, 5
# The rest were chosen on dev. A low mean logit is partly the fault of a few odd entries, so the cut follows it in part.
CUT_SLOPE, CUT_SHIFT, CUT_FOR_COVERAGE = 0.6, -0.3, 2
PLANTED_EXCESS = 1.5  # planted entries are all a little out of place, and so score higher than real uses do
# A list has no kind below this mean logit, or if it stands out from unrelated words by fewer standard deviations.
LOWEST_MEAN_LOGIT, FROM_EVERYDAY_WORDS, FROM_RARE_WORDS = -3.0, 2.5, 1.3
# Everyday things, such as tableware, stand out less. If the texts clearly show their kind, this share is enough.
CLEAR_MEAN_LOGIT, LENIENCE = 1.2, 0.72


class Kind(NamedTuple):
    """`entries` are those that have keys. A word is of this kind if its logit reaches the `cut`."""

    entries: list[str]
    keys: Keys
    cut: float


class Pile(NamedTuple):
    words: Words
    whitening: Whitening
    encoder: Encoder

    def read(self, texts: Sequence[str]) -> Words:
        return self.whitening.apply(read_words(texts, self.encoder))


def read_pile(texts: Sequence[str], encoder: Encoder, whitening: Whitening | None = None) -> Pile:
    words = read_words(texts, encoder)
    whitening = whitening or Whitening.of(words.vectors)
    return Pile(whitening.apply(words), whitening, encoder)


def own_sentences() -> list[str]:
    """Synthetic ones. They fill up a small pile, and stand in for a missing one."""
    files = ("examples/reviews.txt", "sample/kinds.jsonl", "sample/train.jsonl")
    return [document.text for file in files for document in read_texts(BUNDLED_DATA / file)]


class Use(NamedTuple):
    """A place where an entry stands."""

    text: str
    span: Span


def found_uses(entries: Sequence[str], texts: Sequence[str]) -> dict[str, list[Use]]:
    """Of the entries that stand for the list. Those that the `texts` hold come first, and the rest have no use."""
    found = defaultdict(list)
    for text, matches in zip(texts, Matcher(entries).find_in(texts), strict=True):
        for match in matches:
            found[match.entry].append(Use(text, match))
    chosen = list(dict.fromkeys([*found, *sorted(entries, key=sha256)]))[:MOST_ENTRIES]
    room = CHARACTERS_OF_USES // len(chosen)
    return {entry: next(batches_of(found[entry], lambda use: len(use.text), room), []) for entry in chosen}


def planted_uses(entry: str, pile: Pile) -> list[Use]:
    """BERT reads a word best in a sentence. So the entry takes the place of the pile's words that are nearest to it."""
    alone = (pile.encoder.entry_vectors([entry])[0] - pile.whitening.mean) @ pile.whitening.matrix
    words, uses = pile.words, []
    for row in (words.vectors @ alone).topk(PLANTINGS).indices:
        number = int(words.text_of[row])
        text, word = words.texts[number], words.spans[number][row - (words.text_of < number).sum()]
        before, after = text[: word.start][-PLANTED_CONTEXT:], text[word.end :][:PLANTED_CONTEXT]
        uses.append(Use(before + entry + after, Span(len(before), len(before) + len(entry))))
    return uses


class Examples:
    """The entries' uses as words, with a text for each use. `share` [words] is each word's part in its text's use."""

    def __init__(self, uses: dict[str, list[Use]], pile: Pile) -> None:
        by_entry = [found or planted_uses(entry, pile) for entry, found in uses.items()]
        every = [use for of_entry in by_entry for use in of_entry]
        self.entry_of = torch.repeat_interleave(torch.tensor([len(of_entry) for of_entry in by_entry]))
        self.words = pile.read([use.text for use in every])
        overlaps = [
            max(0.0, min(word.end, use.span.end) - max(word.start, use.span.start)) / len(use.span)
            for use, words in zip(every, self.words.spans, strict=True)
            for word in words
        ]
        self.share = torch.tensor(overlaps)

    def by_entry(self, by_word: Tensor) -> Tensor:
        """[words, ...] → [entries, ...]: summed over each use's text, and averaged over each entry's uses."""
        return scatter(scatter(by_word, self.words.text_of), self.entry_of, reduce="mean")

    def logits(self, score: Callable[[Words, Keys], Tensor], keys: Keys, kept: Tensor) -> Tensor:
        """[entries]: the mean `score` of each entry's uses, when the list has only the `kept` entries."""
        return self.by_entry(self.share * score(self.words, keys._replace(entries=keys.entries[kept])))

    def entry_keys(self) -> Tensor:
        inside, text_of = self.share > 0, self.words.text_of
        before = ~inside & inside.roll(-1) & (text_of == text_of.roll(-1))
        after = ~inside & inside.roll(1) & (text_of == text_of.roll(1))
        views = [self.by_entry(weights[:, None] * self.words.vectors) for weights in (self.share, before, after)]
        texts = scatter(self.words.text_vectors, self.entry_of, reduce="mean")
        return normalize(torch.stack([*views, texts], dim=1), dim=2)


def with_neighbours(entry_keys: Tensor, words: Words, unlisted: Tensor) -> Keys:
    """A word's likeness is its mean over all its uses. One more use, of likeness 0, holds back the rare words."""
    numbers = {form: number for number, form in enumerate(dict.fromkeys(words.forms))}
    form_of = torch.tensor([numbers[form] for form in words.forms])
    cosines = words.vectors @ normalize(entry_keys[:, 0].mean(dim=0), dim=0)
    likeness = scatter(cosines * unlisted, form_of) / (scatter(unlisted.float(), form_of) + 1)
    best = likeness.topk(min(NEIGHBOURS, len(likeness)))
    vectors = [words.vectors[unlisted & (form_of == form)].sum(dim=0) for form in best.indices]
    return Keys(entry_keys, normalize(torch.stack(vectors)), best.values)


def learn_keys(entries: Sequence[str], pile: Pile, uses: dict[str, list[Use]] | None = None) -> tuple[Examples, Keys]:
    """By default, from the entries' uses in the pile."""
    examples = Examples(uses or found_uses(entries, pile.words.texts), pile)
    return examples, with_neighbours(examples.entry_keys(), pile.words, ~pile.words.listed(entries))


def left_out_logits(logits_with: Callable[[Tensor], Tensor], count: int) -> Tensor:
    """[entries]: what each scores when the list lacks it. `logits_with` is given a mask of the entries that stay."""
    logits, fold_of = torch.zeros(count), torch.arange(count) % FOLDS
    for fold in fold_of.unique():
        left_out = fold_of == fold
        logits[left_out] = logits_with(~left_out)[left_out]
    return logits


def distinctness(entries: Sequence[str], encoder: Encoder) -> float:
    """Of the entries when each is read alone. From 1 up, they are more alike than everyday words, or rare ones, are."""
    rare_words = [word for word, count in word_counts().items() if len(word) > 1 and count >= 20][::600]
    listed, everyday, rare = map(encoder.entry_vectors, (entries, sorted(bundled_words("unrelated_words")), rare_words))
    return min(_deviations(listed, everyday) / FROM_EVERYDAY_WORDS, _deviations(listed, rare) / FROM_RARE_WORDS)


def _deviations(listed: Tensor, unrelated: Tensor) -> float:
    """How much nearer a left-out entry is to the rest than the `unrelated` words are, in their standard deviations."""
    listed, unrelated = (normalize((x - unrelated.mean(dim=0)) / unrelated.std(dim=0)) for x in (listed, unrelated))
    rest = normalize(listed.sum(dim=0) - listed)  # for each entry, the mean of the others
    of_entry, of_unrelated = (listed * rest).sum(dim=1), rest @ unrelated.T
    return float(((of_entry - of_unrelated.mean(dim=1)) / of_unrelated.std(dim=1)).mean())


def learn_kinds(
    lexicon: Lexicon, pile: Pile, network: FewShotGCN, other_texts: Sequence[str] = (), name: str = "the list"
) -> list[Kind]:
    """One for each category that has a kind. `other_texts` are searched for uses of the entries, after the pile."""
    categories, kinds, texts = defaultdict(list), [], [*pile.words.texts, *other_texts]
    for entry, category in lexicon.items():
        categories[f"the category {category}" if category else name].append(entry)
    for category, entries in categories.items():
        try:
            kinds.append(_learn_kind(entries, texts, pile, network, category))
        except _NoKind as reason:
            log.warning("Warning: only lookup is used for %s, so there are no guesses. %s", category, reason)
    return kinds


class _NoKind(Exception):
    pass


def _learn_kind(entries: list[str], texts: Sequence[str], pile: Pile, network: FewShotGCN, name: str) -> Kind:
    if len(entries) < FEWEST_ENTRIES:
        raise _NoKind(f"A kind of word needs at least {FEWEST_ENTRIES} entries.")
    uses = found_uses(entries, texts)
    (examples, keys), listed = learn_keys(entries, pile, uses), pile.words.listed(entries)
    logits = left_out_logits(partial(examples.logits, network.logits, keys), len(uses))
    if distinctness(list(uses), pile.encoder) < (LENIENCE if logits.mean() >= CLEAR_MEAN_LOGIT else 1):
        raise _NoKind("The entries are hardly more alike than unrelated words. Are they code words, or of many kinds?")
    if logits.mean() < LOWEST_MEAN_LOGIT:
        raise _NoKind("These texts do not use the entries as one kind: those that were left out were not found again.")
    is_planted = torch.tensor([not found for found in uses.values()])
    cut = CUT_SLOPE * float((logits - PLANTED_EXCESS * is_planted).mean()) + CUT_SHIFT
    # Where the list already finds most of its kind, fewer of the guesses are right, so they must be surer.
    coverage = listed.sum() / (listed | (network.logits(pile.words, keys) >= cut)).sum().clamp_min(1)
    cut += CUT_FOR_COVERAGE * float(coverage) ** 2
    log.info("Testing %s: %d of %d left-out entries were found again.", name, (logits >= cut).sum(), len(uses))
    return Kind(list(uses), keys, cut)
