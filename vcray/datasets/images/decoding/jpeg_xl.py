"""JPEG XL, by libjxl. Its binding gives the pixels alone, upright, and nothing of the header."""

import re

import numpy as np

from vcray.datasets.images.decoding.limits import check_size
from vcray.datasets.images.decoding.samples import image_of, to_8_bits
from vcray.datasets.images.decoding.viewing import Stored
from vcray.errors import ImageError

FORMAT, SIGNATURES = "JXL", (b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n")


def read(content: bytes) -> Stored:
    """The first frame."""
    import imagecodecs

    check_size(*_size(content))
    values = imagecodecs.jpegxl_decode(content, index=0, numthreads=1)
    if values.dtype.kind == "f":
        values = values.clip(0, 1)  # Lossy coding overshoots.
    # 10 and 12 bits come unscaled. Of 16, so little would be all but black.
    depths = (10, 12, 16) if values.dtype == np.uint16 else (8,)
    bits = next(bits for bits in depths if values.max() < 2**bits)
    return Stored(image_of(to_8_bits(values, bits)))


def _size(content: bytes) -> tuple[int, int]:
    """Given no room, but of the right type, it names the shape that it needs, and stops."""
    import imagecodecs

    for dtype in (np.uint8, np.uint16, np.float16, np.float32):
        try:
            imagecodecs.jpegxl_decode(content, index=0, out=np.empty(0, dtype))
        except ValueError as refusal:
            if shape := re.search(r" shape=\((\d+), (\d+)", str(refusal)):
                return int(shape[2]), int(shape[1])
    raise ImageError("damaged", "the JPEG XL does not tell its size")
