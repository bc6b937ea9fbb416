"""WebDataset shards: tar files in which the files of a sample share the start of their names."""

import gzip
import io
import json
import re
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import groupby
from operator import itemgetter
from typing import BinaryIO, NamedTuple

from vcray.datasets.columns import free_names
from vcray.datasets.images.entry import escaped
from vcray.datasets.images.names import kind_by_suffix
from vcray.datasets.images.tars import unzipped
from vcray.datasets.subsets.companions import companions, note_on_strays, stems
from vcray.datasets.subsets.picks import Picks
from vcray.datasets.subsets.tar_blocks import END, TarBlocks, blocks_of
from vcray.errors import VcrayError
from vcray.storage.stores import store_of

_SCORES = "scores.json"
_INNER = re.compile(r"\.tar/", re.IGNORECASE)


class _File(NamedTuple):
    inner: str
    """The tar inside the tar that holds it, if any."""
    sample: str
    key: str
    name: str
    blocks: bytes


def write_tar(output: BinaryIO, name: str, parts: Iterable[Picks]) -> list[str]:
    """The picked samples, each with its scores as one more file. Gives notes for the user."""
    notes: list[str] = []
    with ExitStack() as stack:
        write = output.write
        if kind_by_suffix(name) == "tar.gz":  # Images hardly shrink, so the fastest level will do.
            write = stack.enter_context(gzip.GzipFile("", "wb", 1, output, mtime=0)).write
        for picks in parts:
            for inner, files in groupby(_samples(picks, notes), itemgetter(0)):
                stored = (blocks for _, blocks in files)
                for blocks in [blocks_of(inner, b"".join([*stored, END]))] if inner else stored:
                    write(blocks)
        write(END)
    return notes


def _samples(picks: Picks, notes: list[str]) -> Iterator[tuple[str, bytes]]:
    """The files as they are to be stored, each after the name of the inner tar that it is in."""
    location, places, scores = picks.file.location, picks.samples(), picks.scores.to_pylist()
    keys, copied = set(picks.rows["key"].to_pylist()), set[str]()
    for (inner, sample), files in groupby(_files(picks, notes), itemgetter(0, 1)):
        endings, stem = [], None
        for _, _, key, name, blocks in files:
            if key in copied:
                raise VcrayError(f"{location} holds {key} twice, so its samples are ambiguous.")
            copied.add(key)
            endings.append(key[len(sample) + 1 :])
            if key in keys:
                stem = name.rsplit(".", endings[-1].count(".") + 1)[0]
            yield inner, blocks
        if stem and sample in places:
            ending = free_names([_SCORES], endings)[_SCORES]
            content = json.dumps(scores[places.pop(sample)]).encode()
            yield inner, blocks_of(f"{stem}.{ending}", content)
    if missing := keys - copied:
        raise VcrayError(f"{location} cannot be cut: it has no whole file {min(missing)}.")
    if others := [key for key in copied - keys if kind_by_suffix(key) == "image"]:
        notes.append(f"Images that share a sample with a picked one came too: {min(others)}.")


def _files(picks: Picks, notes: list[str]) -> Iterator[_File]:
    """Each file that belongs to a picked sample."""
    file, samples, others = picks.file, picks.samples(), list[str]()
    with_picks = {sample[: end.end()] for sample in samples for end in _INNER.finditer(sample)}

    def files_in(content: BinaryIO, inner: str, start: str) -> Iterator[_File]:
        try:
            for name in (tar := TarBlocks(unzipped(content))):
                key = start + escaped(name.removeprefix("./"))
                if not inner and f"{key}/" in with_picks:
                    yield from files_in(io.BytesIO(tar.data()), name, f"{key}/")
                elif sample := next(filter(samples.__contains__, stems(key)), None):
                    yield _File(inner, sample, key, name, tar.stored())
                else:
                    others.append(key)
        except (tarfile.ReadError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            notes.append(f"{file.location} is damaged, so a sample may lack files: {error}.")

    try:
        with store_of(file.location).open_file(file, streaming=True) as stored:
            yield from files_in(stored, "", "")
    except OSError as error:
        raise VcrayError(f"Cannot read {file.location}: {error.strerror or error}.") from error
    notes += note_on_strays(companions(others)[1], file.location)
