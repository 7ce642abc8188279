"""The detector that `gcsa train` makes: on the benchmark, with an edited lexicon, in disguise, and on other data."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from gcsa_lite.detector import Detector
from gcsa_lite.experiment.datasets import Dataset
from gcsa_lite.experiment.disguises import DISGUISES, disguise
from gcsa_lite.experiment.metrics import labelled_words
from gcsa_lite.experiment.training import as_detector, train
from gcsa_lite.lookup.lexicon import Lexicon, make_lexicon
from gcsa_lite.model.saving import load_model, save_model
from gcsa_lite.reproduction.corpora import Comment, cold_comments, split_articles
from gcsa_lite.reproduction.methods import LOOKUPS, look_up
from gcsa_lite.reproduction.study import Study
from gcsa_lite.reproduction.tallies import Found, Measures, alarm_tallies, measures, span_tallies, tally

Search = Callable[[Sequence[str]], Found]


def run_detector(study: Study) -> None:
    """Leaves the model in `detector`, under the study's folder.

    The sample profile keeps the encoder frozen, to be quick, and has neither COLD nor news.
    """

    def work(checkpoints: Path) -> Measures:
        settings = as_detector(study.settings, frozen=not study.sizes.is_public)
        # It is tested as saved and loaded, which is how users get it.
        save_model(train(study.dataset, settings, checkpoints)[0], study.out_dir / "detector")
        return _tests(study, study.out_dir / "detector")

    study.step("detector", work)


def _tests(study: Study, folder: Path) -> Measures:
    dataset, result = study.dataset, Measures()
    comments = cold_comments(dataset, study.sizes.comments) if study.sizes.is_public else []
    articles = split_articles(dataset)["test"][: study.sizes.articles]
    texts, known = [document.text for document in dataset.test], dataset.known_words
    edited = make_lexicon([*dataset.lexicon, *sorted(labelled_words(dataset.test) - known)])

    def searcher(method: str, lexicon: Lexicon) -> Search:
        if method in LOOKUPS:
            return partial(look_up, method, lexicon)
        tagger = load_model(folder, lexicon, "auto", study.settings.device)
        return Detector(partial(tagger.detect, cache=True)).detect

    for method in (*LOOKUPS, "detector"):
        result |= measures("edited", method, span_tallies(dataset.test, searcher(method, edited)(texts), known))
        search = searcher(method, dataset.lexicon)
        result |= measures("benchmark", method, span_tallies(dataset.test, search(texts), known))
        result |= _in_disguise(method, search, dataset)
        if comments:
            result |= _on_cold(method, search, comments)
            result |= measures("news", method, alarm_tallies(articles, search(articles)))
    return result


def _in_disguise(method: str, search: Search, dataset: Dataset) -> Measures:
    tallies = {}
    for kind in DISGUISES:
        rng = random.Random(0)
        documents = [disguise(document, kind, rng) for document in dataset.test if document.spans]
        tallies[kind] = span_tallies(documents, search([document.text for document in documents]))["recall"]
    return measures("disguised recall", method, tallies)


def _on_cold(method: str, search: Search, comments: Sequence[Comment]) -> Measures:
    """COLD labels whole comments, so a comment counts as flagged if any word is."""
    flags = list(zip(comments, map(bool, search([comment.text for comment in comments])), strict=True))
    tallies = {}
    for topic in ("all", *sorted({comment.topic for comment in comments})):
        for name, offensive in (("offensive_flagged", True), ("safe_flagged", False)):
            own = [(flag, 1) for c, flag in flags if c.offensive == offensive and topic in ("all", c.topic)]
            tallies[f"{name}_{topic}"] = tally(own)
    return measures("cold", method, tallies)
