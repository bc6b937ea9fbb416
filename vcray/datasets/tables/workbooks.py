"""xlsx workbooks."""

import io
import warnings
from collections.abc import Collection, Iterator
from itertools import islice
from typing import IO, NamedTuple

import pyarrow as pa

from vcray.datasets.tables.headers import Header, Row, find_header
from vcray.errors import VcrayError
from vcray.storage.file import File
from vcray.storage.stores import store_of

_MOST_ROWS = 1 << 20  # The format's own limit.


class _Sheet(NamedTuple):
    rows: list[Row]
    merged: list[tuple[int, int, int]]
    """Each merged range's first column, first row and last row, from 0."""


def read_xlsx(file: File, wanted: Collection[str], by_position: bool) -> pa.Table:
    """The wanted columns, as text, from the first of the sheets that name most of them."""
    sheets = _read_sheets(file)
    choices = {number: sheet.rows for number, sheet in enumerate(sheets)}
    number, header = find_header(file.location, choices, wanted)
    _fill_down(sheets[number], header)
    rows = sheets[number].rows[header.number + 1 :]
    return header.columns(row for row in rows if by_position or header.is_data(row))


def _fill_down(sheet: _Sheet, header: Header) -> None:
    """A merged cell is stored in its first row alone, but stands for each row of data beside it."""
    for column, first, last in sheet.merged:
        if first > header.number and column in header.places.values():
            rows = sheet.rows[first : last + 1]
            for row in filter(header.is_data, rows):
                row += [""] * (column + 1 - len(row))
                row[column] = "".join(rows[0][column : column + 1])


def _read_sheets(file: File) -> list[_Sheet]:
    """Each visible sheet. A formula gives its stored value."""
    from openpyxl.reader.excel import ExcelReader

    content, sheets = io.BytesIO(store_of(file.location).read(file)), []
    try:
        with warnings.catch_warnings(action="ignore"):  # Of styles and extensions that it drops.
            reader = ExcelReader(content, read_only=True, data_only=True)
            reader.read()
            paths = {sheet.name: part.target for sheet, part in reader.parser.find_sheets()}
            for sheet in reader.wb.worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # Some programs write wrong ones.
                    rows = sheet.values  # It counts up to whatever number a row claims.
                    texts = [list(map(_text, row)) for row in islice(rows, _MOST_ROWS)]
                    if next(rows, None) is not None:
                        raise ValueError("too many rows")
                    with reader.archive.open(paths[sheet.title]) as xml:
                        sheets.append(_Sheet(texts, list(_merged(xml))))
    except Exception as error:  # Those of zip, XML and openpyxl.
        raise VcrayError(
            f"{file.location} is damaged, or is not xlsx. Save it as xlsx or as CSV UTF-8."
        ) from error
    return sheets


def _merged(xml: IO[bytes]) -> Iterator[tuple[int, int, int]]:
    """Read-only mode does not list these, and openpyxl's other mode makes every cell of each."""
    from openpyxl.worksheet.cell_range import CellRange
    from openpyxl.xml.functions import iterparse

    for _, element in iterparse(xml):
        if element.tag.endswith("}mergeCell"):
            cells = CellRange(element.get("ref"))
            yield cells.min_col - 1, cells.min_row - 1, cells.max_row - 1
        element.clear()


def _text(value: object) -> str:
    return "" if value is None else str(value)
