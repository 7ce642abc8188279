"""Reading texts with whatever labels they have: spans, a 0 or 1, or nothing. doccano and Label Studio have readers."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

from gcsa_lite.charsets import Lines
from gcsa_lite.errors import GcsaError, log
from gcsa_lite.files.tables import BadRows, TextRow, by_lower_case
from gcsa_lite.files.texts import Record, Texts, document_of, file_rows, holds_json, name_of, records, stream_rows
from gcsa_lite.text.spans import Document, Span, WholeText

_LABELS: dict[str, bool | None] = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "y", "是"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n", "否"), False),
    **dict.fromkeys(("", "none", "nan"), None),
}
_STUDIOS_OWN = ("id", "annotator", "created_at", "updated_at")
_DOCCANOS_KEYS = ("entities", "label", "labels")
_UNLABELLED = "tasks that nobody has labelled are left out"
_SEVERAL = "tasks with several annotations use the last one"
_EMOJI = (
    "texts with a label after an emoji are read in doccano's usual offsets; "
    "if its project counts grapheme clusters as one character, add --graphemes"
)


def read_labelled(
    data: Texts,
    graphemes: bool = False,
    column: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
) -> list[Document]:
    """A text whose words are not labelled comes as a `WholeText`."""
    documents, notes, names = list[Document](), Counter[str](), set[str]()
    for row in _rows(data, graphemes, column, encoding, notes):
        if isinstance(row, TextRow):
            names.update(row.cells)
            row = _labelled(row, (label_column or "label").strip().lower(), notes)
        documents.append(row)
    if not documents:
        raise GcsaError(f"{name_of(data)} holds no texts")
    if label_column and label_column.strip().lower() not in map(str.lower, names):
        raise GcsaError(f"{name_of(data)} has no column {label_column!r}, only {', '.join(sorted(names))[:200]}")
    for note, count in notes.items():
        log.warning("%s: %d %s", name_of(data), count, note)
    return documents


def _rows(
    data: Texts, graphemes: bool, column: str | None, encoding: str | None, notes: Counter[str]
) -> Iterable[TextRow | Document]:
    """A labelling tool's export needs readers of its own, which give finished documents."""
    if not isinstance(data, str | Path) or Path(data).is_dir():
        yield from chain.from_iterable(stream_rows(data, column, encoding))
    elif holds_json(lines := Lines(Path(data), encoding, "--encoding")):
        rows, column = list(records(lines, BadRows())), column or "text"
        for row, documents in zip(rows, exported(rows, graphemes, column, notes), strict=True):
            yield from [TextRow(document_of(row, column), row.original, row.place)] if documents is None else documents
    else:
        yield from file_rows(lines, column, BadRows())


def _labelled(row: TextRow, label_column: str, notes: Counter[str]) -> Document:
    document, cells = row.document, by_lower_case(row.cells)
    spans = _spans(cells.get("spans"), document.text, row.place)
    written = unicodedata.normalize("NFKC", str(cells.get(label_column, ""))).strip().lower()
    if written not in _LABELS and spans is None:
        advice = "write 1 for a sensitive text, 0 for a harmless one, or nothing"
        raise GcsaError(f"{row.place}: its {label_column} is {written[:40]!r}; {advice}")
    label = _LABELS.get(written)
    if spans is not None and label in (None, bool(spans)):
        return replace(document, spans=spans, kind=cells.get("kind"))
    if spans:
        notes["texts have spans but the label 0, and are taken as harmless"] += 1
    return WholeText(document.id, document.text, label=label)


def _spans(listed: Any, text: str, place: str) -> tuple[Span, ...] | None:
    """In a table, the list is written as JSON."""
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
    return tuple(checked_span(*pair, range(len(text) + 1), place) for pair in pairs)


def exported(rows: Sequence[Record], graphemes: bool, column: str, notes: Counter[str]) -> list[list[Document] | None]:
    """The texts of each row that a labelling tool exported, and None for any other row.

    `graphemes` says that a doccano project counted grapheme clusters, which its export does not tell.
    """
    studio_key = next((key for row in rows for key, value in row.fields.items() if _is_studios(value)), None)

    def texts_of(row: Record) -> list[Document] | None:
        if "spans" in row.fields and studio_key != "spans":
            return None
        if "annotations" in row.fields and isinstance(row.fields.get("data"), dict):
            return _studio_task(row, notes)
        if studio_key:
            return _studio_short_task(row, studio_key, notes)
        if any(isinstance(row.fields.get(key), list) for key in _DOCCANOS_KEYS):
            return [_doccano(row, column, graphemes, notes)]
        return None

    return list(map(texts_of, rows))


def _doccano(row: Record, column: str, graphemes: bool, notes: Counter[str]) -> Document:
    """It counts as JavaScript does, in UTF-16, where an emoji is two."""
    document = document_of(row, column if column in row.fields or "data" not in row.fields else "data")
    lists = [row.fields[key] for key in _DOCCANOS_KEYS if isinstance(row.fields.get(key), list)]
    if any(isinstance(label, str) for label in lists[0]):
        raise GcsaError(f"{row.place}: its label is a list; give labelled words, or 0 or 1 for the whole text")
    pairs = [_doccano_pair(label) for label in lists[0]]
    offsets = _grapheme_offsets(document.text) if graphemes else _utf16_offsets(document.text)
    spans = tuple(checked_span(*pair, offsets, row.place) for pair in pairs)
    if not graphemes and any(re.search("[\u200d\ufe0f\U00010000-\U0010ffff]", document.text[: s.end]) for s in spans):
        notes[_EMOJI] += 1
    return replace(document, spans=spans)


def _doccano_pair(label: Any) -> tuple[Any, Any]:
    if isinstance(label, dict):
        return label.get("start_offset"), label.get("end_offset")
    return (label[0], label[1]) if isinstance(label, list) and len(label) > 1 else (None, None)


def _is_studios(value: object) -> bool:
    items = value if isinstance(value, list) else []
    return any(isinstance(item, dict) and {"start", "labels"} <= set(item) for item in items)


def _studio_task(row: Record, notes: Counter[str]) -> list[Document]:
    """Label Studio's JSON. Only an annotation with no region says that a text is clean."""
    annotations = [annotation for annotation in row.fields["annotations"] if not annotation.get("was_cancelled")]
    if len(annotations) != 1:
        notes[_SEVERAL if annotations else _UNLABELLED] += 1
    if not annotations:
        return []
    regions = [result.get("value", {}) for result in annotations[-1].get("result", [])]
    if regions and not any("start" in region for region in regions):
        raise GcsaError(f"{row.place}: it is labelled as a whole; export it as CSV, with a label of 0 or 1")
    task = row._replace(fields=row.fields["data"] | {"id": row.fields.get("id")})
    return [_with_regions(task, [region for region in regions if "start" in region])]


def _studio_short_task(row: Record, key: str, notes: Counter[str]) -> list[Document]:
    """Its JSON-MIN, in which a task with no region lacks the key."""
    if key not in row.fields and not row.fields.get("annotation_id"):
        notes[_UNLABELLED] += 1
        return []
    return [_with_regions(row, row.fields.get(key) or [])]


def _with_regions(row: Record, regions: list[dict[str, Any]]) -> Document:
    """It counts code points, and its old versions counted UTF-16. A region's own text shows which."""
    texts = [key for key, value in row.fields.items() if isinstance(value, str) and key not in _STUDIOS_OWN]
    has_text = "text" in row.fields or not texts
    document = document_of(row, "text" if has_text else max(texts, key=lambda key: len(row.fields[key])))
    spans, text = [], document.text
    for region in regions:
        for offsets in (range(len(text) + 1), _utf16_offsets(text)):
            try:
                span = checked_span(region.get("start"), region.get("end"), offsets, row.place)
            except GcsaError:
                continue
            # It writes a line break inside a region as a backslash and an n.
            if region.get("text") in (None, span.of(text), span.of(text).replace("\n", "\\n")):
                spans.append(span)
                break
        else:
            raise GcsaError(f"{row.place}: the region {region.get('text')!r} is not at its offsets in the text")
    return replace(document, spans=tuple(spans))


def _utf16_offsets(text: str) -> list[int | None]:
    """For each offset in UTF-16, the offset in code points. The middle of an emoji has none."""
    offsets: list[int | None] = [0]
    for end, character in enumerate(text, start=1):
        offsets += [None, end] if character > "\uffff" else [end]
    return offsets


def _grapheme_offsets(text: str) -> list[int]:
    import regex

    return list(accumulate(map(len, regex.findall(r"\X", text)), initial=0))


def checked_span(start: Any, end: Any, offsets: Sequence[int | None], place: str) -> Span:
    if not (type(start) is int and type(end) is int):
        raise GcsaError(f'{place}: each span needs a whole number for "start" and for "end"')
    if start >= end:
        raise GcsaError(f"{place}: the span {start} to {end} is empty; the end is exclusive")
    if start < 0 or end >= len(offsets):
        raise GcsaError(f"{place}: the span {start} to {end} lies outside its text of {len(offsets) - 1} characters")
    first, last = offsets[start], offsets[end]
    if first is None or last is None:
        raise GcsaError(f"{place}: the span {start} to {end} cuts an emoji in two; does it need --graphemes?")
    return Span(first, last)
