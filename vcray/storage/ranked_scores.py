"""A finished score run, for those who rank its images. Only the columns in use are loaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from vcray.errors import MissingColumnError, VcrayError
from vcray.storage.catalog import tables_of
from vcray.storage.file import join
from vcray.storage.record import record_of
from vcray.storage.run_folder import RunFolder
from vcray.storage.sql import Database, database, quoted

_NOT_METRICS = {"image_id", "width", "height", "size"}
# Without the away rows whose name a present image has, or whose very file is now in another folder.
_UNLESS_REPLACED = """
    FROM stored WHERE away IS NOT true OR (
        image NOT IN (SELECT image FROM stored WHERE away IS NOT true)
        AND concat_ws('/', parse_filename(image), size, version) NOT IN (
            SELECT concat_ws('/', parse_filename(image), size, version)
            FROM stored WHERE away IS NOT true
        )
    )
"""


class Ranking(NamedTuple):
    """Scored images from the least to the most.

    Ties are in an order that the seed and the images' names decide, and not by folder. That is
    slow to work out, so it waits until some places are asked for.
    """

    values: NDArray[np.float64]
    images: str
    """A query for the `value`, `source` and `image` of each, in no order."""
    seed: int


class RankedScores:
    """The table `scores` of the run at `location`, with or without the images that are away."""

    def __init__(self, location: str, tables: Database, with_away: bool) -> None:
        self.location, self.ask, self.spool = location, tables.ask, tables.spool
        self.define = tables.define
        self.schema = self.ask("FROM stored LIMIT 0").schema
        self.away = 0
        """How many of the run's images were not there when it last ran."""
        if "away" in self.schema.names:
            self.away = self.ask("SELECT count(*) FROM stored WHERE away")[0][0].as_py()
        some = _UNLESS_REPLACED if with_away else "FROM stored WHERE away IS NOT true"
        tables.define("scores", some if self.away else "FROM stored")
        self._numeric = [
            field.name
            for field in self.schema
            if pa.types.is_integer(field.type) or pa.types.is_floating(field.type)
        ]
        self.metrics = [name for name in self._numeric if name not in _NOT_METRICS]

    def require_metric(self, metric: str) -> None:
        """Refuse a name that is not that of a column of numbers."""
        if metric.lower() not in map(str.lower, self._numeric):
            has = ", ".join(self.metrics)
            raise MissingColumnError(f"The run has no metric {metric}. It has {has}.", metric)

    def rank(self, metric: str, where: str = "true", seed: int = 0) -> Ranking:
        """The images that have this metric and meet the condition."""
        self.require_metric(metric)
        value = f"{quoted(metric)}::DOUBLE"
        images = (
            f"SELECT {value} AS value, source, image FROM (FROM scores WHERE {where}\n) "
            f"WHERE error IS NULL AND isfinite({value})"
        )
        values = self.ask(f"SELECT value FROM ({images})")["value"]
        return Ranking(np.sort(values.to_numpy()), images, seed)

    def rows(self, ranking: Ranking, places: NDArray[np.intp]) -> pa.Table:
        """The whole rows of the images at these places, in this order."""
        values = ranking.values[places]
        ties = places - np.searchsorted(ranking.values, values) + 1
        self.define("wanted", pa.table({"value": values, "tie": ties, "place": range(len(ties))}))
        # Sorting holds every tie in memory, so a hash stands in for each long path.
        keyed = f"""
            SELECT value, source, hash(source) AS key,
                md5_number_lower('{ranking.seed:d} ' || image) AS lot
            FROM ({ranking.images}) WHERE value IN (SELECT value FROM wanted)
        """
        chosen = self.ask(f"""
            SELECT value, key, place FROM wanted JOIN (
                SELECT value, key, row_number() OVER (PARTITION BY value ORDER BY lot, key) AS tie
                FROM ({keyed})
            ) USING (value, tie)
        """)
        self.define("chosen", chosen)
        found = self.ask(
            f"SELECT source FROM ({keyed}) JOIN chosen USING (value, key) ORDER BY place"
        )
        return self.rows_of(found["source"])

    def rows_of(self, sources: pa.ChunkedArray) -> pa.Table:
        """The whole rows of these images, in this order."""
        self.define("wanted", pa.table({"source": sources, "place": np.arange(len(sources))}))
        return self.ask(
            "SELECT scores.* FROM scores JOIN wanted USING (source) ORDER BY wanted.place"
        )


@contextmanager
def ranked_scores(location: str, *, with_away: bool = True) -> Iterator[RankedScores]:
    """Open a score run, or that of a study."""
    if record_of(location).kind == "study":
        location = join(location, "scores")
    record = RunFolder(location).finished_record("score")
    if not (tables := tables_of(location, record)):
        raise VcrayError(f"{location} has lost its table. Run its command again.")
    with database({"stored": tables["scores"]}) as opened:
        yield RankedScores(location, opened, with_away)
