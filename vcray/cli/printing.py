"""Results on standard output."""

import json
from collections.abc import Iterable, Mapping
from typing import Any


def printable(text: str) -> str:
    """Escape what a terminal would act on, so that a file's name stays text."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def print_json(rows: Iterable[Mapping[str, Any]]) -> None:
    """One JSON object a line. JSON has no NaN or infinity, so these are null."""
    encode = json.JSONEncoder(allow_nan=False, default=str).encode
    for row in rows:
        try:
            print(encode(row))
        except ValueError:
            print(encode(json.loads(json.dumps(row, default=str), parse_constant=lambda _: None)))


def printable_lines(text: str) -> str:
    """As `printable`, but line ends stay."""
    return "\n".join(map(printable, text.split("\n")))
