"""The objects of a sample scene, as boxes on the page's canvas."""

from typing import NamedTuple

from vcray.importance.clip_art.pieces import CANVAS, PIECE_NUMBERS, PIECES, SCALES
from vcray.importance.settings import Rule
from vcray.importance.tables import Row

_MARGIN = 8


class Mark(NamedTuple):
    """An object, with the part of its box that is on the canvas."""

    name: str
    occurrence: float
    probability: float
    important: bool
    predicted: bool
    left: float
    top: float
    width: float
    height: float


def canvas_of(row: Row) -> tuple[int, int]:
    """The width and height at which the scene of one of the predictions' rows is drawn."""
    if "png" in row:
        return CANVAS
    return CANVAS[0], round(CANVAS[0] * row["image_height"] / row["image_width"])


def marks_of(rows: list[Row], rule: Rule) -> list[Mark]:
    """From the predictions for one scene, the likeliest first."""
    marks = []
    for row in rows:
        (x, y, width, height), canvas = _box(row), canvas_of(row)
        (left, width), (top, height) = map(_on_canvas, (x, y), (width, height), canvas, strict=True)
        columns = ("occurrence", "probability", "important", "predicted")
        figures = {name: row[f"{rule}_{name}"] for name in columns}
        marks.append(Mark(row["name"], **figures, left=left, top=top, width=width, height=height))
    return sorted(marks, key=lambda mark: -mark.probability)


def _box(row: Row) -> list[float]:
    if "png" not in row:
        return [row[n] * CANVAS[0] / row["image_width"] for n in ("x", "y", "width", "height")]
    piece, scale = PIECES[PIECE_NUMBERS[row["png"]]], SCALES[row["depth"]]
    width, height = piece.width * scale, piece.height * scale
    return [row["x"] - width / 2, row["y"] - height / 2, width, height]


def _on_canvas(start: float, extent: float, side: int) -> tuple[float, float]:
    start, end = (min(max(edge, _MARGIN), side - _MARGIN) for edge in (start, start + extent))
    return round(start, 1), round(end - start, 1)
