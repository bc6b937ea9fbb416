"""The gallery's pictures, within a budget of time and of bytes, wherever the images are."""

import io
import threading
from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any, BinaryIO, NamedTuple, cast

from PIL import Image

from vcray.complexity.drawing import Drawing, Room
from vcray.complexity.metrics import PAPERS
from vcray.complexity.pieces import piece_boxes
from vcray.complexity.regions import warm_up
from vcray.complexity.scorer import Scorer
from vcray.datasets.images.archives import ArchiveIndex, open_archive
from vcray.datasets.images.decoding import decode
from vcray.datasets.images.finding import by_file, find_in_file
from vcray.datasets.images.reading import Content, read_scattered
from vcray.errors import ImageError, StorageError
from vcray.storage.file import File
from vcray.system.threads import map_ahead

SECONDS, BYTES = 18, 9_000_000  # A page holds pictures as base64, which is a third larger.
IMAGE = "image"
"""The view of the image as it is. The others are named after their metric."""
_ROOM, _THREADS = Room(side=400, width=1200, height=6000), 4
_GONE, _LATE, _NO_ANSWER = "Gone or unreadable", "Too slow to read", "Its store does not answer"

Row = dict[str, Any]


class GalleryImage(NamedTuple):
    """The views of an image as JPEG files, and what is the matter with it, if anything."""

    views: dict[str, bytes] = {}  # noqa: RUF012
    pieces: int = 1
    trouble: str = ""


def pictures_of(
    tiles: Sequence[tuple[Row, Sequence[str]]], scorer: Scorer, run: str
) -> dict[str, GalleryImage]:
    """These views of these rows, by source. Those that come first are the last to be given up."""
    rows = {row["source"]: row for row, _ in tiles}
    warm_up(scorer.settings)
    share = BYTES // (sum(len(views) * _weight(row, scorer) for row, views in tiles) or 1)
    clock = _Clock()
    index = ArchiveIndex(run, opener=clock.open)
    pictures: dict[str, GalleryImage] = {}
    unreachable = threading.Event()

    def draw(row: Row, version: str, content: Content) -> GalleryImage:
        if isinstance(content, ImageError):
            return GalleryImage(trouble=_GONE)
        try:
            drawing = Drawing.of(decode(content, scorer.settings.profiles), scorer, _ROOM)
        except ImageError, MemoryError:
            return GalleryImage(trouble=_GONE)
        views = {IMAGE: drawing.image, **drawing.maps}
        if drawing.regions:
            views[PAPERS] = drawing.regions.overlay(drawing.image)
        files = {name: _jpeg(view, share * _weight(row, scorer)) for name, view in views.items()}
        # A copy of the same file has another version, but the same scores.
        is_same = version == row["version"] or drawing.agrees_with(row)
        return GalleryImage(files, drawing.pieces, "" if is_same else "Changed since scoring")

    def draw_from_file(sources: list[str]) -> None:
        trouble = _NO_ANSWER if unreachable.is_set() else _GONE
        try:
            entries = [] if unreachable.is_set() else find_in_file(sources, index)
            for entry, content in read_scattered(entries, clock.open):
                pictures[entry.source] = draw(rows[entry.source], entry.version, content)
        except _LateError:
            trouble = _LATE
        except StorageError:  # Each further image would wait as long for the same answer.
            trouble = _NO_ANSWER
            unreachable.set()
        except OSError:
            pass
        for source in sources:
            pictures.setdefault(source, GalleryImage(trouble=trouble))

    list(map_ahead(draw_from_file, by_file(rows), _THREADS, room=len(rows)))
    return pictures


def _weight(row: Row, scorer: Scorer) -> int:
    """A long page needs more of the bytes than a photograph."""
    return len(piece_boxes(row["width"], row["height"], scorer.settings.max_side))


def _jpeg(image: Image.Image, room: int) -> bytes:
    while True:
        image.save(content := io.BytesIO(), "JPEG", quality=78, optimize=True)
        if content.tell() <= room or max(image.size) < 32:
            return content.getvalue()
        image = image.resize((-(-image.width * 4 // 5), -(-image.height * 4 // 5)))


class _LateError(StorageError):
    """Of this kind, so that no reader takes it for damage to the archive."""


class _Clock:
    """Limits the time for reading through archives: a gzipped tar may take hours.

    It starts with the first of them. What is read by its offset is never given up.
    """

    def __init__(self) -> None:
        self._end: float | None = None

    def open(self, file: File, streaming: bool) -> BinaryIO:
        archive = open_archive(file, streaming)
        return cast(BinaryIO, _Checked(archive, self._check)) if streaming else archive

    def _check(self) -> None:
        self._end = self._end or monotonic() + SECONDS
        if monotonic() >= self._end:
            raise _LateError


class _Checked(io.BufferedIOBase):
    def __init__(self, file: BinaryIO, check: Callable[[], None]) -> None:
        self._file, self._check = file, check

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        self._check()
        return self._file.read(-1 if size is None else size)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def close(self) -> None:
        self._file.close()
        super().close()
