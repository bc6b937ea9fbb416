"""Matched sets beside nearest-neighbour pairing: on SAVOIAS, and on a made pool of 10,000."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.spatial.distance import cdist

import vcray
from benchmarks.measure import measure
from benchmarks.photographs import real_data
from vcray.complexity.matching.balance import Balance
from vcray.storage.record import RunRecord
from vcray.storage.scores import schema_with

COLUMNS, COUNT = ["perceived", "luminance", "contrast"], 40
MATCH = [word for column in COLUMNS for word in ("--match", column)]


def store(folder: Path, table: pa.Table) -> Path:
    folder.mkdir()
    pq.write_table(table, folder / f"scores-00000-{'0' * 16}.parquet")
    RunRecord(kind="score", settings={"only": COLUMNS}, inputs={}, finished=True).write(str(folder))
    return folder


def made_pool() -> pa.Table:
    """Two folders whose means are one standard deviation apart in every column."""
    values = np.random.default_rng(0).normal(size=(10_000, 3)) + np.arange(10_000)[:, None] % 2
    rows = [
        {"source": f"/{n % 2}/{n}.jpg", "image": f"{n % 2}/{n}.jpg"}
        | dict(zip(COLUMNS, row, strict=True))
        for n, row in enumerate(values.tolist())
    ]
    return pa.Table.from_pylist(rows, schema_with(COLUMNS))


def by_folder(table: pa.Table) -> list[np.ndarray]:
    values = np.column_stack([table[column] for column in COLUMNS])
    folders = np.array([source.split("/")[-2] for source in table["source"].to_pylist()])
    return [values[folders == folder] for folder in np.unique(folders)]


def nearest_pairs(first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
    """The closest pair by Mahalanobis distance, then the closest of the rest, and so on."""
    distances, pairs = cdist(first, second, "mahalanobis"), []
    for _ in range(COUNT):
        pairs.append(pair := np.unravel_index(distances.argmin(), distances.shape))
        distances[pair[0]] = distances[:, pair[1]] = np.inf
    return [
        side[list(rows)] for side, rows in zip((first, second), np.transpose(pairs), strict=True)
    ]


def compare(name: str, run: Path, table: pa.Table) -> None:
    picked = vcray.select(run, by="folder", count=COUNT, match=COLUMNS).table
    ways = {"vcray": by_folder(picked), "nearest neighbours": nearest_pairs(*by_folder(table))}
    for way, sets in ways.items():
        balance = Balance.of(sets)
        print(
            f"{name}, {way}: largest standardised difference {balance.differences.max():.4f}, "
            f"largest ratio of standard deviations {balance.ratios.max():.3f}",
            flush=True,
        )


def main() -> None:
    folders = [real_data() / "savoias/Images" / name for name in ("Scenes", "Objects")]
    savoias, made = vcray.score(folders, only=COLUMNS).table, made_pool()
    with tempfile.TemporaryDirectory() as scratch:
        compare("Scenes against Objects", store(Path(scratch, "savoias"), savoias), savoias)
        compare("10,000 images", run := store(Path(scratch, "made"), made), made)
        designs = {
            "--by folder --count 40": MATCH,
            "--top 30 --bottom 30": MATCH[2:],
            "--by folder": MATCH,  # It first finds the largest count.
        }
        for design, match in designs.items():
            cost = measure("select", run, *design.split(), *match)
            print(f"vcray select {design}, on 10,000 images: {cost.seconds:.1f} s", flush=True)


if __name__ == "__main__":
    main()
