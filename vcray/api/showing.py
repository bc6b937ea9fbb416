"""The figure of some images: behind `vcray score --show`, and for results in a notebook."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from PIL import Image

from vcray.api.pictures import ImageLike, one_or_several, picture_of
from vcray.complexity.drawing import Drawing, for_drawing, scales_of
from vcray.complexity.metrics import ALWAYS, leading_first, metric_names
from vcray.complexity.picking import along_percentiles
from vcray.complexity.reference import Reference
from vcray.complexity.scorer import Scorer, Values
from vcray.complexity.settings import ScoreSettings
from vcray.datasets.images.archives import ArchiveIndex
from vcray.datasets.images.entry import Entry
from vcray.datasets.images.finding import find_entries
from vcray.datasets.images.listing import Listing
from vcray.datasets.images.names import suffix
from vcray.datasets.images.reading import read_images
from vcray.errors import ImageError, UsageError, VcrayError
from vcray.pipelines.placement import check_device
from vcray.pipelines.score.scorers import load_networks, make_scorer
from vcray.reports.panels import FORMATS, encoded, figure_of, is_figure, panels_of, room_for_each
from vcray.settings import Device
from vcray.storage.report_files import check_replaceable
from vcray.storage.stores import PathLike, locate, store_of

if TYPE_CHECKING:
    import pyarrow as pa

_MOST_IMAGES = 24


class _Subject(NamedTuple):
    """An image to draw, and the scores that it has been given."""

    name: str
    image: Entry | ImageLike
    scores: Values


def show(
    images: ImageLike | Iterable[ImageLike],
    output: PathLike | None = None,
    *,
    device: Device = "auto",
    **settings: Any,
) -> Image.Image:
    """Draw each image, its map and its regions in a row. Notebooks display it.

    `output` is a .png or .jpg file. No file is replaced but an earlier such figure.
    Further keywords are the fields of `ScoreSettings`.
    """
    check_device(device)
    chosen = ScoreSettings.of(**settings)
    if target := None if output is None else locate(output):
        if suffix(target) not in FORMATS:
            raise UsageError(f"{target} should end in .png or .jpg.")
        check_replaceable(target, "figure", is_figure)
    listed = _listed(one_or_several(images), target)
    scorer = load_networks(make_scorer(chosen), device)
    figure = _figure(listed, scorer, scorer.reference)
    if target:
        store_of(target).write(target, encoded(figure, FORMATS[suffix(target)]))
    return figure


def image_png(image: ImageLike, scores: Values, scorer: Scorer) -> bytes | None:
    """The figure of an image, if it still has these scores."""
    with suppress(VcrayError, OSError, ValueError):  # Such as a PIL image that has been closed.
        subjects = [_Subject("image", image, scores)]
        return encoded(_figure(subjects, for_drawing(scorer), scorer.reference), "PNG")
    return None


def table_png(
    table: "pa.Table", find_scorer: Callable[[], Scorer], reference: Reference | None
) -> bytes | None:
    """The figure of the least complex, the median and the most complex image."""
    lead, *_ = leading_first(n for n in table.column_names if n in (*ALWAYS, *metric_names()))
    values = table[lead].to_numpy().astype(float)
    if "away" in table.column_names:
        values[table["away"].fill_null(False).to_numpy()] = np.nan
    order = np.argsort(values, kind="stable")[: np.isfinite(values).sum()]
    places = along_percentiles(len(order), 3, 1).values()
    rows = [table[order[at] : order[at] + 1].to_pylist()[0] for (at,) in places]
    with suppress(VcrayError, OSError):
        found = find_entries([row["source"] for row in rows], ArchiveIndex())
        subjects = [
            _Subject(r["image"], found[r["source"]], r) for r in rows if r["source"] in found
        ]
        return encoded(_figure(subjects, for_drawing(find_scorer()), reference), "PNG")
    return None


def _figure(
    subjects: Sequence[_Subject], scorer: Scorer, reference: Reference | None
) -> Image.Image:
    """Images that cannot be scored or have changed are left out, unless that is all of them."""
    rows, failure = [], VcrayError("Name at least one image.")
    for name, image, scores in subjects:
        try:
            picture = picture_of(_content(image), scorer.settings.profiles)
            drawing = Drawing.of(picture, scorer, room_for_each(len(subjects)))
        except ImageError as error:
            failure = ImageError(error.args[0], f"{name}: {error.args[1]}")
            continue
        if drawing.agrees_with(scores):
            drawing = replace(drawing, scores=scores | drawing.scores)
            rows.append(panels_of(name, drawing, scales_of(scorer), reference))
    if not rows:
        raise failure
    return figure_of(rows)


def _listed(images: Iterable[ImageLike], figure: str | None) -> list[_Subject]:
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
    return [
        _Subject(one.image if isinstance(one, Entry) else f"image {number}", one, {})
        for number, one in enumerate(first, 1)
    ]


def _content(image: Entry | ImageLike) -> ImageLike:
    if not isinstance(image, Entry):
        return image
    ((_, content),) = read_images([image])
    if isinstance(content, ImageError):
        raise content
    return content
