"""A few test scenes, drawn from the clip art, for the report."""

import io
from collections.abc import Callable

import numpy as np
import pyarrow as pa
from PIL import Image, ImageOps

from vcray.importance.arrays import Ints
from vcray.importance.clip_art import BACKGROUND, CANVAS, PIECES
from vcray.importance.objects import CATEGORIES
from vcray.importance.scenes import Scenes, Sentences

SAMPLES = 12
SCHEMA = pa.schema({"scene": pa.int64(), "sentences": pa.list_(pa.string()), "jpeg": pa.binary()})

Art = Callable[[str], Image.Image | None]
"""The RGBA picture in a file of clip art, or None if there is no such file."""


def sample_scenes(
    scenes: Scenes, sentences: Sentences, among: Ints, art: Art, seed: int
) -> pa.Table:
    """Scenes picked at random, so the model has no say in which are shown."""
    picked = np.sort(np.random.default_rng(seed).permutation(among)[:SAMPLES])
    rows = [
        {
            "scene": number,
            "sentences": [sentences.text[n] for n in np.flatnonzero(sentences.scene == number)],
            "jpeg": _jpeg(draw(scenes.take(np.array([number])), art)),
        }
        for number in picked
    ]
    return pa.Table.from_pylist(rows, SCHEMA)


def draw(scene: Scenes, art: Art) -> Image.Image | None:
    """One scene: the sky first, and then from far to near. None if a piece is missing."""
    if not (background := art(BACKGROUND)):
        return None
    canvas = background.convert("RGB").resize(CANVAS)
    for n in np.lexsort((scene.category, -scene.depth, scene.category != CATEGORIES.index("sky"))):
        if not (piece := art(PIECES[scene.piece[n]].png)):
            return None
        piece = piece.resize((round(scene.width[n]), round(scene.height[n])))
        piece = ImageOps.mirror(piece) if scene.flip[n] else piece
        corner = round(scene.x[n] - piece.width / 2), round(scene.y[n] - piece.height / 2)
        canvas.paste(piece, corner, piece)
    return canvas


def _jpeg(picture: Image.Image | None) -> bytes | None:
    if not picture:
        return None
    picture.save(content := io.BytesIO(), "JPEG", quality=88)
    return content.getvalue()
