"""An image folder, on disk or in a zip, cut to the picked images."""

import zipfile
import zlib
from collections.abc import Callable, Collection
from functools import partial
from typing import BinaryIO, NamedTuple

import pyarrow as pa

from vcray.datasets.images import zips
from vcray.datasets.images.entry import escaped
from vcray.datasets.images.names import as_text, is_hidden, kind_by_suffix
from vcray.datasets.subsets.companions import companions, note_on_strays
from vcray.datasets.subsets.metadata import Cells, cut_metadata, is_metadata, named_files, normal
from vcray.datasets.subsets.picks import Picks
from vcray.errors import VcrayError
from vcray.storage.stores import store_of

_ABOUT_ALL = ("readme", "license", "licence", "copying", "citation")


class Cut(NamedTuple):
    """What becomes of a folder's files, by their names in it."""

    copied: set[str]
    rewritten: dict[str, bytes]
    about_all: set[str]
    """Such as a licence."""
    strays: list[str]


def cut_folder(
    where: str,
    names: Collection[str],
    read: Callable[[str], bytes],
    picked: dict[str, int],
    scores: pa.Table,
    lists: Collection[str] = (),
) -> Cut:
    """Keep the picked images and the files that belong to them, and cut the metadata to match.

    `picked` gives each image's place in `scores`. One that is not in `names` is only looked for in
    the metadata. `lists` are further files that are cut as metadata is.
    """
    others, strays = companions(n for n in names if not is_metadata(n) and n not in lists)
    copied = {
        name for image in picked if image in names for name in [image, *others.get(image, ())]
    }
    about_all = {name for name in strays if name.split("/")[-1].lower().startswith(_ABOUT_ALL)}
    tables = [
        name for name in names if name in lists or (is_metadata(name) and not is_hidden(name))
    ]
    spelled = {normal(name): name for name in names} if tables else {}
    places = {normal(name): place for name, place in picked.items()} if tables else {}
    named, linked, absolute = set[str](), set[str](), f"{normal(where)}/"

    def find(table: str, cells: Cells) -> int | None:
        paths = [path.removeprefix(absolute) for path in named_files(table, cells)]
        there = [spelled[path] for path in paths if path in spelled]
        named.update(there)
        if there:
            linked.add(table)
        place = next((places[path] for path in paths if path in places), None)
        if place is not None:
            copied.update(there)  # Such as its mask.
        return place

    rewritten = {}
    for table in tables:
        if content := cut_metadata(read(table), f"{where}/{table}", partial(find, table), scores):
            rewritten[table] = content
    strays += [table for table in tables if table not in linked and table not in rewritten]
    return Cut(copied, rewritten, about_all, sorted(set(strays) - about_all - named))


def write_zip(output: BinaryIO, picks: Picks) -> list[str]:
    """The part of a zip that `cut_folder` keeps. Gives notes for the user."""
    file, picked = picks.file, {key: at for at, key in enumerate(picks.rows["key"].to_pylist())}
    with store_of(file.location).open_file(file, streaming=False) as stored:
        members = {escaped(member.key): member for member in zips.members(stored)}
        if missing := picked.keys() - members.keys():
            raise VcrayError(f"{file.location} cannot be cut: it has no file {min(missing)}.")
        source = zipfile.ZipFile(stored)
        infos = {info.header_offset: info for info in source.infolist()}

        def read(key: str) -> bytes:
            try:
                return source.read(infos[members[key].offset])
            except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
                raise VcrayError(f"Cannot read {file.location}!/{key}: {error}") from error

        cut = cut_folder(f"{file.location}!", members, read, picked, picks.scores)
        with zipfile.ZipFile(output, "w") as target:
            for key, member in members.items():
                if key in cut.copied or key in cut.about_all or key in cut.rewritten:
                    info = zipfile.ZipInfo(as_text(member.name), infos[member.offset].date_time)
                    is_packed = kind_by_suffix(key) == "image"
                    method = zipfile.ZIP_STORED if is_packed else zipfile.ZIP_DEFLATED
                    target.writestr(info, cut.rewritten.get(key) or read(key), method)
    return note_on_strays(cut.strays, file.location)
