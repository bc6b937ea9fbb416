"""The images in the rows of a table: Hugging Face's structs of bytes and path, bytes, or lists."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from vcray.datasets.images.entry import Member
from vcray.datasets.images.names import kind_by_suffix, kind_of

NAMING_COLUMNS = ("file_name", "filename", "image_id")
"""The first that has a value names a row whose image has no path."""

_BINARY = (pa.binary(), pa.large_binary(), pa.binary_view())
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


class ImageColumn(NamedTuple):
    """A column that holds images."""

    name: str
    is_list: bool
    is_struct: bool
    is_alone: bool = False
    """A row has just this one image, so that its number is enough to tell which is meant."""

    def images(self, rows: pa.RecordBatch) -> pa.Array:
        """One value for each image."""
        return pc.list_flatten(rows[self.name]) if self.is_list else rows[self.name]

    def contents(self, rows: pa.RecordBatch) -> pa.Array:
        """The bytes of each image."""
        images = self.images(rows)
        return pc.struct_field(images, "bytes") if self.is_struct else images


def image_columns(schema: pa.Schema) -> list[ImageColumn]:
    """All that hold images. But beside one named `image`, others are as a rule masks or depths."""
    found = []
    for field in schema:
        is_list = isinstance(field.type, _LISTS)
        kind = field.type.value_type if is_list else field.type
        is_struct = pa.types.is_struct(kind) and kind.get_field_index("bytes") >= 0
        is_named_so = field.name.lower().startswith(("image", "img")) or (
            kind_of(f"column.{field.name}") == "image"
        )
        if is_struct or (kind in _BINARY and is_named_so):
            found.append(ImageColumn(field.name, is_list, is_struct))
    found = [column for column in found if column.name == "image"] or found
    return [it._replace(is_alone=len(found) == 1 and not it.is_list) for it in found]


def members_in(
    batches: Iterable[pa.RecordBatch], column: ImageColumn, first_row: int, like: Member
) -> Iterator[Member]:
    """Each takes from `like` all but its key, its name, and its place among these as `offset`.

    The key is ROW, ROW/COLUMN or ROW/COLUMN/N. An image's bytes may be left out of the batches.
    Where they are null and it has a path, the member is no image, and its name is that path.
    """
    offset = 0
    for rows in batches:
        paths, is_null = _paths_and_gaps(rows, column)
        for at, (row, row_name, place) in enumerate(_places(rows, column, first_row)):
            path = paths[at]
            if column.is_alone or path or not is_null[at]:
                yield like._replace(
                    key=f"{row}{place}",
                    name=path or f"{row_name or row}{place}",
                    offset=offset + at,
                    is_image=not (is_null[at] and kind_by_suffix(path or "") == "image"),
                )
        first_row, offset = first_row + len(rows), offset + len(paths)


def content_at(cells: Iterator[tuple[int, pa.Scalar]], offset: int) -> bytes:
    """Go on through numbered cells of `contents`, up to this one."""
    for at, cell in cells:
        if at == offset:
            if not cell.is_valid:
                raise ValueError("the row holds no image bytes")
            return bytes(cell.as_py())
    raise ValueError("the table breaks off before this row")


def _places(
    rows: pa.RecordBatch, column: ImageColumn, first: int
) -> Iterator[tuple[int, str, str]]:
    """For each image its row, the row's name, and what tells it from the row's other images."""
    places = [["" if column.is_alone else f"/{column.name}"]] * len(rows)
    if column.is_list:
        lengths = pc.list_value_length(rows[column.name]).to_pylist()
        places = [[f"/{column.name}/{n}" for n in range(length or 0)] for length in lengths]
    for row, (name, its_places) in enumerate(zip(_row_names(rows), places, strict=True), first):
        yield from ((row, name, place) for place in its_places)


def _paths_and_gaps(
    rows: pa.RecordBatch, column: ImageColumn
) -> tuple[list[str | None], list[bool]]:
    if column.name not in rows.schema.names:
        return [None] * len(rows), [False] * len(rows)
    images = column.images(rows)
    fields = dict(zip(images.type.names, images.flatten(), strict=True)) if column.is_struct else {}
    paths = fields["path"].cast(pa.large_string()) if "path" in fields else pa.nulls(len(images))
    return paths.to_pylist(), fields.get("bytes", images).is_null().to_pylist()


def _row_names(rows: pa.RecordBatch) -> list[str]:
    """An id is written as COCO's names are."""
    names = [""] * len(rows)
    for column in (name for name in NAMING_COLUMNS if name in rows.schema.names):
        if not pa.types.is_nested(rows[column].type):
            texts = ("" if value is None else str(value) for value in rows[column].to_pylist())
            if column == "image_id":
                texts = (_as_id(text) for text in texts)
            names = [name or text for name, text in zip(names, texts, strict=True)]
    return names


def _as_id(text: str) -> str:
    digits = text.removesuffix(".0")  # As pandas stores a column with gaps.
    return digits.zfill(12) if digits.isdecimal() else text
