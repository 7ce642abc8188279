"""What marking writes: two tables and a summary for the instructor, and a page for each student."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from gcsa_lite.classroom.marking import BY_HAND, Mark, Marked
from gcsa_lite.classroom.submissions import FEEDBACK
from gcsa_lite.files.reports import write_csv
from gcsa_lite.language import ENGLISH, Message, tr
from gcsa_lite.outputs import is_our_output, write_together
from gcsa_lite.resources import template

BLANK = Message("blank: the handout is unchanged")
MISSING, CORRUPT = Message("missing file"), Message("corrupt or unreadable file")
_NOT_IN_A_FILE_NAME = re.compile(r"[/\\]")
# What a spreadsheet would run as a formula, or rewrite as a number, a date or a truth value.
_NOT_TEXT = re.compile(
    r"[\s=+\-@'＝＋－＠].*|(?![1-9]\d{0,10}$)[\d\W]+(e[+-]?\d+)?|true|false"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W?\d+",
    re.IGNORECASE | re.DOTALL,
)


@dataclass
class Gradebook:
    """`rows` is by student, and then by notebook. `unused` says, for each file that earned no row, why not."""

    rows: dict[str, dict[str, Marked]]
    ids: dict[str, str] = field(default_factory=dict)
    unused: dict[str, str] = field(default_factory=dict)
    language: str = ENGLISH  # the teacher's

    def total(self, student: str) -> tuple[float, float]:
        rows = self.rows[student].values()
        return sum(row.score for row in rows), sum(row.max_score for row in rows)

    def language_of(self, student: str) -> str:
        """That of most of their notebooks, or else of the class's."""
        for students in ([student], self.rows):
            if read := [row.language for name in students for row in self.rows[name].values() if row.language]:
                return Counter(read).most_common(1)[0][0]
        return self.language


class Difficulty(NamedTuple):
    """Of the students whose notebook was run, `failed` lost marks here, and `times` of them were told `message`."""

    notebook: str
    exercise: str
    failed: int
    students: int
    message: str
    times: int


def difficulties(gradebook: Gradebook) -> list[Difficulty]:
    """The exercises that most students failed come first."""
    marks: dict[tuple[str, str], list[Mark]] = defaultdict(list)
    for notebooks in gradebook.rows.values():
        for notebook, marked in notebooks.items():
            for attempt in marked.marks:
                if attempt.was_tested:
                    marks[notebook, attempt.name].append(attempt)
    rows = []
    for (notebook, exercise), attempts in marks.items():
        comments = (mark.for_teacher or mark.comment for mark in attempts if mark.is_mistake)
        messages = Counter(tr(comment, language=gradebook.language).partition("\n")[0] for comment in comments)
        message, times = messages.most_common(1)[0] if messages else ("", 0)
        rows.append(Difficulty(notebook, exercise, messages.total(), len(attempts), message, times))
    return sorted(rows, key=lambda row: -row.failed / row.students)


def write_gradebook(gradebook: Gradebook, out: Path) -> list[Path]:
    """Return what was written: `out`, and three more beside it."""
    endings = ("-by-exercise.csv", "-summary.html", FEEDBACK)
    by_exercise, summary, pages = (out.with_name(out.stem + ending) for ending in endings)
    files = {out: _as_csv(_by_notebook(gradebook)), by_exercise: _as_csv(_by_exercise(gradebook))}
    links = {}
    for student, notebooks in gradebook.rows.items():
        path = pages / f"{_NOT_IN_A_FILE_NAME.sub('_', student)}.html"
        page = template("feedback.html", gradebook.language_of(student))
        files[path] = _as_html(page.render(student=student, notebooks=notebooks, total=gradebook.total(student)))
        links[student] = quote(f"{pages.name}/{path.name}", errors="surrogateescape")
    statuses = [row.status for notebooks in gradebook.rows.values() for row in notebooks.values()]
    not_run = {why: sum(status.startswith(why) for status in statuses) for why in (BLANK, MISSING, CORRUPT)}
    page = template("summary.html", gradebook.language)
    files[summary] = _as_html(
        page.render(book=gradebook, difficulties=difficulties(gradebook), not_run=not_run, links=links)
    )
    # Pages of students who are no longer there must go.
    write_together(files, outdated=filter(is_our_output, pages.glob("*.html")))
    return [out, by_exercise, summary, pages]


def _as_html(page: str) -> bytes:
    return page.encode(errors="backslashreplace")  # a name from a zip may not be valid Unicode


def _by_notebook(gradebook: Gradebook) -> list[list[str]]:
    table = [["student", "notebook", "score", "max_score", "status"]]
    for student, notebooks in gradebook.rows.items():
        for name, row in notebooks.items():
            scores = f"{row.score:g}", f"{row.max_score:g}"
            table.append([_as_text(student), _as_text(name), *scores, _as_text(row.status)])
    return table


def _by_exercise(gradebook: Gradebook) -> list[list[str]]:
    """A cell is empty if it is left to the instructor."""
    scores = {
        student: {f"{name}: {mark.name}": mark for name, row in notebooks.items() for mark in row.marks}
        for student, notebooks in gradebook.rows.items()
    }
    columns = list(dict.fromkeys(chain(*scores.values())))
    table = [["student", "id", *map(_as_text, columns), "total"]]
    for student, marks in scores.items():
        cells = [f"{marks[c].score:g}" if c in marks and marks[c].comment != BY_HAND else "" for c in columns]
        total, _ = gradebook.total(student)
        table.append([_as_text(student), _as_text(gradebook.ids.get(student, "")), *cells, f"{total:g}"])
    return table


def _as_csv(rows: Sequence[Sequence[str]]) -> bytes:
    # Excel needs the byte-order mark to show Chinese. Other readers may trip on it, so it comes only then.
    encoding = "utf-8" if "".join(map("".join, rows)).isascii() else "utf-8-sig"
    write_csv(rows, file := io.BytesIO(), encoding, guard=str)  # the names are guarded already
    return file.getvalue()


def _as_text(name: str) -> str:
    return f"'{name}" if _NOT_TEXT.fullmatch(name) else name
