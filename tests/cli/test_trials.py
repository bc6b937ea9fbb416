"""The status of the commands that run a grid, given what it returned."""

import json
import sys
from types import SimpleNamespace

import pyarrow as pa
import pytest

import vcray
from vcray.cli import main
from vcray.pipelines.captions.grid.plan import Cell
from vcray.pipelines.captions.grid.tables import FAILED

ERRORS = {"all": None, "food": "only one class", "animal": FAILED + "its process died"}
CELLS = {domain: Cell("regression", domain, 0, 0) for domain in ERRORS}
ROWS = [CELLS[domain]._asdict() | {"error": error} for domain, error in ERRORS.items()]


@pytest.mark.filterwarnings("ignore:Cyclopts application invoked without tokens")
@pytest.mark.parametrize("command", ["grid", "study"])
def test_a_failed_trial_fails_the_command_that_asked_for_it(command, monkeypatch, capsys):
    table = pa.Table.from_pylist(ROWS)
    planned = [SimpleNamespace(cell=cell) for cell in CELLS.values()]
    grid = SimpleNamespace(planned=planned, results=table, trials=table)
    result = grid if command == "grid" else SimpleNamespace(grid=grid)
    monkeypatch.setitem(vars(vcray), command, lambda *_, **__: result)
    monkeypatch.setattr(sys, "argv", ["vcray", command, "in", "-o", "out", "--json"])
    monkeypatch.setenv("ARROW_DEFAULT_MEMORY_POOL", "system")  # Else `main` would leave it set.
    with pytest.raises(SystemExit, match="1"):
        main()
    printed = capsys.readouterr()
    assert list(map(json.loads, printed.out.splitlines())) == ROWS
    assert "1 of 3 trials failed" in printed.err

    planned.pop()
    main()
    assert not capsys.readouterr().err
