"""Arrow's files, as Hugging Face's `save_to_disk` writes them. A batch's column is a stream."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import BinaryIO

import pyarrow as pa

from vcray.datasets.images.entry import Entry, Member
from vcray.datasets.images.table_rows import content_at, image_columns, members_in

_FEATHER = b"ARROW1\0\0"  # Such a file is the same stream, between this and an index.


def members(archive: BinaryIO) -> Iterator[Member]:
    """The images, for which it reads the file through. The size of each is its batch's mean."""
    batches, first_row, streams = open_batches(archive), 0, count()
    columns, start = image_columns(batches.schema), archive.tell()
    for rows in batches if columns else ():
        end = archive.tell()
        for number, column in enumerate(columns):
            size = rows[column.name].nbytes // max(1, len(rows))
            like = Member("", "", size, 0, f"{start} {number}", stream=next(streams))
            for member in members_in([rows], column, first_row, like):
                yield member._replace(is_image=True)  # One without bytes gets a row that says so.
        start, first_row = end, first_row + len(rows)


def reader(archive: BinaryIO) -> Callable[[Entry], bytes]:
    """A function that reads images, in order, holding one batch at a time."""
    stream, cells = -1, enumerate[pa.Scalar](())

    def read(entry: Entry) -> bytes:
        nonlocal stream, cells
        if entry.stream != stream:
            start, number = map(int, entry.detail.split())
            batches = open_batches(archive)
            if start > archive.tell() and "dictionary<" in str(batches.schema):
                batches.read_next_batch()  # The dictionaries come with the first.
            archive.seek(start)
            contents = image_columns(batches.schema)[number].contents(batches.read_next_batch())
            stream, cells = entry.stream, enumerate(contents)
        return content_at(cells, entry.offset)

    return read


def is_feather(archive: BinaryIO) -> bool:
    """If not, it is a plain stream."""
    archive.seek(0)
    return archive.read(len(_FEATHER)) == _FEATHER


def open_batches(archive: BinaryIO) -> pa.RecordBatchReader:
    """From the start of the file, on the caller's thread alone."""
    archive.seek(len(_FEATHER) if is_feather(archive) else 0)
    return pa.ipc.open_stream(archive, options=pa.ipc.IpcReadOptions(use_threads=False))
