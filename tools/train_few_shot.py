"""Usage: python -m tools.train_few_shot

Trains the network of `gcsa-fewshot`, and writes data/few_shot.safetensors. It takes about ten minutes on two cores,
nearly all of them BERT's. The sentences and the six kinds of names are CLUENER2020's (Xu and others, 2020).
"""

import json
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.few_shot import SHIPPED_WEIGHTS, FewShotGCN, Words, similarities
from gcsa_lite.model.kinds import learn_keys, read_pile
from gcsa_lite.resources import fetch
from gcsa_lite.text.spans import Document, Span
from gcsa_lite.text.words import word_classes

NAMES = ("address", "book", "company", "movie", "name", "organization")
# Kinds of single words, by jieba's tags: adjectives, idioms, adverbs, conjunctions, times, numbers and positions.
WORD_CLASSES = (("a", "ad", "an", "z"), ("i", "l"), ("d",), ("c",), ("t",), ("m", "mq"), ("f", "s"))
# The first 3,400 sentences are the benchmark's pile and dev. Each of these two parts is the pile of the other.
PARTS = (slice(3400, 5900), slice(5900, 8400))
LISTS_OF_NAMES, LISTS_OF_A_CLASS, LIST_SIZES = 5, 2, (8, 15, 30, 30)
STEPS, EPISODES_A_STEP, WORDS_AN_EPISODE = 2500, 10, 300


class Episode(NamedTuple):
    """Some texts as one random list sees them. Each field has a row for each word."""

    x: Tensor
    text_of: Tensor
    y: Tensor
    unlisted: Tensor


@cache
def cluener(kind: str, file: str = "train.json") -> list[Document]:
    """Only the names of this kind are labelled. The training file comes shuffled."""
    documents = []
    for number, line in enumerate((fetch("cluener") / file).read_text(encoding="utf-8").splitlines()):
        row = json.loads(line)
        spans = [Span(first, last + 1) for places in row["label"].get(kind, {}).values() for first, last in places]
        documents.append(Document(number, row["text"], tuple(spans)))
    if file == "train.json":
        random.Random(0).shuffle(documents)
    return documents


def labelled_counts(documents: Sequence[Document]) -> Counter[str]:
    return Counter(span.of(document.text) for document in documents for span in document.spans)


def draw_list(counts: Counter[str], size: int, rng: random.Random) -> list[str]:
    """From the 200 commonest words, since people list the words that they have met."""
    common = [word for word, _ in counts.most_common() if re.fullmatch(r"[\w《》]{2,}", word)][:200]
    return rng.sample(common, min(size, len(common)))


def kinds_to_learn(pile: Words, words: Words, pile_part: slice, part: slice) -> Iterator[tuple[Counter[str], Tensor]]:
    """For each list: the pile's words of its kind, and which of the other `words` are of that kind."""
    for kind in NAMES:
        y = words.covered([document.spans for document in cluener(kind)[part]])
        yield from [(labelled_counts(cluener(kind)[pile_part]), y)] * LISTS_OF_NAMES
    for tags in WORD_CLASSES:
        members = {word for word, tag in word_classes().items() if tag in tags and len(word) > 1}
        y = torch.tensor([form in members for form in words.forms])
        yield from [(Counter(form for form in pile.forms if form in members), y)] * LISTS_OF_A_CLASS


def make_episodes(encoder: Encoder) -> list[Episode]:
    rng, episodes, texts = random.Random(0), [], [document.text for document in cluener(NAMES[0])]
    for pile_part, part in (PARTS, PARTS[::-1]):
        pile = read_pile(texts[pile_part], encoder)
        words = pile.read(texts[part])
        for counts, y in kinds_to_learn(pile.words, words, pile_part, part):
            entries = draw_list(counts, rng.choice(LIST_SIZES), rng)
            _, keys = learn_keys(entries, pile)
            x = torch.cat([similarities(words, keys), words.facts], dim=1)
            episodes.append(Episode(x, words.text_of, y, ~words.listed(entries)))
    return episodes


def train_network(episodes: Sequence[Episode], seed: int = 0, design: type[FewShotGCN] = FewShotGCN) -> FewShotGCN:
    """Lookup finds the listed words, so only the others count in the loss."""
    torch.manual_seed(seed)
    rng, network = random.Random(seed), design()
    optimiser = torch.optim.AdamW(network.parameters(), lr=0.01, weight_decay=0.2)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, STEPS)
    for _ in range(STEPS):
        pieces = []
        for episode in rng.choices(episodes, k=EPISODES_A_STEP):
            start = rng.randrange(len(episode.y) - WORDS_AN_EPISODE)
            pieces.append([field[start : start + WORDS_AN_EPISODE] for field in episode])
        x, text_of, y, unlisted = map(torch.cat, zip(*pieces, strict=True))
        loss = binary_cross_entropy_with_logits(network(x, text_of)[unlisted], y[unlisted].float())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return network


if __name__ == "__main__":
    torch.use_deterministic_algorithms(True)
    credit = {"trained_on": "CLUENER2020 (Xu and others, 2020)"}
    save_file(train_network(make_episodes(Encoder())).state_dict(), SHIPPED_WEIGHTS, credit)
