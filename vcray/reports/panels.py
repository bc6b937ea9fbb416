"""Figure 2 as one picture: a row of three labelled panels for each image."""

import io
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from vcray.complexity.drawing import Drawing

SIDE = 512
"""A panel's longer side."""
FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}

_MARK = "Distinct regions, drawn by vcray"
_GAP, _LINE, _FONT_SIZE, _NARROWEST = 12, 34, 20, 260


def panels(rows: Sequence[tuple[str, Drawing]]) -> Image.Image:
    """Each drawing, under its name and its counts."""
    width = max(_NARROWEST, *(drawing.image.width for _, drawing in rows))
    height = sum(_LINE + drawing.image.height + _GAP for _, drawing in rows)
    sheet = Image.new("RGB", (3 * width + 4 * _GAP, height + _GAP // 2), "white")
    pen, font, top = ImageDraw.Draw(sheet), _font(), _GAP // 2
    for name, drawing in rows:
        regions, distinct = drawing.counts
        views = [
            (_shortened(name, font, width), drawing.image),
            (f"{regions:,} region{'s' * (regions != 1)}", drawing.segmentation()),
            (f"{distinct:,} distinct region{'s' * (distinct != 1)}", drawing.overlay()),
        ]
        for column, (title, view) in enumerate(views):
            left = _GAP + column * (width + _GAP)
            pen.text((left, top + _LINE // 2), title, "#1c2126", font, anchor="lm")
            sheet.paste(view, (left, top + _LINE))
        top += _LINE + drawing.image.height + _GAP
    return sheet


def encoded(figure: Image.Image, image_format: str) -> bytes:
    """A file in one of `FORMATS`, marked as ours."""
    text = PngInfo()
    text.add_text("Comment", _MARK)
    figure.save(content := io.BytesIO(), image_format, pnginfo=text, comment=_MARK)
    return content.getvalue()


def is_figure(file: BinaryIO) -> bool:
    """Whether `encoded` made a file."""
    return _MARK.encode() in file.read(128)


def _font() -> ImageFont.FreeTypeFont:
    """Matplotlib's, which has more scripts than Pillow's. Importing Matplotlib would be slow."""
    spec = find_spec("matplotlib")
    folder = Path(str(spec and spec.origin)).with_name("mpl-data")
    return ImageFont.truetype(folder / "fonts/ttf/DejaVuSans.ttf", _FONT_SIZE)


def _shortened(name: str, font: ImageFont.FreeTypeFont, width: int) -> str:
    name = " ".join(name.split())[-200:]
    while font.getlength(name) > width:
        name = "…" + name[2:]
    return name
