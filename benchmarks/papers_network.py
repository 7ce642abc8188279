"""The paper's network as a rival of `gcsa-fewshot`. It learns from the same sentences and kinds, with random lists.

It has no way to cut without labels, so it gets the best threshold on the labels of dev. That is in its favour.
"""

import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from gcsa_lite import Detector
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.features import TextGraph
from gcsa_lite.model.few_shot import Words, read_words
from gcsa_lite.model.networks import PaperGCSA
from gcsa_lite.reproduction.trials import Answers
from gcsa_lite.text.spans import Document
from gcsa_lite.training.metrics import f1
from tools.train_few_shot import LIST_SIZES, NAMES, PARTS, cluener, draw_list, kinds_to_learn

STEPS, WORDS_A_STEP, RATE = 2500, 400, 1e-3


def as_chains(x: Tensor, text_of: Tensor) -> TextGraph:
    """The relation 0 is a word's loop, and 1 joins it to its neighbours."""
    loops, has_next = torch.arange(len(x)), torch.nonzero(text_of[:-1] == text_of[1:])[:, 0]
    edge_index = torch.stack([torch.cat([loops, has_next, has_next + 1]), torch.cat([loops, has_next + 1, has_next])])
    return TextGraph(x=x, edge_index=edge_index, edge_type=(edge_index[0] != edge_index[1]).long())


class PapersNetwork:
    """One for each seed. A word in a sentence and an entry that stands alone are standardised apart."""

    def __init__(self, encoder: Encoder, seeds: Sequence[int]) -> None:
        self.encoder, texts = encoder, [document.text for document in cluener(NAMES[0])]
        first, second = (read_words(texts[part], encoder) for part in PARTS)
        self.kinds = [(second, *kind) for kind in kinds_to_learn(first, second, *PARTS)]
        self.kinds += [(first, *kind) for kind in kinds_to_learn(second, first, *PARTS[::-1])]
        common = sorted({word for _, counts, _ in self.kinds for word in draw_list(counts, 200, random.Random(0))})
        self.alone = dict(zip(common, alone := encoder.entry_vectors(common), strict=True))
        self.of_words, self.of_entries = torch.std_mean(first.vectors, dim=0), torch.std_mean(alone, dim=0)
        self.networks = {seed: self._trained(seed) for seed in seeds}

    def _logits(self, network: PaperGCSA, words: Words, entries: Tensor, rows: slice = slice(None)) -> Tensor:
        x = (words.vectors[rows] - self.of_words[1]) / self.of_words[0]
        return network(as_chains(x, words.text_of[rows]), (entries - self.of_entries[1]) / self.of_entries[0])

    def _trained(self, seed: int) -> PaperGCSA:
        torch.manual_seed(seed)
        rng, network = random.Random(seed), PaperGCSA(self.encoder.size, relations=2, bias=True)
        optimiser = torch.optim.AdamW(network.parameters(), lr=RATE)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, STEPS)
        for words, counts, y in rng.choices(self.kinds, k=STEPS):
            entries, start = draw_list(counts, rng.choice(LIST_SIZES), rng), rng.randrange(len(y) - WORDS_A_STEP)
            rows = slice(start, start + WORDS_A_STEP)
            logits = self._logits(network, words, torch.stack([self.alone[entry] for entry in entries]), rows)
            unlisted = torch.tensor([form not in entries for form in words.forms[rows]])
            optimiser.zero_grad()
            binary_cross_entropy_with_logits(logits[unlisted], y[rows][unlisted].float()).backward()
            optimiser.step()
            schedule.step()
        return network.eval().requires_grad_(False)

    def f1_by_seed(self, entries: list[str], dev: Sequence[Document], test: Sequence[Document]) -> dict[int, float]:
        """Lookup's hits are always kept, as they are for the other methods."""
        on_dev, on_test = (read_words([document.text for document in split], self.encoder) for split in (dev, test))
        answers = Answers.in_characters(on_dev, [document.spans for document in dev])
        keys, hits = self.encoder.entry_vectors(entries), Detector.from_lexicon(entries).detect(on_test.texts)
        listed, result = on_dev.listed(entries), {}
        for seed, network in self.networks.items():
            logits = self._logits(network, on_dev, keys)
            cut = answers.best(logits.masked_fill(listed, logits.max() + 1)).threshold
            flags = iter((self._logits(network, on_test, keys) >= cut).tolist())
            guesses = [[word for word in words if next(flags)] for words in on_test.spans]
            result[seed] = f1(test, [[*its, *more] for its, more in zip(hits, guesses, strict=True)])
        return result
