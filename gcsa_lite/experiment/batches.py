"""What a training step sees: which texts share a batch, and which entries each text may use."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.utils.data import Sampler

from gcsa_lite.experiment.toxirewrite import thread_digit
from gcsa_lite.text.folding import fold
from gcsa_lite.text.spans import Document

_BATCHES_SORTED_TOGETHER = 32


class SimilarLengths(Sampler[list[int]]):
    """Shuffled batches of texts of about the same length, so that little time goes on padding."""

    def __init__(self, lengths: Sequence[int], batch_size: int) -> None:
        self.lengths, self.batch_size = lengths, batch_size

    def __len__(self) -> int:
        return -(-len(self.lengths) // self.batch_size)

    def __iter__(self) -> Iterator[list[int]]:
        batches = []
        for pile in torch.randperm(len(self.lengths)).split(self.batch_size * _BATCHES_SORTED_TOGETHER):
            ordered = sorted(pile.tolist(), key=self.lengths.__getitem__)
            batches += [ordered[start : start + self.batch_size] for start in range(0, len(ordered), self.batch_size)]
        return (batches[number] for number in torch.randperm(len(batches)).tolist())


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
