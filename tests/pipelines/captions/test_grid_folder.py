"""When a grid's tables are written, on a clock that only writing moves."""

from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

from vcray.captions.settings import GridSettings
from vcray.pipelines.captions.grid import folder as grid_folder
from vcray.pipelines.captions.grid.plan import plan, spell_out
from vcray.pipelines.captions.grid.tables import without_model
from vcray.pipelines.captions.inputs import Dataset


@pytest.mark.parametrize(("seconds", "stored_at_once"), [(0.01, 3), (1, 1)])
def test_slow_tables_wait_their_turn_and_lose_no_trial(
    mini_dataset, tmp_path, monkeypatch, seconds, stored_at_once
):
    data = Dataset.read(mini_dataset)
    settings = spell_out(GridSettings(), data)
    folder = grid_folder.GridFolder(tmp_path, settings, data, overwrite=False)
    clock, write = SimpleNamespace(now=0, monotonic=lambda: clock.now), folder.output.write

    def write_slowly(name, content):
        clock.now += seconds
        write(name, content)

    monkeypatch.setattr(grid_folder, "time", clock)
    monkeypatch.setattr(folder.output, "write", write_slowly)
    folder.begin()
    for trial in plan(settings, data)[:3]:
        folder.add([without_model(trial, data, "too few")])
    assert len(pq.read_table(tmp_path / "trials.parquet")) == stored_at_once
    clock.now *= 10
    folder.write_rows_if_due()
    assert len(pq.read_table(tmp_path / "trials.parquet")) == 3
