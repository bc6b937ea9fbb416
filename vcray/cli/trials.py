"""The exit status of a command that runs a grid."""

from typing import TYPE_CHECKING

from vcray.errors import VcrayError

if TYPE_CHECKING:
    from vcray.pipelines.captions.grid.run import GridResult


def check_trials(grid: "GridResult") -> None:
    """Fail if a trial of this command did."""
    if grid.failed:
        raise VcrayError(
            f"{grid.failed:,} of {len(grid.planned):,} trials failed. "
            "The other results are kept, and the same command tries these again."
        )
