"""Training on Ray Train. Its controller imports this too, so torch is left to the workers."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import ray
import ray.train
from ray.util.queue import Queue

from vcray.captions.training.progress import Epoch, Progress
from vcray.errors import VcrayError
from vcray.pipelines.captions.model_folder import CHECKPOINT, RAY_FOLDER, write_model
from vcray.pipelines.nodes import beside_the_driver
from vcray.pipelines.private_ray import private_trainer
from vcray.pipelines.resources import RESTARTS, Resources
from vcray.pipelines.runtime import first_line, own_signals
from vcray.pipelines.session import ray_variables
from vcray.progress import reported_progress, say
from vcray.storage.output import Output
from vcray.storage.output_filesystem import filesystem_of
from vcray.system.gc_tuning import few_full_collections

if TYPE_CHECKING:
    from vcray.captions.model import Model
    from vcray.captions.training.loop import Training

_RUN = "vcray-train"
# A report waits until Ray has fetched the one before, which by default takes it up to 2 s.
_VARIABLES = {"RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.5"}


class WorkerInputs(NamedTuple):
    """What each worker starts from."""

    model: "Model"
    training: "Training"
    folder: Output
    resources: Resources
    checkpoint_seconds: float


def train_on_ray(
    inputs: WorkerInputs, on_cluster: bool, callbacks: Sequence[Any]
) -> tuple[list[Epoch], str]:
    """Each epoch's figures, and the digest of the weights that are now in the folder."""
    from ray.train.torch import TorchTrainer

    workers, cpus, gpus = inputs.resources
    resumes = bool(inputs.folder.files & {RAY_FOLDER, CHECKPOINT})
    say(f"{'Going on from the checkpoint' if resumes else 'Training'} with {inputs.resources}")
    trainer_class: Any = TorchTrainer if on_cluster else private_trainer
    with _showing_progress(inputs.training) as queue, ray_variables(_VARIABLES), _plain_errors():
        listeners: list[Any] = [_ToDriver(queue, resumes), *callbacks]
        trainer = trainer_class(
            _train_loop,
            train_loop_config={"inputs": ray.put(inputs)},
            scaling_config=ray.train.ScalingConfig(
                num_workers=workers,
                use_gpu=bool(gpus),
                resources_per_worker={"GPU": gpus} if gpus else {"CPU": cpus},
            ),
            run_config=ray.train.RunConfig(
                name=_RUN,
                storage_path=RAY_FOLDER,
                storage_filesystem=filesystem_of(inputs.folder),
                checkpoint_config=ray.train.CheckpointConfig(num_to_keep=1),
                failure_config=ray.train.FailureConfig(max_failures=RESTARTS),
                callbacks=listeners,
            ),
        )
        result: tuple[list[Epoch], str] = trainer.fit().return_value
    return result


@few_full_collections()
def _train_loop(config: dict[str, Any]) -> tuple[list[Epoch], str] | None:
    import torch

    from vcray.captions.training.loop import fit
    from vcray.storage.loss_log import LossLog
    from vcray.system.hardware import find_device

    inputs: WorkerInputs = ray.get(config["inputs"])
    model, training, folder, resources, seconds = inputs
    is_first, log = ray.train.get_context().get_world_rank() == 0, LossLog(folder, "train")

    def report(progress: Progress) -> None:
        checkpoint = None
        if progress.checkpoint:
            path = f"{RAY_FOLDER}/{_RUN}/checkpoint-{progress.captions}"
            folder.write(f"{path}/{CHECKPOINT}", progress.checkpoint)
            checkpoint = ray.train.Checkpoint(path, filesystem_of(folder))
        if is_first:
            log.add(progress.captions, progress.figures)
        written = ray.train.CheckpointUploadMode.NO_UPLOAD
        ray.train.report(progress.metrics, checkpoint, checkpoint_upload_mode=written)

    resume = None
    if last := ray.train.get_checkpoint():
        resume = folder.read(f"{last.path}/{CHECKPOINT}")
    elif CHECKPOINT in folder.files:
        resume = folder.read(CHECKPOINT)
    torch.set_num_threads(resources.threads)
    device = find_device(use_gpu=bool(resources.gpus))
    epochs = fit(training, device, report, resume=resume, checkpoint_seconds=seconds).epochs
    log.flush()
    return (epochs, write_model(folder, model, training, epochs)) if is_first else None


class _ToDriver(ray.train.UserCallback):
    """Callbacks run in Ray's controller, which has no terminal."""

    def __init__(self, queue: Queue, has_checkpoint: bool) -> None:
        self._queue, self._has_checkpoint = queue, has_checkpoint

    def after_report(self, run_context: Any, metrics: Any, checkpoint: Any) -> None:  # noqa: ARG002
        self._has_checkpoint |= bool(checkpoint)
        self._queue.put(metrics[0])

    def after_exception(self, run_context: Any, worker_exceptions: Any) -> None:  # noqa: ARG002
        for error in worker_exceptions.values():
            if isinstance(error, VcrayError):  # Another try would end the same way.
                raise error
        start = "checkpoint" if self._has_checkpoint else "start"
        self._queue.put(f"A worker was lost. Going on from the {start}")


@contextmanager
def _showing_progress(training: "Training") -> Iterator[Queue]:
    """A queue for reported metrics and for messages, which a thread shows."""
    epochs, queue = training.recipe.epochs, Queue(actor_options=beside_the_driver())

    def show(reach: Callable[[int, str], None]) -> None:
        for news in iter(queue.get, None):
            if isinstance(news, str):
                say(news)
                continue
            reach(news["captions"], f"loss {news['loss']:.4f}")
            if "epoch" in news:
                epoch = Epoch(news["epoch"], news["val_loss"], news.get("val_accuracy"))
                say(f"Epoch {epoch.epoch} of {epochs}: {epoch}")

    total = epochs * len(training.train.tokens)
    with reported_progress(total, "captions") as reach, ThreadPoolExecutor(1) as pool:
        pool.submit(show, reach)
        try:
            yield queue
        finally:
            queue.put(None)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        with own_signals():
            yield
    except SystemExit as ending:  # On Ctrl-C, Ray ends the workers and exits with status 0.
        raise ending if ending.code else KeyboardInterrupt from None
    except ray.train.TrainingFailedError as error:
        cause = getattr(error, "controller_failure", None)
        if isinstance(cause, VcrayError):
            raise cause from None
        cause = next(iter(getattr(error, "worker_failures", {}).values()), cause or error)
        raise VcrayError(f"Training failed: {first_line(cause) or type(cause).__name__}") from error
