"""The one training loop. Through accelerate, it serves the CPU and the GPU alike."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed
from torch_geometric.data import Batch
from transformers import get_linear_schedule_with_warmup

from gcsa_lite.errors import GcsaError
from gcsa_lite.experiment.batches import SimilarLengths, out_of_fold_entries
from gcsa_lite.experiment.datasets import Dataset
from gcsa_lite.experiment.metrics import score
from gcsa_lite.model import pretrained
from gcsa_lite.model.devices import has_cpu_bfloat16
from gcsa_lite.model.encoder import Encoder
from gcsa_lite.model.gcsa import NETWORKS, flag_words
from gcsa_lite.model.graph import TextGraph, relation_labels
from gcsa_lite.model.tagger import Blueprint, Tagger
from gcsa_lite.progress import progress
from gcsa_lite.resources import DEFAULT_ENCODER
from gcsa_lite.text.parsing import load_parser
from gcsa_lite.text.spans import Document, half_covered, merge_words
from gcsa_lite.text.trees import Parse

BATCH_TEXTS, BATCH_TOKENS = 16, 1536
ENTRY_DROPOUT = 0.2
LEARNING_RATES = {"encoder": 5e-5, "relations": 2e-2, "rest": 1e-3}
# Nearest to 0.5 first, so that a tie on dev goes to the least extreme threshold.
THRESHOLDS = sorted((step / 20 for step in range(1, 20)), key=lambda threshold: abs(threshold - 0.5))

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Of the encoder's lowest `layers` layers, the top `tuned_layers` are fine-tuned."""

    method: str = "gcsa"
    epochs: int = 12
    layers: int = 8
    tuned_layers: int = 0
    seed: int = 0
    encoder: str = DEFAULT_ENCODER
    parser: str = "auto"
    device: str = "auto"

    def __post_init__(self) -> None:
        if self.method not in NETWORKS:
            raise GcsaError(f"there is no method called {self.method!r}; choose {' or '.join(NETWORKS)}")
        if self.epochs < 1:
            raise GcsaError("training needs at least one epoch")


@dataclass(frozen=True)
class Epoch:
    number: int
    loss: float
    dev_f1: float
    threshold: float | None


def train(dataset: Dataset, settings: Settings) -> tuple[Tagger, list[Epoch]]:
    """Return the model as it was after its best epoch on dev, and a record of every epoch."""
    tagger, parses = _new_tagger(dataset, settings)
    graphs = _labelled_graphs(tagger, dataset.train, parses)
    dev_parses = tagger.parser.parse([document.text for document in dataset.dev])
    dev_graphs = tagger.graphs(dev_parses)

    accelerator = _accelerator(tagger.encoder.device)
    # It halves the time of fine-tuning. Frozen runs are quick anyway, and stay alike on all processors.
    cpu_bfloat16 = settings.tuned_layers > 0 and has_cpu_bfloat16()
    sampler = SimilarLengths([len(graph.tokens) for graph in graphs], BATCH_TEXTS, BATCH_TOKENS)
    loader = torch.utils.data.DataLoader(graphs, batch_sampler=sampler, collate_fn=Batch.from_data_list)  # type: ignore[arg-type, var-annotated]
    optimizer = _optimizer(tagger.network)
    steps = settings.epochs * len(loader)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    network, optimizer, loader, schedule = accelerator.prepare(tagger.network, optimizer, loader, schedule)

    history: list[Epoch] = []
    for number in range(1, settings.epochs + 1):
        network.train()
        total = 0.0
        for batch in progress(loader, f"epoch {number}/{settings.epochs}"):
            visible = batch.visible & (torch.rand_like(batch.visible, dtype=torch.float) >= ENTRY_DROPOUT)
            with torch.autocast("cpu", torch.bfloat16, enabled=cpu_bfloat16):
                logits = network(batch, tagger.entry_vectors, visible)
            loss = tagger.network.loss(logits.float(), batch)
            accelerator.backward(loss / BATCH_TEXTS)
            accelerator.clip_grad_norm_(network.parameters(), 5.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            total += loss.item()

        scores = tagger.scores(dev_graphs)
        choices = [None] if settings.method == "gcsa-paper" else THRESHOLDS
        f1_at = {choice: f1_at_threshold(dataset.dev, dev_parses, scores, choice) for choice in choices}
        threshold = max(f1_at, key=f1_at.__getitem__)
        epoch = Epoch(number, total / len(graphs), f1_at[threshold], threshold)
        log.info("epoch %d/%d: loss %.3f, dev F1 %.3f", number, settings.epochs, epoch.loss, epoch.dev_f1)
        if all(epoch.dev_f1 > earlier.dev_f1 for earlier in history):
            tagger.threshold = threshold
            best = {name: weight.clone() for name, weight in tagger.network.state_dict().items()}
        history.append(epoch)

    tagger.network = accelerator.unwrap_model(network, keep_fp32_wrapper=False)
    tagger.network.load_state_dict(best)
    return tagger, history


def f1_at_threshold(
    documents: Sequence[Document], parses: Sequence[Parse], scores: Sequence[Sequence[float]], threshold: float | None
) -> float:
    found = [
        merge_words(parse.text, parse.words, flag_words(own, parse.sentence_of, threshold))
        for parse, own in zip(parses, scores, strict=True)
    ]
    return score(documents, found)["f1"]


def _new_tagger(dataset: Dataset, settings: Settings) -> tuple[Tagger, list[Parse]]:
    parser = load_parser(settings.parser)
    layers = min(settings.layers, pretrained.count_layers(settings.encoder))
    # At least one layer stays frozen, since the cache holds a layer's output.
    tuned_layers = min(settings.tuned_layers, layers - 1)
    encoder = Encoder(settings.encoder, layers - tuned_layers, settings.device)
    parses = parser.parse([document.text for document in dataset.train])
    blueprint = Blueprint(settings.method, dataset.name, tuned_layers, relation_labels(parses), list(dataset.lexicon))
    set_seed(settings.seed)
    return Tagger(blueprint, encoder, parser, dataset.lexicon), parses


def _labelled_graphs(tagger: Tagger, documents: Sequence[Document], parses: Sequence[Parse]) -> list[TextGraph]:
    graphs = tagger.graphs(parses)
    masks = out_of_fold_entries(documents, tagger.entries)
    for graph, document, parse, visible in zip(graphs, documents, parses, masks, strict=True):
        graph.y = torch.tensor(half_covered(parse.words, document.spans), dtype=torch.bool)
        graph.visible = visible
    return [graph for graph in graphs if graph.num_nodes]


def _accelerator(device: torch.device) -> Accelerator:
    precision = None
    if device.type == "cuda":
        precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return Accelerator(cpu=device.type == "cpu", mixed_precision=precision)


def _optimizer(network: torch.nn.Module) -> torch.optim.Optimizer:
    groups: dict[str, list[torch.nn.Parameter]] = {group: [] for group in LEARNING_RATES}
    for name, weight in network.named_parameters():
        groups["encoder" if ".upper." in name else "relations" if "log_weights" in name else "rest"].append(weight)
    return torch.optim.AdamW([{"params": groups[name], "lr": LEARNING_RATES[name]} for name in groups], fused=True)
