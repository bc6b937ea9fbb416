"""What was picked, from what, and how."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa

from vcray.pipelines.select.settings import SelectSettings
from vcray.storage.spool import Spool


@dataclass(frozen=True)
class Selection:
    """The picked images' rows of the scores table, and a line on how they were picked."""

    rows: Spool = field(repr=False)
    summary: str
    run: str = field(repr=False)
    settings: SelectSettings = field(repr=False)
    """With the metric that was picked by, if there was one."""
    metrics: list[str] = field(repr=False)
    """The run's metrics, less those for which a column of the user's table was taken."""
    pool: int = field(repr=False)
    """How many images there were to pick from."""
    sizes: dict[str, int] = field(repr=False)
    balance: pa.Table | None = field(default=None, repr=False)
    """For matched sets, a row for each column and set."""

    @cached_property
    def table(self) -> pa.Table:
        """All the rows, in memory."""
        return self.rows.reader().read_all()

    @property
    def sources(self) -> list[str]:
        """Each image's path or URI."""
        return list(self.table["source"].to_pylist())

    def lines(self) -> Iterator[str]:
        """The sources, one a line, many lines at a time. A line break in a name is an escape."""
        for table in self.rows:
            sources = table["source"].to_pylist()
            yield "".join(s.replace("\n", r"\n").replace("\r", r"\r") + "\n" for s in sources)
