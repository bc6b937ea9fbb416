"""Scoring as a step of the user's own pipeline."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Any

import pyarrow as pa

from vcray.api.batches import as_columns, cells_of, with_columns
from vcray.api.pictures import picture_of
from vcray.complexity.pixels import Picture
from vcray.complexity.settings import Profiles, ScoreSettings
from vcray.datasets.images.reading import read_image
from vcray.errors import ImageError, UsageError
from vcray.pipelines.placement import Placement
from vcray.pipelines.score.scorers import load_networks, make_scorer, networks_of
from vcray.pipelines.scoring import Image, score_images
from vcray.settings import Device
from vcray.storage.scores import schema_with
from vcray.storage.stores import locate
from vcray.system.threads import map_ahead
from vcray.version import __version__

_READERS = 8


class Scorer:
    """Adds scores to a batch: a dict of columns, an Arrow table, a data frame or a list of rows.

        ray_dataset.map_batches(vcray.Scorer)
        hugging_face_dataset.map(vcray.Scorer(), batched=True, num_proc=2)
        DataLoader(images, batch_size=32, num_workers=2, collate_fn=vcray.Scorer())

    `column` holds the images, in any form that `score_image` takes. A bad one gets an `error`.
    A call uses one core, unless `workers` gives it more. Further keywords are the fields of
    `ScoreSettings`, such as `only="perceived"`.
    """

    def __init__(
        self, column: str = "image", *, workers: int = 1, device: Device = "auto", **settings: Any
    ) -> None:
        if not isinstance(column, str):
            raise UsageError("Scorer takes the name of a column. Call Scorer()(batch) to score.")
        Placement.of(device=device, workers=workers)
        self.column, self._workers, self._device = column, workers, device
        self._scorer = make_scorer(ScoreSettings.of(**settings))
        networks_of(self._scorer)  # A missing extra is named here, and not in each worker.
        self._version = __version__  # Hugging Face caches results by a hash of this object.

    def __call__(self, batch: Any) -> Any:
        """The batch with the scores as new columns, which are null where `error` is not."""
        batch = as_columns(batch, self.column)
        scorer = load_networks(self._scorer, self._device)
        prepare = partial(_image_in, profiles=scorer.settings.profiles)
        images = map_ahead(prepare, cells_of(batch, self.column), _READERS, room=2 * _READERS)
        rows = [
            {"error": str(scores)} if isinstance(scores, ImageError) else scores
            for scores in score_images(images, scorer, self._workers)
        ]
        stored = schema_with(scorer.settings.computed)
        names = ["width", "height", *scorer.columns, *["grey"] * scorer.counts_regions, "error"]
        return with_columns(batch, pa.Table.from_pylist(rows, pa.schema(map(stored.field, names))))


def _image_in(cell: Any, profiles: Profiles) -> Image:
    """A file is read here, ahead of its turn. Decoding is left to the cores that score."""
    if isinstance(cell, Mapping) and cell.keys() & {"bytes", "path"}:
        cell = cell["bytes"] if isinstance(cell.get("bytes"), bytes) else cell.get("path")
    if cell is None or isinstance(cell, float):  # pandas has NaN for what is missing.
        return ImageError("empty", "the row holds no image")
    if not isinstance(cell, str | os.PathLike):
        return partial(_picture_in, cell, profiles)
    try:
        return read_image(locate(cell))
    except ImageError as failure:
        return failure
    except (OSError, ValueError) as error:
        return ImageError("unreadable", error)


def _picture_in(cell: Any, profiles: Profiles) -> Picture:
    try:
        return picture_of(cell, profiles)
    except UsageError as error:
        raise ImageError("not an image", error) from None
    except (OSError, SyntaxError, ValueError) as error:  # Pillow decodes only now.
        raise ImageError("damaged", error) from None
