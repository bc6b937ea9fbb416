"""Images and the labelled boxes in them, as annotations or a detector give them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from vcray.importance.arrays import Ints
from vcray.importance.photos.objects import VOCABULARY

SIDES = ("x", "y", "width", "height")
"""A box in pixels, from its top left corner, as in COCO."""
IMAGES = pa.schema(
    {
        "image": pa.string(),
        "image_id": pa.int64(),
        "image_width": pa.float64(),
        "image_height": pa.float64(),
    }
)
BOXES = pa.schema({"scene": pa.int64(), "name": pa.string(), **dict.fromkeys(SIDES, pa.float64())})


class Detection(NamedTuple):
    """A box that a detector has found, and how sure of it the detector is."""

    name: str
    x: float
    y: float
    width: float
    height: float
    confidence: float


class Boxes(NamedTuple):
    """Tables with the columns above, and perhaps more. A box's `scene` is its image's row."""

    images: pa.Table
    boxes: pa.Table


def kinds_of(rows: pa.Table) -> Ints:
    """Which of COCO's 80 categories each row's `name` means, or -1."""
    names = rows["name"].fill_null("").combine_chunks().dictionary_encode()
    known = [VOCABULARY.kind_called(name) for name in names.dictionary.to_pylist()]
    return np.asarray(np.array(known, np.int64)[names.indices.to_numpy()])
