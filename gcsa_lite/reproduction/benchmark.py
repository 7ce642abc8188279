"""The other experiments: on the benchmark's own split, on the detector and its parser, and on the word tree."""

import pickle
import random
import timeit
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from gcsa_lite.lookup.automata import DFA
from gcsa_lite.model.features import Features
from gcsa_lite.model.folder import WEIGHTS, SavedModel, read_keys, write_folder
from gcsa_lite.model.networks import variant
from gcsa_lite.model.pipeline import open_model, save_model
from gcsa_lite.moderation.comments import chnci_comments, cold_comments
from gcsa_lite.moderation.recipes import train_detector
from gcsa_lite.reproduction import counting
from gcsa_lite.reproduction.counting import Counts, Measures, measures, share_flagged, span_counts
from gcsa_lite.reproduction.planting import split_articles
from gcsa_lite.reproduction.protocol import AS_WE_READ_IT, LOOKUPS, WITH_THRESHOLD, runs_of
from gcsa_lite.reproduction.runs import Run, Study, Test, cached, do_side_by_side
from gcsa_lite.text.parsing import Parser, installed_parsers
from gcsa_lite.text.spans import Document, Found, WholeText
from gcsa_lite.text.words import Lexicon, make_lexicon, word_counts
from gcsa_lite.training.examples import DISGUISES, disguise
from gcsa_lite.training.metrics import labelled_words
from gcsa_lite.training.models import fingerprint

SIZES = (1_000, 3_000, 10_000, 30_000, 100_000, 300_000)
COSTS = ("megabytes", "build_seconds", "scan_seconds")
_SCANNED_CHARACTERS = 100_000


def run_benchmark(study: Study, methods: Sequence[str] = (), seeds: Sequence[int] = ()) -> None:
    """By default, each method as it stands, with the profile's first seed. No verdict rests on these."""
    study.run(runs_of("benchmark", study.benchmark, seeds or study.sizes.seeds[:1], methods))


def run_steps(study: Study) -> None:
    """From the paper to `gcsa`. Each step keeps those before it, and the first two are one network read in two ways."""
    study.run(runs_of("steps", study.task, study.sizes.seeds[:1]))
    for key in [key for key in study.measures if key.method == f"{WITH_THRESHOLD} argmax"]:
        study.measures[key._replace(method=AS_WE_READ_IT)] = study.measures.pop(key)


def run_detector(study: Study) -> None:
    """The detector that `gcsa train` makes: on the benchmark, with an edited lexicon, in disguise, and on other data.

    Later seeds take only the benchmark. The first is left in `detector`, under the study's folder.
    """
    key = fingerprint(study.dataset, study.settings, study.sizes, study.benchmark.key)
    first, *later = study.sizes.seeds

    def measure(seed: int) -> Measures:
        return cached(study.out_dir, f"{key}-{seed}", f"detector, seed {seed}", partial(_train_and_test, study, seed))

    study.measures |= measure(first)  # alone, as it encodes the texts
    if study.workers > 1 and later:
        do_side_by_side([partial(measure, seed) for seed in later], study.workers)
    for seed in later:
        study.measures |= measure(seed)
    kept = study.out_dir / "steps" / f"{key}-{first}.model"
    write_folder(study.out_dir / "detector", read_keys(kept), SavedModel(kept).lexicon(), (kept / WEIGHTS).read_bytes())


def _train_and_test(study: Study, seed: int, checkpoints: Path) -> Measures:
    dataset = replace(study.task.dataset, hints=study.dataset.hints)
    model = train_detector(dataset, replace(study.settings, seed=seed), checkpoints)
    # It is tested as saved and loaded, which is how users get it.
    save_model(model, folder := checkpoints.with_suffix(".model"))
    loaded = open_model(SavedModel(folder), model.lexicon, device=study.settings.device)

    def with_model(lexicon: Lexicon, texts: Sequence[str]) -> Found:
        features = Features(loaded.features.config, loaded.features.encoder, loaded.features.parser, lexicon)
        return replace(loaded, features=features).detect(texts, cache=True)

    result, is_first = Measures(), seed == study.sizes.seeds[0]
    for method, search in ((LOOKUPS if is_first else {}) | {"detector": with_model}).items():
        lexicon = model.lexicon if method == "detector" else study.dataset.lexicon
        for experiment, test in islice(_detectors_tests(study, lexicon), None if is_first else 1):
            result |= test.of_search(search, experiment, method)
    return {key._replace(seed=seed): counts for key, counts in result.items()}


def _detectors_tests(study: Study, lexicon: Lexicon) -> Iterator[tuple[str, Test]]:
    """The sample profile has no other data."""
    dataset, [usual] = study.dataset, study.benchmark.tests
    unseen = sorted(labelled_words(dataset.test) - dataset.known_words)
    yield "benchmark", usual._replace(lexicon=lexicon)
    yield "edited", usual._replace(lexicon=make_lexicon([*lexicon, *unseen]))
    for kind in DISGUISES:
        rng = random.Random(0)
        disguised = [disguise(document, kind, rng) for document in study.task.dataset.test if document.spans]
        yield "disguised recall", Test(disguised, partial(_recall_named, kind), lexicon)
    if study.sizes.is_public:
        comments = cold_comments("test", (*dataset.train, *dataset.dev, *dataset.test))
        yield "cold", Test(list(islice(comments, study.sizes.comments)), _cold_counts, lexicon)
        articles = split_articles(dataset)["test"][: study.sizes.articles]
        yield "news", Test([Document("", text) for text in articles], counting.alarm_counts, lexicon)
        everyday = [Document("", text) for text in chnci_comments("test")]
        yield "everyday", Test(everyday, lambda _, found: {"flagged": share_flagged(found)}, lexicon)


def _recall_named(name: str, documents: Sequence[Document], found: Found) -> dict[str, Counts]:
    return {name: span_counts(documents, found)["recall"]}


def _cold_counts(comments: Sequence[WholeText], found: Found) -> dict[str, Counts]:
    """COLD labels whole comments, so a comment counts as flagged if any word is."""
    counts = {}
    for topic in ("all", *sorted({str(comment.kind) for comment in comments})):
        on_topic = [(text, spans) for text, spans in zip(comments, found, strict=True) if topic in ("all", text.kind)]
        for name, offensive in (("offensive_flagged", True), ("safe_flagged", False)):
            counts[f"{name}_{topic}"] = share_flagged([spans for text, spans in on_topic if text.label == offensive])
    return counts


def run_parsers(study: Study) -> None:
    """For each other parser: train `gcsa` on its trees, and give them to the detector without training it again.

    `run_detector` must have run. A method's first word here is the benchmark's method that it is compared with.
    """
    saved = SavedModel(study.out_dir / "detector")

    def switched(parser: Parser, _: Lexicon, texts: Sequence[str]) -> Found:
        model = open_model(saved, saved.lexicon(), device=study.settings.device)
        model.features.parser = parser
        return model.detect(texts, cache=True)

    for label, parser in installed_parsers().items():
        # Training on chains is one of the ablations.
        if parser.name not in ("chain", study.task.parser.name):
            task, name = replace(study.benchmark, parser=parser), f"gcsa retrained with {label}"
            study.run(Run("parsers", name, variant("gcsa"), task, seed) for seed in study.sizes.seeds)
        if parser.name != saved.config.parser:
            study.run([Run("parsers", f"detector switched to {label}", partial(switched, parser), study.benchmark)])


def run_growth(study: Study) -> None:
    """How the paper's word tree grows with its lexicon: in storage, and in the time to build and to scan."""
    articles = "\n".join(split_articles(study.dataset)["test"])
    text = (articles * (1 + _SCANNED_CHARACTERS // len(articles)))[:_SCANNED_CHARACTERS]
    work = partial(tree_growth, text, study.sizes.timings, [size for size in SIZES if size <= study.sizes.tree_entries])
    study.measures |= cached(study.out_dir, fingerprint(work), "tree growth", lambda _: work())


def tree_growth(text: str, rounds: int, sizes: Sequence[int]) -> Measures:
    """No list of sensitive words is this long, so each round draws its entries afresh from jieba's dictionary."""
    words, result = sorted(word for word in word_counts() if len(word) > 1), Measures()
    draws = (random.Random(number).sample(words, sizes[-1]) for number in range(rounds))
    by_round = [[_costs(entries[:size], text) for size in sizes] for entries in draws]
    for size, rows in zip(sizes, zip(*by_round, strict=True), strict=True):
        counts = {name: counting.counts_of([(row[name], 1) for row in rows]) for name in rows[0]}
        result |= measures("tree", "dfa", counts, size / sizes[-1])
    return result


def _costs(entries: list[str], text: str) -> dict[str, float]:
    dfa = DFA.from_entries(entries)
    return {
        "entries": len(entries),
        "states": len(dfa.states),
        "megabytes": len(pickle.dumps(dfa)) / 1e6,
        "build_seconds": timeit.timeit(partial(DFA.from_entries, entries), number=1),
        "scan_seconds": timeit.timeit(partial(dfa.find_all, text), number=1),
    }
