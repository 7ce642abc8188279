"""Fetching the public data sets in data/manifest.json, and checking their hashes."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pooch
import requests

from gcsa_lite.errors import GcsaError
from gcsa_lite.progress import progress
from gcsa_lite.resources import BUNDLED_DATA, data_dir

MANIFEST = BUNDLED_DATA / "manifest.json"


def manifest() -> dict[str, Any]:
    return json.loads(MANIFEST.read_text(encoding="utf-8"))


def fetch(name: str) -> Path:
    """Return the folder of a data set, after downloading whichever of its files are missing."""
    sources = manifest()
    if name not in sources:
        raise GcsaError(f"there is no data set called {name!r}; choose from {', '.join(sources)}")
    source, folder = sources[name], data_dir() / name
    if "series" in source:
        _fetch_series(source["url"], folder, **source["series"])
    for file, sha256 in source.get("files", {}).items():
        _download(source["url"] + file, folder / file, sha256)
        _verify([folder / file], sha256, folder / file)
    return folder


def _fetch_series(url: str, folder: Path, pattern: str, stop: int, step: int, sha256: str) -> None:
    """Fetch numbered files that have one hash between them."""
    files = [pattern.format(number) for number in range(0, stop, step)]
    for file in progress(files, f"fetching {folder.name}"):
        _download(url + file, folder / file, None)
    _verify((folder / file for file in files), sha256, folder)


def _download(url: str, path: Path, sha256: str | None) -> None:
    # A file that is already there may be the user's own, so it is never overwritten.
    if path.exists():
        return
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, sha256, fname=path.name, path=path.parent)
    except requests.HTTPError as error:
        raise GcsaError(f"cannot download {url}: the server answered {error.response.status_code}") from error
    except requests.RequestException as error:
        raise GcsaError(
            f"cannot download {url}: the server is unreachable; "
            "check the network, or set GCSA_DATA_DIR to a copy of the data"
        ) from error
    except ValueError as error:
        raise GcsaError(f"the download of {url} has the wrong SHA-256 hash, so it was discarded") from error


def _verify(paths: Iterable[Path], sha256: str, place: Path) -> None:
    digest = hashlib.sha256()
    for path in paths:
        digest.update(path.read_bytes())
    if digest.hexdigest() != sha256:
        raise GcsaError(f"{place} has the wrong SHA-256 hash; move it away and fetch again")
