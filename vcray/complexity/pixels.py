"""A decoded image, and the smaller copies of it that its metrics share."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from PIL import Image

from vcray.complexity.arrays import Uint8s
from vcray.complexity.pieces import piece_boxes

Picture = Image.Image | Uint8s  # In RGB. Turning either into the other takes a copy.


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
            if size != (self.width, self.height):
                picture = self._image.resize(size, Image.Resampling.BICUBIC, reducing_gap=2)
            self._copies[size] = np.asarray(picture)
        return self._copies[size]

    @cached_property
    def _image(self) -> Image.Image:
        return as_image(self._picture)
