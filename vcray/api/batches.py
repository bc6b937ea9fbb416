"""The forms in which other libraries hand over a batch, and take it back with more columns."""

import copy
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from vcray.datasets.columns import free_names
from vcray.errors import UsageError
from vcray.pipelines.session import program_has_ray

_ONE_ROW = (
    "Scorer takes a batch, but {column!r} holds one value. "
    "Use map_batches on Ray Data, batched=True in Hugging Face, or else vcray.score_image."
)


def as_columns(batch: Any, column: str) -> Any:
    """A list, as a `DataLoader` gives its `collate_fn`, becomes a dict. The rest stay as they are.

    The list holds dicts, pairs of image and label as torchvision has them, or just images.
    """
    if not isinstance(batch, list | tuple):
        return batch
    if batch and all(isinstance(row, Mapping) and "bytes" not in row for row in batch):
        names = dict.fromkeys(name for row in batch for name in row)
        return {name: [row.get(name) for row in batch] for name in names}
    if batch and all(isinstance(row, tuple) and len(row) == 2 for row in batch):
        return {column: [row[0] for row in batch], "label": [row[1] for row in batch]}
    return {column: list(batch)}


def cells_of(batch: Any, column: str) -> Iterable[Any]:
    """The values in one column."""
    if column not in (names := _names(batch)):
        raise UsageError(
            f"The batch has no column {column!r}, only {', '.join(map(str, names))}. "
            "Name that of the images with column=."
        )
    if type(batch).__name__ == "LazyRow":
        raise UsageError(_ONE_ROW.format(column=column))
    # Hugging Face decodes a column when it is asked for, and stops at the first bad image.
    is_undecoded = column in getattr(batch, "keys_to_format", ())
    values = (batch.pa_table if is_undecoded else batch)[column]
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return _arrow_cells(values)
    if isinstance(values, Mapping) and all(isinstance(part, list) for part in values.values()):
        # torch collates structs field by field.
        return [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]
    shape: tuple[int, ...] = getattr(values, "shape", ())
    is_one_image = len(shape) == 2 or (len(shape) == 3 and shape[2] in {1, 3, 4})
    if (
        is_one_image
        or isinstance(values, str | bytes)
        or not (shape or isinstance(values, Sequence))
    ):
        raise UsageError(_ONE_ROW.format(column=column))
    return values  # type: ignore[no-any-return]


def with_columns(batch: Any, added: pa.Table) -> Any:
    """A batch of the same kind. A name that is taken gets the prefix `vcray_`."""
    names = free_names(added.column_names, map(str, _names(batch)))
    columns = {names[name]: added[name].combine_chunks() for name in names}
    if isinstance(batch, pa.Table | pa.RecordBatch):
        for name, values in columns.items():
            batch = batch.append_column(name, values)
        return batch
    if not isinstance(batch, Mapping):
        from pandas.arrays import ArrowExtensionArray

        return batch.assign(**{name: ArrowExtensionArray(new) for name, new in columns.items()})
    # Ray Data takes a list's type from its values alone, but accepts Arrow's arrays.
    is_rays = (
        isinstance(batch, dict)
        and all(isinstance(values, np.ndarray) for values in batch.values())
        and program_has_ray()
    )
    extended = copy.copy(batch) if isinstance(batch, MutableMapping) else dict(batch)
    for name, values in columns.items():
        extended[name] = values if is_rays else _TypedList(values)
    return extended


class _TypedList(list[Any]):
    """Keeps its type in Arrow if all of it is None, as `error` is until the first bad image."""

    def __init__(self, values: pa.Array) -> None:
        super().__init__(values.to_pylist())
        self._type = values.type

    def __arrow_array__(self, type: pa.DataType | None = None) -> pa.Array:  # noqa: A002
        return pa.array(list(self), type or self._type)


def _names(batch: Any) -> list[Any]:
    if isinstance(batch, pa.Table | pa.RecordBatch):
        return list(batch.schema.names)
    if isinstance(batch, Mapping) or hasattr(batch, "assign"):
        return list(batch)
    raise UsageError(
        "A batch is a dict of columns, an Arrow table, a pandas data frame or a list of rows; "
        f"this is a {type(batch).__name__}."
    )


def _arrow_cells(values: pa.Array | pa.ChunkedArray) -> Iterator[Any]:
    """One at a time, as each is a copy."""
    for cell in values:
        is_tensor = cell.is_valid and isinstance(cell.type, pa.FixedShapeTensorType)
        value = cell.to_numpy() if is_tensor else cell.as_py()
        yield _array_of(value) if isinstance(value, list) else value


def _array_of(rows: list[Any]) -> Any:
    """Arrow gives an array of pixels as lists in lists."""
    try:
        array = np.array(rows)
    except ValueError:
        return rows
    is_pixels = array.dtype.kind == "i" and array.size and 0 <= array.min() <= array.max() <= 255
    return array.astype(np.uint8) if is_pixels else array
