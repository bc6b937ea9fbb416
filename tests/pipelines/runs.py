"""What the tests of score runs share."""

import json
import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import vcray
from tests.support.pictures import png


def pictures(count):
    return {f"{number:04}.png": png(number % 20) for number in range(count)}


def expected_rows(*inputs, **settings):
    """The table by the other route: in this process, with nothing stored."""
    return vcray.score(inputs, **settings).table.sort_by("source").to_pylist()


def stored_rows(folder):
    return pq.read_table(folder).to_pylist()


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
    return table.select([n for n in table.column_names if n not in ("away", "grey")]).sort_by(
        "source"
    )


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
