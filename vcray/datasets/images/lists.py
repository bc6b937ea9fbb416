"""The paths of images in a text file with one on each line, or in a table."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from vcray.datasets.images import parquet
from vcray.datasets.images.names import kind_by_suffix, suffix
from vcray.datasets.images.table_rows import image_columns
from vcray.datasets.tables import read_table
from vcray.datasets.text import decode
from vcray.errors import without_credentials
from vcray.progress import say
from vcray.storage.file import File
from vcray.storage.parquet import DAMAGE, ParquetFile
from vcray.storage.stores import store_of
from vcray.wording import column_name

_PATH_COLUMNS = ("path", "file_path", "filepath", "image_path", "file_name", "filename", "image")
_URL_COLUMNS = ("url", "image_url")
_URL = re.compile(r"https?://", re.IGNORECASE)


class Links(NamedTuple):
    """What a file says of images that lie elsewhere."""

    paths: list[str]
    has_own_images: bool = False
    has_urls: bool = False


def links_in(file: File, *, is_list: bool) -> Links:
    """The paths in Hugging Face's structs; and if the user has named it as a list, any others."""
    if kind_by_suffix(file.name) == "parquet":
        try:
            with store_of(file.location).open_file(file, streaming=False) as stream:
                table = ParquetFile(stream)
                if parquet.may_have_paths_alone(table):
                    members = list(parquet.members(stream))
                    paths = [member.name for member in members if not member.is_image]
                    return _links(paths, file)._replace(has_own_images=len(paths) < len(members))
        except DAMAGE:  # Listing it gives the reason a row.
            return Links([], has_own_images=True)
        if image_columns(table.schema_arrow):
            return Links([], has_own_images=True)
        titles = {*map(column_name, table.schema_arrow.names)}
        if not (is_list and titles & {*_PATH_COLUMNS}):
            return Links([], has_urls=bool(titles & {*_URL_COLUMNS}))
    if suffix(file.name) == ".txt":
        text = decode(store_of(file.location).read(file), file.location)
        return _links((line.strip().strip('"') for line in re.split(r"[\r\n]", text)), file)
    return _in_table(file)


def _in_table(file: File) -> Links:
    table = read_table(file.location, [*_PATH_COLUMNS, *_URL_COLUMNS])
    columns = (table.lists(name) for name in (*_PATH_COLUMNS, *_URL_COLUMNS) if name in table)
    found = (_links((text for texts in column for text in texts), file) for column in columns)
    return next((links for links in found if links.paths or links.has_urls), Links([]))


def _links(texts: Iterable[str], file: File) -> Links:
    texts = list(texts)
    if any(map(_URL.match, texts)):
        return Links([], has_urls=True)
    paths, others = list[str](), list[str]()
    for text in filter(None, texts):
        (paths if kind_by_suffix(text) == "image" and "\0" not in text else others).append(text)
    if paths and others:
        say(
            f"Passing over the entries of {file.location} that do not end as an image's name does: "
            f"{len(others):,}, such as {without_credentials(others[0])[:60]!r}."
        )
    return Links(paths)
