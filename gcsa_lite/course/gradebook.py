"""Writing the marks: one table for the instructor, and one page for each student."""

import csv
import io
import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

from gcsa_lite.course.marking import Marked
from gcsa_lite.resources import replacing

# By student, and then by notebook.
Gradebook = dict[str, dict[str, Marked]]
FEEDBACK = "-feedback"

# What a spreadsheet would run as a formula, or rewrite as a number, a date or a truth value.
_NOT_TEXT = re.compile(
    r"[\s=+\-@'＝＋－＠].*|(?![1-9]\d{0,10}$)[\d\W]+(e[+-]?\d+)?|true|false"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W?\d+",
    re.IGNORECASE | re.DOTALL,
)
_STYLE = """body { font: 16px/1.5 sans-serif; margin: 2em auto; max-width: 50em; padding: 0 1em }
pre { background: #f4f4f4; padding: .7em; overflow-x: auto }
section { border-left: 4px solid #cc3311; padding-left: 1em; overflow-wrap: anywhere }
section.full { border-color: #009e73 }"""


def feedback_folder(out: Path) -> Path:
    return out.with_name(f"{out.stem}{FEEDBACK}")


def write_gradebook(gradebook: Gradebook, out: Path) -> None:
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(["student", "notebook", "score", "max_score", "status"])
    for student, notebooks in gradebook.items():
        for name, row in notebooks.items():
            writer.writerow([_as_text(student), _as_text(name), f"{row.score:g}", f"{row.max_score:g}", row.status])
        _write(feedback_folder(out) / f"{student}.html", "\n".join(_page(student, notebooks)), "utf-8")
    # Excel needs the byte-order mark to show Chinese. Other readers may trip on it, so it comes only then.
    _write(out, table.getvalue(), "utf-8" if table.getvalue().isascii() else "utf-8-sig")


def _write(path: Path, text: str, encoding: str) -> None:
    # A folder from a zip file can have a name that is not valid Unicode.
    with replacing(path) as draft:
        draft.write_bytes(text.encode(encoding, errors="backslashreplace"))


def _as_text(name: str) -> str:
    return f"'{name}" if _NOT_TEXT.fullmatch(name) else name


def _page(student: str, notebooks: dict[str, Marked]) -> Iterator[str]:
    title = f"Feedback for {escape(student)}"
    yield f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title>'
    yield f"<style>{_STYLE}</style><h1>{title}</h1>"
    for name, row in notebooks.items():
        yield f"<h2>{escape(name)}: {row.score:g} of {row.max_score:g}</h2>"
        yield from (f"<p><b>Note:</b> {escape(note)}</p>" for note in row.notes)
        for mark in row.marks:
            yield f'<section class="{"full" if mark.score == mark.points else "short"}">'
            yield f"<h3>{escape(mark.name)}: {mark.score:g} of {mark.points:g}</h3><p>{escape(mark.comment)}</p>"
            yield f"<pre>{escape(mark.answer)}</pre></section>" if mark.answer else "</section>"
    yield "</html>\n"
