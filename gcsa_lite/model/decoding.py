"""Steps 3 and 4: an output rule turns logits into a loss or into scores, and decoding turns scores into spans."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter, softmax

from gcsa_lite.model.graph import TextGraph
from gcsa_lite.text.spans import Span, characters, covered_by, merge_words, outside
from gcsa_lite.text.trees import Parse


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


@dataclass(frozen=True)
class ScoredSpan(Span):
    """`words` holds the numbers of its words, and `score` is the highest of their scores."""

    words: range
    score: float


def decode(
    parse: Parse,
    scores: Sequence[float],
    threshold: float | None,
    allowed: Sequence[Span] = (),
    required: Sequence[Span] = (),
) -> list[ScoredSpan]:
    """Dev, test and `detect` all come through here.

    The user overrules the network: nothing inside `allowed` is flagged, and the rest of `required` always is.
    """
    scores, flags, cut = list(scores), _flags(scores, parse.sentence_of, threshold), list(parse.words)
    if allowed or required:
        is_allowed, required_places = covered_by(allowed), characters(outside(required, allowed))
        for number, word in enumerate(parse.words):
            if places := required_places & characters([word]):
                if not flags[number]:  # jieba may have joined an entry to its neighbour
                    cut[number] = Span(min(places), max(places) + 1)
                flags[number], scores[number] = True, 1.0
            elif is_allowed(word.start, word.end):
                flags[number] = False

    starts, ends = [word.start for word in cut], [word.end for word in cut]
    spans = []
    for span in merge_words(parse.text, cut, flags):
        words = range(starts.index(span.start), ends.index(span.end) + 1)
        spans.append(ScoredSpan(span.start, span.end, words, max(scores[word] for word in words)))
    return spans


def _flags(scores: Sequence[float], sentence_of: Sequence[int], threshold: float | None) -> list[bool]:
    """The words that reach the threshold. With no threshold, the paper's argmax: each sentence's best word."""
    if threshold is not None:
        return [score >= threshold for score in scores]
    best: dict[int, int] = {}
    for word, sentence in enumerate(sentence_of):
        if sentence not in best or scores[word] > scores[best[sentence]]:
            best[sentence] = word
    # A sentence with no candidate has only zeros.
    return [best[sentence] == word and scores[word] > 0 for word, sentence in enumerate(sentence_of)]
