"""Fetching the encoder and the public data sets in data/manifest.json, and checking their hashes."""

import hashlib
import json
import os
from collections.abc import Iterable
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

import requests

from gcsa_lite.errors import GcsaError
from gcsa_lite.progress import progress
from gcsa_lite.resources import BUNDLED_DATA, data_dir

MANIFEST = BUNDLED_DATA / "manifest.json"
ENCODER = "encoder"
_HUGGING_FACE = "https://huggingface.co"
_BLOCK = 2**16


def manifest() -> dict[str, Any]:
    return json.loads(MANIFEST.read_text(encoding="utf-8"))


def is_fetched(name: str) -> bool:
    return all((data_dir() / name / file).is_file() for file in _files(manifest()[name]))


def fetch(name: str) -> Path:
    """Return the folder of a data set, after downloading whatever of it is missing."""
    sources = manifest()
    if name not in sources:
        raise GcsaError(f"there is no data set called {name!r}; choose from {', '.join(sources)}")
    source, folder = sources[name], data_dir() / name
    url = source["url"].replace(_HUGGING_FACE, (os.environ.get("HF_ENDPOINT") or _HUGGING_FACE).rstrip("/"))
    files = _files(source)
    for file in progress(files, f"fetching {name}"):
        # A file that is already there may be the user's own, so it is never overwritten.
        if not (folder / file).exists():
            download(url + file, folder / file, files[file])
        elif sha256 := files[file]:
            _verify([folder / file], sha256, folder / file)
    if "series" in source:
        _verify((folder / file for file in files), source["series"]["sha256"], folder)
    return folder


def _files(source: dict[str, Any]) -> dict[str, str | None]:
    """Each file with its hash. The numbered files of a series have one hash between them."""
    if series := source.get("series"):
        return {series["pattern"].format(number): None for number in range(0, series["stop"], series["step"])}
    return source["files"]


def download(url: str, path: Path, sha256: str | None) -> None:
    part = path.with_name(f"{path.name}.part")
    try:
        _continue(url, part)
    except requests.HTTPError as error:
        raise GcsaError(f"cannot download {url}: the server answered {error.response.status_code}") from error
    except requests.RequestException as error:
        if part.exists():
            raise GcsaError(f"cannot download {url}: the connection broke; run the command again to resume") from error
        mirror = "set HF_ENDPOINT to a mirror, " if path.parent.name == ENCODER else ""
        raise GcsaError(
            f"cannot download {url}: the server is unreachable; "
            f"check the network, {mirror}or set GCSA_DATA_DIR to a fetched copy"
        ) from error
    if sha256 and _sha256([part]) != sha256:
        part.unlink()
        raise GcsaError(f"the download of {url} has the wrong SHA-256 hash, so it was discarded")
    part.replace(path)


def _continue(url: str, part: Path) -> None:
    """Ask for the bytes that `part` lacks. A server that cannot resume sends them all."""
    have = part.stat().st_size if part.exists() else 0
    # A range counts the bytes as they are sent, so they must not be compressed.
    headers = {"Range": f"bytes={have}-", "Accept-Encoding": "identity"} if have else {}
    with requests.get(url, headers=headers, stream=True, timeout=60) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        response.raise_for_status()
        part.parent.mkdir(parents=True, exist_ok=True)
        blocks = -(-int(response.headers.get("Content-Length", 0)) // _BLOCK)
        with part.open("ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as file:
            file.writelines(progress(response.iter_content(_BLOCK), part.stem, blocks))


def _sha256(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            for block in iter(partial(file.read, _BLOCK), b""):
                digest.update(block)
    return digest.hexdigest()


def _verify(paths: Iterable[Path], sha256: str, place: Path) -> None:
    if _sha256(paths) != sha256:
        raise GcsaError(f"{place} has the wrong SHA-256 hash; move it away and fetch again")
