"""From entries to their bytes, read ahead so that scoring never waits for a disk or for S3."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache, partial
from itertools import groupby
from operator import attrgetter

from vcray.datasets.images.archives import Opener, format_of, open_archive
from vcray.datasets.images.entry import MAX_FILE_BYTES, Entry
from vcray.errors import ChangedError, ImageError, StorageError
from vcray.storage import local
from vcray.storage.file import File
from vcray.storage.stores import is_remote, store_of
from vcray.system.threads import map_ahead

Content = bytes | ImageError

_THREADS = 8
_BYTES_AHEAD, _IMAGES_AHEAD = 32 << 20, 48


def read_images(
    entries: Iterable[Entry], opener: Opener = open_archive
) -> Iterator[tuple[Entry, Content]]:
    """Each entry with its bytes or the reason that it has none, in order."""
    for archive, group in groupby(entries, _archive):
        with ExitStack() as opened:
            read = _member_reader(*archive, opener, opened) if archive else _read_file
            yield from _read_ahead(read, group, 1 if archive else _THREADS)


def read_scattered(
    entries: Sequence[Entry], opener: Opener = open_archive
) -> Iterator[tuple[Entry, Content]]:
    """As `read_images`, in any order, for a few of many: the bytes between them are not read."""

    def read_alone(entry: Entry) -> bytes:
        if entry.kind == "image":
            return _read_file(entry)
        with opener(entry.file, False) as archive:
            return _read_member(format_of(entry.kind).reader(archive), entry)

    yield from _read_ahead(read_alone, (e for e in entries if e.stream < 0), _THREADS)
    in_streams = (entry for entry in entries if entry.stream >= 0)
    yield from read_images(sorted(in_streams, key=attrgetter("path", "stream", "offset")), opener)


def member_content(read: Callable[[Entry], bytes], entry: Entry) -> Content:
    """Given the reader of an archive that is open."""
    return _try(partial(_read_member, read), entry)[1]


def _read_ahead(
    read: Callable[[Entry], bytes], entries: Iterable[Entry], threads: int
) -> Iterator[tuple[Entry, Content]]:
    return map_ahead(
        partial(_try, read),
        entries,
        threads,
        room=_BYTES_AHEAD,
        weight=lambda entry: max(entry.size, _BYTES_AHEAD // _IMAGES_AHEAD),
    )


def _archive(entry: Entry) -> tuple[File, str] | None:
    return None if entry.kind == "image" else (entry.file, entry.kind)


def _read_file(entry: Entry) -> bytes:
    file = entry.file
    return store_of(file.location).read_listed(file)


def _member_reader(
    file: File, kind: str, opener: Opener, opened: ExitStack
) -> Callable[[Entry], bytes]:
    @cache  # Opened at the first read, so that a failure to open is each image's failure.
    def reader() -> Callable[[Entry], bytes]:
        archive = opened.enter_context(opener(file, True))
        return format_of(kind).reader(archive)

    return lambda entry: _read_member(reader(), entry)


def _read_member(read: Callable[[Entry], bytes], entry: Entry) -> bytes:
    """In an archive that has been replaced, another image may lie at the listed offset."""
    content = read(entry)
    if not is_remote(entry.source):  # S3 names the version with each range.
        local.confirm(entry.file)
    return content


def _try(read: Callable[[Entry], bytes], entry: Entry) -> tuple[Entry, Content]:
    if entry.error:
        return entry, ImageError("unreadable", entry.error)
    if entry.size > MAX_FILE_BYTES:
        return entry, ImageError("too large", f"{entry.size:,} bytes is over 2 GiB")
    try:
        return entry, read(entry)
    except StorageError:
        raise
    except ChangedError:
        return entry, ImageError("changed", "its file was replaced after it was listed. Run again")
    except Exception as error:  # Each archive library has its own for a damaged member.
        return entry, ImageError("unreadable", getattr(error, "strerror", None) or error)


def read_image(location: str) -> bytes:
    """The bytes of one image file."""
    store = store_of(location)
    file = store.stat(location)
    if not file or file.is_folder:
        raise ImageError("unreadable", f"there is no file at {location}")
    _, content = _try(_read_file, Entry.of(file, file.name, "image"))
    if isinstance(content, ImageError):
        raise content
    return content
