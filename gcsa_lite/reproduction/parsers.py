"""What the choice of parser is worth, on the benchmark."""

from functools import cache, partial
from pathlib import Path

from gcsa_lite.model.saving import load_model
from gcsa_lite.reproduction.benchmark import prepare, train_and_test
from gcsa_lite.reproduction.study import Study
from gcsa_lite.reproduction.tallies import Measures, measures, span_tallies
from gcsa_lite.text.parsing import Parser, installed_parsers


def run_parsers(study: Study) -> None:
    """For each other parser: train `gcsa` on its trees, and give them to the detector without training it again.

    `run_detector` must have run. A method's first word here is the benchmark's method that it is compared with.
    """
    for label, parser in installed_parsers().items():
        if parser.name == study.parser.name:
            continue
        step = parser.name.replace(":", " ")
        # Training on chains is one of the ablations.
        if parser.name != "chain":
            prepared = cache(partial(prepare, study, "gcsa", parser))
            for seed in study.sizes.seeds:
                work = partial(train_and_test, study, prepared, "gcsa", seed)
                study.step(f"gcsa with {step}, seed {seed}", partial(_retrained, work, label))
        study.step(f"detector with {step}", partial(_switched, study, parser, label))


def _retrained(work: partial[Measures], label: str, checkpoints: Path) -> Measures:
    method = f"gcsa retrained with {label}"
    return {key._replace(experiment="parsers", method=method): counts for key, counts in work(checkpoints).items()}


def _switched(study: Study, parser: Parser, label: str, _: Path) -> Measures:
    tagger, test = load_model(study.out_dir / "detector", None, "auto", study.settings.device), study.dataset.test
    tagger.parser = parser
    found = tagger.detect([document.text for document in test], cache=True)
    return measures("parsers", f"detector switched to {label}", span_tallies(test, found, study.dataset.known_words))
