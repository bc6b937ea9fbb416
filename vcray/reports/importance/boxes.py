"""Photographs with their boxes, each labelled with its probability of being mentioned."""

from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw

from vcray.importance.photos.boxes import SIDES
from vcray.importance.tables import Row
from vcray.reports.panels import label_font, shortened

_SIDE, _GAP, _LINE, _ACROSS = 800, 12, 34, 2
_LIKELY, _UNLIKELY = "#d6146e", "#0b62a4"

_Corners = tuple[float, float, float, float]


class Ranked(NamedTuple):
    """A picture, its size in the pixels of its boxes, and its rows of a ranking."""

    picture: Image.Image
    size: tuple[float, float]
    rows: list[Row]


def fitted(picture: Image.Image) -> Image.Image:
    """At the size of a panel, so that labels are as large in every one."""
    width, height = (max(1, round(side * _SIDE / max(picture.size))) for side in picture.size)
    return picture.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=3)


def boxes_figure(photos: Sequence[Ranked]) -> Image.Image:
    """The pictures, which are `fitted`, in a grid. Each is under its name, and a legend follows."""
    width = max(_SIDE // 3, *(photo.picture.width for photo in photos))
    lines = [photos[start : start + _ACROSS] for start in range(0, len(photos), _ACROSS)]
    heights = [_LINE + max(photo.picture.height for photo in line) + _GAP for line in lines]
    size = len(lines[0]) * (width + _GAP) + _GAP, sum(heights) + _LINE - _GAP
    sheet = Image.new("RGB", size, "white")
    pen, font = ImageDraw.Draw(sheet), label_font(20)
    for number, line in enumerate(lines):
        top = sum(heights[:number])
        for column, photo in enumerate(line):
            left, title = _GAP + column * (width + _GAP), photo.rows[0]["image"]
            pen.text((left, top + _LINE // 2), shortened(title, font, width), "#1c2126", font, "lm")
            sheet.paste(_marked(photo), (left, top + _LINE))
    for left, color, label in ((_GAP, _LIKELY, "likely mentioned"), (170, _UNLIKELY, "unlikely")):
        pen.rectangle((left, sum(heights), left + 12, sum(heights) + 12), color)
        pen.text((left + 18, sum(heights) + 6), label, "#56606a", label_font(14), "lm")
    return sheet


def _marked(photo: Ranked) -> Image.Image:
    """The likeliest boxes have the first choice of a place for their label, and are drawn last."""
    picture = photo.picture.copy()
    pen, fonts = ImageDraw.Draw(picture), {True: label_font(20), False: label_font(14)}
    scales = [ours / theirs for ours, theirs in zip(picture.size, photo.size, strict=True)] * 2
    boxes, labels, taken, said = [], [], list[_Corners](), set[str]()
    for row in photo.rows:
        if row["probability"] is not None:
            x, y, width, height = (row[side] * by for side, by in zip(SIDES, scales, strict=True))
            box, font = (x, y, x + width, y + height), fonts[row["important"]]
            text = f"{shortened(row['name'], font, _SIDE // 3)} {row['probability']:.0%}"
            size = font.getlength(text) + 8, font.size + 6
            place = _free_place(box, size, taken, picture.size)
            boxes.append((box, row["important"]))
            # In a row of bottles, a label that would hide another tells nothing new.
            if text not in said or not any(_overlap(place, other) for other in taken):
                labels.append((place, text, row["important"]))
                taken.append(place)
                said.add(text)
    for box, is_likely in reversed(boxes):
        thickness = 4 if is_likely else 2
        pen.rectangle(
            [box[0] - 1, box[1] - 1, box[2] + 1, box[3] + 1], None, "white", thickness + 2
        )
        pen.rectangle(box, None, _LIKELY if is_likely else _UNLIKELY, thickness)
    for place, text, is_likely in reversed(labels):
        pen.rectangle(place, _LIKELY if is_likely else _UNLIKELY)
        pen.text((place[0] + 4, (place[1] + place[3]) / 2), text, "white", fonts[is_likely], "lm")
    return picture


def _free_place(
    box: _Corners, size: tuple[float, float], taken: list[_Corners], frame: tuple[int, int]
) -> _Corners:
    """Of the places at a box's corners, the first that covers the least of the earlier labels."""
    width, height = size
    places = []
    for x in (box[0], box[2] - width):
        for y in (box[1] - height, box[1], box[3], box[3] - height):
            left, top = max(0, min(x, frame[0] - width)), max(0, min(y, frame[1] - height))
            places.append((left, top, left + width, top + height))
    return min(places, key=lambda place: sum(_overlap(place, other) for other in taken))


def _overlap(a: _Corners, b: _Corners) -> float:
    across, down = (min(a[n + 2], b[n + 2]) - max(a[n], b[n]) for n in (0, 1))
    return max(across, 0) * max(down, 0)
