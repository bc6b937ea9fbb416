"""JSON with an object for each row: JSON Lines, or one list of them."""

import json
from collections.abc import Collection, Iterator
from typing import Any

import pyarrow as pa

from vcray.datasets.tables.headers import places_of
from vcray.datasets.text import decode, parse_json, whole_text
from vcray.errors import VcrayError
from vcray.storage.file import File
from vcray.storage.stores import store_of


def read_records(file: File, wanted: Collection[str]) -> pa.Table:
    """The wanted columns, as text. One that has a list in any row has lists throughout."""
    rows = list(_rows(store_of(file.location).read(file), file.location))
    titles = list(dict.fromkeys(title for row in rows for title in row))
    places = places_of(file.location, titles, wanted)
    return pa.table(
        {
            name: _column([row.get(titles[at]) for row in rows], f"{file.location}: {name}")
            for name, at in places.items()
        }
    )


def _rows(content: bytes, location: str) -> Iterator[dict[str, Any]]:
    text = decode(content, location, json.detect_encoding(content))
    if text.lstrip().startswith("["):
        rows = ((f"item {n}", row) for n, row in enumerate(parse_json(text, location), 1))
    else:
        lines = ((n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip())
        rows = ((f"line {n}", parse_json(line, f"{location}, line {n},")) for n, line in lines)
    for where, row in rows:
        if not isinstance(row, dict):
            raise VcrayError(f'{location}, {where}: a row is an object, as in {{"image": ...}}.')
        yield row


def _column(values: list[Any], what: str) -> pa.Array:
    def text(value: Any) -> str:
        if isinstance(value, dict) and "path" in value:  # Hugging Face's image.
            value = value["path"]
        if isinstance(value, dict | list):
            raise VcrayError(f"{what} should hold text or numbers, but has {str(value)[:40]}.")
        return "" if value is None else whole_text(str(value))

    if not any(isinstance(value, list) for value in values):
        return pa.array(map(text, values), pa.large_string())
    lists = (value if isinstance(value, list) else [value] for value in values)
    return pa.array((list(map(text, some)) for some in lists), pa.large_list(pa.large_string()))
