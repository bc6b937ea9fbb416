"""Working memory that a thread reuses from image to image.

The system clears every fresh page at its first touch, which for a large image costs as much as
some of the steps.
"""

import math
import threading
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_LARGEST_KEPT = 128 << 20

_buffers = threading.local()


def scratch(name: str, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An array of anything, which holds until this thread asks for the same name again."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = getattr(_buffers, name, None)
    if buffer is None or len(buffer) < size:
        buffer = np.empty(size, np.uint8)
        setattr(_buffers, name, buffer if size <= _LARGEST_KEPT else None)
    return buffer[:size].view(dtype).reshape(shape)
