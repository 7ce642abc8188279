"""What the experiments share: the data, one encoder and parser, and a record of the work that is finished."""

import json
import logging
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from gcsa_lite.experiment.checkpoints import digest
from gcsa_lite.experiment.datasets import load_dataset
from gcsa_lite.experiment.profiles import get_profile
from gcsa_lite.experiment.training import Settings
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.reproduction.tallies import Key, Measures
from gcsa_lite.resources import DEFAULT_ENCODER, write_whole
from gcsa_lite.text.parsing import Parser, load_parser
from gcsa_lite.text.trees import Parse

log = logging.getLogger(__name__)


class Study:
    """Each finished step is kept under `out_dir`, so that a second run does only what the first did not."""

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
        self.settings = Settings(
            layers=self.sizes.layers, epochs=self.sizes.epochs, encoder=encoder, parser=parser, device=device
        )
        self.dataset = load_dataset(self.sizes.data)
        self.parser = _parsing_once(load_parser(parser))
        self.encoder = Encoder(encoder, self.sizes.layers, device)
        self.measures: Measures = {}
        # The source counts too, so that an edit to a model is never answered with the old model's results.
        source = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
        made_with = (self.encoder.cache_key, self.encoder.device, self.parser.name, self.parser.source, source)
        self._folder = self.out_dir / "steps" / digest(self.sizes, vars(self.dataset), made_with)

    def step(self, name: str, work: Callable[[Path], Measures]) -> None:
        """Add the step's measures. Unless they are kept already, `work` makes them, given a folder for checkpoints."""
        record, checkpoints = self._folder / f"{name}.json", self._folder / name
        try:
            rows = json.loads(record.read_text(encoding="utf-8"))
        except (FileNotFoundError, ValueError):
            log.info("%s", name)
            rows = [[key, counts.tolist()] for key, counts in work(checkpoints).items()]
            write_whole(record, json.dumps(rows))
            shutil.rmtree(checkpoints, ignore_errors=True)
        self.measures |= {Key(*key): np.array(counts) for key, counts in rows}


def _parsing_once(parser: Parser) -> Parser:
    known: dict[str, Parse] = {}

    def trees(sentences: list[str]) -> list[Parse]:
        if new := [sentence for sentence in dict.fromkeys(sentences) if sentence not in known]:
            known.update(zip(new, parser.trees(new), strict=True))
        return [known[sentence] for sentence in sentences]

    return replace(parser, trees=trees)
