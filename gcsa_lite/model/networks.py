"""The networks by name, a committee of them, and the step from graphs to flagged words."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch

from gcsa_lite.model.baselines import FssGCN, LinearClassifier, TpcGCN
from gcsa_lite.model.classifier import Network, line_maximum
from gcsa_lite.model.gcsa import GCSA, PaperGCSA
from gcsa_lite.model.graph import TextGraph
from gcsa_lite.progress import progress

# Each is called with the vectors' size, the number of relations, and the layers to fine-tune.
NETWORKS: dict[str, Callable[..., Network]] = {
    "gcsa": GCSA,
    "gcsa-paper": PaperGCSA,
    "fss-gcn": FssGCN,
    "tpc-gcn": TpcGCN,
    "linear": LinearClassifier,
}
TUNED_VOTE = 0.35
SECOND_WORD = 0.7
_BATCH_TEXTS = 16


class Committee(nn.Module):
    """The weighted mean of several networks' probabilities. A fine-tuned member has TUNED_VOTE of the weight.

    Once a line has a flagged word, its other words need only SECOND_WORD times the threshold. That finds more
    words in hostile lines, and cannot raise an alarm in a line that had none.
    """

    def __init__(self, members: Sequence[Network]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)
        frozen = sum(member.upper is None for member in members)
        self._votes = [(1 - TUNED_VOTE) / frozen if member.upper is None else TUNED_VOTE for member in members]

    def predict(self, batch: TextGraph, entries: Tensor) -> Tensor:
        p = torch.stack([member.predict(batch, entries) for member in self.members])  # type: ignore[operator]
        p = p.new_tensor(self._votes) @ p / sum(self._votes)
        if isinstance(self.members[0], PaperGCSA):
            return p  # raising the second word would tie it with the first, and spoil the argmax
        return torch.minimum(p / SECOND_WORD, line_maximum(p, batch)[batch.line]).clamp_max(1)


@torch.no_grad()
def word_scores(network: Network | Committee, graphs: Sequence[TextGraph], entries: Tensor) -> list[list[float]]:
    """The score of each word of each graph."""
    network.eval()
    scores: list[list[float]] = [[] for _ in graphs]
    order = sorted((n for n, graph in enumerate(graphs) if graph.num_nodes), key=lambda n: graphs[n].num_nodes)
    for start in progress(range(0, len(order), _BATCH_TEXTS), "scoring"):
        numbers = order[start : start + _BATCH_TEXTS]
        batch = Batch.from_data_list([graphs[number] for number in numbers]).to(entries.device)
        for number, own in zip(numbers, network.predict(batch, entries).split(batch.ptr.diff().tolist()), strict=True):
            scores[number] = own.tolist()
    return scores


def flag_words(scores: Sequence[float], sentence_of: Sequence[int], threshold: float | None) -> list[bool]:
    """Flag the words that reach the threshold. With none, use the paper's rule: each sentence's best word."""
    if threshold is not None:
        return [score >= threshold for score in scores]
    best: dict[int, int] = {}
    for word, sentence in enumerate(sentence_of):
        if scores[word] > scores[best.setdefault(sentence, word)]:
            best[sentence] = word
    # A sentence with no candidate has only zeros.
    return [best[sentence] == word and scores[word] > 0 for word, sentence in enumerate(sentence_of)]
