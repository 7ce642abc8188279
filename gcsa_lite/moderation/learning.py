"""`train`: from the user's files to a model folder."""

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
from gcsa_lite.training.datasets import Dataset, check_exists, lexicon_from_labels, load_dataset
from gcsa_lite.training.metrics import labelled_words

FEWEST_WITH_SPANS = 50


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
    weights: str | Path | None = None,
) -> Path:
    """Learn from spans, from labels on whole texts, or from the lexicon alone. Return the model's folder."""
    out, entries = Path(out), {} if lexicon is None else as_lexicon(lexicon)
    dev_texts = [] if dev is None else read_labelled(dev, graphemes, column, label_column, encoding)
    if dev is not None and not any(map(label_of, dev_texts)):
        raise GcsaError(f"{name_of(dev)}: no dev text has a labelled span, or the label 1")
    is_named = isinstance(data, str) and data in ("sample", "toxirewrite")
    if is_named:
        dataset = load_dataset(str(data), lexicon=entries)
    else:
        if isinstance(data, str):
            check_exists(data)
        texts = read_labelled(data, graphemes, column, label_column, encoding)
        dataset = Dataset(Path(name_of(data)).absolute().name, texts, [], [], entries)
    if not dataset.lexicon and not any(map(label_of, dataset.train)):
        raise GcsaError(f"{name_of(data)}: give your word list as --lexicon, since no text has a span or the label 1")
    dataset = replace(dataset, dev=[text for text in dev_texts if label_of(text) is not None] or dataset.dev)

    # Bad input has been refused by now. Only a network waits for torch.
    from gcsa_lite.model.folder import FEW_SHOT, N_GRAMS, check_destination

    if method == "auto":
        method = "gcsa" if is_labelled_by_word(dataset.train) else N_GRAMS
    elif method not in (N_GRAMS, FEW_SHOT):
        _check_network(method, dataset.train)
    check_destination(out)
    if not is_named:
        _report_labels(dataset.train)

    if method == FEW_SHOT:
        from gcsa_lite.moderation.list_training import save_few_shot

        lexicon = dataset.lexicon or lexicon_from_labels(dataset.train)
        return save_few_shot(replace(dataset, lexicon=lexicon), out, encoder, device, weights)
    if method == N_GRAMS:
        from gcsa_lite.moderation.topic_training import learn_topic, save_topic

        if not dataset.lexicon and any(len(word.strip()) > 1 for word in labelled_words(dataset.train)):
            dataset = replace(dataset, lexicon=lexicon_from_labels(dataset.train))
        topic, shortfall = learn_topic(dataset.train, dataset.lexicon, dataset.name, seed)
        return save_topic(topic, dataset, shortfall, out)
    from gcsa_lite.moderation.recipes import save_network

    options = {"seed": seed, "epochs": epochs, "encoder": encoder, "parser": parser, "device": device}
    return save_network(dataset, out, method=method, **options)


def _check_network(method: str, texts: Sequence[Document]) -> None:
    from gcsa_lite.model.networks import METHODS

    if method not in METHODS:
        choices = ", ".join(["auto", "n-grams", "gcsa-fewshot", *METHODS])
        raise GcsaError(f"there is no method called {method!r}; choose from {choices}")
    if (with_spans := len({text.text for text in texts if text.spans})) < FEWEST_WITH_SPANS:
        raise GcsaError(
            f"{method} needs at least {FEWEST_WITH_SPANS} texts with labelled spans, and there are {with_spans}; "
            "use --method gcsa-fewshot, which learns from a word list alone"
        )


def is_labelled_by_word(texts: Sequence[Document]) -> bool:
    """Whether spans are enough for a network, and are what most of the texts' labels are."""
    with_spans = len({text.text for text in texts if text.spans})
    sensitive = len({text.text for text in texts if label_of(text)})
    unlabelled = sum(label_of(text) is None for text in texts)
    return with_spans >= max(FEWEST_WITH_SPANS, sensitive / 2) and unlabelled < len(texts) / 2


def _report_labels(texts: Sequence[Document]) -> None:
    labels = Counter(map(label_of, texts))
    if labels[None] == len(texts):
        log.info("%d texts, with no labels. If a column holds some, name it with --label-column.", len(texts))
    else:
        log.info("%d texts: %d labelled sensitive, and %d harmless", len(texts), labels[True], labels[False])
