"""`compare`: any networks beside ours, on any labelled texts."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path

import pandas as pd
from torch import float32

from gcsa_lite.errors import GcsaError, log
from gcsa_lite.files.word_lists import as_lexicon
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.features import collate
from gcsa_lite.model.networks import METHODS, Method, MethodLike, checked_logits, variant
from gcsa_lite.model.pipeline import Model
from gcsa_lite.moderation.detector import Detector
from gcsa_lite.reproduction import counting
from gcsa_lite.reproduction.counting import Difference, Measures
from gcsa_lite.reproduction.protocol import LOOKUPS
from gcsa_lite.reproduction.runs import Run, Task, benchmark_task, kept_model, run_all
from gcsa_lite.resources import DEFAULT_ENCODER, check_writable
from gcsa_lite.text.parsing import load_parser
from gcsa_lite.text.spans import characters, half_covered, merge_words
from gcsa_lite.text.words import Entries
from gcsa_lite.training.datasets import Data, load_dataset
from gcsa_lite.training.examples import make_examples
from gcsa_lite.training.loop import Learner
from gcsa_lite.training.metrics import METRICS
from gcsa_lite.training.models import with_sizes

_METRICS = [*METRICS, "exact_f1"]


@dataclass(frozen=True)
class Comparison:
    """`table` has a row for each method, with its means over the seeds. `results` has every seed, as in results.csv.

    `ceiling` has the scores of flagging just the words that are half labelled, which is what networks are taught.
    """

    table: pd.DataFrame
    results: pd.DataFrame
    measures: Measures
    ceiling: dict[str, float]
    _runs: Mapping[tuple[str, int], Run]
    _out: Path

    def difference(self, first: str, second: str, metric: str = "f1") -> Difference:
        """`first` minus `second`, with a 95% interval that allows for the luck of the test texts and of the seeds."""
        for name in (first, second):
            _check_choice("method", name, self.results.method.unique())
        _check_choice("metric", metric, _METRICS)
        sides = [counting.by_run(self.measures, "benchmark", name, metric, 1.0) for name in (first, second)]
        return counting.paired_difference(*sides)

    def model(self, method: str, seed: int | None = None) -> Model:
        """For `save_model`. Here and below, the default seed is the one that did best on dev."""
        if not isinstance((run := self._run(method, seed)).method, Method):
            raise GcsaError(f"{method!r} is a lookup, and has no weights")
        return kept_model(run, self._out)

    def detector(self, method: str, seed: int | None = None) -> Detector:
        if isinstance((run := self._run(method, seed)).method, Method):
            return Detector(self.model(method, seed))
        return Detector.from_lexicon(run.task.dataset.lexicon)

    def predictions(self, method: str, seed: int | None = None) -> pd.DataFrame:
        """A row for each test text. `missed` and `false_alarms` are the words that the other side does not touch."""
        run = self._run(method, seed)
        texts, rows = [document.text for document in run.task.dataset.test], []
        is_network, lexicon = isinstance(run.method, Method), run.task.dataset.lexicon
        found = self.model(method, seed).detect(texts, cache=True) if is_network else run.method(lexicon, texts)
        for document, spans in zip(run.task.dataset.test, found, strict=True):
            text, labelled = document.text, document.spans
            places = [[(span.start, span.end) for span in side] for side in (labelled, spans)]
            missed = [span.of(text) for span in labelled if not characters([span]) & characters(spans)]
            false_alarms = [span.of(text) for span in spans if not characters([span]) & characters(labelled)]
            rows.append((document.id, text, *places, missed, false_alarms))
        return pd.DataFrame(rows, columns=["id", "text", "labelled", "found", "missed", "false_alarms"])

    def _run(self, method: str, seed: int | None) -> Run:
        _check_choice("method", method, self.table.index)
        dev = self.results[(self.results.method == method) & (self.results.metric == "dev_f1")]
        if dev.empty:  # a lookup has no seed
            return self._runs[method, 0]
        seed = int(dev.seed[dev.value.idxmax()]) if seed is None else seed
        _check_choice("seed", seed, list(dev.seed))
        return self._runs[method, seed]

    def __repr__(self) -> str:
        scores = ", ".join(f"{metric} {score:.3f}" for metric, score in self.ceiling.items())
        return f"{self.table!r}\nA network's ceiling, with jieba's words: {scores}"


def _check_choice(kind: str, name: object, choices: Collection[object]) -> None:
    if name not in choices:
        raise GcsaError(f"this comparison has no {kind} {name!r}; choose from {', '.join(map(str, choices))}")


def compare(
    methods: Mapping[str, MethodLike],
    data: Data = "sample",
    seeds: Iterable[int] = (0, 1, 2),
    out: str | Path = "runs/compare",
    *,
    lexicon: Entries | Path | None = None,
    epochs: int = 30,
    layers: int = 8,
    encoder: str = DEFAULT_ENCODER,
    parser: str = "auto",
    device: str = "auto",
) -> Comparison:
    """Train each method once for each seed, and test it. A built-in method's finished runs, in `out`, are reused."""
    seeds = list(dict.fromkeys(seeds)) if isinstance(seeds, Iterable) else []
    _check_arguments(methods, seeds, out, epochs, layers)
    lookups = {name: method for name, method in methods.items() if isinstance(method, str) and method in LOOKUPS}
    networks = {name: variant(method) for name, method in methods.items() if name not in lookups}
    dataset = load_dataset(data, lexicon=None if lexicon is None else as_lexicon(lexicon))
    if not dataset.test:
        raise GcsaError(f'{data} has no test split; give data={{"train": FILE, "dev": FILE, "test": FILE}}')
    if repeated := {document.text for document in dataset.test} & {document.text for document in dataset.train}:
        log.warning("Test texts that are also training texts: %d. They flatter every network.", len(repeated))

    task = benchmark_task(dataset, Encoder(encoder, layers, device), load_parser(parser), epochs)
    _try_out(networks, task := replace(task, keeps_models=True))
    runs = [Run("benchmark", name, LOOKUPS[lookup], task) for name, lookup in lookups.items()]
    runs += [Run("benchmark", name, method, task, int(seed)) for name, method in networks.items() for seed in seeds]
    measured = run_all(runs, out := Path(out).absolute())
    results = counting.long_table(measured).drop(columns="fold")
    table = results.groupby(["method", "metric"]).value.mean().unstack().loc[list(methods), _METRICS]
    by_name = {(run.name, run.seed): run for run in runs}
    return Comparison(table.rename_axis(columns=None), results, measured, _ceiling(task), by_name, out)


def _ceiling(task: Task) -> dict[str, float]:
    texts = task.dataset.test
    cut = zip(texts, task.parser.parse([text.text for text in texts]), strict=True)
    best = [merge_words(text.text, parse.words, half_covered(parse.words, text.spans)) for text, parse in cut]
    return {metric: counting.value(counting.span_counts(texts, best)[metric]) for metric in ("f1", "exact_f1")}


def _check_arguments(methods: object, seeds: list[int], out: object, epochs: object, layers: object) -> None:
    if not (isinstance(methods, Mapping) and methods and all(isinstance(name, str) for name in methods)):
        raise GcsaError('give each method under a name, as in {"gcsa": "gcsa", "mine": MyNetwork}')
    if not (seeds and all(isinstance(seed, Integral) for seed in seeds)):
        raise GcsaError("give a list of seeds, as in seeds=[0, 1, 2]")
    for method in methods.values():
        if isinstance(method, str) and method not in (names := [*LOOKUPS, *METHODS]):
            raise GcsaError(f"there is no method called {method!r}; choose from {', '.join(names)}")
    for option, number, least in (("epochs", epochs, 1), ("layers", layers, 0)):
        if not isinstance(number, Integral) or int(number) < least:
            raise GcsaError(f"{option} must be a whole number of at least {least}, not {number!r}")
    if clashes := [name for name in methods if name.endswith(" argmax")]:
        raise GcsaError(f"rename {clashes[0]!r}: a softmax's second row of results has that ending")
    if not isinstance(out, str | Path):
        raise GcsaError("out must be a folder, in which finished runs are kept")
    check_writable(Path(out))


def _try_out(networks: Mapping[str, Method], task: Task) -> None:
    """On a few texts, so that a fault in the last network is not met after the others have trained."""
    few = [document for document in task.dataset.train if document.spans][:4]
    examples = make_examples(replace(task.dataset, train=few, dev=[]), task.encoder, task.parser)
    for name, method in networks.items():
        batch, entries = collate(examples.train).to(task.encoder.device), examples.features.entry_vectors
        try:
            network = method.new_network(examples.features)
            if not checked_logits(network, batch, entries).requires_grad:
                raise GcsaError("its logits depend on no parameter, so it cannot learn")
            # A smaller batch, which a layer that has kept the first one's edges cannot take.
            checked_logits(network, collate(examples.train[-1:]).to(entries.device), entries)
            fresh = with_sizes(method.new_network(examples.features), examples)
            learner = Learner(fresh, method.rule, entries, float32)
            for _ in range(2):
                learner.step(collate(examples.train), len(examples.train))
            del batch.visible  # as on dev and test
            checked_logits(learner.average.eval(), batch, entries)
            if network is method.new_network(examples.features):
                raise GcsaError("each call must make a new network, or one seed would go on from the last")
        except GcsaError as error:
            raise GcsaError(f"the method {name!r}: {error}") from error
        except Exception as error:
            error.add_note(f"This came from trying the method {name!r}: training it, scoring with it, and copying it.")
            raise
