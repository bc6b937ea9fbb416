"""The files that lists and tables point to. A path counts from its list's own folder."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from vcray.datasets.images.names import kind_of, suffix
from vcray.errors import VcrayError
from vcray.progress import say
from vcray.storage.access import share_password
from vcray.storage.file import File, below, join
from vcray.storage.stores import is_remote, locate, store_of
from vcray.system.threads import map_ahead

_LISTS = (".txt", ".csv", ".tsv", ".jsonl", ".xlsx", ".parquet")

Found = tuple[File, str, str]
"""A file, its name, and its kind."""

_THREADS = 16


def are_lists(inputs: Iterable[str]) -> bool:
    """Not among other inputs, as a shell's `photos/*` also names the photographs' captions."""
    return all(suffix(location) in _LISTS for location in inputs)


def with_links(found: Iterable[Found], location: str, *, are_lists: bool) -> Iterator[Found]:
    """The files of one input, with the images that its tables point to.

    Tables whose names differ only in numbers are taken to be alike: if the first points to nothing,
    no other is opened.
    """
    has_images, of_urls, seen, without_links = False, None, set[str](), set[str]()
    for file, name, kind in found:
        if kind in {"parquet", "list"} and (seen or _series(file) not in without_links):
            from vcray.datasets.images.lists import links_in  # Arrow is slow to load.

            links = links_in(file, is_list=are_lists)
            if not links.paths:
                without_links.add(_series(file))
            has_images = has_images or links.has_own_images or bool(links.paths)
            of_urls = file if links.has_urls else of_urls
            for image, its_name in _files_at(links.paths, file):
                is_found_anyway = image.size and _is_below(location, image.location)
                if image.location not in seen and not is_found_anyway:
                    yield image, its_name, "image"
                seen.add(image.location)
            if kind == "list" or (links.paths and not links.has_own_images):
                continue
        has_images = has_images or kind != "parquet"
        yield file, name, kind
    # img2dataset leaves such a table beside each shard.
    if of_urls and not has_images and (are_lists or of_urls.location != location):
        raise VcrayError(
            f"{of_urls.location} has the URLs of images, which vcray does not download. "
            "Fetch them with img2dataset, and then score the folder that it writes."
        )


def _series(table: File) -> str:
    """Its location without numbers and hashes."""
    return re.sub(r"[a-f]*[0-9][0-9a-f]*", "", table.location)


def _files_at(paths: list[str], table: File) -> list[tuple[File, str]]:
    """With their names. One that is not there is given too, so that it gets a row."""
    folder = table.location.rpartition("/")[0] or "/"
    share_password(table.location, folder)
    files = list(map_ahead(partial(_file_at, folder), dict.fromkeys(paths), _THREADS))
    if files and not any(file.size for file, _ in files):
        say(f"No image that {table.location} names is there, such as {files[0][0].location}.")
        return []
    return files


def _file_at(folder: str, path: str) -> tuple[File, str]:
    location = _resolved(folder, path)
    is_below = location.startswith(join(folder, ""))
    name = below(folder, location) if is_below else location.split("://")[-1].lstrip("/")
    with suppress(OSError):
        if (file := store_of(location).stat(location)) and not file.is_folder:
            return file, name
    return File(location), name


def _resolved(folder: str, path: str) -> str:
    if is_remote(path):
        return locate(path)
    path = path.replace("\\", "/")
    if not is_remote(folder):
        if not path.startswith("/") and ".." not in path.split("/"):
            return posixpath.normpath(join(folder, path))  # Through links, as a walk spells it.
        return locate(posixpath.join(folder, path))
    *store, inside = f"{folder}/".split("/", 3)  # It stays within the bucket.
    return "/".join(store) + posixpath.normpath(f"/{inside}{path.lstrip('/')}")


def _is_below(folder: str, location: str) -> bool:
    return location.startswith(join(folder, "")) and kind_of(below(folder, location)) == "image"
