"""Every method, and every ablation of `gcsa`, on labelled texts."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from gcsa_lite.experiment.examples import Examples, Split, make_examples
from gcsa_lite.experiment.training import train_on
from gcsa_lite.model.encoder import StaticEncoder
from gcsa_lite.model.gcsa import PARTS
from gcsa_lite.reproduction.methods import LOOKUPS, NEURAL, look_up, training_tallies
from gcsa_lite.reproduction.study import Study
from gcsa_lite.reproduction.tallies import Measures, measures, single, span_tallies
from gcsa_lite.text.parsing import Parser, load_parser
from gcsa_lite.text.trees import ROOT, Parse

OTHER_INPUTS = ("chain", "random tree", "static vectors")
ABLATIONS = (*(f"no {part}" for part in PARTS), *OTHER_INPUTS)

Prepared = Callable[[], tuple[Examples, Split]]


def run_benchmark(study: Study, methods: Sequence[str] = (*LOOKUPS, *NEURAL), seeds: Sequence[int] = ()) -> None:
    """By default, every method with each of the profile's seeds."""
    prepared = cache(partial(prepare, study, "gcsa"))
    for method in methods:
        if method in LOOKUPS:
            found = look_up(method, study.dataset.lexicon, [document.text for document in study.dataset.test])
            tallies = span_tallies(study.dataset.test, found, study.dataset.known_words)
            study.measures |= measures("benchmark", method, tallies)
            continue
        own = cache(partial(prepare, study, method)) if method in OTHER_INPUTS else prepared
        for seed in seeds or study.sizes.seeds:
            study.step(f"benchmark, {method}, seed {seed}", partial(train_and_test, study, own, method, seed))


def run_ablations(study: Study) -> None:
    run_benchmark(study, ("gcsa", *ABLATIONS))
    chains = study.parser.name == "chain" or (study.parser.name == "bundled" and study.sizes.is_public)
    study.measures |= measures("set-up", "parser", {"real_trees": single(not chains)})


def random_tree(tree: Parse) -> Parse:
    """The same words and labels. In a random order, each word hangs on a random one before it."""
    rng = random.Random(tree.text)
    order = rng.sample(range(len(tree.words)), len(tree.words))
    head_of = {word: order[rng.randrange(place)] if place else ROOT for place, word in enumerate(order)}
    labels = rng.sample(tree.relations, len(order))
    return replace(tree, heads=tuple(head_of[word] for word in range(len(order))), relations=tuple(labels))


def _parser(study: Study, method: str) -> Parser:
    if method == "random tree":
        return replace(study.parser, trees=lambda sentences: list(map(random_tree, study.parser.trees(sentences))))
    return load_parser("chain") if method == "chain" else study.parser


def prepare(study: Study, method: str, parser: Parser | None = None) -> tuple[Examples, Split]:
    static = method == "static vectors"
    encoder = StaticEncoder(study.settings.encoder, study.settings.device) if static else study.encoder
    # The public word lists are left out, since lookup is not given them.
    examples = make_examples(replace(study.dataset, hints=()), encoder, parser or _parser(study, method))
    return examples, Split.of(study.dataset.test, examples.tagger)


def train_and_test(study: Study, prepared: Prepared, method: str, seed: int, checkpoints: Path) -> Measures:
    examples, test = prepared()
    settings = replace(study.settings, method=method if method in NEURAL else "gcsa", seed=seed)
    without = tuple(part for part in PARTS if method == f"no {part}")
    tagger, history = train_on(examples, settings, checkpoints, without)
    thresholds = {method: tagger.threshold}
    if method == "gcsa-paper":
        # Its own rule must flag every sentence, so it is also given a threshold like the others.
        thresholds = {method: examples.dev.best_f1(tagger.scores(examples.dev.graphs))[1], f"{method} argmax": None}
    scores, result = tagger.scores(test.graphs), Measures()
    for name, threshold in thresholds.items():
        tallies = span_tallies(test.documents, test.spans(scores, threshold), study.dataset.known_words)
        result |= measures("benchmark", name, tallies | training_tallies(history), seed=seed)
    return result
