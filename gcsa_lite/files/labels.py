"""Reading texts with whatever labels they have: spans, BIO or BMES tags, a 0 or 1, or nothing."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from more_itertools import consecutive_groups

from gcsa_lite.charsets import Lines
from gcsa_lite.errors import GcsaError, check_text, log
from gcsa_lite.files import exports
from gcsa_lite.files.tables import BadRows, TextRow, by_lower_case
from gcsa_lite.files.texts import Texts, file_rows, holds_json, name_of, records, stream_rows, value_at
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
_TAG = re.compile(r"O|(?P<place>[BIMESLU])(?:[-_](?P<kind>\S+))?")
_SUFFIXES = (".bio", ".bioes", ".bmes", ".conll")


def read_labelled(
    data: Texts,
    graphemes: bool = False,
    column: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
) -> list[Document]:
    """A text whose words are not labelled comes as a `WholeText`."""
    rows = list(chain.from_iterable(stream_rows(data, column, encoding, reader=_file_rows)))
    label, is_detectors = (label_column or "label").strip(), _are_the_detectors(rows)
    documents, notes, has_column = list[Document](), Counter[str](), False
    for row, exported in exports.labels_of(rows, label, graphemes, notes):
        fields = by_lower_case(row.cells)
        spans, written = exported or (_spans(fields.get("spans"), row), value_at(fields, label))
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


def _file_rows(lines: Lines, column: str | None, bad_rows: BadRows) -> Iterable[TextRow]:
    if _holds_tags(lines):
        return _tagged_rows(lines)
    if holds_json(lines):
        return exports.with_texts(list(records(lines, bad_rows)), column)
    return file_rows(lines, column, bad_rows)


def _are_the_detectors(rows: Sequence[TextRow]) -> bool:
    """Whether every span is as `gcsa detect` writes it, so that nothing shows a person to have read them."""
    spans = [span for row in rows if isinstance(listed := row.cells.get("spans"), list) for span in listed]
    return bool(spans) and all(isinstance(span, Mapping) and {"score", "nearest"} <= set(span) for span in spans)


def _labelled(
    row: TextRow, spans: tuple[Span, ...] | None, written: Any, label_column: str, notes: Counter[str]
) -> Document:
    written = "" if written is ... else unicodedata.normalize("NFKC", str(written)).strip().lower()
    if written not in _LABELS and spans is None:
        advice = "write 1 for a sensitive text, 0 for a harmless one, or nothing"
        raise GcsaError(f"{row.place}: its {label_column} is {written[:40]!r}; {advice}")
    label = _LABELS.get(written)
    if spans is not None and label in (None, bool(spans)):
        return replace(row.document, spans=spans, kind=by_lower_case(row.cells).get("kind"))
    if spans:
        notes["texts have spans but the label 0, and are taken as harmless"] += 1
    return WholeText(row.document.id, row.document.text, label=label)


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


def _holds_tags(lines: Lines) -> bool:
    """By its name, or by its first lines: each must end in a tag, and some token must be one character."""
    if (suffix := lines.path.suffix.lower()) in (*_SUFFIXES, ".csv", ".json", ".jsonl", ".xlsx"):
        return suffix in _SUFFIXES
    start = [line for line in lines.start().split("\n")[:20] if line.strip()]
    return len(start) > 2 and all(map(_tag_of, start)) and any(len(token) == 1 for token in _tokens(start))


def _tag_of(line: str) -> re.Match[str] | None:
    return _TAG.fullmatch(line.split()[-1]) if re.search(r"\s\S", line) else None


def _tokens(lines: Sequence[str]) -> list[str]:
    """From the first column that is not all numbers. A line that is one field short has a space for its token."""
    rows = [line.split() for line in lines]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    columns = (
        column for column in range(width - 1) if not all(row[column].isdecimal() for row in rows if len(row) == width)
    )
    column, tokens = next(columns, 0), []
    for line, row in zip(lines, rows, strict=True):
        space = "\u3000" if "\u3000" in line else " "
        is_space = len(row) <= column + 1 or (len(row) < width and (column > 0 or line[0].isspace()))
        tokens.append(space if is_space else row[column])
    # Weibo NER writes each character with its place in its word, as in 赌0 场1.
    if all(re.fullmatch(r"\D?\d+| ", token) for token in tokens) and any(re.match(r"\D0$", token) for token in tokens):
        return [token[0] if len(token) > 1 else " " for token in tokens]
    return tokens


def _tagged_rows(lines: Lines) -> Iterator[TextRow]:
    """Every kind of span is sensitive. Tokens are joined as Chinese is written, with a space only in Latin text."""
    tagged, tags = {}, {}
    for line_number, line in lines.numbered():
        if not line.startswith("-DOCSTART-"):
            if not (tag := _tag_of(line)):
                raise GcsaError(f"{lines.path}, line {line_number}: expected a token and a tag such as O or B-NAME")
            tagged[line_number], tags[line_number] = line, tag
    tokens = dict(zip(tagged, _tokens(list(tagged.values())), strict=True))
    for number, sentence in enumerate(consecutive_groups(tagged), start=1):
        text, previous, spans, open_kind = "", "", list[dict[str, int]](), None
        for token, tag in ((tokens[line_number], tags[line_number]) for line_number in sentence):
            text += " " if _are_latin_words(previous, token) else ""
            start, text, previous, kind = len(text), text + token, token, tag["kind"] or ""
            if tag["place"] in ("I", "M", "E", "L") and kind == open_kind:
                spans[-1]["end"] = len(text)
            elif tag["place"]:
                spans.append({"start": start, "end": len(text)})
            open_kind = kind if tag["place"] in ("B", "I", "M") else None
        check_text(text, place := f"{lines.path}, sentence {number}")
        yield TextRow(Document(number, text), {"text": text, "spans": spans}, place)


def _are_latin_words(first: str, second: str) -> bool:
    """Two single letters are parts of one word, in a file with a line for each character."""
    return len(first + second) > 2 and all(re.fullmatch(r"\w+", token, re.ASCII) for token in (first, second))
