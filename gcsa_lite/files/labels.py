"""Reading texts with whatever labels they have: spans, a 0 or 1, or nothing."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from gcsa_lite.charsets import Lines
from gcsa_lite.errors import GcsaError, log
from gcsa_lite.files import exports
from gcsa_lite.files.sequence_labels import holds_tags, tagged_rows
from gcsa_lite.files.tables import BadRows, TextRow, by_lower_case
from gcsa_lite.files.texts import (
    Texts,
    file_rows,
    folder_rows,
    holds_json,
    is_folder,
    name_of,
    records,
    stream_rows,
    value_at,
)
from gcsa_lite.text.spans import Document, Span, WholeText

_LABELS: dict[str, bool | None] = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "y", "是"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n", "否"), False),
    **dict.fromkeys(("", "none", "nan"), None),
}
_DETECTORS = (
    "texts have only the spans that gcsa detect wrote, which are no labels and are not used; "
    'if a person has checked them, delete "score" from one of them'
)


def read_labelled(
    data: Texts,
    graphemes: bool = False,
    column: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
) -> list[Document]:
    """A text whose words are not labelled comes as a `WholeText`."""
    rows, notes, label = list(_rows(data, column, encoding)), Counter[str](), (label_column or "label").strip()
    is_detectors, documents, has_column = _are_the_detectors(rows), list[Document](), False
    for row, exported in exports.labels_of(rows, label, graphemes, notes):
        cells = by_lower_case(row.cells)
        spans, written = exported or (_spans(cells.get("spans"), row), value_at(cells, label))
        has_column |= written is not ...
        documents.append(_labelled(row, None if is_detectors else spans, written, label, notes))
    if not documents:
        raise GcsaError(f"{name_of(data)} holds no texts")
    if label_column and not has_column:
        names = sorted({name for row in rows for name in row.cells})
        raise GcsaError(f"{name_of(data)} has no column {label_column!r}, only {', '.join(names)[:200]}")
    if is_detectors:
        notes[_DETECTORS] = len(rows)
    for note, count in notes.items():
        log.warning("%s: %d %s", name_of(data), count, note)
    return documents


def _rows(data: Texts, column: str | None, encoding: str | None) -> Iterable[TextRow]:
    def read(lines: Lines) -> Iterable[TextRow]:
        if holds_tags(lines):
            return tagged_rows(lines)
        if holds_json(lines):
            return exports.with_texts(list(records(lines, BadRows())), column)
        return file_rows(lines, column, BadRows())

    if not isinstance(data, str | Path):
        return chain.from_iterable(stream_rows(data, column, encoding))
    path = Path(data)
    return (
        folder_rows(path, encoding, BadRows(), read) if is_folder(path) else read(Lines(path, encoding, "--encoding"))
    )


def _are_the_detectors(rows: Sequence[TextRow]) -> bool:
    """Whether every span is as `gcsa detect` writes it, so that nothing shows a person to have read them."""
    spans = [span for row in rows if isinstance(listed := row.cells.get("spans"), list) for span in listed]
    return bool(spans) and all(isinstance(span, Mapping) and {"score", "nearest"} <= set(span) for span in spans)


def _labelled(
    row: TextRow, spans: tuple[Span, ...] | None, written: Any, label_column: str, notes: Counter[str]
) -> Document:
    document, cells = row.document, by_lower_case(row.cells)
    written = "" if written is ... else unicodedata.normalize("NFKC", str(written)).strip().lower()
    if written not in _LABELS and spans is None:
        advice = "write 1 for a sensitive text, 0 for a harmless one, or nothing"
        raise GcsaError(f"{row.place}: its {label_column} is {written[:40]!r}; {advice}")
    label = _LABELS.get(written)
    if spans is not None and label in (None, bool(spans)):
        return replace(document, spans=spans, kind=cells.get("kind"))
    if spans:
        notes["texts have spans but the label 0, and are taken as harmless"] += 1
    return WholeText(document.id, document.text, label=label)


def _spans(listed: Any, row: TextRow) -> tuple[Span, ...] | None:
    """In a table, the list is written as JSON."""
    text, place = row.document.text, row.place
    if isinstance(listed, str):
        try:
            listed = json.loads(listed.strip() or "null")
        except (ValueError, RecursionError) as error:
            raise GcsaError(f'{place}: "spans" must be a list, written as JSON') from error
    if listed is None:
        return None
    if not isinstance(listed, list):
        raise GcsaError(f'{place}: "spans" must be a list; write [] for a clean text')
    pairs = [(span.get("start"), span.get("end")) if isinstance(span, Mapping) else (None, None) for span in listed]
    return tuple(exports.checked_span(*pair, range(len(text) + 1), place) for pair in pairs)
