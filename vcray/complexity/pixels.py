"""A decoded image, and the smaller copies of it that its metrics share."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from vcray.complexity.arrays import Uint8s
from vcray.complexity.pieces import piece_boxes

Picture = Image.Image | Uint8s  # In RGB. Turning either into the other takes a copy.

_BAND, _BICUBIC = 1 << 18, Image.Resampling.BICUBIC  # A band's pixels fit a processor's cache.


def as_image(picture: Picture) -> Image.Image:
    """For Pillow."""
    return Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture


class Pixels:
    """Each size is made once, when it is first asked for. The arrays are not to be changed."""

    def __init__(self, picture: Picture, max_side: int) -> None:
        self._picture, self._max_side = picture, max_side
        self._copies: dict[tuple[int, int], Uint8s] = {}
        size = picture.shape[1::-1] if isinstance(picture, np.ndarray) else picture.size
        self.width: int = size[0]
        self.height: int = size[1]

    def pieces(self) -> Iterator["Pixels"]:
        """The image itself or, if it is long, its pieces from the top or the left."""
        boxes, picture = piece_boxes(self.width, self.height, self._max_side), self._picture
        if len(boxes) == 1:
            yield self
            return
        for left, top, right, bottom in boxes:
            if isinstance(picture, np.ndarray):
                yield Pixels(picture[top:bottom, left:right], self._max_side)
            else:
                yield Pixels(picture.crop((left, top, right, bottom)), self._max_side)

    @property
    def rgb(self) -> Uint8s:
        """At the size that `--max-side` sets, by row, column and channel."""
        return self.within(self._max_side)

    def within(self, side: int) -> Uint8s:
        """Scaled down to this longer side, if it is larger. 0 keeps the size."""
        scale = min(1, side / max(self.width, self.height)) or 1
        return self.resized(max(1, round(self.width * scale)), max(1, round(self.height * scale)))

    def resized(self, width: int, height: int) -> Uint8s:
        """Stretched or squeezed to this size."""
        size, picture = (width, height), self._picture
        if size not in self._copies:
            is_same = size == (self.width, self.height)
            self._copies[size] = _as_array(picture) if is_same else _resize(picture, width, height)
        return self._copies[size]


def _as_array(picture: Picture) -> Uint8s:
    """A band at a time, since Pillow hands over its pixels through two copies."""
    if isinstance(picture, np.ndarray):
        return picture
    array = np.empty((picture.height, picture.width, 3), np.uint8)
    for top in range(0, picture.height, rows := _BAND // picture.width + 1):
        band = picture.crop((0, top, picture.width, min(top + rows, picture.height)))
        array[top : top + rows] = np.asarray(band)
    return array


def _resize(picture: Picture, width: int, height: int) -> Uint8s:
    """Pillow's bicubic scaling with a `reducing_gap` of 2, but no array is copied whole for it."""
    if not isinstance(picture, np.ndarray):
        return np.asarray(picture.resize((width, height), _BICUBIC, reducing_gap=2))
    tall, wide, _ = picture.shape
    across, down = wide // (2 * width) or 1, tall // (2 * height) or 1
    reduced = Image.new("RGB", (-(-wide // across), -(-tall // down)))
    for top in range(0, tall, rows := down * (_BAND // (wide * down) + 1)):
        band = Image.fromarray(picture[top : top + rows])
        reduced.paste(band.reduce((across, down)), (0, top // down))
    return np.asarray(reduced.resize((width, height), _BICUBIC, (0, 0, wide / across, tall / down)))
