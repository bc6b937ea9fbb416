"""A few test scenes with their pictures, for the report."""

import io
from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
from PIL import Image

from vcray.importance.arrays import Ints
from vcray.importance.scenes import Sentences

SAMPLES = 12
SCHEMA = pa.schema({"scene": pa.int64(), "sentences": pa.list_(pa.string()), "jpeg": pa.binary()})
_SIDE = 500

Pictures = Callable[[Ints], Iterable[Image.Image | None]]
"""The picture of each of some scenes, or None where the data set lacks it."""


def sample_scenes(sentences: Sentences, among: Ints, pictures: Pictures, seed: int) -> pa.Table:
    """Scenes picked at random, so the model has no say in which are shown."""
    picked = np.sort(np.random.default_rng(seed).permutation(among)[:SAMPLES])
    rows = [
        {
            "scene": number,
            "sentences": [sentences.text[n] for n in np.flatnonzero(sentences.scene == number)],
            "jpeg": picture and _jpeg(picture),
        }
        for number, picture in zip(picked, pictures(picked), strict=True)
    ]
    return pa.Table.from_pylist(rows, SCHEMA)


def _jpeg(picture: Image.Image) -> bytes:
    picture.thumbnail((_SIDE, _SIDE))
    picture.save(content := io.BytesIO(), "JPEG", quality=88)
    return content.getvalue()
