"""Lets a result find its images again, should a notebook ask for its figure."""

import threading
import weakref
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vcray.complexity.scorer import Scorer, Values
from vcray.complexity.scores import Scores

if TYPE_CHECKING:
    from vcray.api.pictures import ImageLike
    from vcray.pipelines.score.result import ScoreResult

_MOST_PIXELS, _FEWEST_PIXELS = 64_000_000, 250_000


def showing_image(scores: Scores, image: "ImageLike", values: Values, scorer: Scorer) -> Scores:
    """A located file is read again. An image in memory is held until many more have come."""
    if isinstance(image, str):
        held = _Held(image)
    else:
        _latest.add(held := _Held(image), max(scores.width * scores.height, _FEWEST_PIXELS))

    def draw() -> bytes | None:
        from vcray.api.showing import image_png

        return None if held.image is None else image_png(held.image, values, scorer)

    return scores.shown_as(draw)


def showing_table(result: "ScoreResult", find_scorer: Callable[[], Scorer]) -> "ScoreResult":
    """The images are found by the table's `source`. A large run is shown as text alone."""
    rows, summary = result.rows, result.summary

    def draw() -> bytes | None:
        from vcray.api.showing import table_png

        return None if isinstance(rows, str) else table_png(rows, find_scorer, summary.reference)

    return result.shown_as(draw)


@dataclass
class _Held:
    image: "ImageLike | None"


class _Latest:
    """Makes older results let go, so that a long list of results does not fill the memory."""

    def __init__(self) -> None:
        self._queue: deque[tuple[weakref.ref[_Held], int]] = deque()
        self._pixels, self._lock = 0, threading.Lock()

    def add(self, held: _Held, pixels: int) -> None:
        with self._lock:
            self._pixels += pixels
            while self._queue and self._pixels > _MOST_PIXELS:
                oldest, freed = self._queue.popleft()
                self._pixels -= freed
                if alive := oldest():
                    alive.image = None
            self._queue.append((weakref.ref(held), pixels))


_latest = _Latest()
