"""What a file's name says."""

import re

_IMAGES = frozenset(
    ending
    for of_one_format in (
        ".jpg .jpeg .jpe .jfif .jif .jfi .pjpeg .pjp .mpo",
        ".png .apng",
        ".heic .heif .hif .heics .heifs",
        ".avif .avifs",
        ".tif .tiff .btf",
        ".ppm .pgm .pbm .pnm",
        ".jp2 .j2k .j2c .jpc .jpf .jpx",
        ".jxl",
        ".webp",
        ".bmp",
        ".gif",
    )
    for ending in of_one_format.split()
)
_ARCHIVES = {
    ".zip": "zip",
    ".tar": "tar",
    ".tar.gz": "tar.gz",
    ".tgz": "tar.gz",
    ".parquet": "parquet",
    ".arrow": "arrow",
}
# Hugging Face leaves copies of a saved data set's rows beside it, as cache-HASH.arrow.
_HIDDEN = re.compile(r"(?:^|/)(?:\.(?!\.?/)|__MACOSX/|cache-[0-9a-f]{16}\w*\.arrow$)")
_COCO = re.compile(r"(?:^|/)(?:COCO_[a-z]+\d{4}_)?(\d{12})(?:\.\w+)?$", re.ASCII)


def suffix(path: str) -> str:
    """The extension in lower case, or nothing."""
    stem, dot, last = path.rpartition("/")[2].lower().rpartition(".")
    if not dot:
        return ""
    return ".tar.gz" if last == "gz" and stem.endswith(".tar") else dot + last


def is_hidden(path: str) -> bool:
    """Whether viewers hide this file, or a folder above it."""
    return bool(_HIDDEN.search(path))


def kind_of(path: str) -> str | None:
    """`image`, a kind of archive, or None for a file that is neither or that viewers hide."""
    return None if is_hidden(path) else kind_by_suffix(path)


def kind_by_suffix(path: str) -> str | None:
    """As `kind_of`, whether the file is hidden or not."""
    ending = suffix(path)
    return "image" if ending in _IMAGES else _ARCHIVES.get(ending)


def coco_id(path: str) -> int | None:
    """The id in a name such as 000000000139.jpg or COCO_val2014_000000000139.jpg."""
    match = _COCO.search(path)
    return int(match[1]) if match else None


def as_text(path: str) -> str:
    """A name that a table can hold: bytes that are not UTF-8 are written as escapes."""
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")
