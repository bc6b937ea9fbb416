"""An image folder's metadata.csv, .jsonl or .parquet, cut to the picked images."""

import csv
import io
import json
import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import pyarrow as pa

from vcray.datasets.columns import free_names
from vcray.datasets.images.names import suffix
from vcray.datasets.subsets.picks import with_scores
from vcray.datasets.tables.headers import ROWS_BEFORE_HEADER
from vcray.datasets.text import decode, parse_json
from vcray.errors import VcrayError
from vcray.storage.export import as_cells
from vcray.storage.parquet import DAMAGE, decoded, encoded
from vcray.storage.stores import is_remote

Cells = Iterable[tuple[str, Any]]
"""A row's values, each after its column's title."""
Finder = Callable[[Cells], int | None]
"""From a row to the place of its scores, if it is to be kept."""

METADATA = ("metadata.csv", "metadata.jsonl", "metadata.parquet")
_NAMING = re.compile(r"(?i)\s*((.*_)?file[_ ]?names?|images?|(image|file)[_ ]?path|path)\s*")


def is_metadata(name: str) -> bool:
    """Whether Hugging Face would take this file for an image folder's table."""
    return posixpath.basename(name) in METADATA


def normal(path: str) -> str:
    """One spelling of a path, whichever system wrote it."""
    return posixpath.normpath(unicodedata.normalize("NFC", path.replace("\\", "/")))


def cut_metadata(content: bytes, location: str, find: Finder, scores: pa.Table) -> bytes | None:
    """The rows that `find` keeps, with their scores. None if it keeps none."""
    cuts = {
        ".csv": _cut_csv,
        ".tsv": _cut_csv,
        ".txt": _cut_lines,
        ".jsonl": _cut_json_lines,
        ".parquet": _cut_parquet,
    }
    cut = cuts.get(suffix(location))
    return cut(content, location, find, scores) if cut else None


def read_rows(content: bytes, location: str) -> list[dict[str, Any]]:
    """All the rows."""
    if location.endswith(".csv"):
        _, titles, rows = _read_csv(content, location)
        return [dict(zip(titles, row, strict=True)) for row in rows]
    if location.endswith(".jsonl"):
        return _read_json_lines(content, location)
    return list(_read_parquet(content, location).to_pylist())


def named_files(table: str, cells: Cells) -> list[str]:
    """The files that a row of the table at this path names, as `normal` spells them."""
    values = (value for title, value in cells if _NAMING.fullmatch(title))
    lists = (value if isinstance(value, list) else [value] for value in values)
    paths = (it.get("path") if isinstance(it, dict) else it for some in lists for it in some)
    names = (path.strip() for path in paths if isinstance(path, str))
    folder = posixpath.dirname(table)
    return [normal(name if is_remote(name) else posixpath.join(folder, name)) for name in names]


def _read_csv(content: bytes, location: str) -> tuple[str, list[str], list[list[str]]]:
    """Its delimiter, titles and rows."""
    whole = decode(content, location)
    text = _from_header(whole)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    delimiter = max(",;\t|", key=text.lstrip().partition("\n")[0].count)
    lines = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    try:
        titles, *rows = list(filter(None, lines)) or [[]]
    except csv.Error as error:
        line = whole.removesuffix(text).count("\n") + lines.line_num
        raise VcrayError(f"{location}, line {line}: {error}.") from None
    if long := next((row for row in rows if "".join(row[len(titles) :]).strip()), None):
        raise VcrayError(
            f"{location} has more cells than titles in the row of {long[0]!r}. "
            f"Its first line should be the titles, and text that holds {delimiter!r} in quotes."
        )
    return delimiter, titles, [(row + [""] * len(titles))[: len(titles)] for row in rows]


def _from_header(text: str) -> str:
    """Without a title or Excel's `sep=` line, which a list that was scored may begin with."""
    for line in islice(re.finditer(r"[^\r\n]+", text), ROWS_BEFORE_HEADER):
        if any(_NAMING.fullmatch(cell.strip(' "')) for cell in re.split(r"[,;\t|]", line[0])):
            return text[line.start() :]
    return text


def _cut_csv(content: bytes, location: str, find: Finder, scores: pa.Table) -> bytes | None:
    delimiter, titles, rows = _read_csv(content, location)
    found = ((row, find(zip(titles, row, strict=True))) for row in rows)
    if not (kept := [(row, place) for row, place in found if place is not None]):
        return None
    columns = scores.take([place for _, place in kept]).columns
    ours = zip(*(as_cells(column).to_pylist() for column in columns), strict=True)
    writer = csv.writer(written := io.StringIO(), delimiter=delimiter)
    writer.writerow([*titles, *free_names(scores.column_names, titles).values()])
    writer.writerows([*row, *added] for (row, _), added in zip(kept, ours, strict=True))
    return written.getvalue().encode()


def _cut_lines(content: bytes, location: str, find: Finder, _scores: pa.Table) -> bytes | None:
    """A list with a path on each line has no room for scores."""
    lines = decode(content, location).splitlines(keepends=True)
    kept = (line for line in lines if find([("path", line.strip().strip('"'))]) is not None)
    return "".join(kept).encode() or None


def _read_json_lines(content: bytes, location: str) -> list[dict[str, Any]]:
    rows = [
        parse_json(line, f"{location}, line {number},")
        for number, line in enumerate(content.splitlines(), 1)
        if line.strip()
    ]
    if not all(isinstance(row, dict) for row in rows):
        raise VcrayError(f"{location} should have one JSON object on each line.")
    return rows


def _cut_json_lines(content: bytes, location: str, find: Finder, scores: pa.Table) -> bytes | None:
    rows = _read_json_lines(content, location)
    names = free_names(scores.column_names, {title for row in rows for title in row})
    found = ((row, find(row.items())) for row in rows)
    if not (kept := [(row, place) for row, place in found if place is not None]):
        return None
    ours = scores.rename_columns(names).take([place for _, place in kept]).to_pylist()
    lines = (json.dumps(row | added) + "\n" for (row, _), added in zip(kept, ours, strict=True))
    return "".join(lines).encode()


def _read_parquet(content: bytes, location: str) -> pa.Table:
    try:
        return decoded(content)
    except DAMAGE as error:
        raise VcrayError(f"Cannot read {location}: {error}") from error


def _cut_parquet(content: bytes, location: str, find: Finder, scores: pa.Table) -> bytes | None:
    table = _read_parquet(content, location)
    rows = table.select(list(filter(_NAMING.fullmatch, table.column_names))).to_pylist()
    places = pa.array([find(row.items()) for row in rows], pa.int64())
    if not len(kept := places.drop_null()):
        return None
    return encoded(with_scores(table.filter(places.is_valid()), scores.take(kept)))
