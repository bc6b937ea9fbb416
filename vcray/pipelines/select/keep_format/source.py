"""The data set that was scored: its folder, and the files in it."""

from itertools import takewhile
from typing import NamedTuple

from vcray.datasets.images.entry import unescaped
from vcray.datasets.subsets.metadata import METADATA
from vcray.errors import VcrayError
from vcray.storage.file import File, below, join
from vcray.storage.nesting import walk_outside_selections
from vcray.storage.record import record_of
from vcray.storage.stores import store_of
from vcray.system.threads import map_ahead

_THREADS = 8


class DataSet(NamedTuple):
    """The output has the layout of `root`."""

    root: str
    files: dict[str, File]
    """By their names below the root."""
    is_whole: bool
    """Whether the root itself was scored. If not, its other files may be about anything."""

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

    store = store_of(paths[-1])
    if is_whole := root in inputs:
        files = list(walk_outside_selections(root)) if store.stat(root) else []
    else:
        found = map_ahead(store.stat, [*located, *_tables_above(root, folders)], _THREADS)
        files = [file for file in found if file]
        files += (file for at in folders if store.stat(at or "/") for file in store.children(at))
    data = DataSet(root, {below(root, f.location): f for f in files if not f.is_folder}, is_whole)
    if gone := [place for place in (*archives, *images) if data.name_of(place) not in data.files]:
        raise VcrayError(
            f"{len(gone):,} of the picked files are gone, such as {gone[0]}.\n"
            "Repeat `vcray score` to bring the run up to date."
        )
    return data


def _tables_above(root: str, folders: set[str]) -> set[str]:
    """Where the metadata of these folders' images may be."""
    above = {root}
    for folder in folders:
        while len(folder := folder.rpartition("/")[0]) > len(root):
            above.add(folder)
    return {join(folder, name) for folder in above for name in METADATA}
