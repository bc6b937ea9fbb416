"""From images to rows of the scores table. This is all that a worker does, and it needs no Ray."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any

from vcray.complexity.scores import Scores, score_picture
from vcray.complexity.settings import ScoreSettings
from vcray.datasets.images.decoding import decode
from vcray.datasets.images.entry import Entry
from vcray.datasets.images.names import coco_id
from vcray.datasets.images.reading import Content, read_images
from vcray.errors import ImageError
from vcray.threads import cores, map_ahead

Row = dict[str, Any]

_NO_SCORES = dict.fromkeys(field.name for field in fields(Scores))


def score_row(entry: Entry, content: Content, settings: ScoreSettings) -> Row:
    """An image's row: its scores, or why it has none."""
    scores: Row = _NO_SCORES
    error = None
    try:
        if isinstance(content, ImageError):
            raise content
        scores = vars(score_picture(decode(content), settings))
    except ImageError as failure:
        error = str(failure)
    except MemoryError:
        error = str(ImageError("too large", "there is not enough memory to segment it"))
    name = {"source": entry.source, "image": entry.image, "image_id": coco_id(entry.image)}
    return {**name, **scores, "error": error, "size": entry.size, "version": entry.version}


def score_in_threads(
    entries: Iterable[Entry], settings: ScoreSettings, workers: int | None = None
) -> Iterator[Row]:
    """The rows of these images, in order, from every core of this machine."""
    return map_ahead(
        lambda read: score_row(*read, settings), read_images(entries), workers or cores()
    )
