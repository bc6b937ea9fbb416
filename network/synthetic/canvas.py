"""Chance, and a canvas to put colours, pictures and text on."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from network.sources import Array

Item = TypeVar("Item")
Color = tuple[int, int, int]
WHITE, BLACK = (255, 255, 255), (0, 0, 0)

# Matplotlib's own, so that every machine has them.
FONTS = (
    *("DejaVuSans", "DejaVuSans-Bold", "DejaVuSans-Oblique", "DejaVuSansMono", "DejaVuSerif"),
    *("DejaVuSerif-Bold", "STIXGeneral", "STIXGeneralBol", "STIXGeneralItalic", "cmss10", "cmb10"),
)
_LETTERS = "eeeeeetttttaaaaoooiiiinnnsssrrrhhdddlllcuummfpgwybvk"
_LINE = 48


class Chance(np.random.Generator):
    """A random generator with the draws that the makers of images keep needing."""

    def chance(self, probability: float) -> bool:
        """True that often."""
        return bool(self.random() < probability)

    def pick(self, items: Sequence[Item]) -> Item:
        """One of them."""
        return items[int(self.integers(len(items)))]

    def between(self, low: float, high: float) -> int:
        """A whole number, evenly on a logarithmic scale."""
        return round(float(np.exp(self.uniform(np.log(low), np.log(high)))))

    def color(self) -> Color:
        """Any colour."""
        red, green, blue = map(int, self.integers(256, size=3))
        return red, green, blue

    def paper(self) -> Color:
        """Mostly white or pale."""
        red, green, blue = (255 - value // 7 for value in self.color())
        return self.pick([WHITE, WHITE, WHITE, (red, green, blue), self.color(), (16, 16, 20)])

    def words(self, count: int) -> str:
        """Nonsense that looks like English."""
        sizes = self.integers(2, 10, size=count)
        return " ".join("".join(self.pick(_LETTERS) for _ in range(size)) for size in sizes)


class Box(NamedTuple):
    """A rectangle, in pixels."""

    left: int
    top: int
    width: int
    height: int

    def inset(self, x: int, y: int) -> "Box":
        """With margins."""
        x, y = min(x, (self.width - 1) // 2), min(y, (self.height - 1) // 2)
        return Box(self.left + x, self.top + y, self.width - 2 * x, self.height - 2 * y)

    def split(self, share: float, *, across: bool) -> tuple["Box", "Box"]:
        """In two: side by side if `across`, and else one above the other."""
        if across:
            cut = round(self.width * share)
            rest = self._replace(left=self.left + cut, width=self.width - cut)
            return self._replace(width=cut), rest
        cut = round(self.height * share)
        return self._replace(height=cut), self._replace(
            top=self.top + cut, height=self.height - cut
        )

    def grid(self, rows: int, columns: int) -> list["Box"]:
        """In equal cells."""
        width, height = max(1, self.width // columns), max(1, self.height // rows)
        return [
            Box(self.left + column * width, self.top + row * height, width, height)
            for row in range(rows)
            for column in range(columns)
        ]

    def part(self, chance: Chance, width: float, height: float) -> "Box":
        """A box of these shares of it, anywhere in it."""
        across, down = max(1, int(self.width * width)), max(1, int(self.height * height))
        left, top = chance.integers([self.width - across + 1, self.height - down + 1])
        return Box(self.left + int(left), self.top + int(top), across, down)


class Canvas:
    """An RGB image, and how many characters have been written on it."""

    def __init__(self, rgb: Array) -> None:
        self.rgb, self.characters = np.array(rgb, order="C"), 0.0
        self.box = Box(0, 0, rgb.shape[1], rgb.shape[0])

    @classmethod
    def blank(cls, width: int, height: int, color: Color) -> "Canvas":
        """Of one colour."""
        return cls(cv2.resize(np.full((1, 1, 3), color, np.uint8), (width, height)))

    def fill(self, box: Box, color: Color, outline: int = -1) -> None:
        """Paint a box, or only an outline of this thickness."""
        cv2.rectangle(self.rgb, box, color, outline)

    def paste(self, image: Array, box: Box) -> None:
        """Stretch an RGB or RGBA image into a box. What falls off the canvas is lost."""
        area = self[box]
        if area.size:
            way = cv2.INTER_AREA if box.width < image.shape[1] / 2 else cv2.INTER_LINEAR
            image = cv2.resize(image, box[2:], interpolation=way)[: len(area), : area.shape[1]]
            if image.shape[2] == 4:
                alpha = image[..., 3] / np.float32(255)
                image = cv2.blendLinear(image[..., :3], area, alpha, 1 - alpha)
            area[:] = image

    def fit(self, image: Array, box: Box) -> None:
        """Paste an image in the middle of a box, keeping its shape."""
        scale = min(box.width / image.shape[1], box.height / image.shape[0])
        margins = (box.width - scale * image.shape[1]) / 2, (box.height - scale * len(image)) / 2
        self.paste(image, box.inset(*map(int, margins)))

    def write(self, chance: Chance, box: Box, size: int, *, ragged: float = 0.15) -> None:
        """Fill a box with lines of text, of which up to the share `ragged` is left empty."""
        if not self[box].size:
            return
        line = _line(chance.pick(FONTS), size > 20 and chance.chance(0.4))
        is_light = self[box][::4, ::4].mean() > 120
        ink = chance.pick([BLACK, (70, 70, 70), (10, 60, 200)] if is_light else [WHITE])
        ink = chance.color() if chance.chance(0.12) else ink
        is_centred, is_underlined = chance.chance(0.25), chance.chance(0.12)
        step = int(size * chance.uniform(1.05, 1.7))
        for top in range(box.top, box.top + box.height - size + 1, step):
            width = max(1, int(box.width * (1 - ragged * chance.random())))
            length = min(line.shape[1], max(1, width * _LINE // size))
            start = chance.integers(line.shape[1] - length + 1)
            mask = line[:, start : start + length]
            mask = cv2.resize(mask, (width, size), interpolation=cv2.INTER_AREA)
            inked = np.dstack([np.full((size, width, 3), ink, np.uint8), mask])
            inked[-2, :, 3] |= np.uint8(200 * is_underlined)
            self.paste(
                inked, Box(box.left + is_centred * (box.width - width) // 2, top, width, size)
            )
            self.characters += 2.2 * width / size

    def __getitem__(self, box: Box) -> Array:
        return self.rgb[box.top : box.top + box.height, box.left : box.left + box.width]


@cache
def _line(font: str, in_capitals: bool) -> Array:
    """One long line of text, since cutting lines from it is far quicker than setting each."""
    words = Chance(np.random.PCG64(0)).words(90)
    face = ImageFont.truetype(Path(matplotlib.get_data_path(), f"fonts/ttf/{font}.ttf"), 40)
    mask = Image.new("L", (9000, _LINE))
    ImageDraw.Draw(mask).text((0, 0), words.upper() if in_capitals else words, 255, face)
    return np.asarray(mask)
