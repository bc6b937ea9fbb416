"""What a detector finds in each image: one row an image, whether in this process or on a worker."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from PIL import Image

from vcray.complexity.pixels import as_image
from vcray.datasets.images.decoding import decode
from vcray.datasets.images.entry import Entry
from vcray.datasets.images.names import coco_id
from vcray.datasets.images.reading import Content
from vcray.errors import ImageError
from vcray.importance.photos.boxes import SIDES, Boxes, Detection

Detect = Callable[[Image.Image], list[Detection]]

IDENTITY = ("source", "size", "version")
"""While these stay as they are, so does the image."""
_BOX = pa.struct({"name": pa.string(), **dict.fromkeys((*SIDES, "confidence"), pa.float64())})
SCHEMA = pa.schema(
    {
        "source": pa.string(),
        "size": pa.int64(),
        "version": pa.string(),
        "image_width": pa.float64(),
        "image_height": pa.float64(),
        "boxes": pa.list_(_BOX),
        "error": pa.string(),
    }
)


def detections(images: Iterable[tuple[Entry, Content]], detect: Detect) -> pa.Table:
    """An image that cannot be read or decoded has an `error`, and stops no other."""
    rows = []
    for entry, content in images:
        row = {name: getattr(entry, name) for name in IDENTITY}
        try:
            if isinstance(content, ImageError):
                raise content
            picture = as_image(decode(content))
            boxes = [box._asdict() for box in detect(picture)]
            row |= {"image_width": picture.width, "image_height": picture.height, "boxes": boxes}
        except ImageError as error:
            row["error"] = str(error)
        rows.append(row)
    return pa.Table.from_pylist(rows, SCHEMA)


def as_boxes(entries: list[Entry], found: pa.Table) -> Boxes:
    """From the entries, and a row of detections for each."""
    images = {
        "image": pa.array([entry.image for entry in entries]),
        "image_id": pa.array([coco_id(entry.image) for entry in entries], pa.int64()),
        **{name: found[name] for name in ("source", "error", "image_width", "image_height")},
    }
    boxes = pa.Table.from_struct_array(pc.list_flatten(found["boxes"]).combine_chunks())
    counts = pc.list_value_length(found["boxes"]).fill_null(0).to_numpy()
    scene = np.repeat(np.arange(len(entries)), counts)
    return Boxes(pa.table(images), boxes.add_column(0, "scene", [scene]))
