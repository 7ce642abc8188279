"""Reading and writing word lists: a lexicon, or an allow-list."""

import csv
import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from more_itertools import first, locate

from gcsa_lite.charsets import Lines
from gcsa_lite.errors import MAX_ENTRIES, GcsaError, explained, log
from gcsa_lite.files.list_layouts import CATEGORY_HEAD, ENTRY_HEAD, as_they_stand, entries_in
from gcsa_lite.files.tables import ROWS_ABOVE_HEADER, TABLE_SUFFIXES, cells_of
from gcsa_lite.files.texts import JSON_SUFFIXES
from gcsa_lite.files.workbooks import WORKBOOK_SUFFIXES, Row, sheets
from gcsa_lite.resources import BUNDLED_DATA
from gcsa_lite.text.words import Entries, Lexicon, make_lexicon, tidy_entries

_DELIMITERS = "\t,，;；、"
_NOTES = re.compile("(使用|填写)?说明|备注|readme|notes?", re.IGNORECASE)
_ALLOWED = re.compile("白名单|(white|allow)[ _-]?list|allow(ed)?", re.IGNORECASE)
_QUOTED_CELL = re.compile(rf'(?:^|(?<=[{_DELIMITERS}])) *"(?:[^"]|"")*+(")?')


def read_lexicon(path: str | Path, encoding: str | None = None, *, literal: bool = False) -> Lexicon:
    """One entry a line, optionally with a tab or comma and a category. Or JSON, or an Excel workbook.

    With `literal`, no layout is looked for: a line is an entry, and only a tab begins its category.
    """
    if not (lexicon := read_entries(Path(path), encoding, literal)):
        raise GcsaError(f"the lexicon {path} is empty")
    return lexicon


def as_lexicon(lexicon: str | Path | Entries) -> Lexicon:
    return read_lexicon(lexicon) if isinstance(lexicon, str | Path) else make_lexicon(lexicon)


def read_entries(path: Path, encoding: str | None = None, literal: bool = False) -> Lexicon:
    """As `read_lexicon`, but the file may be empty, as an allow-list often is."""
    lexicon: Lexicon = {}
    for entry, category in _pairs(path, encoding, literal):
        lexicon[entry] = lexicon.get(entry) or category or None
    _check_size(len(lexicon), path)
    with explained(f"{path}", GcsaError):
        return tidy_entries(lexicon)


def _pairs(path: Path, encoding: str | None, literal: bool) -> Iterator[tuple[str, str]]:
    suffix, lines = path.suffix.lower(), Lines(path, encoding, "--lexicon-encoding")
    if suffix in WORKBOOK_SUFFIXES:
        yield from _workbook_pairs(path, literal)
    elif literal and suffix not in JSON_SUFFIXES:
        rows = [(number, line.strip().split("\t")) for number, line in _at_most_the_limit(lines.numbered(), path)]
        yield from ((entry, category) for _, entry, category in as_they_stand(rows))
    elif re.match(r"\s*\[\s*'", lines.start()):
        raise GcsaError(f"{path}, line 1: a list in Python's single quotation marks; change them to JSON's double ones")
    elif (
        suffix in (".jsonl", ".ndjson")
        or re.match(r'\s*(\[\s*["{\]]|\{\s*")', lines.start())
        or (suffix == ".json" and lines.start().lstrip().startswith(("[", "{")))
    ):
        for value in _json_values("".join(lines.blocks()), path):
            yield from _json_pairs(value, "", path)
    else:
        is_table = suffix in TABLE_SUFFIXES
        rows, has_columns = _rows(lines, is_table)
        yield from ((entry, category) for _, entry, category in entries_in(rows, str(path), is_table, has_columns))


def _workbook_pairs(path: Path, literal: bool) -> Iterator[tuple[str, str]]:
    tables = {title: _at_most_the_limit(rows, path) for title, rows in sheets(path)}
    _refuse_mixed_lists([title for title in tables if tables[title]], path)
    for title, rows in tables.items():
        if len(tables) > 1 and _NOTES.fullmatch(title):
            log.info("%s: the sheet %s is taken as notes, and is left out", path, title)
            continue
        # A table need not begin in the sheet's first column.
        margin = min((first(locate(cells, str.strip)) for _, cells in rows), default=0)
        rows = [(number, _trimmed(cells[margin:])) for number, cells in rows]
        listed = entries_in(rows, f"{path}, sheet {title}", is_table=True, has_columns=True, literal=literal)
        yield from ((word, category) for _, words, category in listed for word in words.splitlines())


def _refuse_mixed_lists(parts: list[str], path: Path) -> None:
    if len(parts) > 1 and (allowed := next(filter(_ALLOWED.fullmatch, parts), None)):
        raise GcsaError(f"{path} holds {allowed} beside other lists; move it to a file of its own, for --allow")


def _at_most_the_limit(rows: Iterator[Any], path: Path) -> list[Any]:
    """Before any layout is looked for, which takes time. A header, and the lines above it, do not count."""
    taken = list(islice(rows, MAX_ENTRIES + ROWS_ABOVE_HEADER + 2))
    words = (re.findall(r"\w+", str(row)) for _, row in taken[: ROWS_ABOVE_HEADER + 1])
    header = first(locate(words, lambda row: any(map(ENTRY_HEAD.fullmatch, row))), -1)
    _check_size(len(taken) - header - 1, path)
    return taken


def _check_size(entries: int, path: Path) -> None:
    if entries > MAX_ENTRIES:
        raise GcsaError(f"{path} has more than the limit of {MAX_ENTRIES:,} entries")


def _trimmed(row: list[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _json_values(text: str, path: Path) -> Iterator[Any]:
    """One value, or one a line. A number is an entry like any other, so it is kept as text."""
    decoder, place = json.JSONDecoder(parse_int=str, parse_float=str), 0
    while filled := re.compile(r"\S").search(text, place):
        try:
            value, place = decoder.raw_decode(text, filled.start())
        except json.JSONDecodeError as error:
            reason = f"not valid JSON ({error.msg}, column {error.colno})"
            raise GcsaError(f"{path}, line {error.lineno}: {reason}") from error
        yield value


def _json_pairs(value: Any, category: str, path: Path) -> Iterator[tuple[str, str]]:
    """An array of entries, an object of categories with their arrays, or objects that name an entry and a category."""
    if isinstance(value, str):
        yield value, category
    elif isinstance(value, list) and not any(isinstance(item, list) for item in value):
        for item in filter(None, value):
            yield from _json_pairs(item, category, path)
    elif isinstance(value, dict) and (named := [key for key in value if ENTRY_HEAD.fullmatch(key)]):
        kinds = [kind for key, kind in value.items() if CATEGORY_HEAD.fullmatch(key) and isinstance(kind, str)]
        yield from _json_pairs(value[named[0]], kinds[0] if kinds else category, path)
    elif isinstance(value, dict) and all(isinstance(item, list | dict) for item in value.values()):
        _refuse_mixed_lists(list(value), path)
        for key, item in value.items():
            yield from _json_pairs(item, key, path)
    elif isinstance(value, dict) and _maps_entries_to_categories(value):
        yield from ((entry, kind or "") for entry, kind in value.items())
    else:
        raise GcsaError(
            f"{path}: cannot tell the entries in {json.dumps(value, ensure_ascii=False)[:60]}; "
            'write an array of them, or {"CATEGORY": ["ENTRY", ...], ...}'
        )


def _maps_entries_to_categories(value: dict[str, Any]) -> bool:
    """Keys in Latin letters over Chinese values are more likely to be fields or categories."""
    is_flat = all(isinstance(kind, str | None) for kind in value.values())
    return is_flat and not (all(map(str.isascii, value)) and not "".join(filter(None, value.values())).isascii())


def _rows(lines: Lines, is_table: bool) -> tuple[list[Row], bool]:
    """And whether the author had columns in mind, as a tab shows, or a separator with nothing after it."""
    rows, has_columns = [], False
    for number, line in _at_most_the_limit(lines.numbered(), lines.path):
        with explained(f"{lines.path}, line {number}", csv.Error):
            cells = _cells(line, is_table)
        has_columns = has_columns or (len(cells) > 1 and ("\t" in line or not cells[-1].strip()))
        _check_size(len(cells), lines.path)
        if cells := _trimmed(cells):
            rows.append((number, cells))
    return rows, has_columns


def _cells(line: str, is_table: bool) -> list[str]:
    if '"' in line:
        # In a plain list, a stray quotation mark is only a slip of the hand.
        if is_table and "" in _QUOTED_CELL.findall(line):
            raise csv.Error("a cell holds a line break, or a quotation mark is unmatched")
        return cells_of(line, _delimiter(_QUOTED_CELL.sub("", line)))
    if (mark := _delimiter(line)) != "," or mark not in line or is_table:
        return line.split(mark)
    # In a plain list, the comma of 月入1,000 is a part of the entry.
    return re.split(r"(?<!\d),|,(?!\d{3}(?!\d))", line)


def _delimiter(line: str) -> str:
    for mark in _DELIMITERS:
        if mark in line:
            return mark
    return ","


def format_lexicon(lexicon: Lexicon) -> str:
    """Every line gets a tab, so that a comma inside an entry is not read as a separator."""
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows([("entry", "category"), *lexicon.items()])
    return text.getvalue()


def starter_lexicon() -> Lexicon:
    return read_lexicon(BUNDLED_DATA / "lexicon.tsv")
