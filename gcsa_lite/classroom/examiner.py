"""Marking a class: which files count, whether the masters can be trusted, and each student's best copy."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from gcsa_lite.classroom import notebooks
from gcsa_lite.classroom.gradebook import BLANK, CORRUPT, MISSING, Gradebook
from gcsa_lite.classroom.marking import BY_HAND, Marked, Setting, is_unchanged, mark, unmarked
from gcsa_lite.classroom.notebooks import defined_names, edition_in, grade_id, graded_cells, read_masters, read_notebook
from gcsa_lite.classroom.sandbox import Sandbox
from gcsa_lite.classroom.submissions import HandedIn, Student, find_files, labels
from gcsa_lite.errors import GcsaError, first_line, log
from gcsa_lite.language import CHINESE, ENGLISH, Message, language_of
from gcsa_lite.progress import progress

_LEAST_SECONDS, _TIMES_THE_MASTER = 60, 5
_MASTER_SECONDS = 3600
_UNREADABLE = Message("it is damaged, or is an archive that must be unpacked first")
_UNKNOWN = Message("it is none of the notebooks that are marked")
_NOT_ON_THE_ROSTER = Message("it matches no student of the roster, or several")


def grade_class(
    submissions: Path,
    source: Path,
    sandbox: Sandbox | None,
    seconds: float | None = None,
    jobs: int = 2,
    roster: Sequence[Student] = (),
    language: str = ENGLISH,
) -> Gradebook:
    """Mark every student on each notebook that any of them handed in. A `roster` says who the students are.

    `language` is the teacher's.
    """
    masters = {name: master for name, master in read_masters(source).items() if graded_cells(master)}
    if not masters:
        raise GcsaError(f"no notebook in {source} has a graded cell")
    # The threads only wait. Students' code runs in the kernels' processes.
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(jobs) as pool:
        files = find_files(submissions, Path(scratch), partial(_recognised, masters=masters), roster)
        found = sorted({file.student for file in files if file.student})
        names = sorted({file.notebook for file in files if file.student and file.notebook})
        if roster and not found:
            raise GcsaError(f"no file in {submissions} has the name or number of a student in the roster")
        if not names:
            raise GcsaError(f"found no notebook to mark; expected files like {submissions / 'STUDENT' / min(masters)}")
        log.info("Students found: %d%s.", len(found), f", of the roster's {len(roster)}" if roster else "")
        markers = list(pool.map(lambda name: _Marker(source / name, seconds, sandbox, language), names))

        label_of, files = labels(roster or found), [file for file in files if not file.path.is_dir()]
        book = Gradebook({label: {} for label in label_of.values()}, {label: s.id for s, label in label_of.items()})
        book.language, nobodys = language, _NOT_ON_THE_ROSTER if roster else Message("its path names no student")
        for file in files:
            if not file.student:
                book.unused[file.place] = nobodys
            elif not file.notebook:
                book.unused[file.place] = _UNREADABLE if _is_damaged(file) else _UNKNOWN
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

    def __init__(self, path: Path, seconds: float | None, sandbox: Sandbox | None, language: str) -> None:
        self.path, self.master, twin = path, notebooks.read_master(path), edition_in(CHINESE, path.parent) / path.name
        self.translations, self.language = {CHINESE: notebooks.read_master(twin)} if twin.exists() else {}, language
        self.setting = Setting(path.parent, _MASTER_SECONDS, sandbox)
        self._try_out(path, self.master, seconds)
        if any(_exercises(other) != _exercises(self.master) for other in self.translations.values()):
            log.warning("Warning: %s and %s have different exercises, and each marks its own language.", path, twin)
            self._try_out(twin, self.translations[CHINESE], seconds)

    def _try_out(self, path: Path, master: NotebookNode, seconds: float | None) -> None:
        """A fault in the master or on this computer must neither cost the class its marks, nor give them away."""
        solved = mark(master, master, self.setting._replace(seconds=_MASTER_SECONDS))
        for test in solved.marks:
            if test.score < test.points and test.comment != BY_HAND:
                why = test.comment.partition("\n")[0]
                raise GcsaError(f"nothing was marked, since the solutions in {path} fail their test {test.name}: {why}")
        needed = max(_LEAST_SECONDS, _TIMES_THE_MASTER * solved.seconds)
        self.setting = self.setting._replace(seconds=seconds or needed)
        for test in mark(notebooks.student_copy(master), master, self.setting).marks:
            if test.score:
                advice = "give that test a check or an assert that a wrong answer fails"
                raise GcsaError(f"nothing was marked, since a blank answer passes {test.name} in {path}; {advice}")

    def best_of(self, files: list[HandedIn], unused: dict[str, str]) -> Marked:
        """Of one student's `files`, the copy of this notebook that scores best counts. The others become `unused`."""
        if not (copies := {file: self._mark(file) for file in files if file.notebook == self.path.name}):
            strays = [file for file in files if not file.notebook]
            fault = CORRUPT if any(map(_is_damaged, strays)) else MISSING
            return unmarked(self.master, fault, *(Message("{} is not it", file.name) for file in strays[:5]))
        used = max(copies, key=lambda file: (copies[file].score, any(mark.answer for mark in copies[file].marks)))
        why = Message("{} is the same notebook, and scores as much or more", used.name)
        unused |= {file.place: why for file in copies if file != used}
        if used.name != self.path.name:
            copies[used].notes.append(Message("read from {}", used.name))
        return copies[used]

    def _mark(self, file: HandedIn) -> Marked:
        try:
            work = read_notebook(file.path)
            master = self.translations.get(language_of(work), self.master)
            if is_unchanged(work, master):
                return replace(unmarked(master, BLANK), language=language_of(master))
            return self._with_teachers_words(mark(work, master, self.setting), work, master)
        except Exception as error:  # whatever one file holds, the rest of the class is still marked
            # The status also goes to the student, who has no use for the instructor's paths.
            cause = first_line(error).replace(str(file.path), file.name)
            return unmarked(self.master, Message("{} ({})", CORRUPT, cause))

    def _with_teachers_words(self, marked: Marked, work: NotebookNode, master: NotebookNode) -> Marked:
        """A check's message is made in the kernel, so a mistake is run again to hear it in the teacher's language."""
        if marked.language == self.language or not any(each.is_mistake for each in marked.marks):
            return marked
        twin = self.translations.get(self.language, self.master)
        # What the student was handed is swapped for its translation, so that only their own cells count as theirs.
        pairs = zip(*(notebooks.student_copy(each).cells for each in (master, twin)), strict=False)
        translation = {cell.source: other for cell, other in pairs}
        translated = NotebookNode(work, cells=[translation.get(cell.source, cell) for cell in work.cells])
        heard = {
            each.name: each for each in mark(translated, twin, self.setting, self.language).marks if each.is_mistake
        }
        marks = [replace(each, for_teacher=heard.get(each.name, each).comment) for each in marked.marks]
        return replace(marked, marks=marks)


def _exercises(master: NotebookNode) -> list[str]:
    """The names and numbers in their code, without the strings and comments that a translation changes."""
    code = "\n".join(cell.source for cell in master.cells if cell.cell_type == "code" and grade_id(cell))
    return re.findall(r"\w+", re.sub(r'"(?:\\.|[^"\\\n])*"|#.*', "", code))
