"""The paper's Figure 2: behind `vcray score --show`, and for results in a notebook."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from vcray.api.pictures import ImageLike, one_or_several, picture_of
from vcray.complexity.drawing import Drawing
from vcray.complexity.picking import along_percentiles
from vcray.complexity.scale import complexity_of
from vcray.complexity.settings import ScoreSettings
from vcray.datasets.images.archives import ArchiveIndex
from vcray.datasets.images.entry import Entry
from vcray.datasets.images.finding import find_entries
from vcray.datasets.images.listing import Listing
from vcray.datasets.images.names import suffix
from vcray.datasets.images.reading import read_images
from vcray.errors import ImageError, UsageError, VcrayError
from vcray.reports.panels import FORMATS, SIDE, encoded, is_figure, panels
from vcray.storage.replacing import check_replaceable
from vcray.storage.stores import PathLike, locate, store_of

if TYPE_CHECKING:
    import pyarrow as pa

_MOST_IMAGES = 24

_Named = tuple[str, ImageLike | ImageError]


def show(
    images: ImageLike | Iterable[ImageLike], output: PathLike | None = None, **settings: Any
) -> Image.Image:
    """Draw each image, its segmentation and its distinct regions in a row. Notebooks display it.

    `output` is a .png or .jpg file. No file is replaced but an earlier such figure.
    Further keywords are the fields of `ScoreSettings`.
    """
    chosen = ScoreSettings.of(**settings)
    if target := None if output is None else locate(output):
        if suffix(target) not in FORMATS:
            raise UsageError(f"{target} should end in .png or .jpg.")
        check_replaceable(target, "figure", is_figure)
    figure = _figure(_named(one_or_several(images), target), chosen)
    if target:
        store_of(target).write(target, encoded(figure, FORMATS[suffix(target)]))
    return figure


def image_png(image: ImageLike, counts: tuple[Any, Any], settings: ScoreSettings) -> bytes | None:
    """The figure of an image, if it still has these regions and distinct regions."""
    with suppress(VcrayError, OSError, ValueError):  # Such as a PIL image that has been closed.
        drawing = Drawing.of(picture_of(image, settings.profiles), settings, SIDE)
        if drawing.counts == counts:
            return encoded(panels([(f"complexity {complexity_of(counts[1]):.3f}", drawing)]), "PNG")
    return None


def table_png(table: "pa.Table", settings: ScoreSettings) -> bytes | None:
    """The figure of the least complex, the median and the most complex image."""
    scored = table.select(["distinct_regions", "source", "image"]).drop_null()
    order = np.argsort(scored["distinct_regions"].to_numpy(), kind="stable")
    rows = [
        scored.take(order[at]).to_pylist()[0] for at in along_percentiles(len(order), 3, 1).values()
    ]
    with suppress(VcrayError, OSError):
        found = find_entries([row["source"] for row in rows], ArchiveIndex())
        entries = [
            found[r["source"]]._replace(image=r["image"]) for r in rows if r["source"] in found
        ]
        return encoded(_figure(map(_read, entries), settings), "PNG")
    return None


def _figure(images: Iterable[_Named], settings: ScoreSettings) -> Image.Image:
    """Images that cannot be scored are left out, unless that is all of them."""
    rows, failure = [], VcrayError("Name at least one image.")
    for name, image in images:
        try:
            if isinstance(image, ImageError):
                raise image
            rows.append((name, Drawing.of(picture_of(image, settings.profiles), settings, SIDE)))
        except ImageError as error:
            failure = ImageError(error.args[0], f"{name}: {error.args[1]}")
    if not rows:
        raise failure
    return panels(rows)


def _named(images: Iterable[ImageLike], figure: str | None) -> Iterator[_Named]:
    """A path stands for all the images that it holds, but the figure's own file."""
    listed = (
        found
        for image in images
        for found in (Listing([image]) if isinstance(image, str | os.PathLike) else [image])
        if not (isinstance(found, Entry) and found.file.location == figure)
    )
    first: list[Entry | ImageLike] = list(islice(listed, _MOST_IMAGES + 1))
    if len(first) > _MOST_IMAGES:
        raise UsageError(
            f"A figure holds up to {_MOST_IMAGES} images. For more, score with -o RUN, "
            "and then run `vcray report RUN`."
        )
    for number, one in enumerate(first, 1):
        yield _read(one) if isinstance(one, Entry) else (f"image {number}", one)


def _read(entry: Entry) -> _Named:
    ((_, content),) = read_images([entry])
    return entry.image, content
