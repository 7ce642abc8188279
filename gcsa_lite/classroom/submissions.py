"""Finding each student's files, in folders and zips as course platforms export them."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import mkstemp
from zipfile import BadZipFile, ZipFile, ZipInfo

from gcsa_lite.charsets import encoding_of
from gcsa_lite.errors import GcsaError, explained

FEEDBACK = "-feedback"
MOST_BYTES, MOST_DEPTH = 200_000_000, 3

_CANVAS = re.compile(r"(?P<name>[^_]*[^\d_][^_]*)(?:_late)?_(?P<id>\d{3,})_\d{3,}_(?P<file>.+)", re.IGNORECASE)
_MOODLE = re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")


@dataclass(frozen=True)
class Student:
    """`id` is the platform's number for the student, if the export has one."""

    name: str
    id: str = ""


@dataclass(frozen=True)
class HandedIn:
    """`place` is where the instructor can find it, `name` is what the student called it, and `path` has its bytes."""

    student: Student | None
    place: str
    name: str
    path: Path


def find_files(submissions: Path, scratch: Path) -> tuple[list[Student], list[HandedIn]]:
    """Zips are unpacked into `scratch`. A student whose folder is empty is still a student."""
    if submissions.is_dir():
        folders = [(path.name, "") for path in submissions.iterdir() if path.is_dir() and _is_visible((path.name,))]
        paths = ((path.relative_to(submissions).parts, path) for path in sorted(submissions.rglob("*")))
        files = [file for parts, path in paths if path.is_file() for file in _unpacked(parts, path, scratch)]
    elif submissions.is_file():
        with explained(
            f"{submissions} is neither a folder nor a zip that can be read", BadZipFile, RuntimeError, zlib.error
        ):
            folders, files = [], list(_members((), submissions, scratch, 1))
    else:
        raise GcsaError(f"there is no folder or zip of submissions at {submissions}")
    wrapping = int(submissions.is_file() and _are_wrapped([parts for parts, _ in files]))
    found = [_handed_in(parts, path, wrapping) for parts, path in files]
    used = {parts[0] for parts, _ in files}
    empty = [_handed_in(parts, submissions, 0) for parts in folders if parts[0] not in used]
    students = {file.student for file in (*found, *empty) if file.student}
    return sorted(students, key=lambda student: (student.name, student.id)), found


def labels(students: list[Student]) -> dict[Student, str]:
    """Names for the gradebook. Namesakes get their numbers too."""
    counts = Counter(student.name.casefold() for student in students)
    return {s: f"{s.name}_{s.id}" if s.id and counts[s.name.casefold()] > 1 else s.name for s in students}


def _is_visible(parts: tuple[str, ...]) -> bool:
    return not any(part.startswith(".") or part.endswith(("__MACOSX", FEEDBACK)) for part in parts)


def _unpacked(parts: tuple[str, ...], path: Path, scratch: Path, depth: int = 0) -> list[tuple[tuple[str, ...], Path]]:
    if not _is_visible(parts):
        return []
    if parts[-1].lower().endswith(".zip") and depth < MOST_DEPTH:
        try:
            return list(_members(parts, path, scratch, depth + 1)) or [(parts, path)]
        except (BadZipFile, RuntimeError, OSError, EOFError, zlib.error):
            pass  # it is then listed among the files that were not used
    return [(parts, path)]


def _members(parts: tuple[str, ...], path: Path, scratch: Path, depth: int) -> Iterator[tuple[tuple[str, ...], Path]]:
    with ZipFile(path) as archive:
        for member in archive.infolist():
            names = tuple(name for name in PurePosixPath(_name(member).replace("\\", "/")).parts if name != "/")
            if member.is_dir() or not names or not _is_visible(names):
                continue
            # A name of our own, since the member's could lead outside the folder.
            descriptor, copy = mkstemp(dir=scratch)
            with open(descriptor, "wb") as file:  # noqa: PTH123
                file.write(archive.read(member) if member.file_size <= MOST_BYTES else b"")
            yield from _unpacked((*parts, *names), Path(copy), scratch, depth)


def _name(member: ZipInfo) -> str:
    """Chinese Windows and macOS do not say what encoding their names have, and Python then assumes cp437."""
    if member.flag_bits & 0x800 or member.filename.isascii():
        return member.filename
    return (name := member.filename.encode("cp437")).decode(encoding_of(name) or "cp437", errors="replace")


def _are_wrapped(paths: list[tuple[str, ...]]) -> bool:
    """Zipping a folder of students puts that folder around them all."""
    return len({parts[0] for parts in paths}) == 1 and any(len(parts) > 2 for parts in paths)


def _handed_in(parts: tuple[str, ...], path: Path, wrapping: int) -> HandedIn:
    place = "/".join(parts)
    for number, part in enumerate(parts):
        # Canvas names files, and Moodle folders. Inside a student's own folder, a name like Canvas's is only a name.
        is_loose = number <= wrapping or parts[number - 1].lower().endswith(".zip")
        is_file = number == len(parts) - 1 or part.lower().endswith(".zip")
        if found := _MOODLE.fullmatch(part) or (is_loose and is_file and _CANVAS.fullmatch(part)):
            name = "/".join(filter(None, [found["file"], *parts[number + 1 :]]))
            return HandedIn(Student(found["name"], found["id"]), place, name, path)
    first, *rest = parts[wrapping:]
    student = Student(re.sub(r"(?i)\.zip$", "", first)) if rest else None
    return HandedIn(student, place, "/".join(rest) or first, path)
