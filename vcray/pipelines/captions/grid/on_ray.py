"""The grid's trials on Ray Tune."""

import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import torch
from ray import tune
from ray.tune.search import BasicVariantGenerator
from threadpoolctl import threadpool_limits

from vcray.errors import VcrayError
from vcray.pipelines.captions.grid.gpu_share import find_gpu, share_of
from vcray.pipelines.captions.grid.inputs import TrialInputs
from vcray.pipelines.captions.grid.plan import Cell
from vcray.pipelines.captions.grid.trial import run_trial
from vcray.pipelines.nodes import cpus_in, running_nodes
from vcray.pipelines.placement import GridPlacement
from vcray.pipelines.resources import RESTARTS, find_resources
from vcray.pipelines.runtime import own_signals
from vcray.pipelines.session import ray_variables
from vcray.system.hardware import find_device

_AXES = "task", "domain", "level", "seed"
# The grid's own tables say what is done, so Tune need keep no files and print nothing.
_VARIABLES = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "86400",
    "RAY_AIR_NEW_OUTPUT": "0",
}
# Tune gives each trial a new thread, and malloc keeps what each thread has freed for that thread.
_TRIAL_THREAD = ThreadPoolExecutor(1)
_idle_since = psutil.Process().create_time()


class Slots(NamedTuple):
    """So many trials at once, each with this much."""

    trials: int
    cpus: float
    gpus: float

    def __str__(self) -> str:
        each = f"{self.gpus:.2g} GPU" if self.gpus else f"{self.cpus:g} CPU{'s' * (self.cpus != 1)}"
        return f"up to {self.trials:,} at once, with {each} each"


def find_slots(
    placement: GridPlacement, on_cluster: bool, trials: int, inputs: TrialInputs
) -> Slots:
    """A core does more for a trial of its own than as a thread of another's."""
    every = find_resources(placement.model_copy(update={"workers": None}), on_cluster, elastic=True)
    if every.gpus:
        share = placement.gpus_per_trial or share_of(find_gpu(), inputs)
        room = every.workers * int(1 / share)
        return Slots(min(placement.workers or room, room, trials), 0, share)
    on_cpus = {"device": "cpu", "workers": placement.workers or trials}
    cpus = find_resources(placement.model_copy(update=on_cpus), on_cluster, elastic=True).cpus
    room = trials if on_cluster else min(trials, cpus_in(running_nodes()))
    return Slots(placement.workers or room, cpus, 0)


def run_trials(
    inputs: TrialInputs,
    slots: Slots,
    on_report: Callable[[Cell, dict[str, Any]], None],
    callbacks: Sequence[tune.Callback],
) -> None:
    """Start the cells in their order. A trial's last report has its `rows`, or else an `error`."""
    points = [dict(zip(_AXES, cell, strict=True)) for cell in inputs.cells]
    trainable = tune.with_parameters(_trial, inputs=inputs, slots=slots)
    with (
        tempfile.TemporaryDirectory(prefix="vcray-", ignore_cleanup_errors=True) as scratch,
        ray_variables(_VARIABLES),
        own_signals(),
    ):
        reports = _Reports(on_report)
        tuner = tune.Tuner(
            tune.with_resources(trainable, {"CPU": slots.cpus, "GPU": slots.gpus}),
            param_space={axis: tune.choice(sorted({p[axis] for p in points})) for axis in _AXES},
            tune_config=tune.TuneConfig(
                search_alg=BasicVariantGenerator(points, max_concurrent=slots.trials),
                num_samples=len(points),
                reuse_actors=True,
                trial_name_creator=lambda trial: _cell_of(trial.config).name,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name="vcray-grid",
                storage_path=scratch,
                failure_config=tune.FailureConfig(max_failures=RESTARTS),
                callbacks=[reports, *callbacks],
                verbose=0,
            ),
        )
        try:
            tuner.fit()
        except tune.TuneError as error:  # It wraps what a callback has raised.
            raise error.__context__ or error from None
    if len(reports.ended) < len(points):  # On Ctrl-C, Tune ends its workers and returns.
        raise KeyboardInterrupt


def _trial(config: dict[str, Any], inputs: TrialInputs, slots: Slots) -> None:
    def run() -> dict[str, Any]:
        threads, device = max(1, int(slots.cpus)), find_device(use_gpu=bool(slots.gpus))
        torch.set_num_threads(threads)
        with threadpool_limits(threads):
            return run_trial(inputs, _cell_of(config), device, tune.report, _idle_since)

    global _idle_since
    try:
        result = _TRIAL_THREAD.submit(run).result()
    except VcrayError as error:  # Another try would end the same way.
        result = {"error": str(error)}
    _idle_since = time.time()
    tune.report(result)


def _cell_of(config: dict[str, Any]) -> Cell:
    return Cell(*(config[axis] for axis in _AXES))


class _Reports(tune.Callback):
    """Passes on each report, and makes one up for a trial that has used up its tries."""

    def __init__(self, on_report: Callable[[Cell, dict[str, Any]], None]) -> None:
        self._on_report, self.ended = on_report, set[Cell]()

    def __reduce__(self) -> tuple[Any, ...]:
        return tune.Callback, ()  # Tune pickles its callbacks, for a `restore` that never comes.

    def on_trial_result(self, *_: Any, **news: Any) -> None:
        self._report(_cell_of(news["trial"].config), news["result"])

    def on_trial_error(self, *_: Any, **news: Any) -> None:
        trial = news["trial"]
        last = Path(trial.error_file).read_text().rpartition("Failure #")[2].strip()
        reason = "its process died" if "The actor died" in last else last.rpartition("\n")[2]
        self._report(_cell_of(trial.config), {"error": reason})

    def _report(self, cell: Cell, result: dict[str, Any]) -> None:
        if cell not in self.ended:
            self._on_report(cell, result)
        if result.keys() & {"rows", "error"}:
            self.ended.add(cell)
