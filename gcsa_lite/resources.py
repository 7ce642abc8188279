"""Where files live: those that ship with the package, the cache, and the public data in data/manifest.json."""

import hashlib
import json
import os
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import gettempdir
from threading import Thread
from typing import Any

from gcsa_lite.errors import GcsaError, explained, first_line
from gcsa_lite.language import ENGLISH, tr
from gcsa_lite.progress import Bar, progress

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries data/, docs/ and notebooks/ inside the package; a checkout has them beside it.
_BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

BUNDLED_DATA = _BUNDLED / "data"
NOTEBOOKS = _BUNDLED / "notebooks"
DOCS = _BUNDLED / "docs"
TEMPLATES = _PACKAGE / "templates"
DEFAULT_ENCODER = "google-bert/bert-base-chinese"
MANIFEST = BUNDLED_DATA / "manifest.json"
ENCODER = "encoder"
_HUGGING_FACE = "https://huggingface.co"
_SECONDS_TO_CONNECT = 6
_FAILED = "the connection failed ({}); run it again to resume, set GCSA_DATA_DIR to a copy, or HF_ENDPOINT to a mirror"
_UNCOMPRESSED = {"Accept-Encoding": "identity"}


def template(name: str, language: str = ENGLISH) -> Any:
    """A Jinja template from templates/, in which `tr` translates. In an HTML page, every value is escaped."""
    from jinja2 import Environment, FileSystemLoader, select_autoescape

    templates = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=select_autoescape())
    return templates.get_template(name, globals={"tr": partial(tr, language=language), "language": language})


def sha256(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def cache_dir() -> Path:
    """The folder for things that can be computed again. It may not exist yet."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("GCSA_CACHE_DIR") or user_cache_path("gcsa-lite", appauthor=False)).resolve()


def data_dir() -> Path:
    """The folder of public data. It may be read-only once it is complete."""
    return Path(os.environ.get("GCSA_DATA_DIR") or cache_dir() / "data").resolve()


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Not `tempfile`'s. On Windows, that can hang in a read-only folder, and what is moved out of it stays private."""
    (folder := parent / f".writing-{secrets.token_hex(4)}").mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def check_writable(folder: Path) -> None:
    """For use before long work. The folder need not exist yet."""
    with explained(f"cannot write to {folder}", OSError):
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        with scratch_folder(nearest):
            pass


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block succeeds. pandas and torch write to a path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(path.parent) as scratch:
        draft = scratch / path.name
        yield draft
        draft.replace(path)


def write_whole(path: Path, content: str | bytes) -> None:
    """So that a reader finds the old file or the new one, and never a part. Text is written as UTF-8."""
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def manifest() -> dict[str, Any]:
    return json.loads(MANIFEST.read_text(encoding="utf-8"))


def is_fetched(name: str) -> bool:
    return all((data_dir() / name / file).is_file() for file in files_of(manifest()[name]))


def encoder_folder() -> Path:
    """That of `gcsa fetch`. Else BERT lies in Hugging Face's cache, since the folder of data may be read-only."""
    from huggingface_hub import constants

    revision = manifest()[ENCODER]["url"].split("/")[-2]
    cached = Path(constants.HF_HUB_CACHE, f"models--{DEFAULT_ENCODER.replace('/', '--')}", "snapshots", revision)
    return data_dir() / ENCODER if is_fetched(ENCODER) else cached


def fetch(name: str, folder: Path | None = None) -> Path:
    """Return the folder of a data set, after downloading whatever of it is missing, and checking the rest."""
    sources = manifest()
    if name not in sources:
        raise GcsaError(f"there is no data set called {name!r}; choose from {', '.join(sources)}")
    source, folder = sources[name], folder or data_dir() / name
    url = source["url"].replace(_HUGGING_FACE, hugging_face())
    files = files_of(source)
    for file in progress(files, f"fetching {name}"):
        # A file that is already there may be the user's own, so it is never overwritten.
        if not (folder / file).exists():
            download(url + source.get("remote_names", {}).get(file, file), folder / file, files[file])
        elif expected := files[file]:
            _verify([folder / file], expected, folder / file)
    if "series" in source:
        _verify((folder / file for file in files), source["series"]["sha256"], folder)
    return folder


def hugging_face() -> str:
    return (os.environ.get("HF_ENDPOINT") or _HUGGING_FACE).rstrip("/")


def files_of(source: dict[str, Any]) -> dict[str, str | None]:
    """Each file with its hash. The numbered files of a series have one hash between them."""
    if series := source.get("series"):
        return {series["pattern"].format(number): None for number in range(0, series["stop"], series["step"])}
    return source["files"]


def connection_fault(url: str) -> str:
    """Why its server cannot be reached, if so. A downloader would try for minutes behind a firewall that is silent."""
    return _knock("/".join(url.split("/")[:3]), half_minute=int(time.monotonic() // 30))


@cache
def _knock(server: str, half_minute: int) -> str:
    import httpx

    faults = [_FAILED.format(f"no answer in {_SECONDS_TO_CONNECT} seconds")]

    def knock() -> None:
        try:
            httpx.head(server, timeout=_SECONDS_TO_CONNECT)
            faults.append("")
        except (ValueError, httpx.InvalidURL):  # the values are not shown, as they may hold a password
            names = ", ".join(name for name in os.environ if name.lower().endswith(("_proxy", "hf_endpoint")))
            faults.append(f"a setting cannot be used; check {names}, and write http:// or socks5://HOST:PORT")
        except Exception as error:  # a SOCKS proxy has errors of its own
            faults.append(_FAILED.format(first_line(error)))

    # A time-out of httpx's own would count afresh for each of the server's addresses.
    (thread := Thread(target=knock, daemon=True)).start()
    thread.join(_SECONDS_TO_CONNECT)
    return faults[-1]


def download(url: str, path: Path, expected: str | None) -> None:
    from filelock import FileLock

    if fault := connection_fault(url):
        raise GcsaError(f"cannot download {url}: {fault}")
    (part := path.with_name(f"{path.name}.part")).parent.mkdir(parents=True, exist_ok=True)
    # Two notebooks may ask for BERT at once.
    with FileLock(Path(gettempdir(), f"gcsa-{sha256(os.fsencode(path))[:16]}.lock")):
        if not path.exists():
            _resume(url, part)
            if expected and sha256_of([part]) != expected:
                part.unlink()
                raise GcsaError(f"the download of {url} has the wrong SHA-256 hash, so it was discarded")
            part.replace(path)


def _resume(url: str, part: Path) -> None:
    """Hugging Face's downloader serves any URL and, unlike pooch, goes on from the byte at which a try stopped."""
    from huggingface_hub import file_download, logging

    logging.set_verbosity_error()
    for wait in (1, 2, 4, 8, 0):
        with part.open("ab") as file:
            try:
                # A range counts the bytes as they are sent, so they must not be compressed.
                file_download.http_get(url, file, resume_size=file.tell(), headers=_UNCOMPRESSED, tqdm_class=Bar)
                break
            except Exception as error:  # from httpx, from a SOCKS proxy or from the socket
                status = getattr(getattr(error, "response", None), "status_code", None)
                if status == 416:  # it has no bytes beyond ours
                    file.truncate(0)
                if not wait or (status and status < 500 and status != 416):
                    fault = f"the server answered {status}" if status else _FAILED.format(first_line(error))
                    raise GcsaError(f"cannot download {url}: {fault}") from error
        time.sleep(wait)


def sha256_of(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def _verify(paths: Iterable[Path], expected: str, place: Path) -> None:
    if sha256_of(paths) != expected:
        raise GcsaError(f"{place} has the wrong SHA-256 hash; move it away and fetch again")
