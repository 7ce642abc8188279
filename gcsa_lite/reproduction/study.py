"""A `Study`: what the paper's experiments share, and all that they have measured."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from gcsa_lite.errors import GcsaError, log
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.reproduction import counting
from gcsa_lite.reproduction.counting import Counts, Key, Measures, measures
from gcsa_lite.reproduction.runs import Run, benchmark_task, count_workers, run_all
from gcsa_lite.resources import DEFAULT_ENCODER
from gcsa_lite.text.parsing import Parser, load_parser
from gcsa_lite.text.trees import Parse
from gcsa_lite.training.datasets import fetch_study_data, get_profile, load_dataset
from gcsa_lite.training.settings import Settings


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
