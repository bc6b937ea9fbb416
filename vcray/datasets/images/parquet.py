"""Parquet tables with a column of images: Hugging Face's struct of bytes and path, or bytes."""

from collections.abc import Callable, Iterator
from typing import BinaryIO

import pyarrow as pa

from vcray.datasets.images.entry import Entry, Member
from vcray.datasets.images.names import kind_of
from vcray.storage.parquet import ParquetFile

_BUFFER_BYTES, _ROWS_AT_ONCE = 1 << 20, 16


def members(archive: BinaryIO) -> Iterator[Member]:
    """The rows, without reading their images. A row's size is its row group's mean."""
    table = ParquetFile(archive)
    leaves = [table.schema.column(i).path for i in range(len(table.schema))]
    column = _image_column(table.schema_arrow)
    if column is None:
        return
    paths = column.removesuffix(".bytes") + ".path"
    naming = [leaf for leaf in (paths, "file_name", "filename", "image_id") if leaf in leaves]
    number = 0
    for group in range(table.num_row_groups):
        layout = table.metadata.row_group(group)
        names = _names(table, group, naming)
        size = layout.column(leaves.index(column)).total_uncompressed_size // max(1, len(names))
        for row, name in enumerate(names):
            yield Member(str(number), name or str(number), size, row, column, stream=group)
            number += 1


def reader(archive: BinaryIO) -> Callable[[Entry], bytes]:
    """A function that reads rows, in order, holding only a few at a time."""
    table = ParquetFile(archive, buffer_size=_BUFFER_BYTES)
    group, cells = -1, enumerate[pa.Scalar](())

    def read(entry: Entry) -> bytes:
        nonlocal group, cells
        if entry.stream != group:
            group = entry.stream
            batches = table.iter_batches(_ROWS_AT_ONCE, [group], [entry.detail])
            cells = enumerate(cell for batch in batches for cell in pa.table(batch).flatten()[0])
        for row, cell in cells:
            if row == entry.offset:
                if not cell.is_valid:
                    raise ValueError("the row holds no image bytes")
                return bytes(cell.as_py())
        raise ValueError("the table breaks off before this row")

    return read


def _names(table: ParquetFile, group: int, leaves: list[str]) -> list[str]:
    """From the first of these columns that has a value. An id is written as COCO's names are."""
    names = [""] * table.metadata.row_group(group).num_rows
    for leaf in leaves:
        if not all(names):
            values = table.read_row_group(group, [leaf]).flatten()[0].to_pylist()
            texts = ("" if value is None else str(value) for value in values)
            if leaf == "image_id":
                texts = (_as_id(text) for text in texts)
            names = [name or text for name, text in zip(names, texts, strict=True)]
    return names


def _as_id(text: str) -> str:
    digits = text.removesuffix(".0")  # As pandas stores a column with gaps.
    return digits.zfill(12) if digits.isdecimal() else text


def _image_column(schema: pa.Schema) -> str | None:
    """The path to the leaf that holds the images."""
    found = {}
    for field in schema:
        if pa.types.is_struct(field.type) and field.type.get_field_index("bytes") >= 0:
            found[field.name] = f"{field.name}.bytes"
        elif field.type in (pa.binary(), pa.large_binary(), pa.binary_view()) and (
            kind_of(f"column.{field.name}") == "image"
            or field.name.lower().startswith(("image", "img"))
        ):
            found[field.name] = field.name
    if len(found) > 1 and "image" not in found:
        raise ValueError(f"it has several image columns ({', '.join(found)}): name one `image`")
    return found.get("image") or next(iter(found.values()), None)
