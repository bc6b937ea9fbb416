"""Parquet: one file, or a folder of them such as a run's."""

from collections.abc import Collection

import pyarrow as pa

from vcray.datasets.tables.headers import places_of
from vcray.errors import VcrayError
from vcray.storage.catalog import parquet_files
from vcray.storage.file import File
from vcray.storage.parquet import ParquetFile
from vcray.storage.record import RECORD
from vcray.storage.run_folder import RunFolder
from vcray.storage.stores import store_of


def read_parquet(file: File, wanted: Collection[str]) -> pa.Table:
    """Only the wanted columns are read."""
    with store_of(file.location).open_file(file, streaming=False) as stream:
        try:
            parquet = ParquetFile(stream)
            titles = parquet.schema_arrow.names
            places = places_of(file.location, titles, wanted)
            return parquet.read([titles[at] for at in places.values()]).rename_columns(list(places))
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise VcrayError(f"{file.location} is damaged, or is not Parquet.") from error


def read_parts(folder: str, wanted: Collection[str]) -> pa.Table:
    """The folder's files as one table. A run must have finished."""
    files = store_of(folder).children(folder)
    is_run = any(file.name == RECORD for file in files)
    record = RunFolder(folder).finished_record() if is_run else None
    if not (parts := [read_parquet(file, wanted) for file in parquet_files(files, record)]):
        raise VcrayError(f"{folder} holds no Parquet files. Name a run's folder, or a table.")
    try:
        return pa.concat_tables(parts, promote_options="permissive")
    except pa.ArrowException as error:
        raise VcrayError(f"The files in {folder} are not one table: {error}") from error
