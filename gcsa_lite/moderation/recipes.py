"""What `gcsa train` makes from each kind of labels: a network, a topic model, or a topic model's pupil."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from gcsa_lite.errors import GcsaError, log
from gcsa_lite.model.folder import TOPIC_METHODS
from gcsa_lite.model.networks import METHODS
from gcsa_lite.model.pipeline import Model
from gcsa_lite.moderation.comments import chnci_comments
from gcsa_lite.moderation.topic_model import TopicModel
from gcsa_lite.moderation.topic_training import learn_topic
from gcsa_lite.resources import BUNDLED_DATA
from gcsa_lite.text.spans import Document, Span, WholeText, label_of
from gcsa_lite.text.words import Lexicon
from gcsa_lite.training.datasets import Dataset, lexicon_from_labels, split_off_dev
from gcsa_lite.training.examples import is_sensitive_somewhere
from gcsa_lite.training.metrics import best_threshold, labelled_words, text_f1
from gcsa_lite.training.models import train_model
from gcsa_lite.training.settings import Settings

# Deeper layers, fine-tuning, an ensemble and a parser all cost time and add no F1 on dev: see docs/speed.md.
LAYERS = 4
FEWEST_WITH_SPANS = 50
FEWEST_IN_DEV = 20
_HARMLESS_COMMENTS = 3000


def learn(dataset: Dataset, method: str, settings: Settings, checkpoints: Path) -> Model | TopicModel:
    """`method` is `auto`, one of the TOPIC_METHODS or a network's name. The data set's dev and lexicon may be empty."""
    texts, lexicon, name = dataset.train, dataset.lexicon, dataset.name
    has_spans = len({text.text for text in texts if text.spans}) > 1
    if method in METHODS and not has_spans and not METHODS[method].rule.has_threshold:
        raise GcsaError(f"{method} flags a word in every sentence, so it can learn only from labelled spans")
    if method not in TOPIC_METHODS and is_labelled_by_word(texts):
        return _from_spans(dataset, settings, checkpoints)
    if not lexicon and any(len(word.strip()) > 1 for word in labelled_words(texts)):
        lexicon = lexicon_from_labels(texts)
    model: Model | TopicModel
    model, verdicts, shortfall = learn_topic(texts, lexicon, name, settings.seed)
    if method in METHODS and verdicts and METHODS[method].rule.has_threshold:
        model = train_pupil(verdicts, model.lexicon, name, settings, checkpoints)
    elif method in METHODS and has_spans:
        log.warning("Warning: %s learns from few spans, so it may do worse than lookup. Try --method auto.", method)
        return _from_spans(dataset, settings, checkpoints)
    if shortfall:
        dropped = f"No {method} network was trained. " if method in METHODS else ""
        advice = "This model only looks up its lexicon. Add texts or entries, or labels through gcsa detect --to-label."
        log.warning("Warning: nothing was learnt from %s: %s. %s%s", name, shortfall, dropped, advice)
    elif dataset.dev and not _is_too_small(dataset.dev):
        labels = [bool(label_of(text)) for text in dataset.dev]
        scores = [judgement.score for judgement in model.judge([text.text for text in dataset.dev])]
        model.threshold = best_threshold(lambda level: text_f1(labels, [score >= level for score in scores]))
        log.info("dev chooses the threshold %s", model.threshold)
    return model


def is_labelled_by_word(texts: Sequence[Document]) -> bool:
    """Whether spans are enough for a network, and are what most of the texts' labels are."""
    with_spans = len({text.text for text in texts if text.spans})
    sensitive = len({text.text for text in texts if label_of(text)})
    unlabelled = sum(label_of(text) is None for text in texts)
    return with_spans >= max(FEWEST_WITH_SPANS, sensitive / 2) and unlabelled < len(texts) / 2


def _from_spans(dataset: Dataset, settings: Settings, checkpoints: Path) -> Model:
    train, dev = [text for text in dataset.train if label_of(text) is not None], dataset.dev
    if len(train) < len(dataset.train):
        log.info("%d texts have no label, and are left out", len(dataset.train) - len(train))
    if not dev:
        train, dev = split_off_dev(train, dataset.name).values()
    if any(text.spans for text in dev):
        dev = [text for text in dev if not is_sensitive_somewhere(text)]
    lexicon, lowest = dataset.lexicon or lexicon_from_labels(train), 0.5 if _is_too_small(dev) else 0
    dataset = replace(dataset, train=train, dev=dev, lexicon=lexicon, lowest_threshold=lowest)
    return train_detector(dataset, settings, checkpoints)


def _is_too_small(dev: Sequence[Document]) -> bool:
    if is_small := (sensitive := sum(bool(label_of(text)) for text in dev)) < FEWEST_IN_DEV:
        problem = (
            f"dev has only {sensitive} sensitive texts, too few to choose a threshold by, so a cautious one is used"
        )
        log.warning("Warning: %s. Check the model with gcsa evaluate on other labelled texts.", problem)
    return is_small


def as_detector(settings: Settings) -> Settings:
    parser = "chain" if settings.parser == "auto" else settings.parser
    return replace(settings, layers=LAYERS, tuned_layers=0, disguised=0.15, patience=6, parser=parser)


def train_detector(dataset: Dataset, settings: Settings, checkpoints: Path | None = None) -> Model:
    settings = as_detector(settings)
    # A file of trees has none for the added texts.
    if dataset.name == "toxirewrite" and dataset.hints and not settings.parser.lower().endswith(".conllu"):
        dataset = _with_everyday_comments(dataset)
    model, _ = train_model(dataset, settings, checkpoints)
    model.second_word = model.method.rule.second_word
    return model


def train_pupil(
    verdicts: Mapping[str, bool], lexicon: Lexicon, name: str, settings: Settings, checkpoints: Path | None = None
) -> Model:
    """A network that learns a topic model's verdicts on whole texts. A tenth of them serve as dev."""
    train, dev = list[Document](), list[Document]()
    for number, text in enumerate(sorted(verdicts, key=verdicts.__getitem__)):
        (train if number % 10 else dev).append(WholeText(number, text, label=verdicts[text]))
    settings = replace(as_detector(settings), disguised=0, patience=2)
    return train_model(Dataset(name, train, dev, [], lexicon), settings, checkpoints)[0]


def _with_everyday_comments(benchmark: Dataset) -> Dataset:
    """The benchmark's harmless texts are all rewrites of abusive ones.

    So CHNCI's training stories teach what is harmless, and its dev stories check the threshold.
    """
    comments, synthetic = random.Random(0).sample(chnci_comments("train"), _HARMLESS_COMMENTS), supplement()
    train = [*benchmark.train, *(Document(f"chnci-{number}", text) for number, text in enumerate(comments)), *synthetic]
    lexicon = benchmark.lexicon | (lexicon_from_labels(synthetic) if benchmark.has_lexicon_of_labels else {})
    return replace(benchmark, train=train, lexicon=lexicon, everyday=chnci_comments("dev"))


def supplement() -> list[Document]:
    """Synthetic comments: threats, abbreviations, and harmless texts that look like abuse."""
    documents = []
    for number, line in enumerate((BUNDLED_DATA / "abuse_supplement.txt").read_text(encoding="utf-8").splitlines()):
        if line.startswith("#"):
            continue
        text, spans = "", []
        for place, part in enumerate(re.split("[【】]", line)):
            if place % 2:
                spans.append(Span(len(text), len(text) + len(part)))
            text += part
        documents.append(Document(f"supplement-{number}", text, tuple(spans)))
    return documents
