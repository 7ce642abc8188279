"""What a training step sees: which texts share a batch, and which entries each text may use."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.utils.data import Sampler

from gcsa_lite.experiment.toxirewrite import thread_digit
from gcsa_lite.text.folding import fold
from gcsa_lite.text.spans import Document


class SimilarLengths(Sampler[list[int]]):
    """Shuffled batches of texts of about the same length, so that little time goes on padding.

    Long texts go in smaller batches, of about `max_tokens`, since a step's memory grows with its tokens.
    """

    def __init__(self, lengths: Sequence[int], max_texts: int, max_tokens: int) -> None:
        self._lengths = torch.tensor(lengths)
        self._sizes: list[int] = []
        for length in sorted(lengths):
            if not self._sizes or self._sizes[-1] == max_texts or (self._sizes[-1] + 1) * length > max_tokens:
                self._sizes.append(0)
            self._sizes[-1] += 1

    def __len__(self) -> int:
        return len(self._sizes)

    def __iter__(self) -> Iterator[list[int]]:
        # A little noise gives each text other companions in each epoch.
        order = (self._lengths * (1 + 0.15 * torch.rand(len(self._lengths)))).argsort()
        batches = order.split(self._sizes)
        return (batches[number].tolist() for number in torch.randperm(len(batches)).tolist())


def out_of_fold_entries(documents: Sequence[Document], entries: Sequence[str]) -> list[Tensor]:
    """For each text, [1, entries]: False for an entry that is labelled only in the text's own tenth of the data.

    A lexicon made from the labels holds every training answer. Unless those are hidden, the model learns
    to copy lookup, and never meets a word that the lexicon lacks.
    """
    folds = [thread_digit(document.text) for document in documents]
    folds_of: dict[str, set[int]] = {}
    for document, own in zip(documents, folds, strict=True):
        for span in document.spans:
            folds_of.setdefault(fold(span.of(document.text)), set()).add(own)
    masks = {own: torch.tensor([[folds_of.get(fold(entry)) != {own} for entry in entries]]) for own in set(folds)}
    return [masks[own] for own in folds]
