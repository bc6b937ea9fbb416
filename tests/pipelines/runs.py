"""What the tests of score runs share."""

import json
import os
from contextlib import contextmanager, nullcontext
from itertools import takewhile
from pathlib import Path
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq

import vcray
from tests.support.pictures import png
from vcray.pipelines.score.worker import score_shard


def pictures(count):
    return {f"{number:04}.png": png(number % 20) for number in range(count)}


def expected_rows(*inputs, **settings):
    """The table by the other route: in this process, with nothing stored."""
    return vcray.score(inputs, **settings).table.sort_by("source").to_pylist()


def stored_rows(folder):
    return pq.read_table(folder).to_pylist()


def without(rows, *columns):
    return [{name: value for name, value in row.items() if name not in columns} for row in rows]


def record(folder):
    return json.loads(Path(folder, "_run.json").read_text())


def first_release_run(images, output):
    """A finished run in format 1. It needs no Ray."""
    table = first_release_table(images)
    output.mkdir()
    pq.write_table(table, output / f"scores-00000-{'0' * 16}.parquet")
    fields = {"settings": {"max_side": 640}, "inputs": {str(images): len(table)}, "finished": True}
    (output / "_run.json").write_text(json.dumps({"format_version": 1, "kind": "score", **fields}))
    return output


def first_release_table(images, **settings):
    table = vcray.score(images, only="distinct_regions", profiles="ignore", **settings).table
    return table.drop_columns(["away", "grey", "digest"]).sort_by("source")


def mark(output, column, value):
    """Replace a stored column by a value that no computation gives."""
    (path,) = output.glob("*.parquet")
    table = pq.read_table(path)
    values = [None if old is None else value for old in table[column].to_pylist()]
    field = table.field(column)
    table = table.set_column(table.column_names.index(column), field, pa.array(values, field.type))
    pq.write_table(table, path)


class Watch:
    """Counts the images that a command decodes, in any of its processes."""

    def __init__(self, folder, delay=0):
        self.log = Path(folder, "decoded.log")
        self.clear()
        self.env = {
            "PYTHONPATH": os.fspath(Path(__file__).with_name("hooks")),
            "VCRAY_TEST_LOG": os.fspath(self.log),
            "VCRAY_TEST_DELAY": str(delay),
        }

    def clear(self):
        self.log.write_text("")

    def pids(self):
        return [int(line) for line in self.log.read_text().split()]


@contextmanager
def without_ray(is_lost=lambda report: False):
    """A run's workers are this process. One dies, and its report is lost, where `is_lost` says."""

    class Pool:
        size = 2

        def __init__(self, scorer, *_):
            self.scorer, self.check = scorer, lambda: None

        def score(self, shards, writer, *_, **__):
            for number, shard in enumerate(shards):
                reports = takewhile(
                    lambda r: not is_lost(r), score_shard(shard, self.scorer, writer)
                )
                yield from ((number, report) for report in reports)

    def map_here(function, items, placement):
        return map(function, items)

    with (
        mock.patch("vcray.pipelines.score.rounds.WorkerPool", Pool),
        mock.patch("vcray.pipelines.score.rounds.ray_session", return_value=nullcontext(False)),
        mock.patch("vcray.pipelines.score.rounds.map_on_ray", map_here),
        mock.patch("vcray.pipelines.ray_data.map_on_ray", map_here),
    ):
        yield
