"""A tar's images in one pass, which lists it too."""

from collections import Counter
from collections.abc import Iterator
from itertools import repeat, takewhile

from vcray.datasets.images import tars
from vcray.datasets.images.archives import ArchiveIndex, in_order, members_of, open_archive
from vcray.datasets.images.entry import Entry, Member
from vcray.datasets.images.listing import entries_in
from vcray.datasets.images.reading import Content, member_content
from vcray.errors import StorageError
from vcray.storage.file import File
from vcray.system.threads import map_ahead

_BYTES_AT_ONCE, _IMAGES_AT_ONCE, _BATCHES_AHEAD = 2 << 20, 64, 6

_Batch = tuple[list[tuple[Entry, Content]], int]


class TarStream:
    """Iterate once. The tar is called `name` below its input, and its list goes to the index."""

    def __init__(self, file: File, name: str, kind: str, index: ArchiveIndex) -> None:
        self._file, self._name, self._kind, self._index = file, name, kind, index
        self.position = 0
        """How many of its bytes lie before the next image, roughly."""
        self.passed_over: Counter[str] = Counter()
        self.is_complete = True
        """False if some images need a second pass: links, and those of a name that repeats."""

    def __iter__(self) -> Iterator[tuple[Entry, Content]]:
        """Read ahead in a thread, so that scoring does not wait for it."""
        ahead = map_ahead(
            lambda some: next(some, None), repeat(self._batches()), 1, room=_BATCHES_AHEAD
        )
        for batch, end in filter(None, takewhile(bool, ahead)):
            start = self.position
            for number, image in enumerate(batch, 1):
                self.position = start + (end - start) * number // len(batch)
                yield image
        self.position = self._file.size

    def _batches(self) -> Iterator[_Batch]:
        batch, start = [], 0
        for entry, content, position in self._images():
            batch.append((entry, content))
            if position - start > _BYTES_AT_ONCE or len(batch) == _IMAGES_AT_ONCE:
                yield batch, position
                batch, start = [], position
        yield batch, self._file.size

    def _images(self) -> Iterator[tuple[Entry, Content, int]]:
        file, kind = self._file, self._kind
        try:
            archive = open_archive(file, True)
            plain = tars.unzipped(archive)
            read = tars.reader(plain)
        except StorageError:
            raise
        except Exception:  # Listing it gives the reason a row.
            self.is_complete = False
            return
        found: list[Member] = []
        keys, offset = set[str](), -1
        with archive:
            for member in members_of(plain, kind):
                found.append(member := member if plain is archive else member._replace(stream=0))
                if member.key in keys or (member.key and member.offset <= offset):
                    self.is_complete = False
                    continue
                keys.add(member.key)
                offset = member.offset
                for entry in entries_in(file, self._name, kind, [member], self.passed_over):
                    yield entry, member_content(read, entry), archive.tell()
        self.is_complete = self.is_complete and bool(found)
        self._index.save(file, in_order(found, file))
