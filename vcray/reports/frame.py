"""What every page shares: templates that extend frame.html, where whatever is filled in is text."""

import base64
from typing import Any, BinaryIO, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from vcray.storage.record import RunRecord

_NOTHING = "\N{EN DASH}"
FEWEST_IMAGES = 30
"""A page claims nothing from fewer: their interval is too narrow, and their ranking is chance."""
_MARK = b'<meta name="generator" content="vcray '


class Page(NamedTuple):
    """A page, and by name the files that go beside it, such as its tables as CSV."""

    html: str
    files: dict[str, bytes]


def data_uri(content: bytes, media_type: str) -> str:
    """A file as an address that holds it."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def fill(template: str, record: RunRecord, **values: Any) -> str:
    """Render one of the files in templates/."""
    templates = Environment(
        loader=PackageLoader("vcray.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "data_uri": data_uri,
        "thousands": "{:,}".format,
        "number": _number,
        "words": _words,
    }
    templates.globals["fewest_images"] = FEWEST_IMAGES
    return templates.get_template(template).render(record=record, **values)


def is_report(file: BinaryIO) -> bool:
    """Whether a file starts as frame.html does."""
    return _MARK in file.read(512)


def _number(value: float | None) -> str:
    if value is None:
        return _NOTHING
    if isinstance(value, int) or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.2g}" if 0 < abs(value) < 0.01 else f"{value:.3f}"


def _words(value: object) -> str:
    """A setting or a cell, without Python's brackets and quotes."""
    if isinstance(value, dict):
        return "; ".join(f"{name} {_words(item)}" for name, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_words, value)) or _NOTHING
    return _NOTHING if value is None else str(value)
