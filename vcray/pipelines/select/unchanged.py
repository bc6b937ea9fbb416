"""The check that a picked image is still the one that got the score."""

import pyarrow as pa

from vcray.datasets.images.archives import ArchiveIndex
from vcray.datasets.images.entry import Entry, digest_of
from vcray.datasets.images.finding import find_entries
from vcray.datasets.images.reading import read_scattered
from vcray.errors import VcrayError

IDENTITY = ("source", "size", "version", "digest")
"""The columns that it goes by. Older runs lack the last."""


def unchanged_entries(picked: pa.Table, index: ArchiveIndex) -> list[Entry]:
    """The entry of each row. An image whose file has been touched is known by its bytes."""
    rows = picked.select([name for name in IDENTITY if name in picked.column_names]).to_pylist()
    found = find_entries((row["source"] for row in rows), index)
    doubted = {
        row["source"]: row.get("digest")
        for row in rows
        if not (entry := found.get(row["source"]))
        or (entry.size, entry.version) != (row["size"], row["version"])
    }
    touched = [found[source] for source in doubted if source in found and doubted[source]]
    for entry, content in read_scattered(touched):
        if isinstance(content, bytes) and digest_of(content) == doubted[entry.source]:
            del doubted[entry.source]
    problems = [
        f"{source} {'has changed' if source in found else 'is gone, or cannot be read'}"
        for source in doubted
    ]
    if problems:
        raise VcrayError(
            f"{len(problems):,} of the picked images are not as they were scored: {problems[0]}.\n"
            "Repeat `vcray score` to bring the run up to date."
        )
    return [found[row["source"]] for row in rows]
