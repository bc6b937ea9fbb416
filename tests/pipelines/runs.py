"""What the tests of score runs share."""

import json
import os
from pathlib import Path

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
