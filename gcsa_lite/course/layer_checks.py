"""Checks of a student's modules. They go by what a module does, so any names and any right design pass.

Each is a case for `check`, as in `check(MyLayer, is_weighted_gcn)`.
"""

from collections.abc import Callable
from itertools import permutations
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu, mse_loss
from torch.overrides import TorchFunctionMode
from torch_geometric.data import Data

from gcsa_lite.course import toys
from gcsa_lite.course.toys import RELATIONS, SIZE, are_close, batch_of, made, scrambled, seeded, sentence
from gcsa_lite.language import tr

Kind = Callable[..., nn.Module]
# How to call a module on a batch, for a result with a row for each word.
Call = Callable[[nn.Module, Data], Tensor]

OUT = 4  # no two of a layer's parameters have the same number of elements, so each is known by its size


def behaves_on_graphs(module: nn.Module, call: Call, row: tuple[int, ...], may_read_order: bool = False) -> None:
    """What any layer on words must do. `row` is the shape of its result for one word."""
    first, second, alone = sentence(9), sentence(7), sentence(1)
    result = call(module, batch_of(first))
    assert isinstance(result, Tensor), tr("it gives a {}, and not one tensor", type(result).__name__)
    assert result.shape == (9, *row), tr("for 9 words it gives the shape {}, and not {}", list(result.shape), [9, *row])
    assert result.isfinite().all(), tr("its result holds NaN or infinity")
    assert are_close(result, call(module, batch_of(first))), tr(
        "two calls in eval mode differ. Make layers in __init__, and be random only `if self.training`"
    )
    order = torch.arange(9) if may_read_order else torch.randperm(9)
    renumbered = first.edge_subgraph(torch.randperm(first.num_edges)).subgraph(order)  # with its edges shuffled too
    assert are_close(result[order], call(module, batch_of(renumbered))), (
        tr("shuffling the edges changes what each word gets. Does it rely on their order?")
        if may_read_order
        else tr("renumbering the words changes what each gets. Does it rely on the order of the words or of the edges?")
    )
    singly = [call(module, batch_of(graph)) for graph in (first, alone, second)]
    shape = list(singly[1].shape)
    assert shape == [1, *row], tr("for one word it gives the shape {}. Give squeeze a dim", shape)
    assert are_close(torch.cat(singly), together := call(module, batch_of(first, alone, second))), tr(
        "a sentence gets another result in a batch than alone. Does a softmax or a mean run over all the words?"
    )
    assert together.requires_grad, tr("no gradient can flow back through it. Look for detach, .data or torch.tensor")
    (together * torch.randn_like(together)).sum().backward()
    for name, weight in module.named_parameters():
        assert weight.grad is not None, tr("its parameter `{}` gets no gradient. Does forward use it?", name)


def _parameters(module: nn.Module, elements: int, what: str) -> list[Tensor]:
    lists = [[*part.parameters()] for part in module.modules() if isinstance(part, nn.ParameterList | nn.ParameterDict)]
    stacked = [torch.stack([*weights]) for weights in lists if len({weight.shape for weight in weights}) == 1]
    found = [weight.detach() for weight in (*module.parameters(), *stacked) if weight.numel() == elements]
    assert found, tr("it has no parameter of the size of {}. A tensor learns only as an nn.Parameter on self", what)
    return found


def _matrix(module: nn.Module) -> Tensor:
    """W, as [in, out]."""
    weight = _parameters(module, SIZE * OUT, "W")[0]
    return weight if len(weight) == SIZE else weight.T


def _slips_made(result: Tensor, slips: dict[str, Tensor]) -> str:
    return "".join(tr(": {}", slip) for slip, outcome in slips.items() if are_close(result, outcome))


def _learns_from_its_like(new_layer: Callable[[], nn.Module], call: Call) -> None:
    """From its own first weights, it must come to imitate a layer of its kind that has random ones."""

    def learns() -> bool:
        batch, student = batch_of(*map(sentence, [8] * 6)), new_layer()
        target = call(toys.scrambled(new_layer()), batch).detach()
        goal = 0.5 * mse_loss(call(student, batch), target).item()
        return toys.can_reach(goal, student, lambda: mse_loss(call(student, batch), target), rate=0.05)

    has_learnt = any(learns() for _ in range(4))  # even a right layer can be unlucky in its start
    assert has_learnt, tr("it does not learn from its first weights. Zeros under a ReLU never move")


@seeded()
def is_weighted_gcn(kind: Kind) -> None:
    def call(layer: nn.Module, batch: Data) -> Tensor:
        return layer(batch.x, batch.edge_index, batch.edge_type)

    layer, graph = toys.scrambled(toys.made(kind, SIZE, OUT, RELATIONS)), sentence(12)
    behaves_on_graphs(layer, call, (OUT,))
    log_weights = _parameters(layer, RELATIONS, tr("the relations' weights"))[0].flatten()
    weights = torch.zeros(12, 12).index_put(tuple(graph.edge_index.flip(0)), log_weights[graph.edge_type].exp())
    messages, bias = graph.x @ _matrix(layer), sum(bias.flatten() for bias in _parameters(layer, OUT, "b"))
    before_relu, result = weights / weights.sum(dim=1, keepdim=True) @ messages + bias, call(layer, graph)
    slips = {
        tr("the ReLU is missing"): before_relu,
        tr("α is not normalised"): (weights @ messages + bias).relu(),
        tr("α is normalised over each edge's source"): (weights / weights.sum(dim=0) @ messages + bias).relu(),
    }
    hint = _slips_made(result, slips) or tr(". Are the weights logarithms?")
    assert are_close(result, before_relu.relu()), tr("its result differs from the equation{}", hint)
    _learns_from_its_like(lambda: toys.made(kind, SIZE, OUT, RELATIONS), call)


@seeded()
def is_gated_gcn(kind: Kind) -> None:
    def call(layer: nn.Module, batch: Data) -> Tensor:
        return layer(batch.x, batch.edge_index, batch.edge_type, batch.edge_direction)

    layer, graph = toys.scrambled(toys.made(kind, SIZE, OUT, RELATIONS)), sentence(12)
    behaves_on_graphs(layer, call, (OUT,))
    weights, wanted = dict(layer.named_parameters()), {"W": [3, SIZE, OUT], "u": [3, SIZE], "b": [RELATIONS]}
    shapes = {name: list(weight.shape) for name, weight in weights.items()}
    assert shapes == wanted, tr(
        "made with ({}, {}, {}), its parameters are {}, and not {}", SIZE, OUT, RELATIONS, shapes, wanted
    )
    (source, target), direction = graph.edge_index, graph.edge_direction
    arrivals = torch.eye(12)[target].T  # [words, edges]
    messages = torch.einsum("ei,eio->eo", graph.x[source], weights["W"][direction])
    u, b = weights["u"][direction], weights["b"][graph.edge_type]
    gates, at_target = (((graph.x[end] * u).sum(dim=1) + b).sigmoid() for end in (source, target))
    before_relu, result = arrivals * gates @ messages, call(layer, graph)
    slips = {
        tr("the ReLU is missing"): before_relu,
        tr("the gate reads the target, and not the source"): (arrivals * at_target @ messages).relu(),
        tr("it takes the mean of the messages, and not their sum"): before_relu.relu() / arrivals.sum(1, keepdim=True),
    }
    hint = _slips_made(result, slips)
    assert are_close(result, before_relu.relu()), tr("its result differs from the equations{}", hint)
    _learns_from_its_like(lambda: toys.made(kind, SIZE, OUT, RELATIONS), call)


@seeded()
def is_lexicon_attention(kind: Kind) -> None:
    keys = torch.randn(3, SIZE)

    def call(layer: nn.Module, batch: Data) -> Tensor:
        return layer(batch.x, keys)

    layer, h = toys.scrambled(toys.made(kind, SIZE)), torch.randn(8, SIZE)
    behaves_on_graphs(layer, call, (SIZE,))
    assert are_close(layer(h, keys), layer(h, keys.flip(0))), tr("its result depends on the order of the entries")
    halves = [half for v in layer.parameters() if v.numel() % SIZE == 0 for half in v.detach().reshape(-1, SIZE)]
    assert len(halves) == 2, tr("its parameters are not v, of twice the size, nor v's two halves")
    scores, result = [keys @ v_1 + (h * v_2) @ keys.T for v_1, v_2 in permutations(halves)], layer(h, keys)
    is_scaled = any(are_close(result, (s / SIZE**0.5).softmax(dim=1) @ keys) for s in scores)
    hint = tr(": they do not divide by √size, since v_2 can start at that scale") if is_scaled else ""
    is_right = any(are_close(result, s.softmax(dim=1) @ keys) for s in scores)
    assert is_right, tr("its result differs from the equations{}", hint)
    _learns_from_its_like(lambda: toys.made(kind, SIZE), call)


@seeded()
def is_graph_attention(kind: Kind) -> None:
    def call(layer: nn.Module, batch: Data) -> Tensor:
        return layer(batch.x, batch.edge_index)

    layer, graph = toys.scrambled(toys.made(kind, SIZE, OUT)), sentence(12)
    behaves_on_graphs(layer, call, (OUT,))
    z, arcs = graph.x @ _matrix(layer), torch.zeros(12, 12).index_put(tuple(graph.edge_index), torch.tensor(1.0))
    halves = [half for a in layer.parameters() if a.numel() in (OUT, 2 * OUT) for half in a.detach().reshape(-1, OUT)]
    assert len(halves) == 2, tr("its parameters are not just W, a_source and a_target. This layer has no bias")

    # Under other names, either vector may be the source's.
    named = [getattr(layer, name, None) for name in ("a_source", "a_target")]
    vectors = tuple(vector.detach().flatten() for vector in named if isinstance(vector, Tensor))
    pairs = [vectors] if len(vectors) == 2 else list(permutations(halves))

    def outcomes(slope: float, dim: int, step: int = 1) -> list[Tensor]:
        sums = [(z @ a_target)[:, None] + z @ a_source for a_source, a_target in (pair[::step] for pair in pairs)]
        return [leaky_relu(e, slope).masked_fill(arcs == 0, -torch.inf).softmax(dim) @ z for e in sums]

    slips = {
        tr("the LeakyReLU is missing"): outcomes(1, 1),
        tr("the LeakyReLU's slope is 0.01, and not 0.2"): outcomes(0.01, 1),
        tr("α is normalised over each edge's source"): outcomes(0.2, 0),
        tr("a_source and a_target are swapped"): outcomes(0.2, 1, step=-1),
    }
    result = call(layer, graph)
    hint = "".join(tr(": {}", slip) for slip, wrong in slips.items() if any(are_close(result, one) for one in wrong))
    is_right = any(are_close(result, right) for right in outcomes(0.2, 1))
    assert is_right, tr("its result differs from the equations{}", hint)
    _learns_from_its_like(lambda: toys.made(kind, SIZE, OUT), call)


def _attends(network: nn.Module) -> bool:
    """Whether its result rests on a number for each pair of a word and an entry, or on a softmax over the entries."""
    words, entries, candidates = 11, 13, []  # primes, so that a tensor's size shows what it holds

    class Looking(TorchFunctionMode):
        def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            results = function(*args, **kwargs or {})
            is_softmax = any(name in getattr(function, "__name__", "") for name in ("softmax", "attention"))
            reads_entries = any(isinstance(given, Tensor) and entries in given.shape for given in args)
            result = results[0] if isinstance(results, tuple) and results else results
            if isinstance(result, Tensor) and result.requires_grad:
                has_pairs = result.numel() % (words * entries) == 0 and len(result.unique()) > result.numel() / words
                candidates.extend([result] if has_pairs or (is_softmax and reads_entries) else [])
            return results

    batch = batch_of(sentence(words))
    with Looking():
        total = network(batch, torch.randn(entries, SIZE, requires_grad=True)).sum()
    return bool(candidates) and any(g is not None for g in torch.autograd.grad(total, candidates, allow_unused=True))


def _is_a_network(kind: Kind, must_use: list[str]) -> None:
    entries = torch.randn(3, SIZE)

    def call(network: nn.Module, batch: Data) -> Tensor:
        return network(batch, entries)

    network, graph = toys.scrambled(toys.made(kind, SIZE, RELATIONS)), sentence(9)
    behaves_on_graphs(network, call, (), may_read_order="entries" not in must_use)
    usual, turned = call(network, batch_of(graph)), batch_of(graph)
    turned.edge_direction = torch.tensor([0, 2, 1])[graph.edge_direction]
    changed = {
        "tree": (call(network, batch_of(graph.edge_subgraph(graph.edge_type == 0))), tr("it ignores the tree")),
        "directions": (call(network, turned), tr("it ignores the arcs' directions")),
        "entries": (network(batch_of(graph), torch.randn(4, SIZE)), tr("it ignores the entries")),
    }
    for result, fault in (changed[part] for part in must_use):
        assert not are_close(usual, result), fault
    if "entries" in must_use:
        assert _attends(network), tr("no word weighs the entries in its own way, as attention does. Is it their mean?")

    # A word is sensitive if its own vector says so, which a network that only blurs words together cannot see.
    network, batch = toys.made(kind, SIZE, RELATIONS), batch_of(*map(sentence, [8] * 12))
    y = (batch.x[:, 0] > 0.5).float()
    has_learnt = toys.can_reach(0.15, network, lambda: nn.BCEWithLogitsLoss()(call(network, batch), y), rate=0.02)
    assert call(network, batch).min() < 0, tr("its logits are never negative. End on a linear layer, with no sigmoid")
    assert has_learnt, tr("it cannot learn a toy task. Does each word's own vector reach the output layer?")


@seeded()
def is_gcsa(kind: Kind) -> None:
    _is_a_network(kind, must_use=["tree", "entries"])


@seeded()
def is_gated_gcsa(kind: Kind) -> None:
    _is_a_network(kind, must_use=["tree", "entries", "directions"])
    parts = [set(dict(part.named_parameters())) for part in kind(SIZE, RELATIONS).modules()]
    assert {"W", "u", "b"} in parts, tr("it has no GatedGCN among its layers")


@seeded()
def is_graph_network(kind: Kind) -> None:
    _is_a_network(kind, must_use=["tree"])


@seeded()
def uses_its_layer(kind: Kind) -> None:
    calls = []

    class Counted(nn.Linear):
        def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:  # type: ignore[override]
            calls.append(edge_index)
            return super().forward(x)

    kind(SIZE, RELATIONS, layer=Counted)(batch_of(sentence(5), sentence(4)), torch.randn(3, SIZE))
    assert calls, tr("it never calls the `layer` that it is given, so the control would be the very same network")


def is_chain_layer(kind: Callable[..., Any]) -> None:
    with seeded():
        layer: Any = scrambled(made(kind))
        h, arcs, relation = torch.randn(5, 32), torch.tensor([[0, 1, 3], [1, 2, 4]]), torch.zeros(3, dtype=torch.long)
        heard = layer.own(h) + layer.from_left(h, arcs, relation) + layer.from_right(h, arcs.flip(0), relation)
        result = layer(h, arcs)
        assert not are_close(result, heard.relu()), tr("it does not add h to the result")
        assert are_close(result, h + heard.relu()), tr("it is not the equation. Does each GCN get its own direction?")
