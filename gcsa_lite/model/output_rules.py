"""Step 3: an output rule turns logits into a loss, or into scores."""

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter, softmax

from gcsa_lite.model.graph import TextGraph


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
