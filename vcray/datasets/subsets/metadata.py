"""An image folder's metadata.csv, .jsonl or .parquet, cut to the picked images."""

import csv
import io
import json
import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa

from vcray.datasets.columns import free_names
from vcray.datasets.subsets.picks import with_scores
from vcray.datasets.text import decode, parse_json
from vcray.errors import VcrayError
from vcray.storage.export import as_cells
from vcray.storage.parquet import DAMAGE, decoded, encoded

Finder = Callable[[list[str]], int | None]
"""From the files that a row names to the place of its scores, if it is to be kept."""

METADATA = ("metadata.csv", "metadata.jsonl", "metadata.parquet")
_NAMING = re.compile(r"(?i)\s*((.*_)?file[_ ]?names?|image|image_path|path)\s*")


def is_metadata(name: str) -> bool:
    """Whether Hugging Face would take this file for an image folder's table."""
    return posixpath.basename(name) in METADATA


def normal(path: str) -> str:
    """One spelling of a path, whichever system wrote it."""
    return posixpath.normpath(unicodedata.normalize("NFC", path.strip().replace("\\", "/")))


def cut_metadata(content: bytes, location: str, find: Finder, scores: pa.Table) -> bytes | None:
    """The rows that `find` keeps, with their scores. None if it keeps none."""
    cut = {"csv": _cut_csv, "jsonl": _cut_json_lines, "parquet": _cut_parquet}
    return cut[location.rpartition(".")[2]](content, location, find, scores)


def _named(cells: Iterable[tuple[str, Any]]) -> list[str]:
    values = (value for title, value in cells if _NAMING.fullmatch(title))
    lists = (value if isinstance(value, list) else [value] for value in values)
    return [name for names in lists for name in names if isinstance(name, str)]


def _cut_csv(content: bytes, location: str, find: Finder, scores: pa.Table) -> bytes | None:
    text = decode(content, location)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))

    def rows(delimiter: str) -> Any:
        return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)

    delimiter = max(",;\t|", key=lambda mark: len(next(rows(mark), ())))
    titles, *body = list(rows(delimiter)) or [[]]
    found = [(row, find(_named(zip(titles, row, strict=False)))) for row in body]
    if not (kept := [(row, place) for row, place in found if place is not None]):
        return None
    ours = [as_cells(column).to_pylist() for column in scores.columns]
    writer = csv.writer(written := io.StringIO(), delimiter=delimiter)
    writer.writerow([*titles, *free_names(scores.column_names, titles).values()])
    for row, place in kept:
        if "".join(row[len(titles) :]).strip():
            raise VcrayError(
                f"{location} has more cells than titles in the row of {row[0]!r}. "
                f"Put text that holds {delimiter!r} in quotes."
            )
        cells = (row + [""] * len(titles))[: len(titles)]
        writer.writerow([*cells, *(column[place] for column in ours)])
    return written.getvalue().encode()


def _cut_json_lines(content: bytes, location: str, find: Finder, scores: pa.Table) -> bytes | None:
    rows = [
        parse_json(line, f"{location}, line {number},")
        for number, line in enumerate(content.splitlines(), 1)
        if line.strip()
    ]
    if not all(isinstance(row, dict) for row in rows):
        raise VcrayError(f"{location} should have one JSON object on each line.")
    names = free_names(scores.column_names, {title for row in rows for title in row})
    ours = scores.rename_columns(names).to_pylist()
    found = ((row, find(_named(row.items()))) for row in rows)
    lines = (json.dumps(row | ours[place]) + "\n" for row, place in found if place is not None)
    return "".join(lines).encode() or None


def _cut_parquet(content: bytes, location: str, find: Finder, scores: pa.Table) -> bytes | None:
    try:
        table = decoded(content)
    except DAMAGE as error:
        raise VcrayError(f"Cannot read {location}: {error}") from error
    rows = table.select(list(filter(_NAMING.fullmatch, table.column_names))).to_pylist()
    places = pa.array([find(_named(row.items())) for row in rows], pa.int64())
    if not len(kept := places.drop_null()):
        return None
    return encoded(with_scores(table.filter(places.is_valid()), scores.take(kept)))
