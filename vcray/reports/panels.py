"""The figure of `--show`: for each image, a row of panels with titles and legends."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO, NamedTuple

from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from vcray.complexity.drawing import Drawing, Room
from vcray.complexity.heatmap import color_bar
from vcray.complexity.metric import MapScale
from vcray.complexity.reference import Reference
from vcray.complexity.region_drawing import DISTINCT, REPEATED

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}

_MARK = "Distinct regions, drawn by vcray"  # As in every figure so far, which may be replaced.
_SIDE, _WIDEST, _TALLEST, _TALLEST_IN_ALL = 512, 2048, 8192, 32_000
_GAP, _TITLES, _LEGEND, _NARROWEST = 16, 62, 40, 320
_INK, _PALE_INK = "#1c2126", "#56606a"


class Panel(NamedTuple):
    """A picture under two lines of text, and how to draw its legend at a given width."""

    title: str
    subtitle: str
    picture: Image.Image
    legend: Callable[[int], Image.Image] | None = None

    @property
    def width(self) -> int:
        """A title may be shortened, but not a subtitle."""
        return max(_NARROWEST, self.picture.width, round(label_font(18).getlength(self.subtitle)))


def room_for_each(images: int) -> Room:
    """Long pages are drawn as wide as other images, as long as the figure can still be opened."""
    return Room(_SIDE, _WIDEST, min(_TALLEST, _TALLEST_IN_ALL // max(images, 1)))


def panels_of(
    name: str, drawing: Drawing, scales: Mapping[str, MapScale], reference: Reference | None
) -> list[Panel]:
    """The image, its maps, its distinct regions and all its regions, as far as it has them."""
    scores, is_cut = drawing.scores, drawing.pieces > 1
    perceived = scores.get("perceived")
    meaning = reference.meaning(perceived) if reference and perceived is not None else ""
    about = f"{scores['width']:,} \N{MULTIPLICATION SIGN} {scores['height']:,} pixels"
    about += f", scored in {drawing.pieces} pieces" * is_cut
    if perceived is not None and "perceived" not in drawing.maps:
        about = f"perceived {perceived:.3f}, {meaning}".rstrip(", ")
    panels = [Panel(name, about, drawing.image)]
    for metric, picture in drawing.maps.items():
        title = f"{metric.replace('_', ' ')} {scores[metric]:.3f}"
        legend = partial(_scale_legend, scales[metric])
        subtitle = meaning if meaning and metric == "perceived" else "where it is busy"
        panels.append(Panel(title, subtitle, picture, legend))
    if regions := drawing.regions:
        total, distinct = regions.counts
        each = "in a piece, on average" * is_cut
        note = each or f"complexity {scores['complexity']:.3f}"
        note = "too few, since the image is grey" if scores["grey"] else note
        overlay = regions.overlay(drawing.image)
        panels += [
            Panel(_counted(distinct, "distinct region"), note, overlay, _regions_legend),
            Panel(
                _counted(total, "region"), each or "in their mean colours", regions.segmentation()
            ),
        ]
    return panels


def figure_of(rows: Sequence[Sequence[Panel]]) -> Image.Image:
    """Panels stand in columns. A panorama's are too wide for those, and go one below the other."""
    lines = list(_lines(rows))
    column = max((panel.width for line in lines if len(line) > 1 for panel in line), default=0)
    width = max(len(line) * (max(column, line[0].width) + _GAP) for line in lines) + _GAP
    heights = [
        _TITLES + line[0].picture.height + _LEGEND * any(panel.legend for panel in line) + _GAP
        for line in lines
    ]
    sheet, top = Image.new("RGB", (width, sum(heights) + _GAP // 2), "white"), _GAP // 2
    for line, height in zip(lines, heights, strict=True):
        for number, panel in enumerate(line):
            _draw(panel, sheet, _GAP + number * (column + _GAP), top, max(column, panel.width))
        top += height
    return sheet


def encoded(figure: Image.Image, image_format: str) -> bytes:
    """A file in one of `FORMATS`, marked as ours."""
    text = PngInfo()
    text.add_text("Comment", _MARK)
    figure.save(content := io.BytesIO(), image_format, pnginfo=text, comment=_MARK, quality=85)
    return content.getvalue()


def is_figure(file: BinaryIO) -> bool:
    """Whether `encoded` made a file."""
    return _MARK.encode() in file.read(128)


def _lines(rows: Sequence[Sequence[Panel]]) -> Iterator[Sequence[Panel]]:
    for row in rows:
        yield from ([panel] for panel in row) if row[0].picture.width > _SIDE else [row]


def _draw(panel: Panel, sheet: Image.Image, left: int, top: int, width: int) -> None:
    pen, picture, bold = ImageDraw.Draw(sheet), panel.picture, label_font(21, "-Bold")
    pen.text((left, top + 26), shortened(panel.title, bold, width), _INK, bold, anchor="ls")
    pen.text((left, top + 51), panel.subtitle, _PALE_INK, label_font(18), anchor="ls")
    top += _TITLES
    # An outline, so that a white page has edges.
    pen.rectangle((left - 1, top - 1, left + picture.width, top + picture.height), "#d8dde2")
    sheet.paste(picture, (left, top))
    if panel.legend:
        legend = panel.legend(min(max(picture.width, _NARROWEST), _SIDE))
        sheet.paste(legend, (left, top + picture.height + 8))


def _scale_legend(scale: MapScale, width: int) -> Image.Image:
    legend = Image.new("RGB", (width, _LEGEND - 8), "white")
    legend.paste(color_bar(width, 12))
    write = partial(ImageDraw.Draw(legend).text, fill=_PALE_INK, font=label_font(15))
    write((0, 28), "plain", anchor="ls")
    write((width, 28), "busy", anchor="rs")
    for label, value in scale.ticks.items():
        write((scale.place(value) * width, 28), label, anchor="ms")
    return legend


def _regions_legend(width: int) -> Image.Image:
    legend = Image.new("RGB", (width, _LEGEND - 8), "white")
    pen = ImageDraw.Draw(legend)
    for left, color, label in ((0, DISTINCT, "distinct"), (110, REPEATED, "like one that counted")):
        pen.rectangle((left, 0, left + 14, 14), color)
        pen.text((left + 22, 13), label, _PALE_INK, label_font(15), anchor="ls")
    return legend


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


@cache
def label_font(size: int, style: str = "") -> ImageFont.FreeTypeFont:
    """Matplotlib's, which has more scripts than Pillow's. Importing Matplotlib would be slow."""
    spec = find_spec("matplotlib")
    folder = Path(str(spec and spec.origin)).with_name("mpl-data")
    return ImageFont.truetype(folder / f"fonts/ttf/DejaVuSans{style}.ttf", size)


def shortened(name: str, font: ImageFont.FreeTypeFont, width: int) -> str:
    """On one line, and without its start if it is wider than `width`."""
    name = " ".join(name.split())[-200:]
    while font.getlength(name) > width:
        name = "…" + name[2:]
    return name
