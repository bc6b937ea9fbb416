"""Parquet and Arrow: one file, or a folder of them such as a run's."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

import pyarrow as pa

from vcray.datasets.images import arrow
from vcray.datasets.images.archives import format_of, open_archive
from vcray.datasets.images.names import kind_of
from vcray.datasets.images.table_rows import NAMING_COLUMNS, image_columns
from vcray.datasets.tables.headers import places_of
from vcray.errors import VcrayError
from vcray.storage.catalog import parquet_files
from vcray.storage.file import File
from vcray.storage.parquet import DAMAGE, ParquetFile
from vcray.storage.record import RECORD
from vcray.storage.run_folder import RunFolder
from vcray.storage.stores import store_of
from vcray.wording import column_name


def read_columns(file: File, wanted: Collection[str]) -> pa.Table:
    """Only the wanted columns. Where the rows hold images, `image` has their names in a run."""
    kind = "arrow" if file.name.lower().endswith(".arrow") else "parquet"
    with open_table(file, kind) as (schema, read):
        titles, names = schema.names, {}
        if "image" in wanted and _is_named_by_its_images(schema):
            titles = [*(title for title in titles if column_name(title) != "image"), "image"]
            names["image"] = _image_names(file, kind)
        places = places_of(file.location, titles, wanted)
        stored = {name: titles[at] for name, at in places.items() if name not in names}
        return pa.table(dict(zip(stored, read([*stored.values()]).columns, strict=True)) | names)


def read_parts(folder: str, wanted: Collection[str]) -> pa.Table:
    """The folder's files as one table. A run must have finished."""
    files = store_of(folder).children(folder)
    is_run = any(file.name == RECORD for file in files)
    record = RunFolder(folder).finished_record() if is_run else None
    files = parquet_files(files, record) or [it for it in files if kind_of(it.name) == "arrow"]
    if not (parts := [read_columns(file, wanted) for file in files]):
        raise VcrayError(f"{folder} holds no Parquet files. Name a run's folder, or a table.")
    try:
        return pa.concat_tables(parts, promote_options="permissive")
    except pa.ArrowException as error:
        raise VcrayError(f"The files in {folder} are not one table: {error}") from error


@contextmanager
def open_table(
    file: File, kind: str
) -> Iterator[tuple[pa.Schema, Callable[[list[str]], pa.Table]]]:
    """Its schema, and a function that reads columns. Damage is an expected error."""

    def read_arrow(titles: list[str]) -> pa.Table:
        # A selected column would keep all of its batch in memory, images too. `take` copies it.
        batches = arrow.open_batches(stream)
        copies = (rows.select(titles).take(pa.arange(0, len(rows))) for rows in batches)
        return pa.Table.from_batches(copies, pa.schema(map(batches.schema.field, titles)))

    with open_archive(file, kind == "arrow") as stream:
        try:
            if kind == "arrow":
                yield arrow.open_batches(stream).schema, read_arrow
            else:
                yield (parquet := ParquetFile(stream)).schema_arrow, parquet.read
        except DAMAGE as error:
            raise VcrayError(f"{file.location} is damaged, or is not {kind.title()}.") from error


def _is_named_by_its_images(schema: pa.Schema) -> bool:
    """Whether each row has one image, and no other column to go by."""
    columns = [column.name for column in image_columns(schema) if column.is_alone]
    others = {*map(column_name, schema.names)} & {"image", *NAMING_COLUMNS}
    return columns == ["image"] or bool(columns and not others)


def _image_names(file: File, kind: str) -> pa.Array:
    """A row's number follows the file's name, so that it passes for no id."""
    with open_archive(file, kind == "arrow") as stream:
        members = list(format_of(kind).members(stream))
    names = (f"{file.name}/{it.name}" if it.name == it.key else it.name for it in members)
    return pa.array(names, pa.large_string())
