"""Two commands on one output folder. Each `open_*` is what one command does as it starts."""

import pickle
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from vcray.captions.settings import SplitSettings
from vcray.errors import SupersededError
from vcray.pipelines.score.compaction import compact
from vcray.storage.output import Output
from vcray.storage.record import RunRecord
from vcray.storage.run_folder import RunFolder
from vcray.storage.score_folder import ScoreFolder
from vcray.storage.scores import SCHEMA

RECORD = RunRecord(kind="score", settings={}, inputs={})


@pytest.fixture(params=["disk", "s3"])
def folder(request, tmp_path):
    return f"{request.getfixturevalue('bucket').uri if request.param == 's3' else tmp_path}/run"


def open_stage(folder, overwrite=False, **settings):
    stage = Output(folder, "split", re.compile("result"), SplitSettings(**settings), overwrite)
    stage.expect({}, {})
    return stage


def rows(*sources):
    return pa.Table.from_pylist([{"source": source} for source in sources], SCHEMA)


def test_the_later_command_goes_on_and_the_earlier_can_change_nothing(folder):
    earlier = open_stage(folder)
    earlier.begin()
    earlier.write("result", b"old")
    later = open_stage(folder, overwrite=True, seed=1)
    later.begin()
    later.write("result", b"new")
    for step in (lambda: earlier.write("result", b"old"), lambda: earlier.finish({}, {})):
        with pytest.raises(SupersededError, match="Another command"):
            step()
    later.finish({}, {})
    assert RunFolder(folder).finished_record().settings["seed"] == 1
    assert RunFolder(folder).read("result") == b"new"


def test_of_two_that_start_together_one_is_refused(folder):
    one, other = open_stage(folder), open_stage(folder, seed=1)
    one.begin()
    with pytest.raises(SupersededError):
        other.begin()
    one.finish({}, {})
    assert RunFolder(folder).finished_record().settings["seed"] == 0


def begun(folder, afresh=False):
    opened = folder if isinstance(folder, ScoreFolder) else ScoreFolder(folder)
    opened.begin(RECORD, afresh=afresh)
    return opened


def test_rows_that_come_while_a_later_command_lists_are_never_there_twice(folder):
    earlier = begun(folder, afresh=True)
    worker = pickle.loads(pickle.dumps(earlier.writer))
    first = worker.publish(rows("a"))
    later = ScoreFolder(folder)
    worker.publish(rows("b"))
    begun(later).writer.publish(rows("b", "c"))
    for step in (lambda: worker.publish(rows("c")), lambda: compact(earlier, [first])):
        with pytest.raises(SupersededError):
            step()
    assert sorted(pq.read_table(folder)["source"].to_pylist()) == ["a", "b", "c"]


def test_a_part_that_an_outage_held_back_does_not_stay_in_the_finished_table(bucket, relay):
    folder = f"{bucket.uri}/run"
    earlier = begun(folder, afresh=True)

    def another_run_comes_between():
        if relay.requests[-1][0] == "PUT":
            relay.fault = lambda: None
            later = begun(folder)
            compact(later, [later.writer.publish(rows("a", "b"))])

    relay.fault = another_run_comes_between
    with pytest.raises(SupersededError):
        earlier.writer.publish(rows("a"))
    assert pq.read_table(folder)["source"].to_pylist() == ["a", "b"]


def test_a_digest_that_is_added_midway_is_not_taken_for_another_commands(tmp_path):
    stage = open_stage(tmp_path / "run")
    stage.begin()
    stage.record.digests["weights"] = "abc"
    stage.finish({}, {})
    assert RunFolder(tmp_path / "run").finished_record().digests == {"weights": "abc"}
