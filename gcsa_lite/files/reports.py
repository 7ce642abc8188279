"""What `gcsa detect` writes: JSON, masked texts, a page or a review sheet. Each writer takes the results in batches."""

import codecs
import csv
import json
import pickle
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from io import BytesIO
from tempfile import TemporaryFile
from typing import Any, BinaryIO

from gcsa_lite.errors import MAX_EXCEL_CHARACTERS, MAX_EXCEL_ROWS, GcsaError
from gcsa_lite.files.tables import REVIEW_COLUMNS, BadRows, TextRow, guarded
from gcsa_lite.resources import template
from gcsa_lite.text.spans import Detection, Judgement

Results = Iterable[Sequence[tuple[TextRow, Judgement]]]
EntriesIn = Callable[[Sequence[Detection]], list[str]]

# Printed as they are, these would start a new line in some readers, or give a terminal orders.
_CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")
# Obeyed, these would show a text and its notes in another order than they have.
_DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")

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


def write_page(
    results: Results, out: BinaryIO, made_by: str, bad_rows: BadRows, entries_in: EntriesIn, scores_whole_texts: bool
) -> None:
    """The page opens with its counts, so its rows wait on disk. After an error, it says that it was cut short."""
    page, counts, failure = template("report.html").module, Counter[str](), None
    hits = Counter[str]()
    with TemporaryFile() as rows:
        try:
            for batch in results:
                for row, (spans, score) in batch:
                    hits.update(entries_in(spans))
                    counts.update(texts=1, flagged=int(bool(spans)), guesses=sum(span.is_guess for span in spans))
                    line = page.row(row.document.id, list(pieces(row.document.text, spans)), score, scores_whole_texts)
                    write_lines([with_visible_marks(str(line))], rows)
        except (Exception, KeyboardInterrupt) as error:
            failure = str(error) or "it was interrupted"
            raise
        finally:
            top = page.top(counts, hits, made_by, failure, bad_rows.count, scores_whole_texts)
            write_lines([with_visible_marks(str(top))], out)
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
    write_csv(_table(results), out, "utf-8-sig")  # Excel needs the byte-order mark to show Chinese


def write_csv(
    rows: Iterable[Sequence[Cell]], out: BinaryIO, encoding: str, guard: Callable[[str], str] = guarded
) -> None:
    writer = csv.writer(codecs.getwriter(encoding)(out, "backslashreplace"))
    writer.writerows([guard(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    out.flush()


def write_excel_sheet(results: Results, out: BinaryIO) -> None:
    from xlsxwriter import Workbook

    with Workbook(content := BytesIO(), {"constant_memory": True}) as book:
        sheet, as_text = book.add_worksheet("review"), book.add_format({"num_format": "@"})
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(_table(results)):
            for column, cell in enumerate(row):
                if cell == REVIEW_COLUMNS[0] or not str(cell).isascii():
                    sheet.set_column(column, column, 45)
                if not isinstance(cell, str):
                    sheet.write(number, column, cell)
                elif cell:
                    sheet.write_string(number, column, cell, as_text)
    out.write(content.getvalue())
    out.flush()


def fitting_excel(batches: Iterable[list[TextRow]]) -> Iterator[list[TextRow]]:
    """The same, once all are known to fit. They wait on disk, so that a refusal comes before any text is searched."""
    with TemporaryFile() as waiting:
        last_row = 1
        for batch in batches:
            for row in batch:
                last_row += 1
                is_too_long = any(len(str(cell)) > MAX_EXCEL_CHARACTERS for cell in row.cells.values())
                if last_row > MAX_EXCEL_ROWS or is_too_long:
                    limit = f"{MAX_EXCEL_ROWS:,} rows, and {MAX_EXCEL_CHARACTERS:,} characters a cell"
                    raise GcsaError(f"{row.place} does not fit Excel's limits of {limit}; write a .csv file")
            pickle.dump(batch, waiting)
        waiting.seek(0)
        while waiting.peek(1):
            yield pickle.load(waiting)


def _table(results: Results) -> Iterator[Sequence[Cell]]:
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
        yield header
        for cells in map(json.loads, waiting):
            yield [cells.get(name, "") for name in header]


def _cells(own: Mapping[str, Any], judgement: Judgement) -> dict[str, Cell]:
    """A review sheet that is searched again keeps its labels. In any other file, a column of our name is renamed."""
    is_review_sheet, cells = {"flagged_words", "label"} <= set(own), dict[str, Cell]()
    for name, value in own.items():
        if name.lower() in REVIEW_COLUMNS and not is_review_sheet:
            while name in own:
                name = f"original_{name}"
        if isinstance(value, list | dict):
            value = json.dumps(value, ensure_ascii=False, default=float)
        cells[name] = "" if value is None else str(value)
    words = dict.fromkeys(f"{span.text} (guess)" if span.is_guess else span.text for span in judgement.spans)
    return cells | {"flagged_words": "; ".join(words)[:MAX_EXCEL_CHARACTERS], "score": round(judgement.score, 4)}


WRITERS = {"jsonl": write_jsonl, "mask": write_masked, "csv": write_csv_sheet, "xlsx": write_excel_sheet}
