"""What was picked from one file."""

from typing import NamedTuple

import pyarrow as pa

from vcray.datasets.columns import free_names
from vcray.storage.file import File


class Picks(NamedTuple):
    """A shard or a zip, and a row for each picked image in it."""

    file: File
    rows: pa.Table
    """With the image's `key` in the file, the `sample` that it is part of, and its `scores`."""

    def samples(self) -> dict[str, int]:
        """The place of each sample's first row."""
        places: dict[str, int] = {}
        for place, sample in enumerate(self.rows["sample"].to_pylist()):
            places.setdefault(sample, place)
        return places

    @property
    def scores(self) -> pa.Table:
        """The columns to add."""
        return pa.Table.from_struct_array(self.rows["scores"])


def with_scores(table: pa.Table, scores: pa.Table) -> pa.Table:
    """The user's columns as they are, and then vcray's."""
    for ours, name in free_names(scores.column_names, table.column_names).items():
        table = table.append_column(name, scores[ours])
    return table
