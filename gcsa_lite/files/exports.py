"""The labels in what doccano and Label Studio export."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

from gcsa_lite.errors import GcsaError
from gcsa_lite.files.tables import TextRow, by_lower_case
from gcsa_lite.files.texts import Record, document_of, value_at
from gcsa_lite.text.spans import Span

# A text's spans, or None if its words are not labelled, and what is written for the whole text.
Labels = tuple[tuple[Span, ...] | None, Any]
Fields = Mapping[str, Any]

_STUDIOS_OWN = ("id", "annotator", "created_at", "updated_at")
_DOCCANOS_KEYS = ("entities", "label", "labels", "cats")
_UNLABELLED = "tasks that nobody has labelled are left out"
_SEVERAL = "tasks with several annotations use the last one"
_EMOJI = (
    "texts with a label after an emoji are read in doccano's usual offsets; "
    "if its project counts grapheme clusters as one character, add --graphemes"
)


def with_texts(records: Sequence[Record], column: str | None) -> Iterator[TextRow]:
    """Label Studio lets a project name the text's field, and an old doccano called it `data`."""
    has_regions = bool(_regions_key(cells for cells, _, _ in records))
    for cells, number, place in records:
        fields = by_lower_case(cells)
        if is_task := _is_task(fields):
            fields = fields["data"] | {"id": fields.get("id")}
        if value_at(fields, name := column or "text") is ...:
            texts = [key for key, value in fields.items() if isinstance(value, str) and key not in _STUDIOS_OWN]
            if has_regions or is_task or "annotation_id" in fields:
                name = "text" if "text" in texts else max(texts, key=lambda key: len(fields[key]), default=name)
            elif "data" in fields and _is_doccanos(fields):
                name = "data"
        yield TextRow(document_of(fields, name, number, place), cells, place)


def labels_of(
    rows: Sequence[TextRow], label_column: str, graphemes: bool, notes: Counter[str]
) -> Iterable[tuple[TextRow, Labels | None]]:
    """The rows to use, each with its labels, or with None if it is no export's. A task counts once.

    `graphemes` says that a doccano project counted grapheme clusters, which its export does not tell.
    """
    all_fields, tasks = list(map(_fields, rows)), dict[object, tuple[TextRow, Labels | None]]()
    regions_key = _regions_key(all_fields)
    for number, (row, fields) in enumerate(zip(rows, all_fields, strict=True)):
        is_studios = _is_task(fields) or regions_key or "annotation_id" in fields
        is_ours = "spans" in fields and regions_key != "spans"
        if is_ours or not (is_studios or _is_doccanos(fields)):
            tasks[number] = row, None
            continue
        task = (str(fields.get("id", number)), row.document.text)
        if _is_task(fields):
            labels = _studio_task(row, fields, label_column, notes)
        elif is_studios:
            labels = _studio_row(row, fields, regions_key, label_column)
        elif task in tasks and not _doccano_items(fields):
            continue  # each annotator's file also has the texts that only others labelled
        else:
            labels = _doccano(row, fields, graphemes, notes)
        if labels is None or task in tasks:
            notes[_SEVERAL if labels else _UNLABELLED] += 1
        if labels:
            tasks[task] = row, labels
    # With no label, a text is clean in a project of spans, but unread in a project of classes.
    found = [labels for _, labels in tasks.values() if labels]
    has_only_classes = any(label not in ("", ...) for _, label in found) and not any(spans for spans, _ in found)
    return [(row, (None, labels[1]) if labels and has_only_classes else labels) for row, labels in tasks.values()]


def _fields(row: TextRow) -> Fields:
    """In Label Studio's CSV, a list of regions is written as JSON."""
    fields = by_lower_case(row.cells)
    for name, value in fields.items() if "annotation_id" in fields else ():
        if isinstance(value, str) and value.startswith("[{"):
            with suppress(ValueError, RecursionError):
                fields[name] = json.loads(value)
    return fields


def _is_doccanos(fields: Fields) -> bool:
    return any(isinstance(fields.get(key), list) for key in _DOCCANOS_KEYS)


def _doccano_items(fields: Fields) -> list[Any]:
    """Its spans, and its classes, which are strings."""
    return [item for key in _DOCCANOS_KEYS if isinstance(fields.get(key), list) for item in fields[key]]


def _doccano(row: TextRow, fields: Fields, graphemes: bool, notes: Counter[str]) -> Labels:
    """It counts as JavaScript does, in UTF-16, where an emoji is two."""
    text, items = row.document.text, _doccano_items(fields)
    offsets = _grapheme_offsets(text) if graphemes else _utf16_offsets(text)
    spans = tuple(checked_span(*_doccano_pair(item), offsets, row.place) for item in items if not isinstance(item, str))
    if not graphemes and any(re.search("[\u200d\ufe0f\U00010000-\U0010ffff]", text[: span.end]) for span in spans):
        notes[_EMOJI] += 1
    return spans, ", ".join(item for item in items if isinstance(item, str))


def _doccano_pair(label: Any) -> tuple[Any, Any]:
    if isinstance(label, dict):
        return label.get("start_offset"), label.get("end_offset")
    return (label[0], label[1]) if isinstance(label, list) and len(label) > 1 else (None, None)


def _is_task(fields: Fields) -> bool:
    return isinstance(fields.get("annotations"), list) and isinstance(fields.get("data"), dict)


def _regions_key(all_fields: Iterable[Fields]) -> str | None:
    """The field that holds the regions in Label Studio's JSON-MIN and CSV."""
    for fields in all_fields:
        for key, items in fields.items():
            if isinstance(items, list) and any(isinstance(i, dict) and {"start", "labels"} <= set(i) for i in items):
                return key
    return None


def _studio_task(row: TextRow, fields: Fields, label_column: str, notes: Counter[str]) -> Labels | None:
    """Label Studio's JSON. An annotation with no region and no choice says that a text is clean."""
    annotations = [each for each in fields["annotations"] if not each.get("was_cancelled")]
    if not annotations:
        return None
    if len(annotations) > 1:
        notes[_SEVERAL] += 1
    results = annotations[-1].get("result", [])
    values = [result.get("value", {}) for result in results]
    asked = [result.get("value", {}) for result in results if result.get("from_name") == label_column]
    spans = tuple(_region(row, value) for value in values if "start" in value)
    choices = ", ".join(str(choice) for value in asked or values for choice in value.get("choices", []))
    if values and not (spans or choices):
        raise GcsaError(f"{row.place}: it has neither regions nor a choice of 0 or 1")
    return None if choices and not spans else spans, choices


def _studio_row(row: TextRow, fields: Fields, regions_key: str | None, label_column: str) -> Labels | None:
    """Its JSON-MIN and CSV, with a row for each annotation. One with no region lacks the key, or has it empty."""
    written = "" if label_column.lower() == regions_key else value_at(fields, label_column)
    if regions_key is None:
        return None, written
    if fields.get(regions_key, "") == "" and not fields.get("annotation_id"):
        return None
    regions = fields.get(regions_key) or []
    if not (isinstance(regions, list) and all(isinstance(region, dict) for region in regions)):
        raise GcsaError(f"{row.place}: its {regions_key} is no list of regions")
    return tuple(_region(row, region) for region in regions), written


def _region(row: TextRow, region: Fields) -> Span:
    """Label Studio counts code points, and its old versions counted UTF-16. A region's own text shows which."""
    text = row.document.text
    for offsets in (range(len(text) + 1), _utf16_offsets(text)):
        with suppress(GcsaError):
            span = checked_span(region.get("start"), region.get("end"), offsets, row.place)
            # It writes a line break inside a region as a backslash and an n.
            if region.get("text") in (None, span.of(text), span.of(text).replace("\n", "\\n")):
                return span
    raise GcsaError(f"{row.place}: the region {region.get('text')!r} is not at its offsets in the text")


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
