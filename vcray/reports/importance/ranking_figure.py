"""The figure behind `vcray importance PHOTOS --model builtin --show FILE`."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from PIL import Image

from vcray.complexity.pixels import as_image
from vcray.datasets.coco_objects import CocoObjects
from vcray.datasets.images.decoding import decode
from vcray.datasets.images.entry import Entry
from vcray.datasets.images.names import suffix
from vcray.datasets.images.reading import Content, read_images
from vcray.errors import ImageError, UsageError, VcrayError
from vcray.importance.photos.boxes import SIDES
from vcray.reports.importance.boxes import Ranked, boxes_figure, fitted
from vcray.reports.panels import FORMATS, encoded, is_figure
from vcray.storage.report_files import check_replaceable
from vcray.storage.stores import PathLike, locate, store_of

_MOST_IMAGES = 24

_Pictures = list[Image.Image | None]


class RankingFigure:
    """Making one checks its file: none is replaced but an earlier figure."""

    def __init__(self, output: PathLike) -> None:
        self.location = locate(output)
        if suffix(self.location) not in FORMATS:
            raise UsageError(f"{self.location} should end in .png or .jpg.")
        check_replaceable(self.location, "figure", is_figure)

    def pictures_of(self, entries: list[Entry]) -> _Pictures:
        """Each image at the size of its panel, unless it cannot be read."""
        _check_count(len(entries))
        return [_panel(content) for _, content in read_images(entries)]

    def pictures_in(self, coco: CocoObjects) -> _Pictures:
        """As `pictures_of`, for the images that lie beside the annotations."""
        _check_count(len(coco.boxes.images))
        pictures = coco.pictures(np.arange(len(coco.boxes.images)))
        if not any(pictures):
            raise VcrayError(f"--show needs the images, but none is beside {coco.location}.")
        return [picture and fitted(picture) for picture in pictures]

    def write(self, pictures: _Pictures, images: pa.Table, ranking: pa.Table) -> None:
        """Each box is drawn once, however many captions it has a row for."""
        columns = ["scene", "image", "name", *SIDES, "probability", "important"]
        boxes = ranking.group_by(columns, use_threads=False).aggregate([])
        boxes = boxes.sort_by([("probability", "descending")])
        photos = [
            Ranked(
                picture,
                (image["image_width"], image["image_height"]),
                boxes.filter(pc.field("scene") == scene).to_pylist(),
            )
            for scene, (picture, image) in enumerate(zip(pictures, images.to_pylist(), strict=True))
            if picture and image["image_width"]
        ]
        content = encoded(boxes_figure(photos), FORMATS[suffix(self.location)])
        store_of(self.location).write(self.location, content)


def _check_count(count: int) -> None:
    if count > _MOST_IMAGES:
        raise UsageError(f"A figure holds up to {_MOST_IMAGES} images, and these are {count:,}.")


def _panel(content: Content) -> Image.Image | None:
    with suppress(ImageError):
        return fitted(as_image(decode(content))) if isinstance(content, bytes) else None
    return None
