"""From images to rows of the scores table. This needs no Ray."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import repeat, tee
from typing import Any

from vcray.complexity.metrics import ALWAYS
from vcray.complexity.scorer import Scorer, Values
from vcray.datasets.images.entry import Entry, digest_of
from vcray.datasets.images.names import coco_id
from vcray.datasets.images.reading import Content, read_images
from vcray.errors import ImageError
from vcray.pipelines.scoring import score_images
from vcray.system.threads import cores

Row = dict[str, Any]

_NO_SCORES = {"image_id", "size", "version", "away", "outdated"}
_NOT_DECODED = ImageError("not decoded", "all its scores are known")


def score_in_threads(
    entries: Iterable[Entry], scorer: Scorer, workers: int | None = None
) -> Iterator[Row]:
    """The rows of these images, in order, from every core of this machine."""
    return score_contents(read_images(entries), scorer, workers or cores())


def score_contents(
    contents: Iterable[tuple[Entry, Content]],
    scorer: Scorer,
    threads: int,
    stored: Iterable[Row | None] = repeat(None),
) -> Iterator[Row]:
    """The rows in order. The scores of a `stored` row that still holds are not computed again."""
    waiting: deque[tuple[Row, Values | None]] = deque()
    wanted = {"width", "height", *scorer.columns}

    def images() -> Iterator[tuple[Content, Values]]:
        for (entry, content), old in zip(contents, stored, strict=False):
            row = make_row(entry, scorer)
            row["digest"] = digest_of(content) if isinstance(content, bytes) else None
            known = _known(row, old)
            is_complete = known.keys() >= wanted
            waiting.append((row, known if is_complete else None))
            yield _NOT_DECODED if is_complete else content, known

    ones, others = tee(images())
    for scores in score_images((i for i, _ in ones), scorer, threads, (k for _, k in others)):
        row, known = waiting.popleft()
        yield row | (
            known or ({"error": str(scores)} if isinstance(scores, ImageError) else scores)
        )


def is_unchanged(row: Row, stored: Row) -> bool:
    """Whether the listing has the image as it was."""
    return (row["size"], row["version"]) == (stored["size"], stored["version"])


def _known(row: Row, stored: Row | None) -> Values:
    if not stored or stored["error"] or stored["outdated"]:
        return {}
    if not (is_unchanged(row, stored) or (row["digest"] and row["digest"] == stored["digest"])):
        return {}
    return {n: value for n, value in stored.items() if n not in _NO_SCORES and value is not None}


def make_row(entry: Entry, scorer: Scorer, error: ImageError | None = None) -> Row:
    """An image's row, without scores."""
    return {
        "source": entry.source,
        "image": entry.image,
        "image_id": coco_id(entry.image),
        **dict.fromkeys(["width", "height", *ALWAYS * scorer.counts_regions]),
        "error": error and str(error),
        "size": entry.size,
        "version": entry.version,
        "away": False,
        **dict.fromkeys([*["grey"] * scorer.counts_regions, "digest", *scorer.metrics]),
    }
