"""Reading users' texts: JSON Lines, tables, plain text with one text a line, and folders."""

import json
import logging
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from gcsa_lite import limits
from gcsa_lite.batching import batches_of
from gcsa_lite.errors import GcsaError, first_line
from gcsa_lite.text.decoding import Lines
from gcsa_lite.text.spans import Document, Span
from gcsa_lite.text.tables import TABLE_SUFFIXES, table_texts

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_FLAG = "--encoding"
_BATCH = 1 << 16  # characters

log = logging.getLogger(__name__)


def read_texts(path: Path, column: str | None = None, encoding: str | None = None) -> list[Document]:
    """All the texts of a file or folder. One with no id of its own gets its line number, or its row in a table."""
    return list(chain.from_iterable(stream_texts(path, column, encoding)))


def stream_texts(path: Path, column: str | None = None, encoding: str | None = None) -> Iterator[list[Document]]:
    """The same in batches. A batch ends where its block of the file does, so a slow pipe holds no text back."""
    if path.is_dir():
        return batches_of(_folder_texts(path, column, encoding), _size, _BATCH)
    lines = Lines(path, encoding, _FLAG)
    return batches_of(_file_texts(lines, column), lambda text: _BATCH if lines.at_block_end else _size(text), _BATCH)


def _size(document: Document) -> int:
    return len(document.text) + len(str(document.id))


def _file_texts(lines: Lines, column: str | None) -> Iterator[Document]:
    suffix = lines.path.suffix.lower()
    numbered = lines.numbered()
    first = list(islice(numbered, 1))
    numbered = chain(first, numbered)
    documents: Iterable[Document]
    if suffix in _JSON_SUFFIXES or (first and suffix not in TABLE_SUFFIXES and re.match(r'\s*\{\s*"', first[0][1])):
        documents = (_document(*record, column or "text") for record in _records(numbered, lines.path))
    elif suffix in TABLE_SUFFIXES or column:
        documents = table_texts(lines, numbered, column or "text")
    else:
        documents = (Document(number, line) for number, line in numbered)
    for document in documents:
        limits.check_text(document.text, f"{lines.path}, line {lines.number}")
        yield document


def _folder_texts(folder: Path, column: str | None, encoding: str | None) -> Iterator[Document]:
    """A .txt file is one text, as in a corpus of articles. Ids begin with the file's path inside the folder."""
    read = skipped = 0
    for path in _visible_files(folder):
        # A file's name need not be valid Unicode, but the output must be.
        name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="backslashreplace")
        lines = Lines(path, encoding, _FLAG)
        if path.suffix.lower() == ".txt":
            yield Document(name, _whole_text(lines))
        elif path.suffix.lower() in (*TABLE_SUFFIXES, *_JSON_SUFFIXES):
            yield from (replace(document, id=f"{name}:{document.id}") for document in _file_texts(lines, column))
        else:
            skipped += 1
            continue
        read += 1
    if not read:
        raise GcsaError(f"{folder} holds no .txt, .csv, .tsv or .jsonl file")
    if skipped:
        log.warning("%s: files skipped, as they are not .txt, .csv, .tsv or .jsonl: %d", folder, skipped)


def _visible_files(folder: Path) -> Iterator[Path]:
    for name in sorted(os.listdir(folder)):  # noqa: PTH208, as a large folder's paths would fill memory
        path = folder / name
        if name.startswith((".", "~$", "__MACOSX")):
            continue
        # A link to a folder is not followed, since it may lead in a circle.
        yield from _visible_files(path) if path.is_dir() and not path.is_symlink() else [path]


def _whole_text(lines: Lines) -> str:
    text = ""
    for line in lines:
        text += line
        if len(text) > limits.TEXT_CHARACTERS + 1:
            raise GcsaError(
                f"{lines.path}: over the limit of {limits.TEXT_CHARACTERS:,} characters a text; "
                "give this file alone, and each of its lines is a text"
            )
    return text.strip("\n")


def read_labelled(path: Path) -> list[Document]:
    """Training texts, from JSON Lines with `text` and `spans`."""
    documents = []
    for record, number, place in _records(Lines(path).numbered(), path):
        document = _document(record, number, place, "text")
        limits.check_text(document.text, place)
        if not isinstance(record.get("spans"), list):
            raise GcsaError(f'{place}: "spans" must be a list; write [] for a clean text')
        spans = tuple(_span(span, document.text, place) for span in record["spans"])
        documents.append(Document(document.id, document.text, spans, record.get("kind")))
    if not documents:
        raise GcsaError(f"{path} holds no texts")
    return documents


def _records(lines: Iterable[tuple[int, str]], path: Path) -> Iterator[tuple[dict[str, Any], int, str]]:
    """Each object with its line's number, and its place for messages. Keys may be in any case, as a header may."""
    for number, line in lines:
        place = f"{path}, line {number}"
        try:
            # Python writes NaN for a missing id, which would not be valid JSON in our output.
            record = json.loads(line, parse_constant=lambda _: None)
        except json.JSONDecodeError as error:
            raise GcsaError(f"{place}: not one JSON object a line ({error.msg}, column {error.colno})") from error
        except (RecursionError, ValueError) as error:
            raise GcsaError(f"{place}: {first_line(error)}") from error
        if not isinstance(record, dict):
            raise GcsaError(f"{place}: expected one JSON object a line, not a {type(record).__name__}")
        yield {key.lower(): value for key, value in record.items()} | record, number, place


def _document(record: dict[str, Any], number: int, place: str, field: str) -> Document:
    text, id_ = record.get(field, record.get(field.lower())), record.get("id")
    if not isinstance(text, str):
        advice = "" if field in record else "; detect takes another field with --column"
        raise GcsaError(f'{place}: "{field}" is missing, or is not a string{advice}')
    limits.check_text(str(id_), place)
    return Document(number if id_ is None else id_, text)


def _span(span: Any, text: str, place: str) -> Span:
    if not (isinstance(span, dict) and type(span.get("start")) is int and type(span.get("end")) is int):
        raise GcsaError(f'{place}: each span needs a whole number for "start" and for "end"')
    start, end = span["start"], span["end"]
    if start >= end:
        raise GcsaError(f"{place}: the span {start} to {end} is empty; the end is exclusive")
    if start < 0 or end > len(text):
        raise GcsaError(f"{place}: the span {start} to {end} lies outside its text of {len(text)} characters")
    return Span(start, end)
