"""A run: one method, with one seed, on one task. Its result is kept under a hash of all that it depends on."""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache, partial
from operator import call
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from accelerate.utils import set_seed
from torch.utils.data import DataLoader

from gcsa_lite.errors import GcsaError, log
from gcsa_lite.fingerprints import fingerprint
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.features import FeatureConfig, Features
from gcsa_lite.model.networks import Method
from gcsa_lite.model.pipeline import Model
from gcsa_lite.reproduction.counting import Counts, Key, Measures, measures, single, span_counts
from gcsa_lite.resources import write_whole
from gcsa_lite.text import ddparser
from gcsa_lite.text.parsing import Parser
from gcsa_lite.text.spans import Document, Found, Span, outside
from gcsa_lite.text.words import Lexicon
from gcsa_lite.training.datasets import Dataset
from gcsa_lite.training.examples import Scored, Split, make_examples
from gcsa_lite.training.loop import best_epoch, load_checkpoint, save_checkpoint
from gcsa_lite.training.metrics import best_threshold, f1
from gcsa_lite.training.models import train_on
from gcsa_lite.training.settings import RATE, Settings

# A method that needs no training. It is given a lexicon and some texts.
Search = Callable[[Lexicon, Sequence[str]], Found]
# Each holds its own graphs, which take about 1 GB.
MOST_WORKERS = 4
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

    def fingerprint(self) -> str:
        encoder = (type(self.encoder).__name__, self.encoder.cache_key, self.encoder.device.type)
        parser = (self.parser.name, self.parser.source)
        return fingerprint(self.dataset, self.tests, encoder, parser, self.epochs, self.quality, self.keeps_models)


def benchmark_task(dataset: Dataset, encoder: Encoder, parser: Parser, epochs: int) -> Task:
    """The public word lists are left out of a comparison, since lookup is not given them."""
    test = Test(dataset.test, partial(span_counts, known=dataset.known_words), dataset.lexicon)
    return Task(replace(dataset, hints=()), [test], encoder, parser, epochs)


class Run(NamedTuple):
    experiment: str
    name: str
    method: Method | Search
    task: Task
    seed: int = 0
    rate: float = RATE


class Harness:
    """A task's texts as graphs, made once for all the networks that train on it and take its tests."""

    def __init__(self, task: Task) -> None:
        self.task, self.examples = task, make_examples(task.dataset, task.encoder, task.parser)
        trained, lexicons = self.examples.features, {test.share: test.lexicon for test in task.tests}
        # No entry counts as added, since flagging those outright would hide what the network has learnt.
        features = {
            share: Features(replace(trained.config, trained_entries=list(lexicon)), task.encoder, task.parser, lexicon)
            for share, lexicon in lexicons.items()
        }
        splits = {texts: Split(texts, trained) for texts in {tuple(test.texts) for test in task.tests}}
        self.dev = {share: self.examples.dev.with_features(features[share]) for share in features}
        self.splits = [splits[tuple(test.texts)].with_features(features[test.share]) for test in task.tests]

    def train_and_test(self, run: Run, checkpoints: Path) -> Measures:
        """The keys lack the run's own experiment, name and seed, so that a run under another name is not repeated."""
        settings = Settings(method=run.method, epochs=self.task.epochs, seed=run.seed, rate=run.rate)  # type: ignore[arg-type]
        model, history = train_on(self.examples, settings, checkpoints)
        thresholds, result = {share: self._threshold(Scored(model, dev)) for share, dev in self.dev.items()}, Measures()
        for test, split in zip(self.task.tests, self.splits, strict=True):
            scored, readings = Scored(model, split), {"": None if test.argmax else thresholds[test.share]}
            # A softmax is given a threshold like the others, and has a second row for its own rule.
            for suffix, threshold in (readings | ({" argmax": None} if model.threshold is None else {})).items():
                result |= measures("", suffix, test.counts(scored.spans(threshold)), test.share)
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
    harness_of, fingerprint_of = lru_cache(maxsize=1)(Harness), lru_cache(Task.fingerprint)
    jobs, unfinished = list[tuple[Run, Callable[[], Measures]]](), {}

    def train(run: Run, checkpoints: Path) -> Measures:
        return harness_of(run.task).train_and_test(run, checkpoints)

    for run in runs:
        if not isinstance(run.method, Method):
            jobs += [(run, partial(test.of_search, run.method)) for test in run.task.tests]
            continue
        key = run_key(run, fingerprint_of(run.task))
        label = f"{run.experiment}, {run.name}, seed {run.seed}"
        jobs.append((run, partial(cached, out, key, label, partial(train, run))))
        if not _record(out, key).exists():
            unfinished[key] = jobs[-1]

    if workers > 1 and len(unfinished) > 1:
        # This parses and encodes the texts once, where each worker would do it again.
        harness_of(next(run.task for run, _ in unfinished.values()))
        do_side_by_side([job for _, job in unfinished.values()], workers)
    return {
        Key(run.experiment, run.name + row.method, row.lexicon_share, run.seed, row.metric, run.task.fold): counts
        for run, job in jobs
        for row, counts in job().items()
    }


def run_key(run: Any, task_fingerprint: str) -> str:
    set_seed(0)
    # A network that is built shows what its code may not, such as sizes or weights that it reads from a file.
    network = run.method.network(run.task.encoder.size, 2, **run.method.options)
    return fingerprint(vars(run.method), network, run.seed, run.rate, task_fingerprint)


def kept_model(run: Any, out: Path, key: str) -> Model:
    if not (kept := load_checkpoint(path := _record(out, key).with_suffix(".pt"))):
        raise GcsaError(f"the weights in {path} are missing or damaged; delete {_record(out, key)} and compare again")
    features = Features(FeatureConfig(**kept["features"]), run.task.encoder, run.task.parser, run.task.dataset.lexicon)
    (networks := torch.nn.ModuleList([run.method.new_network(features)])).load_state_dict(kept["weights"])
    return Model(features, run.method, networks, kept["threshold"], data=run.task.dataset.name)


def _record(out: Path, key: str) -> Path:
    return out / "steps" / f"{key}.json"


def cached(out: Path, key: str, label: str, work: Callable[[Path], Measures]) -> Measures:
    """Unless they are kept under `key` already, `work` makes the measures, given a folder for its checkpoints."""
    record, checkpoints = _record(out, key), out / "steps" / key
    try:
        rows = json.loads(record.read_text(encoding="utf-8"))["rows"]
    except (FileNotFoundError, ValueError):
        log.info("%s", label)
        rows = [[row, counts.tolist()] for row, counts in work(checkpoints).items()]
        write_whole(record, json.dumps({"label": label, "rows": rows}))
        shutil.rmtree(checkpoints, ignore_errors=True)
    return {Key(*row): np.array(counts) for row, counts in rows}


def count_workers(device: torch.device, parser: Parser) -> int:
    """A worker is a fork, which is safe only on Linux, and cannot share a GPU or the pipe to DDParser."""
    if sys.platform != "linux" or device.type != "cpu" or parser.name.startswith(ddparser.NAME):
        return 1
    return min(torch.get_num_threads(), MOST_WORKERS)


def do_side_by_side(jobs: Sequence[Callable[[], object]], workers: int) -> None:
    """Small networks train sooner on a core each than one by one on all the cores.

    A DataLoader's workers take one thread each, hand back their errors, and stop if this process dies.
    """
    options: Any = {"multiprocessing_context": "fork", "prefetch_factor": 1, "in_order": False}
    list(DataLoader(jobs, batch_size=None, collate_fn=call, num_workers=workers, **options))  # type: ignore[arg-type]
