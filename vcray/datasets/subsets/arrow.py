"""Arrow's files with only the picked rows, and what `save_to_disk` puts beside them."""

import hashlib
import json
import posixpath
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from vcray.datasets.images.arrow import is_feather, open_batches
from vcray.datasets.subsets.parquet import joined, unlike_columns
from vcray.datasets.subsets.picks import Picks, with_scores
from vcray.datasets.text import parse_json
from vcray.errors import VcrayError
from vcray.storage.file import File
from vcray.storage.parquet import DAMAGE
from vcray.storage.stores import store_of

STATE, INFO, _SPLITS = "state.json", "dataset_info.json", "dataset_dict.json"
# `datasets` takes the features from the Arrow files if this one has none.
_OF_THE_WHOLE = ("features", "splits", "download_size", "dataset_size", "size_in_bytes")


def write_arrow(output: BinaryIO, parts: Sequence[Picks]) -> None:
    """The picked rows with their scores, as a stream or as Feather, whichever they came from."""
    empties = []
    for picks in parts:
        with _opened(picks.file, streaming=False) as stored:
            new_writer = pa.ipc.new_file if is_feather(stored) else pa.ipc.new_stream
            empties.append(open_batches(stored).schema.empty_table())
    empty = joined(empties, parts)
    with new_writer(output, with_scores(empty, parts[0].scores[:0]).schema) as writer:
        for picks in parts:
            for rows, scores in _picked_rows(picks):
                table = with_scores(joined([empty, rows], parts), scores)
                try:
                    for batch in filter(len, table.to_batches()):
                        writer.write_batch(batch)
                except pa.ArrowInvalid as error:  # Feather has one set of categories a file.
                    raise unlike_columns(parts, error) from None


def _picked_rows(picks: Picks) -> Iterator[tuple[pa.Table, pa.Table]]:
    places, at = picks.samples(), 0
    wanted, scores = np.array(list(map(int, places))), picks.scores.take(list(places.values()))
    with _opened(picks.file, streaming=True) as stored:
        for batch in open_batches(stored):
            first, last = np.searchsorted(wanted, (at, at + len(batch)))
            if first < last:
                yield pa.table(batch).take(wanted[first:last] - at), scores[first:last]
            if (at := at + len(batch)) > wanted[-1]:
                return


@contextmanager
def _opened(file: File, *, streaming: bool) -> Iterator[BinaryIO]:
    try:
        with store_of(file.location).open_file(file, streaming=streaming) as stored:
            yield stored
    except DAMAGE as error:
        raise VcrayError(f"Cannot read {file.location}: {error}") from error


def cut_descriptions(
    names: Collection[str], read: Callable[[str], bytes], written: list[str], digest: str
) -> dict[str, bytes]:
    """The files that `load_from_disk` needs for those that are `written`, among these `names`.

    `digest` tells this selection from others, as `datasets` caches results by a fingerprint.
    """

    def parsed(name: str) -> dict[str, Any]:
        if not isinstance(content := parse_json(read(name), name), dict):
            raise VcrayError(f"{name} is not as `save_to_disk` writes it.")
        return content

    files: dict[str, dict[str, Any]] = {}
    for shard in written:
        folder, name = posixpath.split(shard)
        state, info = (posixpath.join(folder, one) for one in (STATE, INFO))
        if name.endswith(".arrow") and state in names and info in names:
            if state not in files:
                fingerprint = hashlib.sha256(read(state) + digest.encode()).hexdigest()[:16]
                files[state] = parsed(state) | {"_data_files": [], "_fingerprint": fingerprint}
                files[info] = {k: v for k, v in parsed(info).items() if k not in _OF_THE_WHOLE}
            files[state]["_data_files"].append({"filename": name})
    for name in names:
        if posixpath.basename(name) == _SPLITS:
            whole, folder = parsed(name), name.removesuffix(_SPLITS)
            splits = whole["splits"] if isinstance(whole.get("splits"), list) else []
            if kept := [split for split in splits if f"{folder}{split}/{STATE}" in files]:
                files[name] = whole | {"splits": kept}
    return {name: json.dumps(content, indent=2).encode() for name, content in files.items()}


def is_description(name: str) -> bool:
    """Whether `save_to_disk` writes a file of this name."""
    return posixpath.basename(name) in (STATE, INFO, _SPLITS)
