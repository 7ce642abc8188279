"""What does the trained attention read? The paper's network is tested with lexicons that it was not trained with."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from gcsa_lite.reproduction.counting import Key, Measures, counts_of
from gcsa_lite.reproduction.protocol import SWAPS, folded_lookup
from gcsa_lite.reproduction.runs import Study, Task, cached
from gcsa_lite.text.spans import half_covered
from gcsa_lite.text.words import bundled_words, make_lexicon
from gcsa_lite.training.examples import make_examples
from gcsa_lite.training.metrics import labelled_words
from gcsa_lite.training.models import fingerprint, train_on
from gcsa_lite.training.settings import Settings


def run_lexicon_swap(study: Study) -> None:
    for seed in study.sizes.seeds:
        key, work = fingerprint("swap", study.task.key, seed), partial(_train_and_swap, study.task, seed)
        study.measures |= cached(study.out_dir, key, f"lexicon swap, seed {seed}", work)


def _train_and_swap(task: Task, seed: int, checkpoints: Path) -> Measures:
    """The weights and the threshold stay as they were trained. The other kind is the names of places."""
    dataset, [test], places = task.dataset, task.tests, sorted(bundled_words("region_names"))
    settings = Settings(method="gcsa-sigmoid", epochs=task.epochs, seed=seed)
    model, _ = train_on(make_examples(dataset, task.encoder, task.parser), settings, checkpoints)
    unseen = sorted(labelled_words(dataset.test) - dataset.known_words)
    texts, result = [document.text for document in test.texts], Measures()
    mentions = folded_lookup(places, texts)
    for name, entries in zip(SWAPS, (dataset.lexicon, [*dataset.lexicon, *unseen], places), strict=True):
        features = model.features.as_if_trained_with(make_lexicon(entries))
        found = replace(model, features=features).detect(texts, cache=True)
        flags = map(half_covered, mentions, found)
        counts = test.counts(found) | {"places_flagged": counts_of([(sum(each), len(each)) for each in flags])}
        result |= {Key("lexicon swap", name, 1.0, seed, metric): value for metric, value in counts.items()}
    return result
