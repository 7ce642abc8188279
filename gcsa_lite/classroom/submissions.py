"""Finding each student's files, in folders and zips as course platforms arrange them, and with the class's roster."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, count, starmap
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize
from zipfile import ZipFile

from gcsa_lite.charsets import Lines
from gcsa_lite.errors import GcsaError, check_unpacked, explained, log
from gcsa_lite.files.archives import ZIP_ERRORS, copy_member, members, unpacked_size
from gcsa_lite.files.tables import ROWS_ABOVE_HEADER, cells_of
from gcsa_lite.files.workbooks import WORKBOOK_SUFFIXES, sheets
from gcsa_lite.outputs import is_our_output
from gcsa_lite.text.words import fold

FEEDBACK = "-feedback"
MOST_DEPTH = 3

_CANVAS = re.compile(
    r"(?:(?:late_)?(?P<anonymous>anon_[^_]+)|(?P<name>[^_]*)(?:_late)?_(?P<id>\d+))_\d{3,}_(?P<file>.+)", re.IGNORECASE
)
_MOODLE = re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
# What a name says of the work or of the copy, and not of its author.
_ABOUT_THE_WORK = re.compile(
    r"的?(第[\d一二三四五六七八九十]+[次周章])?(实验|作业|练习|上机)(报告)?([一二三四五六七八九十]+|\d{1,2}(?!\d))?"
    r"|第[\d一二三四五六七八九十]+[次周章]|补交|迟交|副本|最终版|修改版|\(\d{1,2}\)|（\d{1,2}）"
    r"|(?<![a-z])(hw|homework|assignment|lab|week|notebooks?|my-course|untitled|copy|final|draft|late|old|new|v(?=\d))"
    r"([ _-]?\d{1,2}(?!\d))?(?![a-z])",
    re.IGNORECASE,
)
_LONG_NUMBER = re.compile(r"\d{6,}")

Parts = tuple[str, ...]
_NAME_HEAD = re.compile("(学生)?姓名|名字|student|(student |full |first |last |sur)?name", re.IGNORECASE)
_ID_HEAD = re.compile("学号|(student[ _]?)?(id|number)|id number", re.IGNORECASE)
_NUMBER = re.compile(r"[A-Za-z]{0,3}\d{3,}")


@dataclass(frozen=True, order=True)
class Student:
    """`id` is the student's number, if the platform's export or the roster has one."""

    name: str
    id: str = ""


@dataclass(frozen=True)
class HandedIn:
    """`place` is where the instructor can find it, `name` is what the student called it, and `path` has its bytes.

    `notebook` is the master that it is a copy of. `names` are the parts of its path that could name a student.
    """

    student: Student | None
    place: str
    name: str
    path: Path
    notebook: str | None = None
    names: tuple["_Name", ...] = ()


class _Name(NamedTuple):
    """`rest` is the path below it, which is empty if it is the file's own name."""

    student: Student
    rest: str


def find_files(
    submissions: Path, scratch: Path, recognise: Callable[[str, Path], str | None], roster: Sequence[Student] = ()
) -> list[HandedIn]:
    """Zips are unpacked into `scratch`. An empty folder is listed too, since it may be a student's.

    `recognise` is given a file's name and path, and says which master it is a copy of.
    """
    files = []
    for parts, path in _Unpacker(submissions, scratch).files():
        notebook = recognise(parts[-1], path) if path.is_file() else None
        files.append(HandedIn(None, "/".join(parts), parts[-1], path, notebook, tuple(_names(parts, notebook))))
    notebooks = [file for file in files if file.notebook]
    level = next(level for level in count() if not _holds_students(notebooks, level, submissions.is_file()))
    files = [_with_student(file, level, notebooks) for file in files]
    return [with_rosters_student(file, roster) for file in files] if roster else _joined_by_number(files)


def _holds_students(notebooks: list[HandedIn], level: int, is_zip: bool) -> bool:
    """Whether the folders at this level of the paths are classes or the like, and not the students' own."""
    deeper = [file for file in notebooks if len(file.names) > level + 1]
    # One student does not hand in most notebooks under several names.
    names_below = defaultdict(set)
    for file in deeper:
        students = tuple(name.student for name in file.names)
        names_below[students[: level + 1], file.notebook].add(students)
    repeats = sum(len(names) for names in names_below.values() if len(names) > 1)
    if repeats - (len(notebooks) - len(deeper)) > len(notebooks) / 2:
        return True
    # Nor is one folder around everything a student's, if it holds only other folders.
    outer, inner = ({file.names[step].student for file in deeper} for step in (level, level + 1))
    holds_only_folders = deeper == notebooks and all(file.names[level + 1].rest for file in deeper)
    return len(outer) == 1 and holds_only_folders and (len(inner) > 1 or (is_zip and level == 0))


def _with_student(file: HandedIn, level: int, notebooks: list[HandedIn]) -> HandedIn:
    """The name at the students' level of its path. Above that level, only a notebook is taken for a hand-in."""
    if not file.names or (len(file.names) <= level and not file.notebook):
        return file
    name = file.names[min(level, len(file.names) - 1)]
    alike = [other for other in notebooks if len(other.names) > level and other.names[level].student == name.student]
    numbered = {found.student for other in alike if (found := _first_numbered(other.names[level:]))}
    classes = {other.names[level - 1].student for other in alike} if level else set()
    if len(numbered) > 1:  # a folder with several students' numbers is nobody's own
        name = _first_numbered(file.names[level:]) or name
    student = name.student
    if len(classes) > 1 and len(file.names) >= level and not _first_numbered([name]):  # namesakes in two classes
        student = Student(f"{file.names[level - 1].student.name}_{student.name}")
    return replace(file, student=student, name=name.rest or file.name)


def _first_numbered(names: Sequence[_Name]) -> _Name | None:
    """The first that has a student's number. Digits alone may be a date."""
    for name in names:
        if name.student.id or (_LONG_NUMBER.search(name.student.name) and not name.student.name.isdecimal()):
            return name
    return None


def _joined_by_number(files: list[HandedIn]) -> list[HandedIn]:
    """`2023001_张三` and `zhangsan-2023001` are one student. A number of two people, such as a date, is nobody's."""
    holders = defaultdict(list)
    for file in files:
        for number in _LONG_NUMBER.findall(fold(file.student.name)) if file.student and not file.student.id else ():
            holders[number].append(file)
    joined: dict[HandedIn, Student] = {}
    for _, its_files in sorted(holders.items(), key=lambda item: len(item[1])):
        if not any(starmap(_are_two_people, combinations(its_files, 2))):
            names = [file.student.name for file in its_files if file.student]
            joined |= dict.fromkeys(its_files, Student(min(names, key=lambda name: (name.isascii(), name))))
    return [replace(file, student=joined.get(file, file.student)) for file in files]


def _are_two_people(first: HandedIn, second: HandedIn) -> bool:
    """Whether, in one script, each name has a letter that the other lacks. A title may differ between two notebooks."""
    for script in ("[a-z]+", "[\u4e00-\u9fff]+"):
        words = [set(re.findall(script, fold(file.student.name))) for file in (first, second) if file.student]
        letters, others = (Counter("".join(each)) for each in words)
        if letters - others and others - letters and (first.notebook == second.notebook or not words[0] & words[1]):
            return True
    return False


def labels(students: Sequence[Student]) -> dict[Student, str]:
    """Names for the gradebook. Namesakes get their numbers too."""
    counts = Counter(student.name.casefold() for student in students)
    return {s: f"{s.name}_{s.id}" if s.id and counts[s.name.casefold()] > 1 else s.name for s in students}


def without_the_work(name: str, notebook: str | None = None) -> str:
    """`2023001_张三_实验二` gives `2023001_张三`."""
    name = re.sub(re.escape(Path(notebook).stem), "", name, flags=re.IGNORECASE) if notebook else name
    return re.sub(r"([ _+-])[ _+-]+", r"\1", _ABOUT_THE_WORK.sub("", name)).strip(" _+-.")


def _names(parts: Parts, notebook: str | None) -> Iterator[_Name]:
    """Those that say more than which homework it is. Failing all, the first folder."""
    has_any = False
    for number, part in enumerate(parts, start=1):
        rest, is_file = "/".join(parts[number:]), number == len(parts)
        stem = re.sub(r"(?i)\.(zip|ipynb).*", "", part)
        if found := _MOODLE.fullmatch(part) or ((is_file or stem != part) and _CANVAS.fullmatch(part)):
            student = Student(found["name"] or found["id"] or found["anonymous"], found["id"] or "")
            yield _Name(student, "/".join(filter(None, [found["file"], rest])))
            # 计科_2101_2023001_张三 only looks like Canvas's, which shows if the whole class then has one name.
            if found.re is _CANVAS and re.fullmatch("[\u4e00-\u9fff]{2,4}", without_the_work(Path(found["file"]).stem)):
                yield _Name(Student(without_the_work(stem)), rest)
            return
        name = without_the_work(Path(part).stem if is_file and stem == part else stem, notebook)
        # A notebook that is called 01 is named after its chapter.
        is_hand_in = (notebook or stem != part or _LONG_NUMBER.search(name)) and not re.fullmatch(r"\d{1,2}", name)
        if name and (is_hand_in or not is_file):
            has_any = True
            yield _Name(Student(name if is_file else stem), rest)
    if notebook and not has_any and len(parts) > 1:
        yield _Name(Student(parts[0]), "/".join(parts[1:]))


class _Unpacker:
    """Zips inside zips share one limit of size."""

    def __init__(self, submissions: Path, scratch: Path) -> None:
        self.submissions, self.copies = submissions, (scratch / str(number) for number in count())
        self.packed = self.unpacked = 0

    def files(self) -> Iterator[tuple[Parts, Path]]:
        if self.submissions.is_dir():
            for path in sorted(self.submissions.rglob("*")):
                parts = path.relative_to(self.submissions).parts
                if path.is_file() and not is_our_output(path):
                    self.packed += path.stat().st_size
                    yield from self._opened(parts, path, 0)
                elif path.is_dir() and _is_visible(parts) and all(item.name[0] == "." for item in path.iterdir()):
                    yield (*parts, ""), path
        elif self.submissions.is_file():
            self.packed = self.submissions.stat().st_size
            with explained(f"{self.submissions} is neither a folder nor a zip that can be read", *ZIP_ERRORS):
                yield from self._members((), self.submissions, 1)
        else:
            raise GcsaError(f"there is no folder or zip of submissions at {self.submissions}")

    def _opened(self, parts: Parts, path: Path, depth: int) -> list[tuple[Parts, Path]]:
        if not _is_visible(parts):
            return []
        if parts[-1].lower().endswith(".zip") and depth < MOST_DEPTH:
            with suppress(*ZIP_ERRORS):  # it is then listed among the files that were not used
                return list(self._members(parts, path, depth + 1)) or [(parts, path)]
        return [(parts, path)]

    def _members(self, parts: Parts, path: Path, depth: int) -> Iterator[tuple[Parts, Path]]:
        with ZipFile(path) as archive:
            try:
                check_unpacked(repr("/".join(parts)) if parts else path, path.stat().st_size, unpacked_size(archive))
            except GcsaError as error:
                if not parts:
                    raise
                log.warning("%s. It is not opened.", error)  # one student's zip must not stop the class
                return
            self.unpacked += unpacked_size(archive)
            check_unpacked(f"{self.submissions}, with {'/'.join(parts)!r},", self.packed, self.unpacked)
            for names, member in members(archive):
                if not member.is_dir() and _is_visible(names):
                    yield from self._opened((*parts, *names), copy_member(archive, member, next(self.copies)), depth)


def _is_visible(parts: Parts) -> bool:
    return not any(part.startswith(".") or part.endswith(("__MACOSX", FEEDBACK)) for part in parts)


def read_roster(path: Path) -> list[Student]:
    """A table whose header names the columns. Or lines, each with a name, a number or both."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        rows = [cells for _, sheet in sheets(path) for _, cells in sheet]
    else:
        lines = [line for _, line in Lines(path).numbered()]
        rows = [cells_of(line, max("\t,，;", key="".join(lines).count)) for line in lines]
    rows = [[" ".join(normalize("NFKC", cell).split()).removesuffix(".0") for cell in row] for row in rows]
    for place, header in enumerate(rows[: ROWS_ABOVE_HEADER + 1]):
        names, ids = ([c for c, head in enumerate(header) if form.fullmatch(head)] for form in (_NAME_HEAD, _ID_HEAD))
        if names or ids:
            body = [row + [""] * len(header) for row in rows[place + 1 :] if row != header]
            pairs = [(" ".join(row[c] for c in names).strip(), row[ids[0]] if ids else "") for row in body]
            break
    else:
        pairs = [_name_and_number(" ".join(row).split()) for row in rows]
    # Canvas has a row that is no student's.
    students = [Student(name or id_, id_) for name, id_ in pairs if (name or id_) and name != "Points Possible"]
    if not students:
        raise GcsaError(f"{path} names no student; give it the columns name and id, or 姓名 and 学号")
    if twice := next((student for student in students if not student.id and students.count(student) > 1), None):
        raise GcsaError(f"{path} has {twice.name!r} twice; add a column id, or 学号, to tell them apart")
    return list(dict.fromkeys(students))


def _name_and_number(words: list[str]) -> tuple[str, str]:
    return " ".join(w for w in words if not re.search(r"\d", w)), next(filter(_NUMBER.fullmatch, words), "")


def with_rosters_student(file: HandedIn, roster: Sequence[Student]) -> HandedIn:
    """The one whose number and name fit the file's path best. If two fit as well, it is nobody's."""
    found = [name.student for name in file.names] or [Student(Path(file.place).stem)]
    path = [set(_words(f"{without_the_work(student.name)} {student.id}")) for student in found]

    def fit(student: Student) -> int:
        # A name may be written surname first, and Canvas joins it into one word.
        name = _words(student.name)
        joined = {"".join(name), "".join([*name[-1:], *name[:-1]])}
        has_name = bool(name) and any({*name} <= words or joined & words for words in path)
        has_number = bool(_NUMBER.fullmatch(student.id)) and any({*_words(student.id)} <= words for words in path)
        return has_name + has_number

    fits = {student: fit(student) for student in roster}
    most = max(1, *fits.values())
    best = [student for student in roster if fits[student] == most]
    if len(best) != 1:
        return replace(file, student=None)
    # Another number of the same form shows a namesake who is not on the roster.
    own = best[0].id
    alike = {word for words in path for word in words if len(word) == len(own) > 5 and word[:4] == own[:4]}
    return replace(file, student=None if alike and own not in alike else best[0])


def _words(text: str) -> list[str]:
    return re.findall(r"\d+|[a-z\u00df-\u024f]+|[^\W\d_a-z]+", text.casefold())
