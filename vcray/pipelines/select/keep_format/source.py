"""The data set that was scored: its folder, and the files in it."""

import posixpath
from itertools import takewhile
from typing import NamedTuple

from vcray.datasets.images.entry import unescaped
from vcray.datasets.images.linked import are_lists
from vcray.datasets.images.names import kind_by_suffix
from vcray.datasets.subsets.arrow import INFO, STATE
from vcray.datasets.subsets.metadata import METADATA
from vcray.errors import VcrayError
from vcray.pipelines.select.keep_format.tasks import read
from vcray.storage.file import File, below, join
from vcray.storage.nesting import walk_outside_selections
from vcray.storage.record import record_of
from vcray.storage.stores import find_if_there, is_on_web, store_of
from vcray.system.threads import map_ahead

_THREADS = 8


class DataSet(NamedTuple):
    """The output has the layout of `root`."""

    root: str
    files: dict[str, File]
    """By their names below the root."""
    is_whole: bool
    """Whether the root itself was scored. If not, its other files may be about anything."""
    lists: set[str]
    """The names of the inputs that list images."""

    def read(self, name: str) -> bytes:
        """One of its files."""
        return read(self.files[name])

    def name_of(self, location: str) -> str:
        """That of a file, as the scores table spells it."""
        return below(self.root, unescaped(location))


def find_data_set(run: str, archives: list[str], images: list[str]) -> DataSet:
    """Around these picked archives and image files. Its root is the folder above all the inputs."""
    inputs = list(record_of(run).inputs)
    folders = {unescaped(image).rpartition("/")[0] for image in images}
    located = list(map(unescaped, archives))
    paths = [*inputs, *folders, *(archive.rpartition("/")[0] for archive in located)]
    levels = zip(*(path.split("/") for path in paths), strict=False)
    root = "/".join(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels))
    if len({path.partition("://")[0] if "://" in path else "" for path in paths}) > 1:
        raise VcrayError("--keep-format writes one data set, but this run's lie in several stores.")

    store, lists = store_of(paths[-1]), []
    if images and are_lists(inputs):
        lists = [at for at in inputs if at not in located]
    if is_whole := root in inputs:
        files = list(walk_outside_selections(root)) if store.stat(root) else []
    else:
        saved = {posixpath.dirname(at) for at in located if kind_by_suffix(at) == "arrow"}
        about = [join(folder, name) for folder in saved for name in (STATE, INFO)]
        needed = map_ahead(store.stat, [*located, *lists], _THREADS)
        others = map_ahead(find_if_there, [*about, *_tables_above(root, folders)], _THREADS)
        files = [file for file in (*needed, *others) if file]
        files += _around(folders, images)
    by_name = {below(root, file.location): file for file in files if not file.is_folder}
    data = DataSet(root, by_name, is_whole, {below(root, at) for at in lists} & by_name.keys())
    if gone := [place for place in (*archives, *images) if data.name_of(place) not in data.files]:
        raise VcrayError(
            f"{len(gone):,} of the picked files are gone, such as {gone[0]}.\n"
            "Repeat `vcray score` to bring the run up to date."
        )
    return data


def _around(folders: set[str], images: list[str]) -> list[File]:
    """The files in these folders. A web server lists none, so there only the images are found."""
    on_web = [unescaped(image) for image in images if is_on_web(image)]
    found = map_ahead(lambda location: store_of(location).stat(location), on_web, _THREADS)
    listed = (at for at in folders if not is_on_web(at) and store_of(at).stat(at or "/"))
    return [*filter(None, found), *(file for at in listed for file in store_of(at).children(at))]


def _tables_above(root: str, folders: set[str]) -> set[str]:
    """Where the metadata of these folders' images may be."""
    above = {root}
    for folder in folders:
        while len(folder := folder.rpartition("/")[0]) > len(root):
            above.add(folder)
    return {join(folder, name) for folder in above for name in METADATA}
