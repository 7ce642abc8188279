"""What `gcsa detect` writes: JSON, masked texts, a page or a review sheet. Each writer takes the results in batches."""

import codecs
import csv
import json
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

from gcsa_lite.errors import GcsaError
from gcsa_lite.files.tables import REVIEW_COLUMNS, TextRow, guarded
from gcsa_lite.files.texts import stream_rows
from gcsa_lite.resources import template
from gcsa_lite.text.spans import Detection, Judgement

Results = Iterable[Sequence[tuple[TextRow, Judgement]]]

# Printed as they are, these would start a new line in some readers, or give a terminal orders.
_CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")
# Obeyed, these would show a text and its notes in another order than they have.
_DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_EXCEL_ROWS, _EXCEL_CHARACTERS = 1_048_576, 32_767
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

Cell = str | float


def write_jsonl(results: Results, out: BinaryIO) -> None:
    for batch in results:
        texts = ((row.document, list(map(span_fields, found.spans))) for row, found in batch)
        rows = ({"id": document.id, "text": document.text, "spans": spans} for document, spans in texts)
        write_lines(map(as_json, rows), out)


def span_fields(span: Detection) -> dict[str, object]:
    return vars(span) | {"score": round(span.score, 4)} | ({"guess": True} if span.is_guess else {})


def write_masked(results: Results, out: BinaryIO) -> None:
    for batch in results:
        cut = (pieces(row.document.text, found.spans) for row, found in batch)
        write_lines((on_one_line("".join(plain + "*" * len(span or "") for plain, span in text)) for text in cut), out)


def write_page(results: Results, out: BinaryIO, made_by: str) -> None:
    """The page opens with its counts, so its rows wait on disk. After an error, it says that it was cut short."""
    page, counts, failure = template("report.html").module, Counter[str](), None
    with TemporaryFile() as rows:
        try:
            for batch in results:
                for _, (spans, _) in batch:
                    guesses = sum(span.is_guess for span in spans)
                    counts.update(texts=1, flagged=int(bool(spans)), spans=len(spans), guesses=guesses)
                cut = ((row.document.id, list(pieces(row.document.text, found.spans))) for row, found in batch)
                write_lines((with_visible_marks(str(page.row(*row))) for row in cut), rows)
        except (Exception, KeyboardInterrupt) as error:
            failure = str(error) or "it was interrupted"
            raise
        finally:
            write_lines([page.top(counts, made_by, failure)], out)
            rows.seek(0)
            shutil.copyfileobj(rows, out)
            write_lines([page.end], out)


def write_lines(lines: Iterable[str], out: BinaryIO) -> None:
    # Bytes, so that the output is UTF-8 with line feeds on every platform.
    out.write("".join(f"{line}\n" for line in lines).encode(errors="backslashreplace"))
    out.flush()


def as_json(value: object) -> str:
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", json.dumps(value, ensure_ascii=False))


def on_one_line(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def with_visible_marks(html: str) -> str:
    return _DIRECTION_MARKS.sub(lambda mark: f"<kbd>U+{ord(mark[0]):04X}</kbd>", html)


def pieces(text: str, detections: Sequence[Detection]) -> Iterator[tuple[str, Detection | None]]:
    """Each stretch of unflagged text, with the detection that follows it."""
    done = 0
    for detection in detections:
        yield text[done : detection.start], detection
        done = detection.end
    yield text[done:], None


def write_csv_sheet(results: Results, out: BinaryIO) -> None:
    """A review sheet has the user's own columns, the flagged words, a score, and a label to fill in."""
    with _table(results) as rows:
        write_csv(rows, out, "utf-8-sig")  # Excel needs the byte-order mark to show Chinese


def write_csv(
    rows: Iterable[Sequence[Cell]], out: BinaryIO, encoding: str, guard: Callable[[str], str] = guarded
) -> None:
    writer = csv.writer(codecs.getwriter(encoding)(out, "backslashreplace"))
    writer.writerows([guard(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    out.flush()


def write_excel_sheet(results: Results, out: BinaryIO) -> None:
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter

    with _table(results) as rows:
        book, header = Workbook(write_only=True), next(rows)
        sheet = book.create_sheet("review")
        sheet.freeze_panes = "A2"
        first = next(rows, [])
        for number, (name, cell) in enumerate(zip(header, first, strict=False), start=1):
            is_wide = name == REVIEW_COLUMNS[0] or not str(cell).isascii()
            sheet.column_dimensions[get_column_letter(number)].width = 45 if is_wide else 14
        try:
            for number, row in enumerate(chain([header, first], rows), start=1):
                if number > _EXCEL_ROWS or any(len(str(cell)) > _EXCEL_CHARACTERS for cell in row):
                    limit = f"{_EXCEL_ROWS:,} rows, and {_EXCEL_CHARACTERS:,} characters a cell"
                    raise GcsaError(f"row {number} does not fit Excel's limits of {limit}; use --format csv")
                sheet.append([_excel_cell(sheet, cell) for cell in row])
        finally:
            sheet.close()
        book.save(out)


def _excel_cell(sheet: Any, value: Cell) -> Any:
    from openpyxl.cell import WriteOnlyCell

    if not isinstance(value, str) or not value:
        return None if value == "" else value
    cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value))
    cell.data_type, cell.number_format = "s", "@"  # else a text that begins with = would be a formula
    return cell


@contextmanager
def _table(results: Results) -> Iterator[Iterator[Sequence[Cell]]]:
    """The header, and then the rows. Any row of JSON may bring a new column, so they wait on disk until the last."""
    columns: dict[str, None] = {}
    with TemporaryFile("w+", encoding="utf-8") as waiting:
        for batch in results:
            for row, judgement in batch:
                cells = _cells(row.cells, judgement)
                columns.update(dict.fromkeys(cells))
                waiting.write(json.dumps(cells) + "\n")
        waiting.seek(0)
        header = [*(name for name in columns if name not in REVIEW_COLUMNS), *REVIEW_COLUMNS]
        yield chain([header], ([cells.get(name, "") for name in header] for cells in map(json.loads, waiting)))


def _cells(own: Mapping[str, Any], judgement: Judgement) -> dict[str, Cell]:
    """A review sheet that is searched again keeps its labels. In any other file, a column of our name is renamed."""
    is_review_sheet, cells = {"flagged_words", "label"} <= set(own), dict[str, Cell]()
    for name, value in own.items():
        if name.lower() in REVIEW_COLUMNS and not is_review_sheet:
            while name in own:
                name = f"original_{name}"
        is_nested = isinstance(value, list | dict)
        cells[name] = json.dumps(value, ensure_ascii=False, default=float) if is_nested else _text(value)
    words = dict.fromkeys(f"{span.text} (guess)" if span.is_guess else span.text for span in judgement.spans)
    return cells | {"flagged_words": "; ".join(words), "score": round(judgement.score, 4)}


def _text(value: object) -> str:
    return "" if value is None else str(value)


def is_unfilled_sheet(path: Path) -> bool:
    """Whether it is a review sheet that still ends in our columns. Any other table may hold someone's work."""
    try:
        row = next(chain.from_iterable(stream_rows(path, "score")), None)
    except GcsaError:
        return False
    return (row is None or tuple(row.cells)[-len(REVIEW_COLUMNS) :] == REVIEW_COLUMNS) and not holds_labels(path)


def holds_labels(path: Path) -> bool:
    """Whether someone's work would be lost if this file were replaced."""
    try:
        return any(row.document.text.strip() for batch in stream_rows(path, "label") for row in batch)
    except GcsaError:
        return False


WRITERS = {"jsonl": write_jsonl, "mask": write_masked, "csv": write_csv_sheet, "xlsx": write_excel_sheet}
