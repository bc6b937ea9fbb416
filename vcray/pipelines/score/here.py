"""Scoring in this process, with nothing stored. To start quickly, it loads no Ray or Arrow."""

import time
from collections.abc import Iterable, Iterator

from vcray.complexity.settings import ScoreSettings
from vcray.datasets.images.listing import Listing
from vcray.pipelines.score.rows import Row, score_in_threads
from vcray.pipelines.score.scorers import load_networks, make_scorer
from vcray.pipelines.score.summary import Summary
from vcray.pipelines.score.tally import Tally
from vcray.settings import Device
from vcray.storage.stores import PathLike


class ScoringHere:
    """Iterate once, for the rows as they come. `leave_out` is the location of a file."""

    def __init__(
        self,
        inputs: Iterable[PathLike],
        settings: ScoreSettings,
        device: Device,
        workers: int | None,
        leave_out: str | None = None,
    ) -> None:
        self._started, self._listing = time.monotonic(), Listing(inputs)
        self.entries = [entry for entry in self._listing if entry.file.location != leave_out]
        self.scorer = load_networks(make_scorer(settings), device)
        self._workers, self._tally = workers, Tally()

    def __iter__(self) -> Iterator[Row]:
        """In the order of the listing."""
        for row in score_in_threads(self.entries, self.scorer, self._workers):
            self._tally.add_row(row, self.scorer.columns)
            yield row

    @property
    def summary(self) -> Summary:
        """Of the rows so far."""
        seconds = time.monotonic() - self._started
        return Summary.of(self._tally, self._listing.passed_over, seconds, self.scorer.reference)
