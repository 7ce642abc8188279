"""Token vectors on disk, so that a text is encoded only once."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load, save_file
from torch import Tensor

from gcsa_lite.resources import cache_dir, replacing


class VectorCache:
    """Keyed by the encoder's weights and the token ids, which are all that the vectors depend on."""

    def __init__(self, fingerprint: str) -> None:
        self._folder = cache_dir() / "vectors" / fingerprint[:16]

    def _path(self, ids: Sequence[int]) -> Path:
        return self._folder / f"{hashlib.sha256(str(list(ids)).encode()).hexdigest()[:32]}.safetensors"

    def get(self, ids: Sequence[int]) -> Tensor | None:
        try:
            return load(self._path(ids).read_bytes())["vectors"]
        except (FileNotFoundError, SafetensorError):
            return None

    def put(self, ids: Sequence[int], vectors: Tensor) -> None:
        with replacing(self._path(ids)) as draft:
            save_file({"vectors": vectors}, draft)
