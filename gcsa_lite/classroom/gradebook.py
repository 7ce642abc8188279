"""Marking a class, and writing two tables and a summary for the instructor, and a page for each student."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from gcsa_lite.classroom.marking import BY_HAND, NOT_RUN, Mark, Marked, mark, unmarked
from gcsa_lite.classroom.notebooks import defined_names, edition_in, grade_id, graded_cells, read_masters, read_notebook
from gcsa_lite.classroom.submissions import FEEDBACK, HandedIn, Student, find_files, labels
from gcsa_lite.errors import GcsaError, first_line, log
from gcsa_lite.files.reports import write_csv
from gcsa_lite.language import CHINESE, Message, language_of
from gcsa_lite.outputs import is_our_output, output, write_output
from gcsa_lite.progress import progress
from gcsa_lite.resources import template

BLANK, MISSING, CORRUPT = "blank", Message("missing file"), Message("corrupt or unreadable file")
_LEAST_SECONDS, _TIMES_THE_MASTER = 60, 5
_MASTER_SECONDS = 3600
_UNREADABLE = "it is damaged, or is an archive that must be unpacked first"
_UNKNOWN = "it is none of the notebooks that are marked"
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


def grade_class(
    submissions: Path, source: Path, seconds: float | None = None, jobs: int = 2, roster: Sequence[Student] = ()
) -> Gradebook:
    """Mark every student on each notebook that any of them handed in. A `roster` says who the students are."""
    masters = {name: master for name, master in read_masters(source).items() if graded_cells(master)}
    if not masters:
        raise GcsaError(f"no notebook in {source} has a graded cell")
    with TemporaryDirectory() as scratch:
        files = find_files(submissions, Path(scratch), partial(_recognised, masters=masters), roster)
        found = sorted({file.student for file in files if file.student})
        names = sorted({file.notebook for file in files if file.student and file.notebook})
        if roster and not found:
            raise GcsaError(f"no file in {submissions} has the name or number of a student in the roster")
        if not names:
            raise GcsaError(f"found no notebook to mark; expected files like {submissions / 'STUDENT' / min(masters)}")
        log.info("Students found: %d%s.", len(found), f", of the roster's {len(roster)}" if roster else "")
        markers = [_Marker(source / name, seconds) for name in names]
        log.info("Running the students' code with your rights. This is no sandbox.")

        label_of, files = labels(roster or found), [file for file in files if not file.path.is_dir()]
        book = Gradebook({label: {} for label in label_of.values()}, {label: s.id for s, label in label_of.items()})
        nobodys = "it matches no student of the roster, or several" if roster else "its path names no student"
        for file in files:
            if not file.student:
                book.unused[file.place] = nobodys
            elif not file.notebook:
                book.unused[file.place] = _UNREADABLE if _is_damaged(file) else _UNKNOWN
        # The threads only wait. Students' code runs in the kernels' processes.
        with ThreadPoolExecutor(jobs) as pool:
            rows = [(student, marker) for student in label_of for marker in markers]
            marked = pool.map(lambda row: row[1].best_of([f for f in files if f.student == row[0]], book.unused), rows)
            for (student, marker), outcome in zip(progress(rows, "marking"), marked, strict=True):
                book.rows[label_of[student]][marker.path.stem] = outcome
    return book


def _is_damaged(file: HandedIn) -> bool:
    """A notebook that cannot be read, or an archive that could not be opened."""
    with suppress(GcsaError):
        read_notebook(file.path)
        return False
    return file.name.lower().endswith((".ipynb", ".zip", ".rar", ".7z"))


def _recognised(file_name: str, path: Path, masters: Mapping[str, NotebookNode]) -> str | None:
    """By its cells. Its name settles a tie, and stands in where it has no exercise or cannot be read."""
    named = [name for name in masters if re.search(rf"(?i)(^|[\W_]){re.escape(Path(name).stem)}[\W_].*", file_name)]
    try:
        cells = read_notebook(path).cells
    except GcsaError:
        return named[0] if named and ".ipynb" in file_name.lower() else None
    signs = {sign for cell in cells for sign in (grade_id(cell), *defined_names(cell.source))}

    def likeness(name: str) -> tuple[int, int, bool]:
        answers = [cell for cell in masters[name].cells if is_solution(cell)]
        exercises = sum(not signs.isdisjoint({grade_id(cell), *defined_names(cell.source)}) for cell in answers)
        texts = {cell.source for cell in masters[name].cells}
        return sum(cell.source in texts for cell in cells) + 2 * exercises, exercises, name in named

    best = max(masters, key=likeness)
    return best if likeness(best)[1] else next(iter(named), None)


class _Marker:
    """For one master, and its Chinese twin if it has one."""

    def __init__(self, path: Path, seconds: float | None) -> None:
        """A fault in the master or on this computer must not be charged to the class, so its solutions are tried."""
        self.path, self.master, twin = path, read_notebook(path), edition_in(CHINESE, path.parent) / path.name
        self.translations = {CHINESE: read_notebook(twin)} if twin.exists() else {}
        if any(_exercises(other) != _exercises(self.master) for other in self.translations.values()):
            log.warning("Warning: %s and %s have different exercises, and each marks its own language.", path, twin)
        started = time.monotonic()
        for test in mark(self.master, self.master, path.parent, _MASTER_SECONDS).marks:
            if test.score < test.points and test.comment != BY_HAND:
                why = test.comment.partition("\n")[0]
                raise GcsaError(f"nothing was marked, since the solutions in {path} fail their test {test.name}: {why}")
        self.seconds = seconds or max(_LEAST_SECONDS, _TIMES_THE_MASTER * (time.monotonic() - started))

    def best_of(self, files: list[HandedIn], unused: dict[str, str]) -> Marked:
        """Of one student's `files`, the copy of this notebook that scores best counts. The others become `unused`."""
        if not (copies := {file: self._mark(file) for file in files if file.notebook == self.path.name}):
            strays = [file for file in files if not file.notebook]
            fault = CORRUPT if any(map(_is_damaged, strays)) else MISSING
            return unmarked(self.master, fault, *(Message("{} is not it", file.name) for file in strays[:5]))
        used = max(copies, key=lambda file: (copies[file].score, any(mark.answer for mark in copies[file].marks)))
        why = f"{used.name} is the same notebook, and scores as much or more"
        unused |= {file.place: why for file in copies if file != used}
        if used.name != self.path.name:
            copies[used].notes.append(Message("read from {}", used.name))
        return copies[used]

    def _mark(self, file: HandedIn) -> Marked:
        try:
            work = read_notebook(file.path)
            return mark(work, self.translations.get(language_of(work), self.master), self.path.parent, self.seconds)
        except Exception as error:  # whatever one file holds, the rest of the class is still marked
            # The status also goes to the student, who has no use for the instructor's paths.
            cause = first_line(error).replace(str(file.path), file.name)
            return unmarked(self.master, Message("{} ({})", CORRUPT, cause))


def _exercises(master: NotebookNode) -> list[str]:
    """The names and numbers in their code, without the strings and comments that a translation changes."""
    code = "\n".join(cell.source for cell in master.cells if cell.cell_type == "code" and grade_id(cell))
    return re.findall(r"\w+", re.sub(r'"(?:\\.|[^"\\\n])*"|#.*', "", code))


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
                if attempt.comment not in (NOT_RUN, BY_HAND):
                    marks[notebook, attempt.name].append(attempt)
    rows = []
    for (notebook, exercise), attempts in marks.items():
        messages = Counter(mark.comment.partition("\n")[0] for mark in attempts if mark.score < mark.points)
        message, times = messages.most_common(1)[0] if messages else ("", 0)
        rows.append(Difficulty(notebook, exercise, messages.total(), len(attempts), message, times))
    return sorted(rows, key=lambda row: -row.failed / row.students)


def write_gradebook(gradebook: Gradebook, out: Path) -> list[Path]:
    """Return what was written: `out`, and three more beside it."""
    endings = ("-by-exercise.csv", "-summary.html", FEEDBACK)
    by_exercise, summary, pages = (out.with_name(out.stem + ending) for ending in endings)
    _write_table(out, _by_notebook(gradebook))
    _write_table(by_exercise, _by_exercise(gradebook))
    statuses = [row.status for notebooks in gradebook.rows.values() for row in notebooks.values()]
    not_run = {why: sum(status.startswith(why) for status in statuses) for why in (BLANK, MISSING, CORRUPT)}
    page = template("summary.html").render(book=gradebook, difficulties=difficulties(gradebook), not_run=not_run)
    write_output(summary, page)
    # Pages of students who are no longer there must go.
    for earlier in filter(is_our_output, list(pages.glob("*.html"))):
        earlier.unlink()
    for student, notebooks in gradebook.rows.items():
        # A notebook that is missing says nothing of its language, so one in Chinese decides.
        language = max(marked.language for marked in notebooks.values())
        page = template("feedback.html", language).render(student=student, notebooks=notebooks)
        write_output(pages / f"{_NOT_IN_A_FILE_NAME.sub('_', student)}.html", page)
    return [out, by_exercise, summary, pages]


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
        total = sum(mark.score for mark in marks.values())
        table.append([_as_text(student), _as_text(gradebook.ids.get(student, "")), *cells, f"{total:g}"])
    return table


def _write_table(path: Path, rows: Sequence[Sequence[str]]) -> None:
    # Excel needs the byte-order mark to show Chinese. Other readers may trip on it, so it comes only then.
    encoding = "utf-8" if "".join(map("".join, rows)).isascii() else "utf-8-sig"
    with output(path) as draft, draft.open("wb") as file:
        write_csv(rows, file, encoding, guard=str)  # the names are guarded already


def _as_text(name: str) -> str:
    return f"'{name}" if _NOT_TEXT.fullmatch(name) else name
