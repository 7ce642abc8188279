"""Checks of a student's training code and learnt rules, on toy networks and our sentences. Each is a case."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.data import Data

from gcsa_lite.course.checks import Answer
from gcsa_lite.course.toys import SIZE, are_close, batch_of, seeded, sentence
from gcsa_lite.language import tr
from gcsa_lite.reproduction.trials import Roles, load_roles
from gcsa_lite.text.parsing import Parse

Finder = Callable[[Parse, int], Iterable[int]]


class ToyNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(SIZE, 1)
        self.modes: list[bool] = []
        self.dtypes: list[torch.dtype] = []

    def forward(self, batch: Data, entries: Tensor) -> Tensor:
        logits = self.linear(batch.x).squeeze(1)
        self.modes.append(self.training)
        self.dtypes.append(logits.dtype)
        return logits


def _labelled_batches() -> list[Data]:
    batches = [batch_of(sentence(words), sentence(4)) for words in (3, 9, 5)]
    for batch in batches:
        batch.y = (batch.x[:, 0] > 0).float()
    return batches


def _steps(network: nn.Module, batches: list[Data], reduction: str = "mean", clear: bool = True) -> float:
    optimizer, losses = torch.optim.SGD(network.parameters(), lr=0.5), []
    for batch in batches:
        if clear:
            optimizer.zero_grad()
        loss = nn.functional.binary_cross_entropy_with_logits(network(batch, None), batch.y, reduction=reduction)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return sum(losses) / len(losses)


def _same_weights(first: nn.Module, second: nn.Module, tolerance: float = 1e-4) -> bool:
    pairs = zip(first.parameters(), second.parameters(), strict=True)
    return all(torch.allclose(one, other, atol=tolerance) for one, other in pairs)


def _compare_steps(network: nn.Module, start: nn.Module, batches: list[Data], tolerance: float = 1e-4) -> float:
    """Assert that `network` has come from `start` by one step for each batch, and return their mean loss."""
    assert not _same_weights(network, start), tr("no weight changes. The order is zero_grad, backward, step")
    right, summed, uncleared = (deepcopy(start) for _ in range(3))
    _steps(summed, batches, reduction="sum")
    _steps(uncleared, batches, clear=False)
    loss = _steps(right, batches)
    is_right = _same_weights(network, right, tolerance)
    if not is_right:
        assert not _same_weights(network, uncleared, tolerance), tr("old gradients pile up. Clear them at each step")
        assert not _same_weights(network, summed, tolerance), tr("its loss is the sum over the words, and not the mean")
    assert is_right, tr("the weights are not those of one step on each batch's binary cross-entropy, from logits")
    return loss


@seeded()
def trains_one_epoch(train_epoch: Answer) -> None:
    start, batches = ToyNetwork().eval(), _labelled_batches()
    network = deepcopy(start)
    loss = train_epoch(network, deepcopy(batches), torch.zeros(2, SIZE), torch.optim.SGD(network.parameters(), lr=0.5))
    mean_loss = _compare_steps(network, start, batches)
    assert all(network.modes), tr("the network stays in eval mode, in which dropout is off")
    assert not getattr(loss, "requires_grad", False), tr("it returns a tensor that holds on to the epoch; use item()")
    is_the_mean = abs(float(loss) - mean_loss) < 1e-3
    assert is_the_mean, tr("it returns {:.3f}, and the batches' mean loss is {:.3f}", loss, mean_loss)


@seeded()
def predicts_by_text(predict: Answer) -> None:
    network, batches = ToyNetwork(), _labelled_batches()
    found = predict(network, deepcopy(batches), torch.zeros(2, SIZE))
    assert not any(network.modes), tr("the network stays in training mode, in which dropout is on")
    wanted = [network(graph, None).sigmoid().detach() for batch in batches for graph in batch.to_data_list()]
    assert len(found) == len(wanted), tr("it gives {} results for {} texts", len(found), len(wanted))
    assert not any(getattr(scores, "requires_grad", False) for scores in found), tr("it keeps gradients; use no_grad")
    pairs = list(zip(map(torch.as_tensor, found), wanted, strict=True))
    are_logits = all(are_close(scores.sigmoid(), right) for scores, right in pairs)
    assert not are_logits, tr("it gives logits; add the sigmoid")
    assert all(are_close(*pair) for pair in pairs), tr("its numbers are not each text's probabilities, in order")


def stops_early(fit: Answer) -> None:
    for scores, patience, last, best in (
        ([0.2, 0.5, 0.4, 0.6, 0.6, 0.3, 0.9, 0.9], 2, 6, 4),
        ([0.7, 0.1, 0.2, 0.3, 0.8, 0.9], 3, 4, 1),
        ([0.0, 0.0, 0.0], 5, 3, 1),
        ([0.1, 0.2, 0.3, 0.4], 1, 4, 4),
    ):
        history, epochs, kept = _fit_on_a_script(fit, scores, patience)
        task = tr("with the dev scores {} and a patience of {},", scores, patience)
        assert epochs == last, tr("{} it trains for {} epochs, and should for {}", task, epochs, last)
        assert list(history) == scores[:last], tr("{} it returns {}, and not each epoch's score", task, history)
        advice = tr(". Keep a deep copy of the state_dict, and load it however the loop ends") if kept == last else ""
        assert kept == best, tr("{} it ends with the weights of epoch {}, and not of {}{}", task, kept, best, advice)


def _fit_on_a_script(fit: Answer, scores: list[float], patience: int) -> tuple[Any, int, int]:
    """The network's one weight counts its epochs, so it shows which epoch was kept."""
    network, epochs = nn.Linear(1, 1, bias=False), list[int]()
    network.weight.detach().zero_()

    def run_epoch() -> None:
        epochs.append(len(epochs) + 1)
        assert len(epochs) <= len(scores), tr("it was called more than most_epochs times")
        network.weight.detach().fill_(len(epochs))

    history = fit(network, run_epoch, lambda: scores[len(epochs) - 1], len(scores), patience)
    return history, len(epochs), int(network.weight.item())


@seeded()
def steps_in_mixed_precision(step: Answer) -> None:
    start, batches = ToyNetwork(), _labelled_batches()
    network = deepcopy(start)
    optimizer = torch.optim.SGD(network.parameters(), lr=0.5)
    scaler = torch.amp.GradScaler("cpu", init_scale=64, growth_interval=1)
    for batch in deepcopy(batches):
        wanted = nn.functional.binary_cross_entropy_with_logits(network.linear(batch.x)[:, 0], batch.y).item()
        loss = step(network, batch, torch.zeros(2, SIZE), optimizer, scaler)
        for weight in network.parameters():
            if weight.grad is not None:
                weight.grad *= scaler.get_scale()  # if it is never cleared, it now counts in full
    assert set(network.dtypes) == {torch.float16}, tr("the forward pass does not run in float16, under autocast")
    assert scaler.get_scale() == 64 * 2**3, tr("the scaler is not used for each of scale, step and update")
    _compare_steps(network, start, batches, tolerance=5e-3)
    assert abs(torch.as_tensor(loss).item() - wanted) < 1e-2, tr("it does not return the loss as it was before scaling")


@seeded()
def resumes_exactly(train: Answer) -> None:
    start, batch = ToyNetwork(), _labelled_batches()[0]

    def attempt(path: Path, interrupt_in: int | None = None) -> tuple[nn.Module, int]:
        network, epochs = deepcopy(start), list[int]()
        optimizer = torch.optim.Adam(network.parameters(), lr=0.1)

        def run_epoch() -> None:
            epochs.append(len(epochs) + 1)
            assert len(epochs) <= 5, tr("it was called for more epochs than were asked for")
            optimizer.zero_grad()
            network(batch, None).square().mean().backward()
            optimizer.step()
            if len(epochs) == interrupt_in:
                raise InterruptedError

        try:
            assert train(network, optimizer, run_epoch, 5, path) is network, tr("it does not return the network")
        except InterruptedError:
            epochs.pop()
        return network, len(epochs)

    with TemporaryDirectory() as folder:
        unbroken, epochs = attempt(Path(folder, "unbroken.pt"))
        assert epochs == 5, tr("asked for 5 epochs, it trains for {}", epochs)
        attempt(Path(folder, "broken.pt"), interrupt_in=3)
        resumed, epochs = attempt(Path(folder, "broken.pt"))
    assert epochs == 3, tr("with 2 of 5 epochs finished before an interruption, it trains for {} more", epochs)
    ends_alike = _same_weights(resumed, unbroken)
    assert ends_alike, tr("a resumed run ends on other weights. Is the optimiser's state kept too?")


def argument_f1(find: Finder, sentences: list[Roles]) -> float:
    """Over words. `find(tree, verb)` gives the numbers of the words that it takes for the verb's arguments."""
    both = total = 0
    for tree, arguments in sentences:
        for verb, right in arguments.items():
            found = set(map(int, find(tree, verb)))
            both, total = both + len(found.intersection(right)), total + len(found) + len(right)
    return 2 * both / total


def finds_arguments(split: str, at_least: float) -> Callable[[Callable[[list[Roles]], Finder]], None]:
    """A case for `check`. It uses our synthetic sentences, so that marking needs no network."""
    sentences = load_roles()

    def judge(learn: Callable[[list[Roles]], Finder]) -> None:
        find = learn(sentences["train"])
        assert callable(find), tr("it does not return a function. End with `return find`, and do not call it")
        f1 = argument_f1(find, sentences[split])
        assert f1 >= at_least, tr("its F1 on the {} split is {:.3f}, and it needs {}", split, f1, at_least)

    return judge
