"""Reading Excel's workbooks, with each cell as Excel shows it. python-calamine gives neither formulas nor formats."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from gcsa_lite.errors import MAX_EXCEL_ROWS, GcsaError, check_unpacked, explained
from gcsa_lite.files.archives import unpacked_size

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")

# A row's number, and its cells.
Row = tuple[int, list[str]]


class _WithoutLooks(ZipFile):
    """openpyxl refuses styles that other programs write, such as an empty fill. Only number formats matter here."""

    def read(self, name: Any, pwd: bytes | None = None) -> bytes:
        if name != "xl/styles.xml":
            return super().read(name)
        styles = ElementTree.fromstring(super().read(name))
        styles[:] = [*styles.findall("{*}numFmts"), *styles.findall("{*}cellXfs")]
        for style in styles.findall("*/{*}xf"):
            style[:], style.attrib = [], {"numFmtId": style.get("numFmtId", "0")}
        return ElementTree.tostring(styles)


def sheets(path: Path) -> Iterator[tuple[str, Iterator[Row]]]:
    """Each sheet's name, and its rows that are not blank."""
    unreadable = f"{path} is no Excel workbook, or has a password"
    with explained(f"cannot read {path}", OSError):
        size = path.stat().st_size
    with explained(unreadable, Exception):
        archive = _WithoutLooks(path)
    with archive:
        check_unpacked(path, size, unpacked_size(archive))
        with explained(unreadable, Exception):  # a damaged file raises whatever it happens to cause
            values, formulas = _open(path, archive, data_only=True), _open(path, archive, data_only=False)
        for sheet in values.worksheets:
            yield sheet.title, _sheet_rows(sheet, formulas[sheet.title], path)


def _open(path: Path, archive: ZipFile, data_only: bool) -> Any:
    from openpyxl.reader.excel import ExcelReader

    reader = ExcelReader(path, read_only=True, data_only=data_only)
    with closing(reader.archive), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of styles and other things that are not read
        reader.archive, reader.read_properties = archive, lambda: None  # its author and dates are no concern of ours
        reader.read()
    return reader.wb


def _sheet_rows(values: Any, formulas: Any, path: Path) -> Iterator[Row]:
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs write a wrong size, which would hide rows
    with explained(f"{path} cannot be read, in the sheet {values.title}", Exception):
        merged, carried = _merged_cells(values), dict[int, tuple[int, str]]()
        for number, row in enumerate(zip(values.rows, formulas.rows, strict=True), start=1):
            cells = [_typed(cell, formula) for cell, formula in zip(*row, strict=True)]
            for column, last_row in merged.get(number, ()):
                carried[column] = last_row, "".join(cells[column : column + 1])
            if "".join(cells).strip():
                # Excel stores a merged cell's value in its first row, and shows it beside them all.
                for column, (last_row, text) in carried.items():
                    if number <= last_row:
                        cells += [""] * (column + 1 - len(cells))
                        cells[column] = text
                yield number, cells


def _merged_cells(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By their first row, each one's column and last row. They are listed below the rows, which are counted first."""
    from openpyxl.utils import range_boundaries

    merged, rows = dict[int, list[tuple[int, int]]](), 0.0
    with sheet._get_source() as source:
        for _, element in ElementTree.iterparse(source):
            if element.tag.endswith("}mergeCell"):
                column, first_row, _, last_row = range_boundaries(element.get("ref"))
                merged.setdefault(first_row, []).append((column - 1, last_row))
            elif element.tag.endswith("}row") and (rows := float(element.get("r", rows + 1))) > MAX_EXCEL_ROWS:
                raise GcsaError(f"it has more than Excel's limit of {MAX_EXCEL_ROWS:,} rows")
            element.clear()
    return merged


def _typed(cell: Any, formula: Any) -> str:
    """A formula that gave no value, or an error, is a text that Excel mistook. It saves -快来 as =-快来."""
    if formula.data_type == "f" and cell.data_type == "e":
        return re.sub("^=(?=[-+])", "", _text(formula))
    return _text(formula if cell.value is None else cell)


def _text(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if type(value) in (int, float) and value % 1 == 0:
        # The format 000000 shows the zeros that lead a code.
        with suppress(IndexError):  # a style that the file does not define
            if re.fullmatch("0+", cell.number_format):
                return f"{int(value):0{len(cell.number_format)}}"
        value = int(value)
    return "" if value is None else unescape(str(value)).replace("\r\n", "\n")
