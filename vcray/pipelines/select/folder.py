"""The folder that a selection is written to."""

import os
import re

from vcray.errors import VcrayError
from vcray.storage.file import join
from vcray.storage.output import open_output
from vcray.storage.record import RunRecord
from vcray.storage.stores import is_remote, store_of

SCORES = "scores.csv"
_ANY_NAME = re.compile("(?s).*")


def check_output(folder: str, record: RunRecord) -> None:
    """The folder is new or empty, or else this very selection has begun in it, and now goes on."""
    earlier, _ = open_output(folder, record.kind, _ANY_NAME)
    if earlier and earlier.digests != record.digests:
        raise VcrayError(f"{folder} holds another selection. Choose an empty folder or a new one.")


def place_in(folder: str, name: str) -> str:
    """Where a file goes. A link on the way there is the user's, and may lead anywhere."""
    location = join(folder, name)
    if not is_remote(folder) and os.path.realpath(location) != join(os.path.realpath(folder), name):
        raise VcrayError(f"{location} lies behind a link, which vcray does not write through.")
    return location


def put(folder: str, name: str, content: bytes) -> None:
    """Write a file, unless just this is there. Anything else in its place is the user's."""
    location, store = place_in(folder, name), store_of(folder)
    if not (there := store.stat(location)):
        store.write(location, content)
    elif there.is_folder or there.size != len(content) or store.read(there) != content:
        raise VcrayError(f"{location} is there already, with other content. Move it away.")
