"""Reading users' files: JSON Lines, CSV, and plain text with one text a line."""

import csv
import io
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import charset_normalizer

from gcsa_lite.errors import GcsaError
from gcsa_lite.text.spans import Document, Span

STDIN = Path("-")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def read_text(path: Path, encoding: str | None = None) -> str:
    """A file's text, with every line ending turned into a line feed."""
    try:
        data = sys.stdin.buffer.read() if path == STDIN else path.read_bytes()
    except OSError as error:
        raise GcsaError(f"cannot read {path}: {error.strerror}") from error
    try:
        text = data.decode(encoding) if encoding else _decode(data, path)
    except (LookupError, UnicodeError) as error:
        raise GcsaError(f"cannot read {path} as {encoding}: {error}") from error
    return re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))


def _decode(data: bytes, path: Path) -> str:
    # Comments are full of symbols, so no text is too untidy to be accepted.
    readings = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "gb18030"], threshold=100)
    if not readings:
        raise GcsaError(f"{path} is not text in UTF-8, UTF-16 or GBK; save it as UTF-8")
    # The library's own ranking can put GBK first for a short line of valid UTF-8, if it mixes scripts.
    return str(max(readings, key=lambda reading: "utf_8" in reading.could_be_from_charset))


def numbered_lines(content: str) -> list[tuple[int, str]]:
    """The lines that are not blank, counted from 1."""
    return [(number, line) for number, line in enumerate(content.split("\n"), start=1) if line.strip()]


def read_texts(path: Path, column: str | None = None, encoding: str | None = None) -> list[Document]:
    """Texts to search. One with no id of its own gets its line number, or its row number in a table."""
    content, suffix = read_text(path, encoding), path.suffix.lower()
    if suffix in (".jsonl", ".ndjson", ".json") or re.match(r'\s*\{\s*"', content):
        return [_document(record, number, place, column or "text") for number, place, record in _records(content, path)]
    if suffix in (".csv", ".tsv") or column:
        return _table(content, path, column or "text")
    return [Document(number, line) for number, line in numbered_lines(content)]


def read_labelled(path: Path) -> list[Document]:
    """Training texts, from JSON Lines with `text` and `spans`."""
    documents = []
    for number, place, record in _records(read_text(path), path):
        document = _document(record, number, place, "text")
        if not isinstance(record.get("spans"), list):
            raise GcsaError(f'{place}: "spans" must be a list; write [] for a clean text')
        spans = tuple(_span(span, document.text, place) for span in record["spans"])
        documents.append(Document(document.id, document.text, spans, record.get("kind")))
    if not documents:
        raise GcsaError(f"{path} holds no texts")
    return documents


def _records(content: str, path: Path) -> Iterator[tuple[int, str, dict[str, Any]]]:
    for number, line in numbered_lines(content):
        place = f"{path}, line {number}"
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            raise GcsaError(f"{place}: not one JSON object a line ({error.msg}, column {error.colno})") from error
        if not isinstance(record, dict):
            raise GcsaError(f"{place}: expected one JSON object a line, not a {type(record).__name__}")
        yield number, place, record


def _document(record: dict[str, Any], number: int, place: str, field: str) -> Document:
    text, id_ = record.get(field), record.get("id", number)
    if not isinstance(text, str):
        raise GcsaError(f'{place}: "{field}" is missing, or is not a string')
    check_characters(f"{id_}{text}", place)
    return Document(id_, text)


def check_characters(text: str, place: str) -> None:
    if _LONE_SURROGATE.search(text):
        raise GcsaError(f"{place}: holds half of a surrogate pair, as when an emoji is cut in two")


def _span(span: Any, text: str, place: str) -> Span:
    if not (isinstance(span, dict) and type(span.get("start")) is int and type(span.get("end")) is int):
        raise GcsaError(f'{place}: each span needs a whole number for "start" and for "end"')
    start, end = span["start"], span["end"]
    if start >= end:
        raise GcsaError(f"{place}: the span {start} to {end} is empty; the end is exclusive")
    if start < 0 or end > len(text):
        raise GcsaError(f"{place}: the span {start} to {end} lies outside its text of {len(text)} characters")
    return Span(start, end)


def _table(content: str, path: Path, column: str) -> list[Document]:
    """The header is the first row that names the column, so a title may stand above it."""
    if not content.strip():
        raise GcsaError(f"{path} is empty")
    csv.field_size_limit(max(csv.field_size_limit(), len(content)))
    wanted = column.strip().lower()
    for delimiter in "\t,;" if path.suffix.lower() == ".tsv" else ",\t;":
        lines = io.StringIO(content)
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
            header = [cell.strip().lower() for cell in row]
            if wanted in header:
                rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
                return _rows(rows, header, wanted, path)
            if sum(map(bool, header)) > 1:
                break
    top = content.strip().partition("\n")[0][:80]
    raise GcsaError(f"{path} has no column {column!r}; name one with --column (its first line is {top!r})")


def _rows(rows: Iterator[list[str]], header: list[str], column: str, path: Path) -> list[Document]:
    documents: list[Document] = []
    try:
        for row in rows:
            if not "".join(row).strip():
                continue
            number, cells = len(documents) + 1, dict(zip(header, row, strict=False))
            if column not in cells or any(row[len(header) :]):
                raise GcsaError(f"{path}, row {number}: {len(row)} cells under a header of {len(header)}")
            documents.append(Document(cells.get("id", number), cells[column]))
    except csv.Error as error:
        raise GcsaError(f"{path}, row {len(documents) + 1}: a quotation mark is unmatched ({error})") from error
    return documents
