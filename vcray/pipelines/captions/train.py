"""A training run: prepare the captions here, and have Ray Train's workers make the model."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from vcray.captions.domains import select
from vcray.captions.metrics import Floats
from vcray.captions.recipes import Recipe, choose
from vcray.captions.settings import TrainSettings
from vcray.captions.training.progress import Epoch, best_epoch
from vcray.errors import UsageError, VcrayError
from vcray.pipelines.captions.inputs import Dataset, say_cut
from vcray.pipelines.captions.masking import mask
from vcray.pipelines.captions.model_folder import WEIGHTS, finish_model, model_folder
from vcray.pipelines.placement import Placement, check_callbacks, check_interval
from vcray.pipelines.session import one_session, say_starting
from vcray.storage.folders import local_copy
from vcray.storage.history import HISTORY, History
from vcray.storage.stores import PathLike, is_remote, locate, store_of
from vcray.system.extras import require_extra

if TYPE_CHECKING:
    from vcray.captions.model import Model
    from vcray.captions.training.loop import LabelledTokens, Training


@dataclass(frozen=True)
class TrainResult:
    """Where the model is, and each epoch's figures on val."""

    model: str
    epochs: list[Epoch]

    @property
    def best(self) -> Epoch:
        """The epoch whose weights the model has."""
        return best_epoch(self.epochs)


@one_session()  # Masking may have started Ray already.
def train_run(
    dataset: PathLike,
    output: PathLike,
    settings: TrainSettings,
    placement: Placement,
    *,
    overwrite: bool,
    checkpoint_seconds: float,
    callbacks: Sequence[Any] = (),
) -> TrainResult:
    """Bring the output folder to the model that this data set and these settings give."""
    check_interval(checkpoint_seconds)
    require_extra("text")
    started = time.monotonic()
    settings = settings.model_copy(update={"base_model": find_base(settings.base_model)})
    if settings.base_model == locate(output):
        raise UsageError("The output would replace the base model. Choose another folder.")
    data = Dataset.read(dataset)
    folder = model_folder(output, settings, overwrite=overwrite)
    folder.expect({data.location: len(data.table)}, {"data set": data.digest})
    if folder.is_finished(WEIGHTS, HISTORY):
        epochs = [Epoch(**epoch) for epoch in History.read(folder).epochs]
        return TrainResult(folder.location, epochs)

    from ray.train import UserCallback

    from vcray.pipelines.captions.train_on_ray import WorkerInputs, train_on_ray
    from vcray.pipelines.resources import find_resources
    from vcray.pipelines.runtime import ray_session
    from vcray.pipelines.shared_storage import require_shared

    check_callbacks(callbacks, UserCallback, "ray.train.UserCallback")
    model, training = prepare(data, settings, placement.address)
    say_starting(f"for {len(training.train.tokens):,} captions")
    with ray_session(placement.address, None) as on_cluster:
        resources = find_resources(placement, on_cluster, elastic=False)
        require_shared([], folder.location)
        folder.begin()
        prepared = time.monotonic()
        inputs = WorkerInputs(model, training, folder, resources, checkpoint_seconds)
        epochs, digest = train_on_ray(inputs, on_cluster, callbacks)
    timings = {"prepare": prepared - started, "train": time.monotonic() - prepared}
    finish_model(folder, digest, training, data.splits, timings)
    return TrainResult(folder.location, epochs)


def prepare(
    data: Dataset, settings: TrainSettings, address: str | None = None
) -> tuple["Model", "Training"]:
    """Load the base model, mask and tokenise: all that comes before `fit`."""
    task, domain = settings.task, settings.domain
    data.require_domain(domain)
    rows = select(data.splits, task, domain)
    if rows.lack:
        raise VcrayError(f"Cannot train {task} on {domain} of {data.location}: {rows.lack}.")

    from vcray.captions.model import Model
    from vcray.captions.training.loop import LabelledTokens

    with local_copy(settings.base_model) as source:
        model = Model.from_base(source, settings.max_tokens, settings.seed)
    model.describe(task, data.metric, settings.seed, domain, settings.masking)
    train, val = (
        LabelledTokens(
            model.tokenize(*mask(part.captions, [model.masking], address)), part.truth(task)
        )
        for part in (data.examples("train")[rows.train], data.examples("val")[rows.val])
    )
    say_cut(train.tokens.cut + val.tokens.cut, model)
    return model, training_of(model, settings, train, val, rows.sample_weights)


def recipe_of(settings: TrainSettings, captions: int, width: int) -> Recipe:
    """For this many training captions, and an encoder of this hidden size."""
    changes = settings.model_dump(include={"epochs", "batch_size", "learning_rate"})
    return choose(settings.recipe, captions, width, **changes)


def training_of(
    model: "Model",
    settings: TrainSettings,
    train: "LabelledTokens",
    val: "LabelledTokens",
    sample_weights: Floats | None,
) -> "Training":
    """What `fit` is given, whether by `train` or by a trial of a grid."""
    from vcray.captions.training.loop import Training

    recipe = recipe_of(settings, len(train.tokens), model.encoder.config.hidden_size)
    return Training(model.encoder, settings.task, train, val, recipe, settings.seed, sample_weights)


def find_base(base_model: str) -> str:
    """A folder's one spelling, or else the name as it is."""
    location = locate(base_model)
    if store_of(location).stat(location):
        return location
    if is_remote(location) or base_model.startswith((".", "/", "~")):
        raise VcrayError(f"There is nothing at {location}.")
    return base_model
