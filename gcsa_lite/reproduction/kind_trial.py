"""The trial that needs attention: the lexicon says which kind of name to find. It has no GCN."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise, starmap
from statistics import fmean

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.few_shot import read_words
from gcsa_lite.model.layers import LexiconAttention
from gcsa_lite.moderation.detector import Detector
from gcsa_lite.reproduction.counting import Key, Measures, single
from gcsa_lite.reproduction.runs import Study, cached
from gcsa_lite.reproduction.trials import METRICS, Answers, load_kinds, train_to_best, trained_and_new
from gcsa_lite.text.spans import Document
from gcsa_lite.training.metrics import f1
from gcsa_lite.training.models import fingerprint

_NAMES, _ENTRIES = 150, 30
# From the words' vectors and the entries' to a logit for each word.
Reader = Callable[[Tensor, Tensor], Tensor]


class _NoAttention(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.output = nn.Sequential(nn.Linear(size, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, x: Tensor, keys: Tensor) -> Tensor:
        return self.output(x).squeeze(1)


class _WithAttention(nn.Module):
    """With a `width`, a learned matrix comes first."""

    def __init__(self, size: int, width: int = 0) -> None:
        super().__init__()
        self.project = nn.Linear(size, width) if width else nn.Identity()
        self.attention = LexiconAttention(width or size, null_entry=False)
        self.output = nn.Linear(3 * (width or size), 1)

    def forward(self, x: Tensor, keys: Tensor) -> Tensor:
        h = self.project(x)
        r, _ = self.attention(h, self.project(keys))
        return self.output(torch.cat([h, r, h * r], dim=1)).squeeze(1)


_NETWORKS: dict[str, Callable[[int], nn.Module]] = {
    "no attention": _NoAttention,
    "gcsa-sigmoid": _WithAttention,
    "projected": partial(_WithAttention, width=128),
}


def run_kinds(study: Study) -> None:
    """Each network trains on six kinds, and is tested on those and on three new ones. Dev gives each its threshold."""
    real, encoder, seeds = study.sizes.is_public, study.task.encoder, study.sizes.seeds
    key = fingerprint("kinds", real, encoder.cache_key, seeds)
    study.measures |= cached(study.out_dir, key, "kinds of names", lambda _: _KindTrial(real, encoder).run(seeds))


class _KindTrial:
    def __init__(self, real: bool, encoder: Encoder) -> None:
        self.splits, self.batch_size = load_kinds(real), 16 if real else 8
        self.trained, self.new = trained_and_new(self.splits["train"])
        self.x, self.answers, self.names = {}, {}, {}
        for split, sentences in self.splits.items():
            words = read_words([sentence.text for sentence in sentences], encoder)
            self.x[split] = words.vectors
            for kind in self.trained + self.new:
                self.answers[split, kind] = Answers.in_characters(words, [s.spans.get(kind, []) for s in sentences])
        for kind in self.trained + self.new:
            found = sorted({span.of(s.text) for s in self.splits["train"] for span in s.spans.get(kind, [])})
            self.names[kind] = random.Random(0).sample(found, min(_NAMES, len(found)))
        # A name that stands alone has another sort of vector than a word in a sentence, so each is standardised apart.
        alone = encoder.entry_vectors(every := sorted({name for names in self.names.values() for name in names}))
        self.key_of = dict(zip(every, (alone - alone.mean(0)) / alone.std(0), strict=True))
        mean, deviation = self.x["train"].mean(0), self.x["train"].std(0)
        self.x = {split: x.sub_(mean).div_(deviation) for split, x in self.x.items()}

    def run(self, seeds: Sequence[int]) -> Measures:
        result = Measures()
        for seed in seeds:
            readers = {method: self._trained(make, seed) for method, make in _NETWORKS.items()}
            readers["cosine"] = lambda x, keys: torch.cosine_similarity(x, keys.mean(dim=0, keepdim=True))
            tests = {"lookup": self._lookup} | {name: partial(self._test, reader) for name, reader in readers.items()}
            for method, test in tests.items():
                for experiment, kinds in (("kinds", self.trained), ("new kinds", self.new)):
                    means = zip(METRICS, np.mean([test(kind, seed) for kind in kinds], axis=0), strict=True)
                    result |= {Key(experiment, method, 1.0, seed, metric): single(mean) for metric, mean in means}
        return result

    def _lexicon(self, kind: str, seed: float, without: str = "") -> list[str]:
        allowed = [name for name in self.names[kind] if name not in without] or self.names[kind]
        return random.Random(seed).sample(allowed, min(_ENTRIES, len(allowed)))

    def _logits(self, reader: Reader, x: Tensor, lexicon: list[str]) -> Tensor:
        return reader(x, torch.stack([self.key_of[name] for name in lexicon]))

    def _trained(self, make: Callable[[int], nn.Module], seed: int) -> Reader:
        torch.manual_seed(seed)
        rng, network, sentences = random.Random(seed), make(self.x["train"].shape[1]), self.splits["train"]
        text_of = self.answers["train", self.new[0]].text_of
        rows_of = torch.arange(len(text_of)).split(text_of.bincount().tolist())

        def losses() -> Iterator[Tensor]:
            for batch in torch.randperm(len(sentences)).split(self.batch_size):
                kind, rows = rng.choice(self.trained), torch.cat([rows_of[number] for number in batch])
                # With a name of the batch in its lexicon, the network could learn to be lookup.
                lexicon = self._lexicon(kind, rng.random(), " ".join(sentences[number].text for number in batch))
                labelled, lengths, _ = self.answers["train", kind]
                y = (2 * labelled[rows] >= lengths[rows]).float()
                yield binary_cross_entropy_with_logits(self._logits(network, self.x["train"][rows], lexicon), y)

        def dev_f1() -> float:
            logits = {kind: self._logits(network, self.x["dev"], self._lexicon(kind, seed)) for kind in self.trained}
            return fmean(self.answers["dev", kind].best(logits[kind]).f1 for kind in self.trained)

        train_to_best(network, losses, dev_f1, epochs=8, rate=2e-3)
        return network

    def _test(self, reader: Reader, kind: str, seed: int) -> list[float]:
        dev, test = (self._logits(reader, self.x[split], self._lexicon(kind, seed)) for split in ("dev", "test"))
        return list(self.answers["test", kind].scores(test >= self.answers["dev", kind].best(dev).threshold).values())

    def _lookup(self, kind: str, seed: int) -> list[float]:
        test = [Document(0, sentence.text, tuple(sentence.spans.get(kind, ()))) for sentence in self.splits["test"]]
        found = Detector.from_lexicon(self._lexicon(kind, seed)).detect([document.text for document in test])
        fifths = starmap(slice, pairwise(len(test) * number // 5 for number in range(6)))
        return [f1(test[part], found[part]) for part in (slice(None), *fifths)]
