"""The pool of training images: how much there is of each kind, and making it on every core."""

import multiprocessing
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from network.sources import Array, Sources
from network.synthetic import pictures
from network.synthetic.canvas import Canvas, Chance
from network.synthetic.layouts import Layouts
from vcray.complexity.learned.small import squeezed
from vcray.complexity.metrics.clutter import clutter_features
from vcray.complexity.pixels import Pixels
from vcray.system.threads import cores

Maker = Callable[[Chance, Sources], Canvas]
_CHUNK = 250
_sources: Sources  # Set before the workers fork, so that they share it.


class Pool(NamedTuple):
    """Images as the two networks take them, with what else the teacher needs of each."""

    images: Array
    clutter: Array
    characters: Array
    kinds: Array
    """An image that was made from a rated one has the name of its category."""

    @classmethod
    def of(cls, canvases: Iterator[tuple[str, Canvas]]) -> "Pool":
        """From each image's kind and canvas."""
        rows = [
            (squeezed(c.rgb), clutter_features(Pixels(_halved(c.rgb), 0)), c.characters, kind)
            for kind, c in canvases
        ]
        return cls._make(map(np.array, zip(*rows, strict=True)))


def make_pool(sources: Sources, count: int, seed: int) -> Pool:
    """The same images for the same seed, on any number of cores."""
    global _sources
    _sources = sources
    cv2.setNumThreads(0)
    first = _make_chunk(min(count, 4), (seed, 0))  # The workers inherit what this compiles.
    pool = Pool._make(np.empty((count, *column.shape[1:]), column.dtype) for column in first)
    pool = pool._replace(kinds=np.empty(count, "U16"))
    starts = range(0, count, _CHUNK)
    with threadpool_limits(1), multiprocessing.get_context("fork").Pool(cores()) as workers:
        chunks = workers.imap(partial(_make_chunk, min(count, _CHUNK)), [(seed, s) for s in starts])
        for start, chunk in zip(starts, chunks, strict=True):
            for column, values in zip(pool, chunk, strict=True):
                column[start : start + _CHUNK] = values[: count - start]
    return pool


def draw(sources: Sources, chance: Chance, count: int) -> Iterator[tuple[str, Canvas]]:
    """Made-up images, each with its kind."""
    kinds, shares, makers = zip(*_recipe(sources), strict=True)
    for at in chance.choice(len(kinds), count, p=np.divide(shares, sum(shares))):
        yield kinds[at], makers[at](chance, sources)


def _recipe(sources: Sources) -> list[tuple[str, float, Maker]]:
    def from_real(vary: Callable[[Chance, Array], Canvas], images: list[Array]) -> Maker:
        return lambda chance, _: vary(chance, chance.pick(images))

    def outlined(chance: Chance, drawing: Array) -> Canvas:
        return pictures.reshaped(chance, pictures.outline(drawing))

    def traced_thing(chance: Chance, sources: Sources) -> Canvas:
        return pictures.traced(chance, pictures.thing(chance, sources).rgb)

    layouts, savoias = Layouts(), {"Scenes": 5, "Objects": 5, "Interior Design": 3, "Art": 8}
    return [
        ("photograph", 16, from_real(pictures.varied, sources.photographs)),
        *((name, n, from_real(pictures.varied, sources.of(name))) for name, n in savoias.items()),
        ("Suprematism", 2, from_real(pictures.varied, sources.of("Suprematism"))),
        ("geons", 0.5, from_real(pictures.reshaped, sources.of("geons"))),
        ("novel_objects", 2, from_real(pictures.reshaped, sources.of("novel_objects"))),
        ("multipic", 6, from_real(pictures.reshaped, sources.of("multipic"))),
        ("multipic", 4, from_real(outlined, sources.of("multipic"))),
        ("multipic", 1.5, from_real(pictures.traced, sources.of("multipic"))),
        ("patterns", 3, from_real(pictures.varied, sources.of("patterns"))),
        ("patterns", 1, from_real(pictures.reshaped, sources.of("patterns"))),
        ("tracing", 1, from_real(pictures.traced, sources.photographs)),
        ("tracing", 3, traced_thing),
        ("thing", 5, pictures.thing),
        ("scene", 4, pictures.scene),
        ("collage", 4, pictures.collage),
        ("shapes", 6, pictures.shapes),
        ("texture", 1, pictures.texture),
        ("blank", 1, pictures.blank),
        ("advertisement", 9, layouts.advertisement),
        ("figure", 4, layouts.figure),
        ("infographic", 4, layouts.infographic),
        ("page", 5, layouts.page),
    ]


def _make_chunk(count: int, seed: tuple[int, int]) -> Pool:
    return Pool.of(draw(_sources, Chance(np.random.PCG64(seed)), count))


def _halved(rgb: Array) -> Array:
    """A screen's worth of pixels would take most of the time, and `clutter` needs 448 a side."""
    if max(rgb.shape) < 1000:
        return rgb
    return cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
