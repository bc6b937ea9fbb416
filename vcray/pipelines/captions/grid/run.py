"""A grid: plan the trials, subtract the finished ones, run the rest, and store each as it ends."""

import time
from contextlib import closing
from dataclasses import dataclass, field
from operator import eq
from typing import TYPE_CHECKING

import pyarrow as pa

from vcray.captions.domains import select
from vcray.captions.settings import GridSettings
from vcray.errors import VcrayError
from vcray.pipelines.captions.grid.folder import GridFolder
from vcray.pipelines.captions.grid.messages import Failed, Reached
from vcray.pipelines.captions.grid.plan import Trial, plan, spell_out
from vcray.pipelines.captions.grid.tables import (
    EVALUATED,
    FAILED,
    Outcome,
    count_cells,
    without_model,
)
from vcray.pipelines.captions.inputs import Dataset
from vcray.pipelines.captions.masking import require_data
from vcray.pipelines.captions.train import find_base, model_folder, publish
from vcray.pipelines.placement import GridPlacement
from vcray.pipelines.session import one_session, say_starting
from vcray.progress import reported_progress, say
from vcray.storage.stores import PathLike

if TYPE_CHECKING:
    from vcray.pipelines.captions.grid.on_ray import Slots
    from vcray.pipelines.captions.grid.parcel import Parcel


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
) -> GridResult:
    """Bring the output folder to a grid that has these cells, beside any that it had."""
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

    failed = 0
    if not dry_run and (todo or lacking or not folder.is_whole):
        if todo:
            failed = _run(todo, len(trainable), lacking, data, settings, placement, folder)
        else:
            folder.begin()
            folder.add(lacking)
        folder.end({"grid": time.monotonic() - started})
        if trainable and not any(folder.has(trial.cell) for trial in trainable):
            raise VcrayError(f"Every trial failed. The reasons are in {folder.location}.")
    return GridResult(planned, todo, folder.table("results"), folder.table("trials"), failed)


def _run(
    todo: list[Trial],
    asked_for: int,
    lacking: list[Outcome],
    data: Dataset,
    settings: GridSettings,
    placement: GridPlacement,
    folder: GridFolder,
) -> int:
    """The value is how many trials failed."""
    from vcray.pipelines.captions.grid.on_ray import find_slots
    from vcray.pipelines.captions.grid.parcel import Base, Parcel
    from vcray.pipelines.resources import check_resources
    from vcray.pipelines.runtime import ray_session

    cells = [trial.cell for trial in todo]
    require_data([settings.masking_at(cell.level) for cell in cells])
    base = Base.load(settings, {cell.seed for cell in cells})
    say_starting(f"for {len(todo):,} of {asked_for:,} trials")
    with ray_session(placement.address, None) as on_cluster:
        check_resources(placement.model_copy(update={"workers": None}), on_cluster)
        parcel = Parcel.of(settings, cells, base, data)
        # By the trials asked for, not those left: a resumed trial then has the same threads.
        slots = find_slots(placement, on_cluster, asked_for, parcel)
        folder.begin()
        if lacking:
            folder.add(lacking)
        try:
            return _watch(todo, parcel, slots, data, folder)
        finally:
            folder.write_rows()


def _watch(
    todo: list[Trial], parcel: "Parcel", slots: "Slots", data: Dataset, folder: GridFolder
) -> int:
    from vcray.pipelines.captions.grid.on_ray import run_trials

    say(f"Running trials, {slots}")
    numbers = {trial.cell: number for number, trial in enumerate(todo)}
    sizes = [
        trial.passes + sum(len(data.splits[name].rows(trial.cell.task)) for name in EVALUATED)
        for trial in todo
    ]
    reached, failed = [0] * len(todo), 0
    with (
        reported_progress(sum(sizes), "captions") as reach,
        closing(run_trials(parcel, slots)) as news,
    ):
        for message in news:
            match message:
                case Reached(number, captions):
                    pass
                case Failed(number, reason):
                    captions, cell = sizes[number], todo[number].cell
                    say(f"Failed: {cell}: {reason}")
                    failed += 1
                    if not folder.has(cell):  # Else it ran again only for its weights.
                        folder.add([without_model(todo[number], data, FAILED + reason)])
                case Outcome(cell):
                    number, captions = numbers[cell], sizes[numbers[cell]]
                    _keep_model(message, parcel, data, folder)
                    folder.add([message])
                case str():
                    say(message)
                    continue
            if captions > reached[number]:
                reached[number] = captions
                ended = sum(map(eq, reached, sizes))
                reach(sum(reached), f"{ended:,} of {len(todo):,} trials done")
            folder.write_rows_if_due()
    return failed


def _keep_model(outcome: Outcome, parcel: "Parcel", data: Dataset, folder: GridFolder) -> None:
    from vcray.pipelines.captions.grid.trial import job_in

    if outcome.trained:
        cell, (about,) = outcome.cell, outcome.rows["trials"]
        model, settings = parcel.start(cell)
        job = job_in(parcel, model, settings, select(data.splits, cell.task, cell.trained_on))
        kept = model_folder(folder.model_of(cell), settings, data, overwrite=True)
        kept.begin()
        publish(kept, model, job, outcome.trained, data, {"train": about["train_seconds"]})
