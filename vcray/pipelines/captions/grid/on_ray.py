"""Ray Tune schedules the trials. Its process imports this, so torch is left to the workers."""

import os
import tempfile
from collections.abc import Generator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import ray

from vcray.pipelines.captions.grid.messages import Ended, Failed, News
from vcray.pipelines.mailbox import messages, open_mailbox
from vcray.pipelines.nodes import beside_the_driver
from vcray.pipelines.placement import GridPlacement
from vcray.pipelines.resources import RESTARTS, find_resources
from vcray.pipelines.runtime import first_line
from vcray.system.gc_tuning import few_full_collections

if TYPE_CHECKING:
    from vcray.pipelines.captions.grid.parcel import Parcel


class Slots(NamedTuple):
    """So many trials at once, each with this much."""

    trials: int
    cpus: float
    gpus: float

    def __str__(self) -> str:
        each = f"{self.gpus:.2g} GPU" if self.gpus else f"{self.cpus:g} CPU{'s' * (self.cpus != 1)}"
        return f"up to {self.trials:,} at once, with {each} each"


def find_slots(placement: GridPlacement, on_cluster: bool, trials: int, parcel: "Parcel") -> Slots:
    """A core does more for a trial of its own than as a thread of another's."""
    every = find_resources(placement.model_copy(update={"workers": None}), on_cluster, elastic=True)
    if every.gpus:
        from vcray.pipelines.captions.grid.gpu_share import find_gpu, share_of

        share = placement.gpus_per_trial or share_of(find_gpu(), parcel)
        room = every.workers * int(1 / share)
        return Slots(min(placement.workers or room, room, trials), 0, share)
    cores = int(max(every.workers * every.cpus, ray.cluster_resources().get("CPU", 0)))
    on_cpus = {"device": "cpu", "workers": placement.workers or min(cores, trials)}
    return Slots(*find_resources(placement.model_copy(update=on_cpus), on_cluster, elastic=True))


def run_trials(parcel: "Parcel", slots: Slots) -> Generator[News, None, None]:
    """Start the parcel's cells in their order, and pass on what their trials say."""
    with (
        tempfile.TemporaryDirectory(prefix="vcray-", ignore_cleanup_errors=True) as scratch,
        open_mailbox(parcel) as name,
    ):
        # In a task, Tune leaves this process its signals, its output and its time.
        task: Any = ray.remote(_tune).options(max_retries=0, **beside_the_driver())
        running = task.remote(len(parcel.cells), slots, name, scratch)
        try:
            for message in messages(name, running):
                if isinstance(message, Ended):
                    return
                yield message
        except BaseException:
            ray.cancel(running)  # Tune takes it as Ctrl-C, and gives back what it holds.
            raise


def _tune(trials: int, slots: Slots, mailbox: str, scratch: str) -> None:
    from ray import tune

    def tell(message: object) -> None:
        ray.get(ray.get_actor(mailbox).put.remote(message))

    class Failures(tune.Callback):
        def on_trial_error(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:  # noqa: ARG002
            error = trial.get_pickled_error() or trial.get_error()
            died = not isinstance(error, ray.exceptions.RayTaskError)
            tell(Failed(trial.config["number"], "its process died" if died else first_line(error)))

    os.environ.update(TUNE_DISABLE_AUTO_CALLBACK_LOGGERS="1", TUNE_GLOBAL_CHECKPOINT_S="86400")
    wanted = {"GPU": slots.gpus} if slots.gpus else {"CPU": slots.cpus}
    tune.Tuner(
        tune.with_resources(partial(_work, slots, mailbox), wanted),
        param_space={"number": tune.grid_search(list(range(trials)))},
        tune_config=tune.TuneConfig(max_concurrent_trials=slots.trials, reuse_actors=True),
        run_config=tune.RunConfig(
            name=mailbox,
            storage_path=scratch,
            failure_config=tune.FailureConfig(max_failures=RESTARTS),
            callbacks=[Failures()],
            verbose=0,
        ),
    ).fit()
    tell(Ended())


@few_full_collections()
def _work(slots: Slots, mailbox: str, config: dict[str, int]) -> None:
    from vcray.pipelines.captions.grid.worker import work

    work(config["number"], mailbox, threads=max(1, int(slots.cpus)), use_gpu=bool(slots.gpus))
