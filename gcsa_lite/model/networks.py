"""Steps 2 and 3: a network gives each word a logit, and an output rule turns the logits into scores, or into a loss.

A network is a plain `nn.Module`, made as `Network(size, relations)` and called as `network(batch, entries)`.
"""

import inspect
from collections.abc import Callable, Collection, Mapping
from copy import copy
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter, softmax

from gcsa_lite.errors import GcsaError
from gcsa_lite.model.baselines import FssGCN, LinearClassifier, TpcGCN
from gcsa_lite.model.encoder import load_layers, pool
from gcsa_lite.model.features import Features, TextGraph
from gcsa_lite.model.layers import DROPOUT, START_LOGIT, InputLayer, LexiconAttention, OutputLayer, RelationGCN

# A CPU loses time on padding, and a GPU on many small calls.
_WINDOWS_AT_ONCE = {"cpu": 8, "cuda": 512, "mps": 64}
GRAPH_SIZE = 128
WIDTH, KEY_SIZE = 256, 48
PARTS = ("GCN", "relation weights", "attention", "lookup hits", "line context")


def soft_maximum(logits: Tensor, batch: TextGraph) -> Tensor:
    """[words] → [texts]: Σ softmax(logit)_i logit_i. It is near the maximum, but every word gets a gradient."""
    weights = softmax(logits, batch.batch, num_nodes=batch.num_graphs)
    return scatter(weights * logits, batch.batch, dim_size=batch.num_graphs)


class Sigmoid:
    """Each word has a probability of its own, so a sentence may have no flagged word, or several."""

    name, has_threshold, learns_from_clean_texts, second_word = "sigmoid", True, True, 0.7

    def probabilities(self, logits: Tensor, batch: TextGraph) -> Tensor:
        return logits.sigmoid()

    def loss(self, logits: Tensor, batch: TextGraph) -> Tensor:
        """Where only a whole text is known to be sensitive, the soft maximum of its words' logits should be high."""
        by_word = nn.functional.binary_cross_entropy_with_logits(logits, batch.y.float(), reduction="none")
        if "somewhere" not in batch:
            return by_word.sum()
        by_text = -nn.functional.logsigmoid(soft_maximum(logits, batch))
        return (by_word * ~batch.somewhere[batch.batch]).sum() + (by_text * batch.somewhere).sum()


class Softmax:
    """The paper's rule: the candidate words of a sentence share one unit of probability, and the best is flagged."""

    # Raising the second word would tie it with the first, and spoil the argmax.
    name, has_threshold, learns_from_clean_texts, second_word = "softmax", False, False, 1.0

    def probabilities(self, logits: Tensor, batch: TextGraph) -> Tensor:
        p = torch.zeros_like(logits)
        p[batch.candidate] = softmax(logits[batch.candidate], batch.sentence[batch.candidate], num_nodes=len(logits))
        return p

    def loss(self, logits: Tensor, batch: TextGraph) -> Tensor:
        """−Σ log p_i over the labelled words. A clean sentence adds nothing."""
        return -self.probabilities(logits, batch)[batch.y & batch.candidate].clamp_min(1e-30).log().sum()


# Either fits any network. `second_word` is what a detector uses as `Model.second_word`.
OutputRule = Sigmoid | Softmax
SIGMOID, SOFTMAX = Sigmoid(), Softmax()
OUTPUT_RULES: dict[str, OutputRule] = {rule.name: rule for rule in (SIGMOID, SOFTMAX)}


class PaperGCSA(nn.Module):
    """logit_i = u · [h_i; r_i; h_i ⊙ r_i]. With no `attention`, it is u · h_i.

    `gcsa-paper` reads it with a softmax, which cancels any `bias`. `gcsa-sigmoid` needs one.
    """

    def __init__(self, size: int, relations: int, bias: bool = False, attention: bool = True) -> None:
        super().__init__()
        self.dropout = nn.Dropout(DROPOUT)
        self.gcn = RelationGCN(size, GRAPH_SIZE, relations)
        self.attention = LexiconAttention(size + GRAPH_SIZE, null_entry=False) if attention else None
        self.output = nn.Linear((3 if attention else 1) * (size + GRAPH_SIZE), 1, bias=bias)  # u
        if bias:
            nn.init.constant_(self.output.bias, START_LOGIT)

    def forward(self, batch: TextGraph, entries: Tensor) -> Tensor:
        x = self.dropout(batch.x)
        h = torch.cat([x, self.gcn(x, batch.edge_index, batch.edge_type)], dim=1)
        if self.attention is None:
            return self.output(h).squeeze(1)
        keys = torch.cat([entries, self.gcn.alone(entries)], dim=1)
        r = self.attention.summary(h, keys, batch.visible_entries)
        return self.output(torch.cat([h, r, h * r], dim=1)).squeeze(1)


class GCSA(nn.Module):
    """`gcsa`: the GCN and the attention each add to a word's vector. An ablation goes `without` some of the PARTS."""

    def __init__(self, size: int, relations: int, without: Collection[str] = ()) -> None:
        super().__init__()
        if not set(without) <= set(PARTS):
            raise GcsaError(f"gcsa cannot go without {without!r}; give a list of some of {', '.join(PARTS)}")
        self.dropout = nn.Dropout(DROPOUT)
        self.input = InputLayer(size, WIDTH, hits="lookup hits" not in without, context="line context" not in without)
        self.gcn = None if "GCN" in without else RelationGCN(WIDTH, WIDTH, relations)
        if self.gcn is not None:
            self.gcn.log_weights.requires_grad_("relation weights" not in without)
        self.attention = None if "attention" in without else LexiconAttention(KEY_SIZE, null_entry=True)
        if self.attention is not None:
            # Attention costs words × entries × size, so it works on short vectors.
            self.shorten = nn.Linear(size, KEY_SIZE)
            self.from_lexicon = nn.Linear(2 * KEY_SIZE, WIDTH, bias=False)
        self.output = OutputLayer(WIDTH, context="line context" not in without)

    def forward(self, batch: TextGraph, entries: Tensor) -> Tensor:
        x = self.dropout(batch.x)
        z = self.input(x, batch)
        if self.gcn is not None:
            z = z + self.gcn(z, batch.edge_index, batch.edge_type)
        if self.attention is not None:
            h = self.shorten(x)
            r = self.attention.summary(h, self.shorten(entries), batch.visible_entries)
            z = z + self.from_lexicon(torch.cat([r, h * r], dim=1))
        return self.output(self.dropout(z), batch)


@dataclass(frozen=True)
class Method:
    """A network with its output rule and its options."""

    network: Callable[..., nn.Module]
    rule: OutputRule = SIGMOID
    options: Mapping[str, Any] = field(default_factory=dict)

    def new_network(self, features: Features) -> nn.Module:
        """With random weights."""
        encoder, config = features.encoder, features.config
        upper = UpperLayers(encoder.name, encoder.layers, config.tuned_layers) if config.tuned_layers else None
        network = self.network(encoder.size, len(config.relations), **self.options)
        if not isinstance(network, nn.Module):
            raise GcsaError(f"a network must be an nn.Module, not a {type(network).__name__}")
        return (network if upper is None else FineTuned(upper, network)).to(encoder.device)

    @property
    def is_built_in(self) -> bool:
        return any(self.network is method.network for method in METHODS.values())


METHODS = {
    "linear": Method(LinearClassifier),
    "fss-gcn": Method(FssGCN),
    "tpc-gcn": Method(TpcGCN, SIGMOID, {"skip": True}),
    "gcsa-paper": Method(PaperGCSA, SOFTMAX),
    "gcsa-sigmoid": Method(PaperGCSA, SIGMOID, {"bias": True}),
    "gcsa": Method(GCSA),
}
MethodLike = str | Method | Callable[..., nn.Module]


def variant(method: MethodLike, /, output: str | None = None, **options: Any) -> Method:
    """A built-in method or a network's class, with another `output` rule, or with `options` for its network."""
    if isinstance(method, str):
        if method not in METHODS:
            raise GcsaError(f"there is no method called {method!r}; choose from {', '.join(METHODS)}")
        method = METHODS[method]
    elif not isinstance(method, Method):
        if isinstance(method, nn.Module) or not callable(method):
            raise GcsaError(f"give a method's name or a network's class, not an instance of {type(method).__name__}")
        method = Method(method)
    if output is not None and output not in OUTPUT_RULES:
        raise GcsaError(f"there is no output rule called {output!r}; choose from {', '.join(OUTPUT_RULES)}")
    rule = OUTPUT_RULES[output] if output else method.rule
    method = Method(method.network, rule, {**method.options, **options})
    try:
        inspect.signature(method.network).bind("size", "relations", **method.options)
    except TypeError as error:
        name = getattr(method.network, "__name__", "network")
        raise GcsaError(f"the network cannot be made as {name}(size, relations): {error}") from error
    return method


def checked_logits(network: nn.Module, batch: TextGraph, entries: Tensor) -> Tensor:
    """In float32. A wrong shape would otherwise broadcast, and give a wrong score in silence."""
    logits = network(batch, entries)
    if not isinstance(logits, Tensor) or logits.shape != (batch.num_nodes,):
        given = f"the shape {list(logits.shape)}" if isinstance(logits, Tensor) else f"a {type(logits).__name__}"
        raise GcsaError(f"a network must give one logit a word, here the shape [{batch.num_nodes}], but gave {given}")
    return logits.float()


class UpperLayers(nn.Module):
    """The encoder layers that are fine-tuned. They turn the frozen layers' token vectors into others: [tokens, size].

    Each window attends only to itself. With no frozen layers, the embeddings are here too, and token ids come in.
    """

    def __init__(self, encoder: str, frozen_layers: int, tuned_layers: int) -> None:
        super().__init__()
        bert = load_layers(encoder, frozen_layers + tuned_layers)
        if bert.config.model_type not in ("bert", "roberta", "xlm-roberta", "electra", "ernie"):
            raise GcsaError(f"fine-tuning needs BERT's kind of layers, which the encoder {encoder} lacks")
        if frozen_layers == 0 and hasattr(bert, "embeddings_project"):
            raise GcsaError(f"the encoder {encoder} has narrow embeddings, so its lowest layer must stay frozen")
        self.embeddings = bert.embeddings if frozen_layers == 0 else nn.Identity()
        self.layers = bert.encoder.layer[frozen_layers:]

    def forward(self, tokens: Tensor, window_sizes: Tensor) -> Tensor:
        groups = window_sizes.split(_WINDOWS_AT_ONCE[tokens.device.type])
        parts = tokens.split([int(sizes.sum()) for sizes in groups])
        return torch.cat([self._run(part, sizes) for part, sizes in zip(parts, groups, strict=True)])

    def _run(self, tokens: Tensor, sizes: Tensor) -> Tensor:
        real = torch.arange(int(sizes.max()), device=sizes.device) < sizes[:, None]  # [windows, longest]
        padded = tokens.new_zeros(*real.shape, *tokens.shape[1:])
        padded[real] = tokens
        hidden = self.embeddings(padded)
        mask = torch.zeros_like(real, dtype=hidden.dtype).masked_fill(~real, -torch.inf)
        for layer in self.layers:
            hidden = layer(hidden, mask[:, None, None, :])
        return hidden[real]


class FineTuned(nn.Module):
    """Any network, on word vectors that come from layers which learn with it."""

    def __init__(self, upper: UpperLayers, network: nn.Module) -> None:
        super().__init__()
        self.upper, self.network = upper, network

    def forward(self, batch: TextGraph, entries: Tensor) -> Tensor:
        tuned = copy(batch)  # the other members of an ensemble still need the frozen vectors
        tuned.x = pool(self.upper(batch.tokens, batch.window_sizes), batch.alignment, batch.num_nodes)
        return self.network(tuned, entries)
