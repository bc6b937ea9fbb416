"""Copy COCO's zips from a web server into a folder or a bucket. No disk holds them on the way."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from vcray.datasets.coco_zips import OFFICIAL, ZIPS, Part
from vcray.datasets.download import WebFile, look_up, read_pieces
from vcray.errors import UsageError, VcrayError
from vcray.progress import reported_progress, say
from vcray.storage.drafts import PIECE, open_draft
from vcray.storage.file import join
from vcray.storage.nesting import refuse_inside_run
from vcray.storage.output import check_folder
from vcray.storage.stores import PathLike, locate, store_of

_MB = 1_000_000


class Copy(NamedTuple):
    """A zip that is now in place, and how many of its bytes this run had to copy."""

    location: str
    size: int
    copied: int


def fetch_coco(
    output: PathLike, *, parts: Iterable[Part] = (), mirror: str = OFFICIAL, overwrite: bool = False
) -> list[Copy]:
    """Copy COCO 2017's zips, or only these `parts`, into a folder, local or on S3.

    The same call again copies only what is missing, also of a zip that was cut short.
    """
    chosen = set(parts or ZIPS)
    if unknown := chosen - set(ZIPS):
        raise UsageError(f"COCO has no part {min(unknown)!r}, only {', '.join(ZIPS)}.")
    # The address is printed, so it may hold no password and no signature.
    if not re.fullmatch(r"https?://[\w.\-\[\]:]+(/[\w.\-~%/]*)?", mirror, re.ASCII):
        raise UsageError("--mirror should be http(s)://HOST/PATH, with no password and no query.")
    urls = [join(mirror, path) for part, path in ZIPS.items() if part in chosen]
    return fetch_zips(urls, locate(output), overwrite=overwrite)


def fetch_zips(urls: Iterable[str], folder: str, *, overwrite: bool) -> list[Copy]:
    """Every source and every place is checked before the first byte is copied."""
    check_folder(folder)
    refuse_inside_run(join(folder, "*.zip"))
    sources = {join(folder, url.rpartition("/")[2]): look_up(url) for url in urls}
    whole = {to for to, source in sources.items() if not overwrite and _is_whole(to, source)}
    return [
        Copy(location, source.size, 0 if location in whole else _copy(source, location))
        for location, source in sources.items()
    ]


def _is_whole(location: str, source: WebFile) -> bool:
    file = store_of(location).stat(location)
    if file and file.size != source.size:
        raise VcrayError(
            f"{location} has {file.size:,} bytes, but {source.url} has {source.size:,}.\n"
            "Choose another folder, or give --overwrite to replace it."
        )
    return file is not None


def _copy(source: WebFile, location: str) -> int:
    if not source.size:
        raise VcrayError(f"{source.url} is empty.")
    with (
        open_draft(location, source.version) as draft,
        reported_progress(source.size // _MB, "MB") as reach,
    ):
        start = draft.size
        say(f"Copying {source.url}" + (f", from byte {start:,}" if start else ""))
        for piece in read_pieces(source, start, PIECE):
            if not draft.size and not piece.startswith(b"PK"):
                raise VcrayError(f"{source.url} is not a zip. Is a proxy or a login in the way?")
            draft.add(piece)
            reach(draft.size // _MB, location.rpartition("/")[2])
    return source.size - start
