"""Writing a command's results. A command replaces only what it wrote itself and nobody has changed.

The cache keeps the hash of each file that was written. Without that record, a file is taken for somebody's work.
"""

import filecmp
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from gcsa_lite.errors import GcsaError, explained, log
from gcsa_lite.resources import cache_dir, check_writable, replacing, scratch_folder, sha256, sha256_of, write_whole


def is_our_output(path: Path) -> bool:
    """Whether a command wrote it, and it has not changed since."""
    try:
        return _record(path).read_text(encoding="utf-8") == sha256_of([path])
    except OSError:
        return False


def remember(path: Path, draft: Path | None = None) -> None:
    with suppress(OSError):
        write_whole(_record(path), sha256_of([draft or path]))


def _record(path: Path) -> Path:
    return cache_dir() / "written" / sha256(os.fsencode(path.resolve()))


def check_output(out: Path, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse now what would fail after the work, or would take an input's place."""
    if out.is_dir():
        raise GcsaError(f"{out} is a folder; give a file's name")
    if out.exists():
        if not out.is_file():
            raise GcsaError(f"{out} is not an ordinary file; give a file's name")
        for source in (Path(path) for path in inputs if path and Path(path).exists()):
            is_inside = out.resolve().is_relative_to(source.resolve())
            if out.samefile(source) or (is_inside and _is_someones_work(out)):
                raise GcsaError(f"{out} is also the input, or a part of it; give another name")
    check_writable(out.parent)


def _is_someones_work(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0 and not is_our_output(path)


def make_room(path: Path) -> Path | None:
    """If replacing `path` could lose work, move it to a name that is free, and return that."""
    if not _is_someones_work(path):
        return None
    kept = next(name for number in count(1) if not (name := path.with_stem(f"{path.stem}.kept-{number}")).exists())
    path.rename(kept)
    log.warning("%s may hold your own work, so it is kept as %s", path, kept)
    return kept


@contextmanager
def output(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block succeeds. After an error, any earlier file is as it was."""
    with explained(f"cannot write {path}", OSError), replacing(path) as draft:
        yield draft
        if path.is_file() and not filecmp.cmp(path, draft, shallow=False):
            make_room(path)
    remember(path)


def write_output(path: Path, text: str) -> None:
    with output(path) as draft:
        draft.write_bytes(text.encode(errors="backslashreplace"))  # a name from a zip may not be valid Unicode


def write_together(files: Mapping[Path, bytes], outdated: Iterable[Path] = ()) -> None:
    """All of them change, or none does. The old ones leave first, so that even a crash cannot mix two runs."""
    folder = next(iter(files)).parent
    with explained(f"cannot write to {folder}", OSError), ExitStack() as tidy_up, ExitStack() as undo:
        for path in files:
            path.parent.mkdir(parents=True, exist_ok=True)
        scratch = tidy_up.enter_context(scratch_folder(folder))
        drafts = {path: scratch / f"new-{number}" for number, path in enumerate(files)}
        for path, draft in drafts.items():
            draft.write_bytes(files[path])
        for number, path in enumerate(filter(Path.is_file, dict.fromkeys([*files, *outdated]))):
            kept = make_room(path) if path.read_bytes() != files.get(path) else None
            undo.callback((kept or path.rename(scratch / f"old-{number}")).replace, path)
        for path, draft in drafts.items():
            undo.callback(draft.replace(path).unlink)
        undo.pop_all()
    for path in files:
        remember(path)
