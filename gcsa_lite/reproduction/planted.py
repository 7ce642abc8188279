"""The paper's Tables 2 to 5: every method on planted sentences, with lexicons of several sizes."""

from collections.abc import Callable, Collection, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from gcsa_lite.experiment.datasets import Dataset
from gcsa_lite.experiment.examples import THRESHOLDS, Examples, Split, make_examples
from gcsa_lite.experiment.training import train_on
from gcsa_lite.model.networks import word_scores
from gcsa_lite.reproduction.corpora import split_articles, word_pool
from gcsa_lite.reproduction.growth import tree_growth
from gcsa_lite.reproduction.methods import LOOKUPS, NEURAL, look_up, training_tallies
from gcsa_lite.reproduction.planting import Planted, PlantedText, plant
from gcsa_lite.reproduction.study import Study
from gcsa_lite.reproduction.tallies import Found, Measures, Tally, alarm_tallies, measures, single, tally, value
from gcsa_lite.text.spans import Document, half_covered

SHARES = (0.2, 0.4, 0.6, 0.8)
MAIN_SHARE = 0.8


@dataclass(frozen=True, repr=False)
class _Prepared:
    """`dev` and `test` have one split for each share. `train` and `untouched` have the main share's lexicon."""

    examples: Examples
    dev: dict[float, Split]
    test: dict[float, Split]
    train: Split
    untouched: Split


def accuracy(texts: Sequence[PlantedText], found: Found, leave_out: Collection[str] = ()) -> Tally:
    """The mean of two shares: planted words that are flagged, and decoys that are not."""
    words, decoys = [], []
    for text, spans in zip(texts, found, strict=True):
        caught = half_covered((span for span in text.spans if span.of(text.text) not in leave_out), spans)
        words.append((sum(caught), len(caught)))
        decoys.append((half_covered(text.decoys, spans).count(False), len(text.decoys)))
    return tally(words, decoys)


def top_1(split: Split, scores: Sequence[Sequence[float]]) -> Tally:
    """The paper's rule, on sentences with a planted word: whether the word that scores highest is part of it."""
    return tally(
        [
            (half_covered([parse.words[own.index(max(own))]], text.spans)[0], 1) if text.spans else (0, 0)
            for text, parse, own in zip(split.documents, split.parses, scores, strict=True)
        ]
    )


def run_planted(study: Study) -> None:
    articles, pool = split_articles(study.dataset), word_pool(study.dataset)
    planted, untouched = plant(articles, pool, study.sizes.sentences), articles["test"][: study.sizes.articles]
    for split, texts in planted.texts.items():
        counts = {
            "articles": len(articles[split]),
            "sentences": len(texts),
            "pool_words": len(planted.words[split]),
            "planted_words": sum(len(text.spans) for text in texts),
            "decoys": sum(len(text.decoys) for text in texts),
        }
        study.measures |= measures("set-up", split, {name: single(count) for name, count in counts.items()})
    study.step("tree growth", lambda _: tree_growth(planted, articles["test"]))
    for method in LOOKUPS:
        study.measures |= _test_lookup(method, planted, untouched)
    prepared = cache(partial(_prepare, study, planted, untouched))
    for method in NEURAL:
        for seed in study.sizes.seeds:
            work = partial(_train_and_test, study, planted, prepared, method, seed)
            study.step(f"planted, {method}, seed {seed}", work)


def _test_tallies(planted: Planted, found: Found, share: float) -> dict[str, Tally]:
    texts = planted.texts["test"]
    return {"accuracy": accuracy(texts, found), "outside_accuracy": accuracy(texts, found, planted.lexicon(share))}


def _test_lookup(method: str, planted: Planted, untouched: Sequence[str]) -> Measures:
    result = Measures()
    for share in SHARES:
        find = partial(look_up, method, planted.lexicon(share))
        tallies = _test_tallies(planted, find([text.text for text in planted.texts["test"]]), share)
        if share == MAIN_SHARE:
            tallies["train_accuracy"] = accuracy(planted.texts["train"], find([t.text for t in planted.texts["train"]]))
            tallies |= alarm_tallies(untouched, find(untouched))
        result |= measures("planted", method, tallies, share)
    return result


def _prepare(study: Study, planted: Planted, untouched: Sequence[str]) -> _Prepared:
    texts, test_words = planted.texts, set(planted.words["test"])
    lexicon = {word: None for word in planted.lexicon(MAIN_SHARE) if word not in test_words}
    dataset = Dataset("planted", [*texts["train"]], [*texts["dev"]], [], dict(lexicon), hide_own_labels=False)
    examples = make_examples(dataset, study.encoder, study.parser)

    def split(documents: Sequence[Document], share: float) -> Split:
        tagger = copy(examples.tagger)
        tagger.use_lexicon(planted.lexicon(share))
        return Split.of(documents, tagger)

    dev, test = ({share: split(texts[name], share) for share in SHARES} for name in ("dev", "test"))
    articles = [Document(number, text) for number, text in enumerate(untouched)]
    return _Prepared(examples, dev, test, split(texts["train"], MAIN_SHARE), split(articles, MAIN_SHARE))


def _train_and_test(
    study: Study, planted: Planted, prepared: Callable[[], _Prepared], method: str, seed: int, checkpoints: Path
) -> Measures:
    splits, result = prepared(), Measures()
    tagger, history = train_on(splits.examples, replace(study.settings, method=method, seed=seed), checkpoints)

    # Raw scores: `detect` flags any entry added after training, which would hide what the network has learnt.
    def scores(split: Split) -> list[list[float]]:
        return word_scores(tagger.network, split.graphs, split.entry_vectors)

    for share in SHARES:
        dev, test = splits.dev[share], splits.test[share]
        on_dev, on_test = scores(dev), scores(test)
        threshold = max(THRESHOLDS, key=lambda own: value(accuracy(planted.texts["dev"], dev.spans(on_dev, own))))
        tallies = _test_tallies(planted, test.spans(on_test, threshold), share) | {"top_1": top_1(test, on_test)}
        if share == MAIN_SHARE:
            train, news = (split.spans(scores(split), threshold) for split in (splits.train, splits.untouched))
            tallies["train_accuracy"] = accuracy(planted.texts["train"], train)
            tallies |= alarm_tallies([d.text for d in splits.untouched.documents], news) | training_tallies(history)
        result |= measures("planted", method, tallies, share, seed)
    return result
