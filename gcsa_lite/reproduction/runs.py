"""A run is one method, with one seed, on one task. A study is all the runs of the reproduction. Results are kept."""

import json
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache, partial
from operator import call
from pathlib import Path
from secrets import token_hex
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils.data import DataLoader

from gcsa_lite.errors import GcsaError, log
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.features import FeatureConfig, Features
from gcsa_lite.model.networks import Method
from gcsa_lite.model.pipeline import Model
from gcsa_lite.reproduction.counting import Counts, Key, Measures, measures, single, span_counts
from gcsa_lite.resources import write_whole
from gcsa_lite.text.parsing import Parse, Parser, load_parser
from gcsa_lite.text.spans import Document, Found, Span, outside
from gcsa_lite.text.words import Lexicon
from gcsa_lite.training.datasets import SPLITS, Dataset, fetch_study_data, get_profile, load_dataset
from gcsa_lite.training.examples import Scored, Split, make_examples
from gcsa_lite.training.loop import best_epoch, load_checkpoint, save_checkpoint
from gcsa_lite.training.metrics import best_threshold, f1
from gcsa_lite.training.models import fingerprint, train_on
from gcsa_lite.training.settings import RATE, Settings

# A method that needs no training. It is given a lexicon and some texts.
Search = Callable[[Lexicon, Sequence[str]], Found]
# Each holds its own graphs, which take about 1 GB.
MOST_WORKERS = 4
_DRY_RUN_STEP = 5  # a dry run takes every fifth text
_SPEAKER_TAG = re.compile(r"(?:Weibo_text|User\d*):")  # as ToxiRewriteCN begins the lines of a conversation


class Test(NamedTuple):
    """`measure` counts what a method finds in `texts`, when it is given the `lexicon`, a `share` of the whole.

    A network gets the best threshold on dev with that lexicon, or with `argmax` picks each sentence's best word.
    """

    texts: Sequence[Document]
    measure: Callable[[Any, Found], dict[str, Counts]]
    lexicon: Lexicon
    share: float = 1.0
    argmax: bool = False

    def counts(self, found: Found) -> dict[str, Counts]:
        """A speaker's tag is no part of what anybody wrote. The entry "ex" must not match every "Weibo_text:"."""
        tags = ([Span(*tag.span()) for tag in _SPEAKER_TAG.finditer(document.text)] for document in self.texts)
        return self.measure(self.texts, list(map(outside, found, tags)))

    def of_search(self, search: Search, experiment: str = "", name: str = "") -> Measures:
        """A search has no scores, and so no best word."""
        found = search(self.lexicon, [document.text for document in self.texts])
        return {} if self.argmax else measures(experiment, name, self.counts(found), self.share)


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """What the runs of one comparison share. `epochs` is a limit, and dev chooses each threshold by `quality`."""

    dataset: Dataset
    tests: Sequence[Test]
    encoder: Encoder
    parser: Parser
    epochs: int
    quality: Callable[[Any, Found], float] = f1
    fold: int | None = None
    keeps_models: bool = False

    @cached_property
    def key(self) -> str:
        encoder = (type(self.encoder).__name__, self.encoder.cache_key, self.encoder.device.type)
        parser = (self.parser.name, self.parser.source)
        return fingerprint(self.dataset, self.tests, encoder, parser, self.epochs, self.quality, self.keeps_models)


def benchmark_task(dataset: Dataset, encoder: Encoder, parser: Parser, epochs: int) -> Task:
    """The public word lists are left out of a comparison, since lookup is not given them."""
    test = Test(dataset.test, partial(span_counts, known=dataset.known_words), dataset.lexicon)
    return Task(replace(dataset, hints=()), [test], encoder, parser, epochs)


@dataclass(frozen=True)
class Run:
    experiment: str
    name: str
    method: Any  # a Method, or a Search
    task: Task
    seed: int = 0
    rate: float = RATE

    @cached_property
    def key(self) -> str:
        """No hash would show every edit to a user's own network, so that gets a new key, and is always trained."""
        if not self.method.is_built_in:
            return token_hex(8)
        return fingerprint(self.method, self.seed, self.rate, self.task.key)


class Harness:
    """A task's texts as graphs, made once for all the networks that train on it and take its tests."""

    def __init__(self, task: Task) -> None:
        self.task, self.examples = task, make_examples(task.dataset, task.encoder, task.parser)
        trained, lexicons = self.examples.features, {test.share: test.lexicon for test in task.tests}
        features = {share: trained.as_if_trained_with(lexicon) for share, lexicon in lexicons.items()}
        splits = {texts: Split(texts, trained) for texts in {tuple(test.texts) for test in task.tests}}
        self.dev = {share: self.examples.dev.with_features(features[share]) for share in features}
        self.splits = [splits[tuple(test.texts)].with_features(features[test.share]) for test in task.tests]

    def train_and_test(self, run: Run, checkpoints: Path) -> Measures:
        """The keys lack the run's own experiment, name and seed, so that a run under another name is not repeated."""
        settings = Settings(method=run.method, epochs=self.task.epochs, seed=run.seed, rate=run.rate)
        model, history = train_on(self.examples, settings, checkpoints)
        thresholds, result = {share: self._threshold(Scored(model, dev)) for share, dev in self.dev.items()}, Measures()
        for test, split in zip(self.task.tests, self.splits, strict=True):
            scored, threshold = Scored(model, split), None if test.argmax else thresholds[test.share]
            result |= measures("", "", test.counts(scored.spans(threshold)), test.share)
            # A softmax is given a threshold like the others, and has a second row for its own rule.
            if model.threshold is None:
                result |= measures("", " argmax", test.counts(scored.spans(None)), test.share)
        if self.task.keeps_models:
            kept = {"weights": model.networks.state_dict(), "features": asdict(model.features.config)}
            save_checkpoint(checkpoints.with_suffix(".pt"), kept | {"threshold": thresholds[1.0]})
        best = best_epoch(history)
        training = {"epochs": single(len(history)), "best_epoch": single(best.number), "dev_f1": single(best.dev_f1)}
        return result | measures("", "", training, max(self.dev))

    def _threshold(self, dev: Scored) -> float:
        return best_threshold(lambda level: self.task.quality(dev.split.documents, dev.spans(level)))


def run_all(runs: Iterable[Run], out: Path, workers: int = 1) -> Measures:
    """Runs of one task should stand together, since only the latest task's graphs are held."""
    runs, harness_of = list(runs), lru_cache(maxsize=1)(Harness)

    def measure(run: Run) -> Measures:
        if not isinstance(run.method, Method):
            return {key: counts for test in run.task.tests for key, counts in test.of_search(run.method).items()}
        label = f"{run.experiment}, {run.name}, seed {run.seed}"
        return cached(out, run.key, label, lambda checkpoints: harness_of(run.task).train_and_test(run, checkpoints))

    networks = {run.key: run for run in runs if isinstance(run.method, Method)}
    unfinished = [run for key, run in networks.items() if not (out / "steps" / f"{key}.json").exists()]
    if workers > 1 and len(unfinished) > 1:
        harness_of(unfinished[0].task)  # parses and encodes the texts once, where each worker would do it again
        do_side_by_side([partial(measure, run) for run in unfinished], workers)
    return {
        Key(run.experiment, run.name + row.method, row.lexicon_share, run.seed, row.metric, run.task.fold): counts
        for run in runs
        for row, counts in measure(run).items()
    }


def kept_model(run: Run, out: Path) -> Model:
    if not (kept := load_checkpoint(path := out / "steps" / f"{run.key}.pt")):
        raise GcsaError(f"{path} is missing or damaged; delete {path.with_suffix('.json')} and compare again")
    features = Features(FeatureConfig(**kept["features"]), run.task.encoder, run.task.parser, run.task.dataset.lexicon)
    (networks := torch.nn.ModuleList([run.method.new_network(features)])).load_state_dict(kept["weights"])
    return Model(features, run.method, networks, kept["threshold"], data=run.task.dataset.name)


def cached(out: Path, key: str, label: str, work: Callable[[Path], Measures]) -> Measures:
    """Unless they are kept under `key` already, `work` makes the measures, given a folder for its checkpoints."""
    record, checkpoints = out / "steps" / f"{key}.json", out / "steps" / key
    try:
        rows = json.loads(record.read_text(encoding="utf-8"))["rows"]
    except (FileNotFoundError, ValueError):
        log.info("%s", label)
        started = time.process_time()
        rows = [[row, counts.tolist()] for row, counts in work(checkpoints).items()]
        write_whole(record, json.dumps({"label": label, "seconds": time.process_time() - started, "rows": rows}))
        shutil.rmtree(checkpoints, ignore_errors=True)
    return {Key(*row): np.array(counts) for row, counts in rows}


def do_side_by_side(jobs: Sequence[Callable[[], object]], workers: int) -> None:
    """Small networks train sooner on a core each than one by one on all the cores.

    A DataLoader's workers take one thread each, hand back their errors, and stop if this process dies.
    """
    options: Any = {"multiprocessing_context": "fork", "prefetch_factor": 1, "in_order": False}
    list(DataLoader(jobs, batch_size=None, collate_fn=call, num_workers=workers, **options))  # type: ignore[arg-type]


class _StudyMeasures(Measures):
    def __missing__(self, key: tuple) -> Counts:
        return dict(self)[Key(*key)]  # so that a key may leave out its fold, if it has none


class Study:
    """The data, an encoder, a parser and all that is measured so far. Finished runs are kept under `out_dir`."""

    def __init__(self, profile: str, out_dir: str | Path, **options: Any) -> None:
        """The `options` are `encoder`, `parser` and `device`."""
        self.sizes, self.out_dir = get_profile(profile), Path(out_dir)
        self.settings = settings = Settings(epochs=self.sizes.epochs, **options)
        self.dataset = load_dataset(self.sizes.data)
        try:
            if self.sizes.is_public:
                fetch_study_data()
        except GcsaError as error:
            log.warning("The benchmark can run, but the later experiments will stop: %s", error)
        frozen = Encoder(settings.encoder, self.sizes.layers, settings.device)
        parser = _parsing_once(load_parser(settings.parser))
        self.benchmark = self.task = benchmark_task(self.dataset, frozen, parser, self.sizes.epochs)
        if self.sizes.dry_run:
            few = {split: getattr(self.dataset, split)[::_DRY_RUN_STEP] for split in SPLITS}
            self.task = benchmark_task(replace(self.dataset, **few), frozen, parser, epochs=1)
        # A worker is a fork, which is safe only on Linux, and cannot share a GPU or the pipe to DDParser.
        can_fork = sys.platform == "linux" and frozen.device.type == "cpu" and not parser.name.startswith("ddparser")
        # The sample's runs are too short to gain from workers.
        self.workers = min(torch.get_num_threads(), MOST_WORKERS) if can_fork and self.sizes.is_public else 1
        self.measures = _StudyMeasures()

    def run(self, runs: Iterable[Run]) -> None:
        self.measures |= run_all(runs, self.out_dir, self.workers)


def _parsing_once(parser: Parser) -> Parser:
    known: dict[str, Parse] = {}

    def trees(sentences: list[str]) -> list[Parse]:
        if new := [sentence for sentence in dict.fromkeys(sentences) if sentence not in known]:
            known.update(zip(new, parser.trees(new), strict=True))
        return [known[sentence] for sentence in sentences]

    return replace(parser, trees=trees)
