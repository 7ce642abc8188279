"""A class's roster: reading it, and finding whose each hand-in is."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

from gcsa_lite.charsets import Lines
from gcsa_lite.classroom.submissions import HandedIn, Student, without_the_work
from gcsa_lite.errors import GcsaError
from gcsa_lite.files.tables import ROWS_ABOVE_HEADER, cells_of
from gcsa_lite.files.workbooks import WORKBOOK_SUFFIXES, sheets

_NAME_HEAD = re.compile("(学生)?姓名|名字|student|(student |full |first |last |sur)?name", re.IGNORECASE)
_ID_HEAD = re.compile("学号|(student[ _]?)?(id|number)|id number", re.IGNORECASE)
_NUMBER = re.compile(r"[A-Za-z]{0,3}\d{3,}")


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
    students = [
        Student(name or number, number) for name, number in pairs if (name or number) and name != "Points Possible"
    ]  # Canvas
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
