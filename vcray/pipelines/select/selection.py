"""What was picked, from what, and how."""

from dataclasses import dataclass, field

import pyarrow as pa

from vcray.pipelines.select.settings import SelectSettings


@dataclass(frozen=True)
class Selection:
    """The picked images' rows of the scores table, and a line on how they were picked."""

    table: pa.Table = field(repr=False)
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

    @property
    def sources(self) -> list[str]:
        """Each image's path or URI."""
        return list(self.table["source"].to_pylist())

    def as_list(self) -> str:
        """The sources, one a line. A line break within a name is written as an escape."""
        return "".join(s.replace("\n", r"\n").replace("\r", r"\r") + "\n" for s in self.sources)
