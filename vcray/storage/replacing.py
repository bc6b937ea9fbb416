"""A page or a figure replaces an earlier one of vcray's, and no other file."""

from collections.abc import Callable
from typing import BinaryIO

from vcray.errors import VcrayError
from vcray.storage.nesting import refuse_inside_run
from vcray.storage.stores import store_of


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
