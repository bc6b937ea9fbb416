"""Writing pages and figures. Each replaces an earlier one of vcray's, and no other file."""

import posixpath
from collections.abc import Callable
from typing import BinaryIO

from vcray.errors import VcrayError
from vcray.storage.file import join
from vcray.storage.nesting import refuse_inside_run
from vcray.storage.stores import store_of

_WRITTEN = "_vcray.txt"  # The names of the files there that vcray wrote, one a line.


def write_report_files(page: str, files: dict[str, bytes]) -> str:
    """Write the files that go with a page, and return their folder: NAME_files for NAME.html."""
    folder, store = f"{posixpath.splitext(page)[0]}_files", store_of(page)
    place = store.stat(folder)
    if place and not place.is_folder:
        raise VcrayError(f"{folder} is a file. Choose another name for the report.")
    there = {file.name: file for file in (store.children(folder) if place else [])}
    listed = store.read(there[_WRITTEN]).decode(errors="replace") if _WRITTEN in there else ""
    ours = there.keys() & listed.splitlines()
    if others := sorted((there.keys() - ours) & files.keys()):
        raise VcrayError(
            f"vcray did not write {join(folder, others[0])}. Choose another name for the report."
        )
    for name in ours - files.keys():
        store.delete(there[name].location)
    for name, content in {_WRITTEN: "\n".join([*files, ""]).encode(), **files}.items():
        store.write(join(folder, name), content)
    return folder


def check_replaceable(location: str, what: str, is_ours: Callable[[BinaryIO], bool]) -> None:
    """Refuse a place inside a run, a folder, and a file that is neither empty nor ours."""
    refuse_inside_run(location, "report" if what == "report" else "export")
    store = store_of(location)
    if there := store.stat(location):
        if there.is_folder:
            raise VcrayError(f"{location} is a folder. Name a file for the {what}.")
        with store.open_file(there, streaming=False) as file:
            if there.size and not is_ours(file):
                raise VcrayError(f"{location} is not a {what} of vcray's. Choose another name.")
