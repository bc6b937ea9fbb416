"""From images to rows of the scores table. This is all that a worker does, and it needs no Ray."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice, repeat
from typing import Any

from vcray.complexity.metrics import ALWAYS
from vcray.complexity.scorer import Scorer, Values
from vcray.datasets.images.decoding import decode
from vcray.datasets.images.entry import Entry
from vcray.datasets.images.names import coco_id
from vcray.datasets.images.reading import Content, read_images
from vcray.errors import ImageError
from vcray.pipelines.score.scorers import one_core_each
from vcray.threads import cores, map_ahead

Row = dict[str, Any]
_Read = tuple[tuple[Entry, Content], Values]


def score_in_threads(
    entries: Iterable[Entry], scorer: Scorer, workers: int | None = None
) -> Iterator[Row]:
    """The rows of these images, in order, from every core of this machine."""
    return score_contents(read_images(entries), scorer, workers or cores())


def score_contents(
    contents: Iterable[tuple[Entry, Content]],
    scorer: Scorer,
    threads: int,
    known: Iterable[Values] = repeat({}),
) -> Iterator[Row]:
    """The rows in order. The scores that are `known` of each image are not computed again."""
    reads = zip(contents, known, strict=False)
    batches = iter(lambda: list(islice(reads, scorer.batch_size)), [])
    score = partial(_score_batch, scorer)
    room = threads * (4 if scorer.batch_size == 1 else 2)
    with one_core_each(scorer):
        yield from chain.from_iterable(
            map(score, batches) if threads == 1 else map_ahead(score, batches, threads, room=room)
        )


def make_row(entry: Entry, scorer: Scorer, scores: Values | ImageError) -> Row:
    """An image's row: its scores, or why it has none."""
    row = {
        "source": entry.source,
        "image": entry.image,
        "image_id": coco_id(entry.image),
        **dict.fromkeys(["width", "height", *ALWAYS * scorer.counts_regions, "error"]),
        "size": entry.size,
        "version": entry.version,
        "away": False,
        **dict.fromkeys([*["grey"] * scorer.counts_regions, *scorer.metrics]),
    }
    return row | ({"error": str(scores)} if isinstance(scores, ImageError) else scores)


def _score_batch(scorer: Scorer, reads: list[_Read]) -> list[Row]:
    measured = [_measure(scorer, content, known) for (_, content), known in reads]
    scorer.finish([values for values in measured if not isinstance(values, ImageError)])
    return [
        make_row(entry, scorer, new if isinstance(new, ImageError) else known | new)
        for ((entry, _), known), new in zip(reads, measured, strict=True)
    ]


def _measure(scorer: Scorer, content: Content, known: Values) -> Values | ImageError:
    if isinstance(content, ImageError):
        return content
    try:
        return scorer.measure(decode(content, scorer.settings.profiles), known)
    except ImageError as failure:
        return ImageError(*failure.args)  # Without the traceback, which holds the pixels.
    except MemoryError:
        return ImageError("too large", "there is not enough memory to segment it")
