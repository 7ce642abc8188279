"""Unpacking zips, with their names as their maker saw them, and within a limit of size."""

import shutil
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile, ZipInfo

from gcsa_lite.errors import check_unpacked, explained

# RuntimeError is for a password, or an unknown compression.
ZIP_ERRORS = (BadZipFile, RuntimeError, OSError, EOFError, UnicodeError, zlib.error)


def members(archive: ZipFile) -> Iterator[tuple[tuple[str, ...], ZipInfo]]:
    """Each with the parts of its path, none of which leads out of a folder."""
    listed = archive.infolist()
    # Chinese Windows and macOS do not say what encoding their names have, and Python then assumes cp437.
    raw = {member: member.orig_filename.encode("cp437") for member in listed if not member.flag_bits & 0x800}
    encoding = _encoding_of(b"/".join(raw.values()))
    for member in listed:
        name = raw[member].decode(encoding) if member in raw else member.filename
        parts = tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", "."))
        if parts and ".." not in parts:
            yield parts, member


def _encoding_of(names: bytes) -> str:
    """A few names in GBK are valid UTF-8 too. They then come out as a jumble of small alphabets, with no Chinese."""
    readings = {}
    for encoding in ("utf-8", "gb18030", "cp437"):
        with suppress(UnicodeError):
            readings[encoding] = names.decode(encoding)
    letters = [letter for letter in readings.get("utf-8", "") if not letter.isascii()]
    alphabets = {unicodedata.name(letter, "?").split()[0] for letter in letters} - {"COMBINING"}
    is_jumble = len(alphabets) > 1 and max(letters) < "\u0800"
    return "gb18030" if is_jumble and "gb18030" in readings else next(iter(readings))


def unpacked_size(archive: ZipFile) -> int:
    """zipfile reads no more of a member than it declares."""
    return sum(member.file_size for member in archive.infolist())


def copy_member(archive: ZipFile, member: ZipInfo, path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(member) as source, path.open("wb") as copy:
        shutil.copyfileobj(source, copy)
    return path


def unzipped(path: Path, folder: Path) -> Path:
    folder.mkdir()
    with explained(f"cannot read the zip {path}", *ZIP_ERRORS), ZipFile(path) as archive:
        check_unpacked(path, path.stat().st_size, unpacked_size(archive))
        for parts, member in members(archive):
            if not member.is_dir():
                names = [part.replace(":", "_") for part in parts]  # C: would lead out of the folder on Windows
                copy_member(archive, member, folder.joinpath(*names))
    return folder
