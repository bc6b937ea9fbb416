"""The memory layout of an image inside the kernels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vcray.complexity.arrays import Floats, Indices
from vcray.complexity.jit.compiler import inner
from vcray.complexity.jit.scratch import scratch
from vcray.errors import ImageError

FAR = 1e9
"""A blank before filtering, where it may be multiplied by 0. After filtering a blank is NaN."""


class Canvas(NamedTuple):
    """An image as one flat run of pixels, with a blank margin around it and between its rows.

    A blank's colour is near to no pixel's, so no kernel has to test for the border.
    The pixel above `p` is `p - stride`.
    """

    height: int
    width: int
    stride: int
    start: int
    stop: int
    size: int

    @classmethod
    def around(cls, height: int, width: int, radius: int) -> "Canvas":
        """Leave room for a window of this radius, rounded up to whole tiles and vectors."""
        stride = width + radius
        margin = (radius + 5) * (stride + 1) + 32
        stop = margin + height * stride
        if stop + margin >= 2**31:
            raise ImageError("too large", f"{width} by {height} cannot be segmented at full size")
        return cls(height, width, stride, margin, stop, stop + margin)

    def blank_planes(self, *blanks: float) -> Floats:
        """Three colour planes for each value of the blanks; the pixels are not yet set."""
        planes = scratch("planes", (len(blanks), 3, self.size), np.float32)
        for image, blank in zip(planes, blanks, strict=True):
            image[:, : self.start] = image[:, self.stop :] = blank
            image[:, self.start : self.stop].reshape(3, -1, self.stride)[..., self.width :] = blank
        return planes

    def crop(self, flat: Indices) -> Indices:
        """A view of the pixels alone, by row and column."""
        return flat[self.start : self.stop].reshape(-1, self.stride)[:, : self.width]


@inner
def behind(flat: NDArray[Any], canvas: Canvas, back: int) -> NDArray[Any]:
    """For each pixel, the value `back` places before it."""
    return flat[canvas.start - back : canvas.stop - back]
