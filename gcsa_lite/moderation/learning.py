"""`train`: from the user's files to a model folder."""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gcsa_lite.errors import GcsaError, log
from gcsa_lite.files.labels import read_labelled
from gcsa_lite.files.texts import Texts, name_of
from gcsa_lite.files.word_lists import as_lexicon
from gcsa_lite.resources import DEFAULT_ENCODER
from gcsa_lite.text.spans import Document, label_of
from gcsa_lite.text.words import Entries
from gcsa_lite.training.datasets import Dataset, check_exists, load_dataset


def train(
    data: Texts,
    out: str | Path,
    lexicon: str | Path | Entries | None = None,
    *,
    column: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    graphemes: bool = False,
    dev: Texts | None = None,
    method: str = "auto",
    seed: int = 0,
    epochs: int = 30,
    encoder: str = DEFAULT_ENCODER,
    parser: str = "auto",
    device: str = "auto",
) -> Path:
    """Learn from spans, from labels on whole texts, or from the lexicon alone. Return the model's folder."""
    out, entries = Path(out), {} if lexicon is None else as_lexicon(lexicon)
    dev_texts = [] if dev is None else read_labelled(dev, graphemes, column, label_column, encoding)
    if dev is not None and not any(map(label_of, dev_texts)):
        raise GcsaError(f"{name_of(dev)}: no dev text has a labelled span, or the label 1")
    if is_named := isinstance(data, str) and data in ("sample", "toxirewrite"):
        dataset = load_dataset(str(data), lexicon=entries)
    else:
        if isinstance(data, str):
            check_exists(data)
        texts = read_labelled(data, graphemes, column, label_column, encoding)
        dataset = Dataset(Path(name_of(data)).absolute().name, texts, [], [], entries)
    if not dataset.lexicon and not any(map(label_of, dataset.train)):
        raise GcsaError(f"{name_of(data)}: no text has a labelled span or the label 1, so give --lexicon")
    dataset = replace(dataset, dev=[text for text in dev_texts if label_of(text) is not None] or dataset.dev)

    # Bad input has been refused by now, without a wait for torch.
    from gcsa_lite.model.folder import TOPIC_METHODS, check_destination, has_learnt
    from gcsa_lite.model.networks import METHODS
    from gcsa_lite.model.pipeline import Model
    from gcsa_lite.model.pretrained import choose_device
    from gcsa_lite.model.saving import save_model
    from gcsa_lite.moderation.recipes import learn
    from gcsa_lite.training.loop import processes
    from gcsa_lite.training.settings import Settings

    if method not in (names := ("auto", *TOPIC_METHODS, *METHODS)):
        raise GcsaError(f"there is no method called {method!r}; choose from {', '.join(names)}")
    network, group = method if method in METHODS else "gcsa", processes(choose_device(device))
    settings = Settings(method=network, seed=seed, epochs=epochs, encoder=encoder, parser=parser, device=device)
    check_destination(out)
    if not is_named:
        _report_labels(dataset.train)
    model = learn(dataset, method, settings, checkpoints := out / ".gcsa-checkpoints")
    if group.is_main_process:
        if isinstance(model, Model):
            save_model(model, out)
        elif model.threshold == 1 and has_learnt(out):
            raise GcsaError(f"{out} holds a model that did learn a topic or words, so it is kept; give another --out")
        else:
            model.save(out)
        log.info("Saved the model in %s", out)
    group.wait_for_everyone()
    shutil.rmtree(checkpoints, ignore_errors=True)
    return out


def _report_labels(texts: Sequence[Document]) -> None:
    labels = Counter(map(label_of, texts))
    if labels[None] == len(texts):
        log.info("%d texts, with no labels. If a column holds some, name it with --label-column.", len(texts))
    else:
        log.info("%d texts: %d labelled sensitive, and %d harmless", len(texts), labels[True], labels[False])
