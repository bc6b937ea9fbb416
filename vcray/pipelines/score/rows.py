"""From images to rows of the scores table. This is all that a worker does, and it needs no Ray."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any

from vcray.complexity.metrics import ALWAYS
from vcray.complexity.scorer import Scorer, Values
from vcray.datasets.images.entry import Entry
from vcray.datasets.images.names import coco_id
from vcray.datasets.images.reading import Content, read_images
from vcray.errors import ImageError
from vcray.pipelines.scoring import score_images
from vcray.system.threads import cores

Row = dict[str, Any]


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
    waiting: deque[Entry] = deque()

    def images() -> Iterator[Content]:
        for entry, content in contents:
            waiting.append(entry)
            yield content

    for scores in score_images(images(), scorer, threads, known):
        yield make_row(waiting.popleft(), scorer, scores)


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
