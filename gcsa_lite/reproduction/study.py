"""Two ways to make runs: `compare`, for any networks beside ours, and a `Study`, for the paper's experiments."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path

import pandas as pd

from gcsa_lite.errors import GcsaError, log
from gcsa_lite.files.word_lists import as_lexicon
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.graph import collate
from gcsa_lite.model.networks import METHODS, Method, MethodLike, checked_logits, variant
from gcsa_lite.reproduction import counting
from gcsa_lite.reproduction.counting import Counts, Difference, Key, Measures, measures
from gcsa_lite.reproduction.protocol import LOOKUPS
from gcsa_lite.reproduction.runs import Run, Task, benchmark_task, count_workers, run_all
from gcsa_lite.resources import DEFAULT_ENCODER, check_writable
from gcsa_lite.text.parsing import Parser, load_parser
from gcsa_lite.text.trees import Parse
from gcsa_lite.text.words import Entries
from gcsa_lite.training.datasets import Data, fetch_study_data, get_profile, load_dataset
from gcsa_lite.training.examples import make_examples
from gcsa_lite.training.loop import loss_of
from gcsa_lite.training.metrics import METRICS
from gcsa_lite.training.settings import Settings


@dataclass(frozen=True)
class Comparison:
    """`table` has a row for each method, with its means over the seeds. `results` has every seed, as in results.csv."""

    table: pd.DataFrame
    results: pd.DataFrame
    measures: Measures

    def difference(self, first: str, second: str, metric: str = "f1") -> Difference:
        """`first` minus `second`, with a 95% interval that allows for the luck of the test texts and of the seeds."""
        methods = list(self.results.method.unique())
        for name, choices in ((first, methods), (second, methods), (metric, METRICS)):
            if name not in choices:
                raise GcsaError(f"this comparison has no {name!r}; choose from {', '.join(choices)}")
        return counting.paired_difference(
            *(counting.by_run(self.measures, "benchmark", name, metric, 1.0) for name in (first, second))
        )

    def __repr__(self) -> str:
        return repr(self.table)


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
    """Train each method once for each seed, and test it. Finished runs are kept in `out`, and are not repeated."""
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
    _try_out(networks, task)
    runs = [Run("benchmark", name, LOOKUPS[lookup], task) for name, lookup in lookups.items()]
    runs += [Run("benchmark", name, method, task, int(seed)) for name, method in networks.items() for seed in seeds]
    measured = run_all(runs, Path(out))
    results = counting.long_table(measured).drop(columns="fold")
    table = results.groupby(["method", "metric"]).value.mean().unstack().loc[list(methods), list(METRICS)]
    return Comparison(table.rename_axis(columns=None), results, measured)


def _check_arguments(
    methods: Mapping[str, MethodLike], seeds: list[int], out: str | Path, epochs: int, layers: int
) -> None:
    if not (isinstance(methods, Mapping) and methods and all(isinstance(name, str) for name in methods)):
        raise GcsaError('give each method under a name, as in {"gcsa": "gcsa", "mine": MyNetwork}')
    if not (seeds and all(isinstance(seed, Integral) for seed in seeds)):
        raise GcsaError("give a list of seeds, as in seeds=[0, 1, 2]")
    for method in methods.values():
        if isinstance(method, str) and method not in (names := [*LOOKUPS, *METHODS]):
            raise GcsaError(f"there is no method called {method!r}; choose from {', '.join(names)}")
    for option, number, least in (("epochs", epochs, 1), ("layers", layers, 0)):
        if not isinstance(number, Integral) or number < least:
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
        batch = collate(examples.train).to(task.encoder.device)
        try:
            network = method.new_network(examples.features)
            if not (logits := checked_logits(network, batch, examples.features.entry_vectors)).requires_grad:
                raise GcsaError("its logits depend on no parameter, so it cannot learn")
            loss_of(network, method.rule)(logits, batch).backward()
            del batch.visible  # as on dev and test
            checked_logits(network.eval(), batch, examples.features.entry_vectors)
            if network is method.new_network(examples.features):
                raise GcsaError("each call must make a new network, or one seed would go on from the last")
            deepcopy(method.new_network(examples.features))  # as the loop does
        except GcsaError as error:
            raise GcsaError(f"the method {name!r}: {error}") from error
        except Exception as error:
            error.add_note(f"This came from trying the method {name!r}: training it, scoring with it, and copying it.")
            raise


class _StudyMeasures(Measures):
    def __missing__(self, key: tuple) -> Counts:
        return dict(self)[Key(*key)]  # so that a key may leave out its fold, if it has none


class Study:
    """The data, an encoder, a parser and all that is measured so far. Finished runs are kept under `out_dir`."""

    def __init__(
        self,
        profile: str,
        out_dir: str | Path,
        *,
        encoder: str = DEFAULT_ENCODER,
        parser: str = "auto",
        device: str = "auto",
    ) -> None:
        self.sizes, self.out_dir = get_profile(profile), Path(out_dir)
        self.settings = Settings(epochs=self.sizes.epochs, encoder=encoder, parser=parser, device=device)
        self.dataset = load_dataset(self.sizes.data)
        try:
            if self.sizes.is_public:
                fetch_study_data()
        except GcsaError as error:
            log.warning("The benchmark can run, but the later experiments will stop: %s", error)
        frozen = Encoder(encoder, self.sizes.layers, device)
        self.task = benchmark_task(self.dataset, frozen, _parsing_once(load_parser(parser)), self.sizes.epochs)
        # The sample's runs are too short to gain from workers.
        self.workers = count_workers(frozen.device, self.task.parser) if self.sizes.is_public else 1
        self.measures = _StudyMeasures()

    def run(self, runs: Iterable[Run]) -> None:
        self.measures |= run_all(runs, self.out_dir, self.workers)

    def note_real_trees(self) -> None:
        """Without spaCy's model, public texts are parsed as chains, and nothing can be said about trees."""
        parser = self.task.parser.name
        chains = parser == "chain" or (parser == "bundled" and self.sizes.is_public)
        self.measures |= measures("set-up", "parser", {"real_trees": counting.single(not chains)})


def _parsing_once(parser: Parser) -> Parser:
    known: dict[str, Parse] = {}

    def trees(sentences: list[str]) -> list[Parse]:
        if new := [sentence for sentence in dict.fromkeys(sentences) if sentence not in known]:
            known.update(zip(new, parser.trees(new), strict=True))
        return [known[sentence] for sentence in sentences]

    return replace(parser, trees=trees)
