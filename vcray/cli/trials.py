"""The exit status of a command that runs a grid."""

from typing import TYPE_CHECKING

from vcray.errors import VcrayError

if TYPE_CHECKING:
    from vcray.pipelines.captions.grid.run import GridResult


def check_trials(grid: "GridResult") -> None:
    """Fail if a trial did. The folder's cells that this command did not ask for do not count."""
    from vcray.pipelines.captions.grid.plan import Cell
    from vcray.pipelines.captions.grid.tables import FAILED

    rows = grid.trials.to_pylist()
    failures = {Cell.of(row) for row in rows if (row["error"] or "").startswith(FAILED)}
    if failed := sum(trial.cell in failures for trial in grid.planned):
        raise VcrayError(
            f"{failed:,} of {len(grid.planned):,} trials failed: the table `trials` says why. "
            "The other results are kept, and the same command tries these again."
        )
