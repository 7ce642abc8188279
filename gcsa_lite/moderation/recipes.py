"""How `gcsa train` makes a network: its data, its settings, and what the abuse detector adds to them."""

import random
import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from gcsa_lite.errors import log
from gcsa_lite.model.encoder import choose_device
from gcsa_lite.model.pipeline import Model, save_model
from gcsa_lite.moderation.comments import chnci_comments
from gcsa_lite.resources import BUNDLED_DATA
from gcsa_lite.text.spans import Document, Span, label_of
from gcsa_lite.training.datasets import Dataset, is_too_small, lexicon_from_labels, split_off_dev
from gcsa_lite.training.examples import is_sensitive_somewhere
from gcsa_lite.training.loop import processes
from gcsa_lite.training.models import train_model
from gcsa_lite.training.settings import Settings

# Deeper layers, fine-tuning, an ensemble and a parser all cost time and add no F1 on dev: see docs/model.md.
LAYERS = 4
_HARMLESS_COMMENTS = 3000


def save_network(dataset: Dataset, out: Path, **options: Any) -> Path:
    settings, checkpoints = Settings(**options), out / ".gcsa-checkpoints"
    group = processes(choose_device(settings.device))
    model = train_detector(_of_spans(dataset), settings, checkpoints)
    if group.is_main_process:
        save_model(model, out)
        log.info("Saved the model in %s", out)
    group.wait_for_everyone()
    shutil.rmtree(checkpoints, ignore_errors=True)
    return out


def _of_spans(dataset: Dataset) -> Dataset:
    train, dev = [text for text in dataset.train if label_of(text) is not None], dataset.dev
    if len(train) < len(dataset.train):
        log.info("%d texts have no label, and are left out", len(dataset.train) - len(train))
    if not dev:
        train, dev = split_off_dev(train, dataset.name).values()
    if any(text.spans for text in dev):
        dev = [text for text in dev if not is_sensitive_somewhere(text)]
    lexicon, lowest = dataset.lexicon or lexicon_from_labels(train), 0.5 if is_too_small(dev) else 0
    return replace(dataset, train=train, dev=dev, lexicon=lexicon, lowest_threshold=lowest)


def train_detector(dataset: Dataset, settings: Settings, checkpoints: Path | None = None) -> Model:
    parser = "chain" if settings.parser == "auto" else settings.parser
    settings = replace(settings, layers=LAYERS, tuned_layers=0, disguised=0.15, patience=6, parser=parser)
    # A file of trees has none for the added texts.
    if dataset.name == "toxirewrite" and dataset.hints and not settings.parser.lower().endswith(".conllu"):
        dataset = _with_everyday_comments(dataset)
    model, _ = train_model(dataset, settings, checkpoints)
    model.second_word = model.method.rule.second_word
    return model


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
