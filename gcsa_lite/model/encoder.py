"""The encoding layer: a frozen BERT that gives a vector for each token, and so for each word. Or fixed vectors."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch_geometric.utils import scatter

from gcsa_lite.errors import GcsaError, first_line
from gcsa_lite.model import pretrained
from gcsa_lite.model.pretrained import Window, cached_vectors, choose_device
from gcsa_lite.progress import batches_of, progress
from gcsa_lite.resources import DEFAULT_ENCODER, cache_dir
from gcsa_lite.text.spans import Span
from gcsa_lite.text.words import fold, lines

_BATCH_TOKENS = {"cpu": 1024, "cuda": 16384, "mps": 4096}
_BATCH_ENTRIES = 1024
_STREAM_CHARACTERS = 1 << 15


@dataclass(frozen=True)
class Encoding:
    """The windows of one text, end to end. A special token, or one in a margin, has no span."""

    vectors: Tensor  # [tokens, size]
    ids: list[int]
    spans: list[Span | None]
    window_sizes: list[int]

    def align(self, words: Sequence[Span]) -> Tensor:
        """[2, pairs]: each token above each word that it overlaps."""
        word_at = {place: number for number, word in enumerate(words) for place in range(word.start, word.end)}
        pairs = {
            (token, word_at[place])
            for token, span in enumerate(self.spans)
            if span
            for place in range(span.start, span.end)
            if place in word_at
        }
        return torch.tensor(sorted(pairs), dtype=torch.long).reshape(-1, 2).T

    def word_vectors(self, words: Sequence[Span]) -> Tensor:
        return pool(self.vectors, self.align(words), len(words))


def pool(vectors: Tensor, alignment: Tensor, words: int) -> Tensor:
    """x_i, the mean of word i's token vectors. A word with no token, such as a control code, gets zeros."""
    return scatter(vectors[alignment[0]], alignment[1], dim=0, dim_size=words, reduce="mean")


class Encoder:
    """The lowest `layers` layers of a Hugging Face encoder, or all of them if it has fewer."""

    window = 256  # tokens that BERT reads at once, [CLS] and [SEP] included
    margin = 32  # tokens at a window's edge that only give context to the rest

    def __init__(self, name: str = DEFAULT_ENCODER, layers: int = 8, device: str = "auto") -> None:
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        self.device = choose_device(device)
        self.layers = min(layers, pretrained.count_layers(name))
        self.tokenizer = pretrained.load_tokenizer(name)
        self.bert = pretrained.load_layers(name, self.layers).requires_grad_(False).to(self.device)
        self.size: int = self.bert.config.hidden_size
        try:
            tokens = [len(self.tokenizer) - 1] * (self.window - 2)
            self._run([(self.tokenizer.cls_token_id, *tokens, self.tokenizer.sep_token_id)])
        except Exception as error:  # each design fails in its own way
            needs = f"read {self.window} tokens between [CLS] and [SEP]"
            raise GcsaError(f"the encoder {name} cannot {needs}: {first_line(error)}") from error
        self.fingerprint, self.cache_key = pretrained.fingerprints(self.bert)

    def encode(self, texts: Sequence[str], cache: bool = True) -> list[Encoding]:
        # A line is read alone, so that a post which many replies quote is encoded once. An empty text keeps a window.
        windowed = [[w for line in lines(text) or [Span(0, 0)] for w in self._windows(text, line)] for text in texts]
        vectors = self._vectors({ids for windows in windowed for ids, _ in windows}, cache)
        return [
            Encoding(
                torch.cat([vectors[ids] for ids, _ in windows]),
                [token for ids, _ in windows for token in ids],
                [span for _, spans in windows for span in spans],
                [len(ids) for ids, _ in windows],
            )
            for windows in windowed
        ]

    def stream(self, texts: Sequence[str], cache: bool = True) -> Iterator[Encoding]:
        """The same, some at a time, so that the token vectors of a large data set are never all held."""
        for batch in progress(list(batches_of(texts, len, _STREAM_CHARACTERS)), "encoding texts"):
            yield from self.encode(batch, cache)

    def entry_vectors(self, entries: Sequence[str], cache: bool = True) -> Tensor:
        """c_j, the mean token vector of each entry read alone: [entries, size]."""
        vectors = torch.empty(len(entries), self.size)
        for start in progress(range(0, len(entries), _BATCH_ENTRIES), "encoding the lexicon"):
            for number, encoding in enumerate(self.encode(entries[start : start + _BATCH_ENTRIES], cache), start):
                vectors[number] = encoding.word_vectors([Span(0, len(entries[number]))])[0]
        return vectors

    def _windows(self, text: str, line: Span) -> Iterator[tuple[Window, list[Span | None]]]:
        # Unfolded, bert-base-chinese turns any word with a capital letter into [UNK].
        folded = fold(line.of(text))
        tokens = self.tokenizer(folded, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        ids, offsets = tokens["input_ids"], [(line.start + a, line.start + b) for a, b in tokens["offset_mapping"]]
        start = done = 0
        while True:
            end = min(start + self.window - 2, len(ids))
            last = end if end == len(ids) else end - self.margin
            spans = [Span(*offsets[token]) if done <= token < last else None for token in range(start, end)]
            yield (self.tokenizer.cls_token_id, *ids[start:end], self.tokenizer.sep_token_id), [None, *spans, None]
            if end == len(ids):
                return
            start, done = last - self.margin, last

    def _vectors(self, windows: set[Window], cache: bool) -> dict[Window, Tensor]:
        if not cache:
            return dict(self._computed(windows))
        return cached_vectors(cache_dir() / "vectors" / self.cache_key[:16], windows, self._computed)

    def _computed(self, windows: Iterable[Window]) -> Iterator[tuple[Window, Tensor]]:
        batches: list[list[Window]] = []
        # Windows of like length share a batch, so that little of it is padding.
        for ids in sorted(windows, key=lambda ids: (len(ids), ids)):
            if not batches or (len(batches[-1]) + 1) * len(ids) > _BATCH_TOKENS[self.device.type]:
                batches.append([])
            batches[-1].append(ids)
        for batch in progress(batches, "encoding"):
            yield from ((ids, padded[: len(ids)].clone()) for ids, padded in zip(batch, self._run(batch), strict=True))

    @torch.no_grad()
    def _run(self, batch: list[Window]) -> Tensor:
        rows = [torch.tensor(ids) for ids in batch]
        ids = pad_sequence(rows, batch_first=True, padding_value=self.tokenizer.pad_token_id)
        mask = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
        return self.bert(input_ids=ids.to(self.device), attention_mask=mask.to(self.device)).last_hidden_state.cpu()


class StaticEncoder(Encoder):
    """One fixed vector for each token, whatever its context: the encoder's table of embeddings."""

    def __init__(self, name: str = DEFAULT_ENCODER, device: str = "auto") -> None:
        super().__init__(name, 0, device)

    def _vectors(self, windows: set[Window], cache: bool) -> dict[Window, Tensor]:
        # Scaled like a layer's output, so that the same learning rate suits both.
        table = torch.layer_norm(self.bert.get_input_embeddings().weight, [self.size]).cpu()
        return {ids: table[list(ids)] for ids in windows}


def read_glove(path: str | Path, words: Collection[str] | None = None) -> dict[str, Tensor]:
    """In GloVe's format, a line is a word and its numbers. Real files are huge, so name the `words` that you need.

    A first line of two counts, as word2vec and fastText write, is skipped.
    """
    vectors: dict[str, Tensor] = {}
    wanted, size = None if words is None else set(words), 0
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, start=1):
                # Other white space, such as U+3000, can be a word.
                cells = [cell for cell in line.rstrip("\n").replace("\t", " ").split(" ") if cell]
                if not cells or (not size and len(cells) == 2 and "".join(cells).isdecimal()):
                    continue
                size = size or len(_numbers(cells[1:], number)) or 1
                # Counting from the right, since a few published words hold a space.
                word = " ".join(cells[:-size])
                if not word:
                    raise ValueError(f"line {number} is too short for a word and {size} numbers")
                if len(cells) > size + 1 and re.fullmatch(r"-?\d+(\.\d+)?", cells[-size - 1]):
                    raise ValueError(f"line {number} has more than {size} numbers")
                if wanted is None or word in wanted:
                    vectors.setdefault(word, _numbers(cells[-size:], number))
    except OSError as error:
        raise GcsaError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise GcsaError(f"{path} is not UTF-8 text; unpack it if it is compressed, or save it as UTF-8") from error
    except ValueError as error:
        raise GcsaError(f"{path} is not in GloVe's format: {error}") from error
    if not size:
        raise GcsaError(f"{path} holds no vectors")
    return vectors


def _numbers(cells: list[str], line: int) -> Tensor:
    try:
        return torch.tensor([float(cell) for cell in cells])
    except ValueError as error:
        raise ValueError(f"on line {line}, {error}") from error
