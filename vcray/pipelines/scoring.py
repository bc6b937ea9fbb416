"""From images to their scores, for the workers of a run and for `vcray.Scorer` alike."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice, repeat

from vcray.complexity.pixels import Picture
from vcray.complexity.scorer import Scorer, Values
from vcray.datasets.images.decoding import decode
from vcray.errors import ImageError
from vcray.system.threads import map_ahead

Image = bytes | Callable[[], Picture] | ImageError
"""A file's content, a function that gives the picture, or the reason that there is none."""


def score_images(
    images: Iterable[Image],
    scorer: Scorer,
    threads: int = 1,
    known: Iterable[Values] = repeat({}),
) -> Iterator[Values | ImageError]:
    """Each image's scores or failure, in order. What is `known` of one is not computed again."""
    pairs = zip(images, known, strict=False)
    batches = iter(lambda: list(islice(pairs, scorer.batch_size)), [])
    score = partial(_score_batch, scorer)
    room = threads * (4 if scorer.batch_size == 1 else 2)
    with _one_core_each(scorer):
        yield from chain.from_iterable(
            map(score, batches) if threads == 1 else map_ahead(score, batches, threads, room=room)
        )


def _score_batch(scorer: Scorer, batch: list[tuple[Image, Values]]) -> list[Values | ImageError]:
    measured = [_measure(scorer, image, known) for image, known in batch]
    scorer.finish([values for values in measured if not isinstance(values, ImageError)])
    return [
        new if isinstance(new, ImageError) else known | new
        for (_, known), new in zip(batch, measured, strict=True)
    ]


def _measure(scorer: Scorer, image: Image, known: Values) -> Values | ImageError:
    if isinstance(image, ImageError):
        return image
    try:
        picture = image() if callable(image) else decode(image, scorer.settings.profiles)
        return scorer.measure(picture, known)
    except ImageError as failure:
        return ImageError(*failure.args)  # Without the traceback, which holds the pixels.
    except MemoryError:
        return ImageError("too large", "there is not enough memory to segment it")


@contextmanager
def _one_core_each(scorer: Scorer) -> Iterator[None]:
    """While images are shared among the cores, the libraries must not spread each over them too."""
    if not scorer.metrics:
        yield
        return
    import cv2

    switches: list[tuple[Callable[[int], None], int]] = [(cv2.setNumThreads, cv2.getNumThreads())]
    if scorer.networks:
        import torch

        switches.append((torch.set_num_threads, torch.get_num_threads()))
    try:
        for set_threads, _ in switches:
            set_threads(1)
        yield
    finally:
        for set_threads, before in switches:
            set_threads(before)
