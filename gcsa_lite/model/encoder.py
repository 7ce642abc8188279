"""The encoding layer: a frozen BERT that gives a vector for each token, and so for each word. Or fixed vectors."""

import hashlib
import os
import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch_geometric.utils import scatter
from transformers import AutoConfig, AutoModel, AutoTokenizer

from gcsa_lite import resources
from gcsa_lite.charsets import Lines
from gcsa_lite.errors import GcsaError, explained, first_line, warn_once
from gcsa_lite.progress import batches_of, progress
from gcsa_lite.resources import DEFAULT_ENCODER, cache_dir, sha256, write_whole
from gcsa_lite.text.spans import Span
from gcsa_lite.text.words import fold, lines

_BATCH_TOKENS = {"cpu": 1024, "cuda": 16384, "mps": 4096}
_BATCH_ENTRIES = 1024
_STREAM_CHARACTERS = 1 << 15
# The token ids of a window. With the encoder, they are all that vectors depend on.
Window = tuple[int, ...]

# PyTorch's CPU library keeps a kernel for each tensor shape that it meets, and nearly every batch has a new one.
# At the default of 1,024 kernels, that costs gigabytes over a training run. Both are read at first use.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
os.environ.setdefault("LRU_CACHE_CAPACITY", "32")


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
        self.layers = min(layers, count_layers(name))
        self.tokenizer = _load(AutoTokenizer, name)
        self.bert = load_layers(name, self.layers).requires_grad_(False).to(self.device)
        self.size: int = self.bert.config.hidden_size
        try:
            tokens = [len(self.tokenizer) - 1] * (self.window - 2 if name != DEFAULT_ENCODER else 1)
            self._run([(self.tokenizer.cls_token_id, *tokens, self.tokenizer.sep_token_id)])
        except Exception as error:  # each design fails in its own way
            needs = f"read {self.window} tokens between [CLS] and [SEP]"
            raise GcsaError(f"the encoder {name} cannot {needs}: {first_line(error)}") from error
        self.fingerprint, self.cache_key = _fingerprints(self.bert)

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
        """With `cache`, a window is encoded once, and is read from disk after that."""
        if not cache:
            return dict(self._computed(windows))
        folder, vectors = cache_dir() / "vectors" / self.cache_key[:16], {}
        paths = {ids: folder / f"{sha256(str(list(ids)))[:32]}.vectors" for ids in windows}
        for ids, path in paths.items():
            with suppress(OSError):
                if (stored := path.read_bytes())[-4:] == _checksum(ids, stored[:-4]):
                    vectors[ids] = load(stored[:-4])["vectors"]
        for ids, computed in self._computed(windows - vectors.keys()):
            vectors[ids], data = computed, save({"vectors": computed})
            try:
                write_whole(paths[ids], data + _checksum(ids, data))
            except OSError as error:
                warn_once(f"Going on without the cache in {cache_dir()} ({error.strerror}); set GCSA_CACHE_DIR.")
        return vectors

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
    """In GloVe's format, a line is a word and its numbers. Real files are huge, so name the `words` that you need."""
    vectors, wanted, size = dict[str, Tensor](), None if words is None else set(words), 0
    for number, line in Lines(Path(path)).numbered():
        cells = re.findall("[^ \t]+", line)  # other white space, such as U+3000, can be a word
        if not size and len(cells) == 2 and "".join(cells).isdecimal():
            continue  # word2vec and fastText begin with two counts
        size = size or max(len(cells) - 1, 1)
        # Counting from the right, since a few published words hold a space.
        word, numbers = " ".join(cells[:-size]), cells[-size:]
        with explained(f"{path} is not in GloVe's format, on line {number}", ValueError):
            if not word or re.search(r" -?\d+(\.\d+)?$", word):
                raise ValueError(f"expected a word and {size} numbers")
            if wanted is None or word in wanted:
                vectors.setdefault(word, torch.tensor(list(map(float, numbers))))
    if not size:
        raise GcsaError(f"{path} holds no vectors")
    return vectors


def choose_device(name: str = "auto") -> torch.device:
    """CUDA if there is one, else the CPU. Apple's `mps` is used only on request."""
    available = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name == "auto":
        name = "cuda" if available["cuda"] else "cpu"
    if name not in available:
        raise GcsaError(f"there is no device called {name!r}; choose auto, cpu, cuda or mps")
    if not available[name]:
        raise GcsaError(f"PyTorch finds no {name} device on this machine; use --device cpu")
    return torch.device(name)


def _load(kind: Any, name: str, **options: Any) -> Any:
    """By name or from a folder. Our own BERT must have the hashes of the manifest, wherever it came from."""
    if not Path(name).is_dir() and not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name):
        advice = 'if it has moved, give its new path as --encoder, or as "encoder" in the model\'s config.json'
        raise GcsaError(f"cannot load the encoder {name}: there is no such folder; {advice}")
    # Leaving out the top layers is deliberate, so the report of unused weights is noise. Downloads keep their bars.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    huggingface_hub.utils.enable_progress_bars()
    huggingface_hub.logging.set_verbosity_error()
    if name == DEFAULT_ENCODER and not Path(name).is_dir():
        return kind.from_pretrained(_checked(resources.encoder_folder()), **options)
    is_local = Path(name).is_dir() or huggingface_hub.is_offline_mode()
    unreachable = "" if is_local else resources.connection_fault(resources.hugging_face())
    if unreachable:
        options["local_files_only"] = True
    try:
        return kind.from_pretrained(name, **options)
    except (OSError, ValueError, ArithmeticError, SafetensorError) as error:
        raise GcsaError(f"cannot load the encoder {name}: {unreachable or first_line(error)}") from error


@cache
def _checked(folder: Path) -> Path:
    with explained(f"cannot load the encoder {DEFAULT_ENCODER} (gcsa doctor gives the fix)", GcsaError, OSError):
        return resources.fetch(resources.ENCODER, folder)


def count_layers(name: str) -> int:
    return _load(AutoConfig, name).num_hidden_layers


def load_layers(name: str, layers: int) -> Any:
    """The embeddings and the lowest `layers` layers."""
    config = _load(AutoConfig, name)
    options = {"num_hidden_layers": layers}
    if layer_types := getattr(config, "layer_types", None):  # as ModernBERT has
        options["layer_types"] = layer_types[:layers]
    return _load(AutoModel, name, dtype=torch.float32, **options)


def _fingerprints(model: Any) -> tuple[str, str]:
    """Two hashes. A model folder keeps the first, of the weights alone, which outlasts a renamed parameter.

    Caches use the second, which changes with anything that could change a vector, such as the number of heads.
    """
    digests = {
        name: hashlib.sha256(weight.detach().cpu().contiguous().numpy().data).digest()
        for name, weight in model.named_parameters()
        # Some checkpoints have no pooler, which is then random. We never use it.
        if not name.startswith("pooler.")
    }
    settings = {key: value for key, value in model.config.to_dict().items() if key != "_name_or_path"}
    everything = repr((digests, sorted(settings.items()))).encode()
    return hashlib.sha256(b"".join(sorted(digests.values()))).hexdigest(), hashlib.sha256(everything).hexdigest()


def _checksum(key: Window, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(str(list(key)).encode())).to_bytes(4)
