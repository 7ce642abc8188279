"""Rows of users' files, and reading them from CSV, TSV and Excel, as spreadsheets and people save them."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from gcsa_lite.charsets import Lines
from gcsa_lite.errors import MAX_TEXT_CHARACTERS, GcsaError, check_text, log, warn_once
from gcsa_lite.files.workbooks import Row, sheets
from gcsa_lite.text.spans import Document

# What a review sheet adds to the user's own columns.
REVIEW_COLUMNS = ("flagged_words", "score", "label")
_FORMULA = re.compile(r"(?![+-]?\d+(\.\d+)?\Z)'*\s*[=+\-@＝＋－＠\t\r]")

# One way to read a row: the options for `csv.reader`, and the cells that they give.
Reading = tuple[dict[str, Any], list[str]]
TABLE_SUFFIXES = (".csv", ".tsv")
ROWS_ABOVE_HEADER = 10
_NAMED = 5


class TextRow(NamedTuple):
    """`cells` has the file's own names for its columns or fields. `place` is for messages."""

    document: Document
    cells: Mapping[str, Any]
    place: str


def by_lower_case(cells: Mapping[str, Any]) -> dict[str, Any]:
    """Each name is also there in lower case."""
    return {name.lower(): value for name, value in cells.items()} | dict(cells)


class BadRows:
    """Stops at the first, and adds `advice` to its message. Or, with `skip`, counts them and goes on."""

    def __init__(self, skip: bool = False, advice: str = "") -> None:
        self.skip, self.advice, self.count = skip, advice, 0

    def meet(self, error: GcsaError) -> None:
        if not self.skip:
            raise GcsaError(f"{error}{self.advice}") from error
        self.count += 1
        if self.count <= _NAMED:
            log.warning("Skipped %s", error)

    @contextmanager
    def met(self) -> Iterator[None]:
        try:
            yield
        except GcsaError as error:
            self.meet(error)


def guarded(cell: str) -> str:
    """For CSV, where only an apostrophe keeps a spreadsheet from running a text as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def cells_of(line: str, delimiter: str) -> list[str]:
    """For a line that stands alone, such as a header or a line of a word list."""
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def table_texts(lines: Lines, column: str, bad_rows: BadRows) -> Iterator[TextRow]:
    """From a CSV or TSV file. A text with no id gets its row's number below the header."""
    dialect, header = _find_header(_readings(lines), column := _heading(column), lines.path)
    if dialect is None:
        raise _no_column(lines.path, column, header)
    rows = _csv_rows(lines, dialect, len(header), bad_rows)
    if set(REVIEW_COLUMNS) <= set(header):  # a review sheet has an apostrophe before whatever a spreadsheet would run
        header, rows = [*map(unguarded, header)], ((line, [*map(unguarded, row)]) for line, row in rows)
    for number, (line, names, row) in enumerate(_under_headers(header, rows), start=1):
        with bad_rows.met():
            if len(row) <= [*map(_heading, names)].index(column) or any(row[len(names) :]):
                advice = f"put quotation marks around a text that holds {dialect['delimiter']!r} or a line break"
                raise GcsaError(f"{lines.path}, line {line}: {len(row)} cells under a header of {len(names)}; {advice}")
            yield _text_row(names, row, column, number, f"{lines.path}, line {line}")


def workbook_texts(path: Path, column: str, bad_rows: BadRows) -> Iterator[TextRow]:
    """From every sheet that has the column. After the first, an id begins with its sheet's name."""
    column, has_read, passed_over = _heading(column), False, dict[str, list[str]]()
    for title, rows in sheets(path):
        dialect, header = _find_header(([({}, cells)] for _, cells in rows), column, path)
        if dialect is None:
            passed_over |= {title: header} if header else {}
            continue
        for number, (line, names, row) in enumerate(_under_headers(header, rows), start=1):
            with bad_rows.met():
                yield _text_row(names, row, column, number, f"{path}, row {line}", f"{title}:" if has_read else "")
        has_read = True
    if not has_read:
        raise _no_column(path, column, next(iter(passed_over.values()), []))
    if passed_over:
        log.warning("%s: sheets skipped, as they have no column %r: %s", path, column, ", ".join(passed_over))


def _no_column(path: Path, column: str, first_row: list[str]) -> GcsaError:
    advice = f"name one with --column (its first line is {','.join(first_row)[:80]!r})"
    return GcsaError(f"{path} has no column {column!r}; {advice}" if first_row else f"{path} is empty")


def _under_headers(header: list[str], rows: Iterator[Row]) -> Iterator[tuple[int, list[str], list[str]]]:
    """Each row with its line and its header. Tables that were joined have a header each, perhaps in another order."""
    headings = sorted(map(_heading, header))
    for line, row in rows:
        if len(row) > 1 and sorted(map(_heading, row)) == headings:
            header = [cell.strip() for cell in row]
        else:
            yield line, header, row


def _readings(lines: Lines) -> Iterator[list[Reading]]:
    """Each line, cut at each delimiter. Spaces before a text are a part of it, unless the header has them too."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_CHARACTERS))
    delimiters = "\t,;|" if lines.path.suffix.lower() == ".tsv" else ",\t;|"
    for line in (line[:MAX_TEXT_CHARACTERS] for _, line in lines.numbered() if line.strip(f'{delimiters} "')):
        dialects: Any = [{"delimiter": mark, "skipinitialspace": f"{mark} " in line} for mark in delimiters]
        yield [(dialect, cells_of(line, dialect["delimiter"])) for dialect in dialects]


def _find_header(rows: Iterator[list[Reading]], column: str, path: Path) -> tuple[dict[str, Any] | None, list[str]]:
    """The first reading that names the column. Failing that, None and the first row."""
    above: list[list[Reading]] = []
    for readings in islice(rows, ROWS_ABOVE_HEADER + 1):
        for number, (dialect, cells) in enumerate(readings):
            names, titles = [*map(_heading, cells)], [row[number][1] for row in above]
            if column in names and (len(names) > 1 or all(_filled(title) < 2 for title in titles)):
                _check_titles(titles, names, column, path)
                if names.count(column) > 1:
                    raise GcsaError(f"{path} has two columns called {column!r}; rename one, and choose with --column")
                return dialect, [cell.strip() for cell in cells]
        above.append(readings)
    return None, above[0][0][1] if above else []


def _heading(cell: str) -> str:
    return cell.strip().lower()


def _check_titles(titles: list[list[str]], names: list[str], column: str, path: Path) -> None:
    """Sorting a table with its header puts rows above it. They must not be dropped in silence."""
    for title in titles:
        shown, filled = ",".join(title)[:60], {name for name, cell in zip(names, title, strict=False) if cell.strip()}
        if _filled(title) >= max(2, _filled(names)) or (column in filled and filled & {*REVIEW_COLUMNS} - {column}):
            advice = "move the header above all the rows, or name the column with --column"
            raise GcsaError(f"{path} has no column {column!r} at its top, where {shown!r} is; {advice}")
        log.warning("%s: %r stands above the header, and is left out", path, shown)


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _text_row(header: list[str], row: list[str], column: str, number: int, place: str, prefix: str = "") -> TextRow:
    """A column with no name, or with another's, is named by its position."""
    cells: dict[str, str] = {}
    for position, (name, cell) in enumerate(zip_longest(header, row, fillvalue=""), start=1):
        if name or cell:
            cells[name if name and name not in cells else f"{name or 'column'}_{position}"] = cell
    lower = {name.lower(): cell for name, cell in cells.items()}
    id_ = lower.get("id", "").strip() or number
    document = Document(f"{prefix}{id_}" if prefix else id_, lower[column])
    check_text(document.text, place)
    check_text(str(document.id), place)
    return TextRow(document, cells, place)


def _csv_rows(lines: Lines, dialect: dict[str, Any], width: int, bad_rows: BadRows) -> Iterator[Row]:
    """An unmatched quotation mark swallows the lines below it. They are read again, so that only its own is lost."""
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(iter(lines), ""):
            taken.append(line)
            yield line

    reader = csv.reader(feed(), strict=True, **dialect)
    while True:
        first = lines.number - len(again) + 1
        taken.clear()
        try:
            row, fault = next(reader), ""
        except StopIteration:
            return
        except csv.Error as error:
            is_long = "field limit" in str(error)
            long = f"a cell is over the limit of {MAX_TEXT_CHARACTERS:,} characters, or " if is_long else ""
            row, fault = [], f"{long}a quotation mark is unmatched"
            reader = csv.reader(feed(), strict=True, **dialect)
        # Databases write TSV with no quoting. So there, lines that are each a whole row are rows, whatever they quote.
        filled = [line for line in taken if not line.isspace()]
        are_rows = all(line.count("\t") == width - 1 for line in filled[:2]) and (width > 1 or len(taken) == 1)
        if dialect["delimiter"] == "\t" and (fault or len(filled) > 1) and are_rows:
            if not fault:
                warn_once(f"{lines.path}: lines that quotation marks join are read apart, as each is a whole row")
            row, fault = taken[0][:-1].split("\t"), ""
            again.extendleft(reversed(taken[1:]))
        elif fault:
            bad_rows.meet(GcsaError(f"{lines.path}, line {first}: {fault}"))
            again.extendleft(reversed(taken[1:]))
        elif dialect["delimiter"] == "\t" and width == 1 and len(filled) > 1:
            warn_once(f"{lines.path}: lines between quotation marks are one text; in a .txt file, each line is one")
        if "".join(row).strip():
            yield first, row
