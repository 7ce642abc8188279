"""Reading static word vectors in GloVe's text format."""

import re
from collections.abc import Collection
from pathlib import Path

import torch
from torch import Tensor

from gcsa_lite.errors import GcsaError


def read_glove(path: str | Path, words: Collection[str] | None = None) -> dict[str, Tensor]:
    """Each line is a word and its numbers. Real files hold gigabytes, so name the `words` that you need.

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
