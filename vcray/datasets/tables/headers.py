"""Which row is a table's header, and where the wanted columns are in it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import pyarrow as pa

from vcray.errors import VcrayError
from vcray.wording import column_name

Row = list[str]

ROWS_BEFORE_HEADER = 20


class Header(NamedTuple):
    """A row of titles, its number from 0, and the place of each wanted column that it has."""

    titles: Row
    number: int
    places: dict[str, int]

    def is_data(self, row: Row) -> bool:
        """Neither empty, nor the header again, as where two files were joined."""
        return bool("".join(row).strip()) and row != self.titles

    def columns(self, rows: Iterable[Row]) -> pa.Table:
        """The wanted cells of these rows."""
        columns: dict[str, Row] = {name: [] for name in self.places}
        for row in rows:
            for name, at in self.places.items():
                columns[name].append(row[at] if at < len(row) else "")
        return pa.table(columns, pa.schema(dict.fromkeys(columns, pa.large_string())))


def find_header[Choice](
    location: str, choices: Mapping[Choice, Iterable[Row]], wanted: Collection[str]
) -> tuple[Choice, Header]:
    """The first of the early rows that name most columns, in any sheet or under any delimiter."""
    early = [
        (choice, number, row)
        for choice, rows in choices.items()
        for number, row in enumerate(islice(rows, ROWS_BEFORE_HEADER))
    ]
    if not early:
        raise no_column(location, wanted)
    choice, number, row = max(early, key=lambda e: len({*map(column_name, e[2])} & {*wanted}))
    return choice, Header(row, number, places_of(location, row, wanted))


def places_of(location: str, titles: Sequence[str], wanted: Collection[str]) -> dict[str, int]:
    """Where the wanted columns are among these. There must be one."""
    names = [column_name(title) for title in titles]
    for name in wanted:
        if names.count(name) > 1:
            raise VcrayError(f"{location} has two columns named {name}. Remove one.")
    if not (places := {name: at for at, name in enumerate(names) if name in wanted}):
        raise no_column(location, wanted)
    return places


def no_column(location: str, names: Collection[str]) -> VcrayError:
    """The error for a table that has none of these."""
    return VcrayError(
        f"{location} has no column named {' or '.join(names)}. "
        "A table is Parquet, JSON Lines, or CSV or xlsx with a header row."
    )
