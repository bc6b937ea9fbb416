"""WebDataset shards: tar files in which the files of a sample share the start of their names."""

import gzip
import json
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import groupby
from typing import BinaryIO

from vcray.datasets.columns import free_names
from vcray.datasets.images.entry import escaped
from vcray.datasets.images.names import kind_by_suffix
from vcray.datasets.subsets.companions import companions, note_on_strays, stems
from vcray.datasets.subsets.picks import Picks
from vcray.errors import VcrayError
from vcray.storage.file import File
from vcray.storage.stores import store_of

_SCORES = "scores.json"


def write_tar(output: BinaryIO, name: str, parts: Iterable[Picks]) -> list[str]:
    """The picked samples, each with its scores as one more file. Gives notes for the user."""
    notes: list[str] = []
    with ExitStack() as stack:
        write = output.write
        if kind_by_suffix(name) == "tar.gz":  # Images hardly shrink, so the fastest level will do.
            write = stack.enter_context(gzip.GzipFile("", "wb", 1, output, mtime=0)).write
        for picks in parts:
            for block in _blocks(picks, notes):
                write(block)
        write(bytes(2 * tarfile.BLOCKSIZE))
    return notes


def _blocks(picks: Picks, notes: list[str]) -> Iterator[bytes]:
    location, places, scores = picks.file.location, picks.samples(), picks.scores.to_pylist()
    keys, copied = set(picks.rows["key"].to_pylist()), set[str]()
    for sample, run in groupby(_files(picks, notes), lambda file: file[0]):
        endings = []
        for _, name, info, block in run:
            if name in copied:
                raise VcrayError(f"{location} holds {name} twice, so its samples are ambiguous.")
            copied.add(name)
            endings.append(name[len(sample) + 1 :])
            if name in keys:
                stem = info.name.rsplit(".", endings[-1].count(".") + 1)[0]
            yield block
        if sample in places and any(f"{sample}.{ending}" in keys for ending in endings):
            ending = free_names([_SCORES], endings)[_SCORES]
            content = json.dumps(scores[places.pop(sample)]).encode()
            yield _block(tarfile.TarInfo(f"{stem}.{ending}"), content)
    if missing := keys - copied:
        raise VcrayError(f"{location} cannot be cut: it has no whole file {min(missing)}.")
    if others := [name for name in copied - keys if kind_by_suffix(name) == "image"]:
        notes.append(f"Images that share a sample with a picked one came too: {min(others)}.")


def _files(picks: Picks, notes: list[str]) -> Iterator[tuple[str, str, tarfile.TarInfo, bytes]]:
    """The sample, name, header and stored bytes of each file that belongs to a picked sample."""
    samples, names = picks.samples(), []
    try:
        with _opened(picks.file) as content, tarfile.open(fileobj=content, mode="r:") as tar:
            for info in tar:
                if info.isdir():
                    continue
                names.append(name := escaped(info.name.removeprefix("./")))
                for stem in stems(name):
                    if stem in samples:
                        yield stem, name, info, _stored(tar, content, info)
                        break
    except (tarfile.TarError, EOFError, zlib.error) as error:
        notes.append(
            f"{picks.file.location} is damaged, so its last sample may lack files: {error}"
        )
    except (OSError, KeyError) as error:  # The latter is for a link that leads nowhere.
        raise VcrayError(f"Cannot read {picks.file.location}: {error}") from error
    notes += note_on_strays(companions(names)[1], picks.file.location)


def _stored(tar: tarfile.TarFile, content: BinaryIO, info: tarfile.TarInfo) -> bytes:
    """A plain file as it lies in the tar, header and all. A link becomes a plain file."""
    if not info.isfile() or info.issparse():
        target = tar.extractfile(info)
        return _block(tarfile.TarInfo(info.name), target.read() if target else b"")
    size = info.offset_data - info.offset + info.size + -info.size % tarfile.BLOCKSIZE
    content.seek(info.offset)
    if len(block := content.read(size)) < size:
        raise tarfile.ReadError(f"it breaks off inside {info.name}")
    return block


def _block(info: tarfile.TarInfo, content: bytes) -> bytes:
    info.size = len(content)
    return info.tobuf() + content + bytes(-len(content) % tarfile.BLOCKSIZE)


@contextmanager
def _opened(file: File) -> Iterator[BinaryIO]:
    """Gzip cannot seek back, so such a tar is unpacked into a temporary file."""
    with store_of(file.location).open_file(file, streaming=True) as stored:
        is_gzip = stored.read(2) == b"\x1f\x8b"
        stored.seek(0)
        if not is_gzip:
            yield stored
            return
        with tempfile.TemporaryFile() as plain:
            with suppress(EOFError):  # It breaks off, and then so does the tar.
                shutil.copyfileobj(gzip.GzipFile(fileobj=stored), plain)
            plain.seek(0)
            yield plain
