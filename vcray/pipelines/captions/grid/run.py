"""A grid: plan the trials, subtract the finished ones, run the rest, and store each as it ends."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from vcray.captions.settings import GridSettings
from vcray.errors import VcrayError
from vcray.pipelines.captions.grid.folder import GridFolder
from vcray.pipelines.captions.grid.plan import Cell, Trial, plan, spell_out
from vcray.pipelines.captions.grid.tables import (
    EVALUATED,
    FAILED,
    TrialRows,
    count_cells,
    without_model,
)
from vcray.pipelines.captions.inputs import Dataset
from vcray.pipelines.captions.masking import require_data
from vcray.pipelines.captions.train import find_base
from vcray.pipelines.placement import GridPlacement, check_callbacks
from vcray.pipelines.session import one_session, say_starting
from vcray.progress import reported_progress, say
from vcray.storage.stores import PathLike
from vcray.system.extras import require_extra


@dataclass(frozen=True)
class GridResult:
    """The trials that were asked for, and the tables of every cell in the folder."""

    planned: list[Trial] = field(repr=False)
    """The largest first."""
    todo: list[Trial] = field(repr=False)
    """Those that the folder lacked, and that have now run unless this was a dry run."""
    results: pa.Table = field(repr=False)
    trials: pa.Table = field(repr=False)
    failed: int
    """How many of `todo` failed."""

    @property
    def counts(self) -> dict[str, int]:
        """The folder's cells that are `trained`, `failed` and `not_trainable`."""
        return count_cells(self.trials)


@one_session()
def grid_run(
    dataset: PathLike,
    output: PathLike,
    settings: GridSettings,
    placement: GridPlacement,
    *,
    overwrite: bool,
    dry_run: bool,
    callbacks: Sequence[Any] = (),
) -> GridResult:
    """Bring the output folder to a grid that has these cells, beside any that it had."""
    if not dry_run:
        require_extra("text")
    started = time.monotonic()
    data = Dataset.read(dataset)
    settings = spell_out(settings, data)
    settings = settings.model_copy(update={"base_model": find_base(settings.base_model)})
    folder = GridFolder(output, settings, data, overwrite)
    planned = plan(settings, data)
    trainable = [trial for trial in planned if not trial.lack]
    todo = [
        trial
        for trial in trainable
        if not folder.has(trial.cell)
        or (settings.keep_weights and not folder.has_model(trial.cell))
    ]
    lacking = [without_model(t, data, t.lack) for t in planned if t.lack and not folder.has(t.cell)]

    failed: list[Cell] = []
    if not dry_run and (todo or lacking or not folder.is_whole):
        if todo:
            failed = _run(
                todo, len(trainable), lacking, data, settings, placement, folder, callbacks
            )
        else:
            folder.begin()
            folder.add(lacking)
        folder.end({"grid": time.monotonic() - started})
        if trainable and not any(folder.has(trial.cell) for trial in trainable):
            raise VcrayError(f"Every trial failed. The reasons are in {folder.output.location}.")
    return GridResult(planned, todo, folder.table("results"), folder.table("trials"), len(failed))


def _run(
    todo: list[Trial],
    asked_for: int,
    lacking: list[TrialRows],
    data: Dataset,
    settings: GridSettings,
    placement: GridPlacement,
    folder: GridFolder,
    callbacks: Sequence[Any],
) -> list[Cell]:
    """The value is the cells whose trials failed."""
    from ray.tune import Callback

    from vcray.pipelines.captions.grid.inputs import Base, TrialInputs
    from vcray.pipelines.captions.grid.on_ray import find_slots, run_trials
    from vcray.pipelines.resources import check_resources
    from vcray.pipelines.runtime import ray_session
    from vcray.pipelines.shared_storage import require_shared

    check_callbacks(callbacks, Callback, "ray.tune.Callback")
    cells, failed = [trial.cell for trial in todo], list[Cell]()
    require_data([settings.masking_at(cell.level) for cell in cells])
    base = Base.load(settings, {cell.seed for cell in cells})
    say_starting(f"for {len(todo):,} of {asked_for:,} trials")
    with ray_session(placement.address, None) as on_cluster:
        check_resources(placement.model_copy(update={"workers": None}), on_cluster)
        inputs = TrialInputs.of(settings, folder.output, cells, base, data)
        # By the trials asked for, not those left: a resumed trial then has the same threads.
        slots = find_slots(placement, on_cluster, asked_for, inputs)
        require_shared([], folder.output.location)
        folder.begin()
        if lacking:
            folder.add(lacking)
        say(f"Running trials, {slots}")
        with _storing_reports(todo, data, folder, failed) as on_report:
            run_trials(inputs, slots, on_report, callbacks)
    return failed


@contextmanager
def _storing_reports(
    todo: list[Trial], data: Dataset, folder: GridFolder, failed: list[Cell]
) -> Iterator[Callable[[Cell, dict[str, Any]], None]]:
    """Show the trials' progress, store their rows, and add those that fail to `failed`."""
    trials = {trial.cell: trial for trial in todo}
    sizes = {
        cell: trial.passes + sum(len(data.splits[name].rows(cell.task)) for name in EVALUATED)
        for cell, trial in trials.items()
    }
    reached = dict.fromkeys(trials, 0)

    def on_report(cell: Cell, report: dict[str, Any]) -> None:
        if "rows" in report:
            folder.add([TrialRows(cell, report["rows"])])
        elif "error" in report:
            say(f"Failed: {cell}: {report['error']}")
            failed.append(cell)
            if not folder.has(cell):  # Else it ran again only for its weights.
                folder.add([without_model(trials[cell], data, FAILED + report["error"])])
        reached[cell] = max(reached[cell], report.get("captions", sizes[cell]))
        ended = len(reached.items() & sizes.items())
        reach(sum(reached.values()), f"{ended:,} of {len(todo):,} trials done")
        folder.write_rows_if_due()

    try:
        with reported_progress(sum(sizes.values()), "captions") as reach:
            yield on_report
    finally:
        folder.write_rows()
