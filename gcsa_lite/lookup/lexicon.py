"""The lexicon: entries, each with an optional category."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from gcsa_lite.errors import GcsaError
from gcsa_lite.resources import BUNDLED_DATA
from gcsa_lite.text.reading import check_characters, numbered_lines, read_text

Lexicon = dict[str, str | None]
Entries = Iterable[str] | Mapping[str, str | None]

_ENTRY_HEADS = {"entry", "word", "敏感词"}
_CATEGORY_HEADS = {"category", "类别", "分类"}


def make_lexicon(entries: Entries) -> Lexicon:
    """Map each entry to its category, from a list of entries or from such a mapping."""
    if isinstance(entries, str | Path):
        raise GcsaError("give a list of entries, not one string or path")
    lexicon: Lexicon = {}
    for entry, category in entries.items() if isinstance(entries, Mapping) else ((entry, None) for entry in entries):
        if not isinstance(entry, str):
            raise GcsaError(f"an entry must be a string, not {entry!r}")
        check_characters(entry, f"the entry {entry!r}")
        if words := entry.split():
            lexicon.setdefault(" ".join(words), category)
    if not lexicon:
        raise GcsaError("the lexicon is empty")
    return lexicon


def read_lexicon(path: str | Path) -> Lexicon:
    """One entry a line, optionally with a tab or comma and a category."""
    lexicon = read_entries(Path(path))
    if not lexicon:
        raise GcsaError(f"the lexicon {path} is empty")
    return make_lexicon(lexicon)


def read_entries(path: Path) -> Lexicon:
    """As `read_lexicon`, but the file may be empty, as an allow-list often is."""
    rows = list(_rows(path))
    if len(rows) == 1 and len(rows[0][1]) > 2:
        # The paper's authors put their whole list on one line.
        return dict.fromkeys(filter(None, rows[0][1]))
    lexicon: Lexicon = {}
    for number, cells in _below_header(rows):
        if len(cells) > 2 or not cells[0]:
            raise GcsaError(f"{path}, line {number}: expected an entry and at most one category, found {cells}")
        lexicon[cells[0]] = lexicon.get(cells[0]) or "".join(cells[1:]) or None
    return lexicon


def _below_header(rows: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    """If a row near the top names the two columns, keep only those, in our order. A title may stand above it."""
    for place, (_, header) in enumerate(rows[:3]):
        entry = [column for column, name in enumerate(header) if name.lower() in _ENTRY_HEADS]
        category = [column for column, name in enumerate(header) if name.lower() in _CATEGORY_HEADS]
        if entry and category:
            columns = (entry[0], category[0])
            return [(n, [cells[c] if c < len(cells) else "" for c in columns]) for n, cells in rows[place + 1 :]]
    return rows


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    for number, line in numbered_lines(read_text(path)):
        delimiter = next((mark for mark in "\t,，;" if mark in line), ",")
        try:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
        except csv.Error as error:
            raise GcsaError(f"{path}, line {number}: {error}") from error
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def format_lexicon(lexicon: Lexicon) -> str:
    """Every line gets a tab, so that a comma inside an entry is not read as a separator."""
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows([("entry", "category"), *lexicon.items()])
    return text.getvalue()


def starter_lexicon() -> Lexicon:
    return read_lexicon(BUNDLED_DATA / "lexicon.tsv")
