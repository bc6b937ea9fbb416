"""From the inputs that a user names to the images in them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from vcray.datasets.images.archives import ArchiveIndex
from vcray.datasets.images.decoding import starts_as_image
from vcray.datasets.images.entry import Entry, Member
from vcray.datasets.images.linked import are_lists, with_links
from vcray.datasets.images.names import as_text, is_hidden, kind_by_suffix, kind_of, suffix
from vcray.errors import UsageError, VcrayError
from vcray.storage.file import File, below, join
from vcray.storage.patterns import expand
from vcray.storage.stores import PathLike, locate, store_of
from vcray.system.threads import map_ahead

_THREADS = 8


class Listing:
    """The images in files, folders, globs and archives: each once, however the inputs overlap.

    Iterate once. `counts` and `passed_over` are complete after that.
    """

    def __init__(
        self, inputs: Iterable[PathLike], index: ArchiveIndex | None = None, skip: str | None = None
    ) -> None:
        self.counts = dict.fromkeys(map(locate, inputs), 0)
        self.passed_over: Counter[str] = Counter()
        self._index = index or ArchiveIndex()
        self._skip = (join(skip, ""),) if skip else ()
        if not self.counts:
            raise UsageError("Name at least one image, folder or archive.")

    def __iter__(self) -> Iterator[Entry]:
        """Where inputs overlap, an image takes its name from the first."""
        seen: set[str] = set()
        for location, entry in self._all():
            self.counts[location] += 1
            if entry.source not in seen:
                seen.add(entry.source)
                yield entry
        self.refuse_no_images(self.counts, Counter())

    def files(self) -> Iterator[tuple[str, File, str, str]]:
        """Instead: each image and archive as its input, the file, its name there, and its kind."""
        return ((location, *found) for location in self.counts for found in self._files(location))

    def refuse_no_images(self, counts: dict[str, int], in_archives: Counter[str]) -> None:
        """Given how many images each input has, and the further files that were passed over."""
        if not any(counts.values()):
            commonest = (self.passed_over + in_archives).most_common(3)
            others = ", ".join(f"{count:,} {kind}" for kind, count in commonest)
            raise VcrayError(
                f"There are no images in {', '.join(list(counts)[:3])}"
                + (f", only other files ({others})." if others else ".")
            )

    def _all(self) -> Iterator[tuple[str, Entry]]:
        archives = []
        for location, file, name, kind in self.files():
            if kind == "image":
                yield location, Entry.of(file, name, kind)
            else:
                archives.append((location, file, name, kind))

        lists = map_ahead(
            lambda a: self._index.members(a[1], a[3]), archives, _THREADS, room=_THREADS
        )
        for (location, file, name, kind), members in zip(archives, lists, strict=True):
            for entry in entries_in(file, name, kind, members, self.passed_over):
                yield location, entry

    def _files(self, location: str) -> Iterator[tuple[File, str, str]]:
        """Each image and archive of an input, with its name below the input and its kind."""
        return with_links(self._matches(location), location, are_lists=self._are_lists)

    @cached_property
    def _are_lists(self) -> bool:
        return are_lists(self.counts)

    def _matches(self, location: str) -> Iterator[tuple[File, str, str]]:
        place = store_of(location).stat(location)
        if place and not place.is_folder:
            # Named outright, a file may have any extension, and a leading dot does not hide it.
            kind = kind_by_suffix(location)
            if not kind and (not suffix(location) or starts_as_image(place)):
                kind = "image"
            kind = kind or ("list" if self._are_lists else None)
            if kind and not place.name.startswith("._"):
                yield place, place.name if kind == "image" else "", kind
            else:
                self._pass_over(place.name)
            return

        root, files = expand(location)
        exists = place is not None
        for file in files:
            exists = True
            if not file.location.startswith(self._skip):
                name = below(root, file.location)
                if kind := kind_of(name):
                    yield file, name, kind
                else:
                    self._pass_over(name)
        if not exists:
            raise VcrayError(f"Nothing is at {location}. Check the path.")

    def _pass_over(self, name: str) -> None:
        self.passed_over[_reason(name)] += 1


def entries_in(
    archive: File, name: str, kind: str, members: list[Member], passed_over: Counter[str]
) -> Iterator[Entry]:
    """The images among these members, which it lets go of in turn: there may be millions."""
    if not members:
        passed_over[_reason(archive.name)] += 1
    members.reverse()
    while members:
        member = members.pop()
        if member.is_image:
            yield Entry.of(archive, name, kind, member)
        else:
            passed_over[_reason(member.name)] += 1


def _reason(name: str) -> str:
    return "hidden" if is_hidden(name) else as_text(suffix(name)) or "no extension"
