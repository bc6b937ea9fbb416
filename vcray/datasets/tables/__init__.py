"""Users' tables: Parquet, a folder of it, JSON Lines, xlsx, or CSV as spreadsheets save it."""

from collections.abc import Collection

from vcray.datasets.tables.columnar import read_columns, read_parts
from vcray.datasets.tables.delimited import read_csv
from vcray.datasets.tables.records import read_records
from vcray.datasets.tables.table import Table
from vcray.datasets.tables.workbooks import read_xlsx
from vcray.storage.stores import find
from vcray.wording import column_name

__all__ = ["Table", "column_name", "read_table"]


def read_table(location: str, wanted: Collection[str], *, by_position: bool = False) -> Table:
    """Read those of the wanted columns that the table has: at least one.

    Empty rows are left out, except from a sheet whose rows count `by_position`.
    """
    place, name = find(location), location.lower()
    if place.is_folder:
        return Table(location, read_parts(location, wanted))
    if name.endswith((".xlsx", ".xlsm", ".xls", ".ods")):
        return Table(location, read_xlsx(place, wanted, by_position))
    if name.endswith((".json", ".jsonl", ".ndjson")):
        return Table(location, read_records(place, wanted))
    read = read_columns if name.endswith((".parquet", ".pq", ".arrow")) else read_csv
    return Table(location, read(place, wanted))
