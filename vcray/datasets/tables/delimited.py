"""CSV, with commas, semicolons, tabs or bars."""

import csv
import io
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice

import pyarrow as pa

from vcray.datasets.images.names import kind_by_suffix
from vcray.datasets.tables.headers import Header, Row, find_header
from vcray.datasets.text import decode
from vcray.errors import VcrayError
from vcray.storage.export import without_guards
from vcray.storage.file import File
from vcray.storage.stores import store_of

_DELIMITERS = ",;\t|"
_CHARACTERS_FOR_HEADER = 1_000_000

_reader = partial(csv.reader, skipinitialspace=True)
_lines = partial(io.StringIO, newline="")


def read_csv(file: File, wanted: Collection[str]) -> pa.Table:
    """The wanted columns, as text. The delimiter is the one under which the header names most."""
    text = decode(store_of(file.location).read(file), file.location)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    start = text[:_CHARACTERS_FOR_HEADER]
    choices = {mark: _reader(_lines(start), delimiter=mark) for mark in _DELIMITERS}
    delimiter, header = find_header(file.location, choices, wanted)
    lines = _lines(text)
    above = _reader(lines, delimiter=delimiter)  # A title's quotes need not be in order.
    list(islice(above, header.number + 1))
    body = lines.read()
    try:
        rows = _rows(body, delimiter, header)
        return without_guards(header.columns(filter(header.is_data, rows)))
    except _BadRowError as error:
        problem, line = error.args
    # Many programs write tabs and never quote, so that a quote is just a character.
    plain = [row for row in _plain_rows(body, delimiter) if header.is_data(row)]
    if delimiter == "\t" and all(len(row) == len(header.titles) for row in plain):
        return without_guards(header.columns(plain))
    raise VcrayError(
        f"{file.location}, line {above.line_num + line}: {problem}. "
        f'Put text that holds {delimiter!r} in quotes, and write a quote within it as "".'
    )


class _BadRowError(Exception):
    """What is wrong, and on which line."""


def _rows(body: str, delimiter: str, header: Header) -> Iterator[Row]:
    lines, start, line = _lines(body), 0, 1
    rows = _reader(lines, delimiter=delimiter, strict=True)
    try:
        for row in rows:
            if "".join(row[len(header.titles) :]).strip():
                raise csv.Error("more cells than the header has")
            end = lines.tell()
            if rows.line_num > line and _are_rows(body[start:end], delimiter, header):
                raise _BadRowError(f"a quote takes in the next {rows.line_num - line:,} rows", line)
            start, line = end, rows.line_num + 1
            yield row
    except csv.Error as error:
        raise _BadRowError(error, rows.line_num) from error


def _plain_rows(text: str, delimiter: str) -> Iterator[Row]:
    return _reader(_lines(text), delimiter=delimiter, quoting=csv.QUOTE_NONE)


def _are_rows(text: str, delimiter: str, header: Header) -> bool:
    """Whether lines that quotes have joined each look like a row of their own.

    Text may well hold a comma in every line, so it takes a tab, an image's name or a leading id.
    """
    return all(
        len(row) >= len(header.titles)
        and (
            (delimiter == "\t" and len(row) > 1)
            or row[0].isdecimal()
            or any(kind_by_suffix(cell.strip(' "')) for cell in row)
        )
        for row in _plain_rows(text, delimiter)
        if row
    )
