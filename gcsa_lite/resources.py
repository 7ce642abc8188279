"""Where files live: those that ship with the package, the public data, and the cache."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries data/ and notebooks/ inside the package; a checkout has them beside it.
_BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

BUNDLED_DATA = _BUNDLED / "data"
NOTEBOOKS = _BUNDLED / "notebooks"
DEFAULT_ENCODER = "google-bert/bert-base-chinese"


def cache_dir() -> Path:
    """The folder for things that can be computed again."""
    folder = Path(os.environ.get("GCSA_CACHE_DIR") or user_cache_path("gcsa-lite", appauthor=False))
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


def data_dir() -> Path:
    """The folder of public data. It may be read-only once it is complete."""
    return Path(os.environ.get("GCSA_DATA_DIR") or cache_dir() / "data").resolve()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".writing-") as scratch:
        draft = Path(scratch) / path.name
        yield draft
        draft.replace(path)
