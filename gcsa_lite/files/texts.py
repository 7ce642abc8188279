"""Reading users' texts: JSON, tables, plain text with one text a line, and folders."""

import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from gcsa_lite.charsets import Lines, is_being_written
from gcsa_lite.errors import MAX_TEXT_CHARACTERS, GcsaError, check_text, first_line, log
from gcsa_lite.files import tables
from gcsa_lite.files.archives import unzipped
from gcsa_lite.files.tables import BadRows, TextRow, by_lower_case
from gcsa_lite.files.workbooks import WORKBOOK_SUFFIXES
from gcsa_lite.outputs import is_our_output
from gcsa_lite.progress import batches_of
from gcsa_lite.text.spans import Document

# A file or folder. Or, in Python, a list of texts, a list of rows as dicts, or a DataFrame.
Texts = str | Path | Iterable[str] | Iterable[Mapping[str, Any]]
# What gives a file's rows, from its lines and the name of the text's column.
Reader = Callable[[Lines, str | None, BadRows], Iterable[TextRow]]
# A JSON value, with its number in the file and its place for messages.
Record = tuple[Any, int, str]

_FLAG = "--encoding"
_BATCH = 1 << 16  # characters
_KINDS = ".txt, .csv, .tsv, .xlsx, .json or .jsonl"
_TABLES = (*tables.TABLE_SUFFIXES, *WORKBOOK_SUFFIXES)
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


def read_texts(path: str | Path, column: str | None = None, encoding: str | None = None) -> list[Document]:
    """All the texts of a file or folder. One with no id of its own gets its line number, or its row in a table."""
    return [row.document for row in chain.from_iterable(stream_rows(Path(path), column, encoding))]


def stream_rows(
    data: Texts,
    column: str | None = None,
    encoding: str | None = None,
    bad_rows: BadRows | None = None,
    reader: Reader | None = None,
) -> Iterator[list[TextRow]]:
    """The same in batches. A batch ends where its block of the file does, so a slow pipe holds no text back."""
    bad_rows, reader = bad_rows or BadRows(), reader or file_rows
    if not isinstance(data, str | Path):
        return batches_of(_python_rows(data, column or "text"), _size, _BATCH)
    if (path := Path(data)).is_dir() or path.suffix.lower() == ".zip":
        return batches_of(_folder_rows(path, column, encoding, bad_rows, reader), _size, _BATCH)
    lines = Lines(path, encoding, _FLAG, strict=not bad_rows.skip)
    rows = reader(lines, column, bad_rows)
    return batches_of(rows, lambda row: _BATCH if lines.at_block_end else _size(row), _BATCH)


def name_of(data: Texts) -> str:
    return str(data) if isinstance(data, str | Path) else "the data"


def _python_rows(data: Any, column: str) -> Iterator[TextRow]:
    if hasattr(data, "columns"):
        data = data.astype(object).where(data.notna(), None).to_dict("records")
    if isinstance(data, Mapping) or not isinstance(data, Iterable):
        raise GcsaError(f"give a file, a DataFrame, or a list of texts or of rows, not a {type(data).__name__}")
    for number, item in enumerate(data, start=1):
        cells = {str(name): cell for name, cell in item.items()} if isinstance(item, Mapping) else {column: item}
        place = f"row {number}"
        yield TextRow(document_of(by_lower_case(cells), column, number, place), cells, place)


def _size(row: TextRow) -> int:
    return len(row.document.text) + len(str(row.document.id))


def holds_json(lines: Lines) -> bool:
    suffix = lines.path.suffix.lower()
    return suffix in JSON_SUFFIXES or (suffix not in _TABLES and bool(re.match(r'\s*(\[\s*)?\{\s*"', lines.start())))


def file_rows(lines: Lines, column: str | None, bad_rows: BadRows) -> Iterator[TextRow]:
    suffix = lines.path.suffix.lower()
    if holds_json(lines):
        for cells, number, place in records(lines, bad_rows):
            with bad_rows.met():
                yield TextRow(document_of(by_lower_case(cells), column or "text", number, place), cells, place)
    elif suffix in WORKBOOK_SUFFIXES:
        yield from tables.workbook_texts(lines.path, column or "text", bad_rows)
    elif suffix in tables.TABLE_SUFFIXES or column:
        yield from tables.table_texts(lines, column or "text", bad_rows)
    else:
        for number, line in lines.numbered():
            with bad_rows.met():
                yield _plain_row(number, line, f"{lines.path}, line {number}")


def _plain_row(id_: str | int, text: str, place: str) -> TextRow:
    check_text(text, place)
    return TextRow(Document(id_, text), {"id": id_, "text": text}, place)


def _folder_rows(
    folder: Path, column: str | None, encoding: str | None, bad_rows: BadRows, reader: Reader
) -> Iterator[TextRow]:
    """A .txt file is one text, as in a corpus of articles. Ids begin with the file's path inside the folder."""
    used = skipped = 0
    for name, path in _files_in(folder):
        if path.suffix.lower() == ".txt":
            with bad_rows.met():
                yield _plain_row(name, _whole_text(Lines(path, encoding, _FLAG)), str(path))
        elif path.suffix.lower() in (*_TABLES, *JSON_SUFFIXES):
            for row in reader(Lines(path, encoding, _FLAG, strict=not bad_rows.skip), column, bad_rows):
                yield row._replace(document=replace(row.document, id=f"{name}:{row.document.id}"))
        else:
            skipped += 1
            continue
        used += 1
    if not used:
        raise GcsaError(f"{folder} holds no {_KINDS} file")
    if skipped:
        log.warning("%s: files skipped, as they are not %s: %d", folder, _KINDS, skipped)


def _files_in(folder: Path) -> Iterator[tuple[str, Path]]:
    with TemporaryDirectory() as scratch:
        if not folder.is_dir():
            folder = unzipped(folder, Path(scratch, folder.name))
        started = time.time()
        for path in _visible_files(folder, started):
            # A file's name need not be valid Unicode, but the output must be.
            yield os.fsencode(path.relative_to(folder).as_posix()).decode(errors="backslashreplace"), path


def _visible_files(folder: Path, started: float) -> Iterator[Path]:
    for name in sorted(os.listdir(folder)):  # noqa: PTH208, as a large folder's paths would fill memory
        path = folder / name
        if name.startswith((".", "~$", "__MACOSX")):
            continue
        if path.is_dir() and not path.is_symlink():  # a link may lead in a circle
            yield from _visible_files(path, started)
        elif is_our_output(path):
            log.info("%s is left out, as gcsa wrote it", path)
        elif path.exists() and (is_being_written(path) or started < path.stat().st_mtime <= time.time()):
            log.warning("%s is left out, as it is still being written", path)  # perhaps by us, through tee
        else:
            yield path


def _whole_text(lines: Lines) -> str:
    text = ""
    for line in lines:
        text += line
        if len(text) > MAX_TEXT_CHARACTERS + 1:
            advice = "give this file alone, and each of its lines is a text"
            raise GcsaError(f"{lines.path}: over the limit of {MAX_TEXT_CHARACTERS:,} characters a text; {advice}")
    return text.strip("\n")


def records(lines: Lines, bad_rows: BadRows) -> Iterator[Record]:
    is_array = re.match(r'\s*\[\s*([{"\]]|$)', lines.start())
    for value, number, place in _items(lines) if is_array else _objects(lines, bad_rows):
        if isinstance(value, dict):
            yield value, number, place
        else:
            bad_rows.meet(GcsaError(f"{place}: expected one JSON object a row, not a {type(value).__name__}"))


def _objects(lines: Lines, bad_rows: BadRows) -> Iterator[Record]:
    # Python writes NaN for a missing id, which would not be valid JSON in our output. A Decimal keeps its digits.
    decoder = json.JSONDecoder(parse_constant=lambda _: None, parse_float=Decimal)
    for number, line in lines.numbered():
        place = f"{lines.path}, line {number}"
        try:
            yield decoder.decode(line), number, place
        except json.JSONDecodeError as error:
            bad_rows.meet(GcsaError(f"{place}: not one JSON object a line ({error.msg}, column {error.colno})"))
        except (RecursionError, ValueError, ArithmeticError) as error:
            bad_rows.meet(GcsaError(f"{place}: {first_line(error)}"))


def _items(lines: Lines) -> Iterator[Record]:
    """A string in the array is a text."""
    import ijson

    number, blocks = 0, (block.encode(errors="replace") for block in lines.blocks() if block)
    try:
        for number, item in enumerate(ijson.items(ijson.from_iter(blocks), "item"), start=1):
            yield {"text": item} if isinstance(item, str) else item, number, f"{lines.path}, item {number}"
    except (ijson.JSONError, UnicodeError) as error:
        advice = "look for a stray comma or quotation mark, or for a file that was cut short"
        raise GcsaError(f"{lines.path}, item {number + 1}: not valid JSON; {advice}") from error


def value_at(fields: Mapping[str, Any], name: str) -> Any:
    """A point in the name leads into an object. What is missing is `...`."""
    value, (outer, _, inner) = fields.get(name, fields.get(name.lower(), ...)), name.partition(".")
    if value is ... and inner and isinstance(nested := value_at(fields, outer), Mapping):
        return value_at(by_lower_case(nested), inner)
    return value


def document_of(fields: Mapping[str, Any], field: str, number: int, place: str) -> Document:
    """A number is a text too, and null is an empty one."""
    id_, text = fields.get("id"), value_at(fields, field)
    if type(text) not in (str, int, Decimal, type(None)):
        advice = "; name the text's field with --column, or a nested one as in --column content.message"
        raise GcsaError(f'{place}: "{field}" is missing, or is not a string{advice}')
    if not isinstance(id_, str | int | None):
        id_ = json.loads(json.dumps(id_, default=float))
    document = Document(number if id_ is None else id_, "" if text is None else str(text))
    check_text(str(id_), place)
    check_text(document.text, place)
    return document
