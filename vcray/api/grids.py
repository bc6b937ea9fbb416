"""The call behind `vcray grid`."""

from typing import Any

from vcray.captions.settings import GridSettings
from vcray.pipelines.captions.grid.run import GridResult, grid_run
from vcray.pipelines.placement import GridPlacement
from vcray.settings import Device
from vcray.storage.stores import PathLike
from vcray.system.extras import require_extra
from vcray.system.gc_tuning import few_full_collections


@few_full_collections()
def grid(
    dataset: PathLike,
    output: PathLike,
    *,
    overwrite: bool = False,
    dry_run: bool = False,
    device: Device = "auto",
    workers: int | None = None,
    gpus_per_trial: float | None = None,
    address: str | None = None,
    **settings: Any,
) -> GridResult:
    """Train a model for each task, domain and level on Ray Tune, and evaluate it on each domain.

    Further keywords are the fields of `GridSettings`. `task`, `domain` and `level` each take one
    value or several. A dry run only plans, and writes nothing.
    """
    chosen = GridSettings.of(**settings)
    placement = GridPlacement.of(
        device=device, workers=workers, gpus_per_trial=gpus_per_trial, address=address
    )
    if not dry_run:
        require_extra("text")
    return grid_run(dataset, output, chosen, placement, overwrite=overwrite, dry_run=dry_run)
