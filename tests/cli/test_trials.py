"""The status of the commands that run a grid, given what it returned."""

import json
import sys
from types import SimpleNamespace

import pyarrow as pa
import pytest

import vcray
from vcray.cli import main

ROWS = [{"trained_on": "all", "error": None}, {"trained_on": "food", "error": "trial failed"}]


@pytest.mark.filterwarnings("ignore:Cyclopts application invoked without tokens")
@pytest.mark.parametrize("command", ["grid", "study"])
def test_a_failed_trial_fails_its_command_after_the_results(command, monkeypatch, capsys):
    table = pa.Table.from_pylist(ROWS)
    grid = SimpleNamespace(planned=ROWS, results=table, failed=1)
    result = grid if command == "grid" else SimpleNamespace(grid=grid)
    monkeypatch.setitem(vars(vcray), "study", lambda *_, **__: result)
    monkeypatch.setattr("vcray.pipelines.captions.grid.run.grid_run", lambda *_, **__: result)
    monkeypatch.setattr(sys, "argv", ["vcray", command, "in", "-o", "out", "--json"])
    monkeypatch.setenv("ARROW_DEFAULT_MEMORY_POOL", "system")  # Else `main` would leave it set.
    with pytest.raises(SystemExit, match="1"):
        main()
    printed = capsys.readouterr()
    assert list(map(json.loads, printed.out.splitlines())) == ROWS
    assert "1 of 2 trials failed" in printed.err

    grid.failed = 0
    main()
    assert not capsys.readouterr().err
