"""A training run: prepare the job here, run it on Ray Train, and publish the model."""

import hashlib
import os
import re
import time
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from vcray.captions.domains import select
from vcray.captions.metrics import Floats
from vcray.captions.recipes import Recipe, choose
from vcray.captions.settings import TrainSettings
from vcray.captions.training.events import Checkpoint, Epoch, Event, Progress, Trained, best_epoch
from vcray.errors import UsageError, VcrayError
from vcray.pipelines.captions.inputs import MODEL_KIND, Dataset, say_cut
from vcray.pipelines.captions.masking import mask
from vcray.pipelines.placement import Placement
from vcray.pipelines.session import one_session, say_starting
from vcray.progress import reported_progress, say
from vcray.storage.file import File
from vcray.storage.folders import local_copy, publishing
from vcray.storage.history import HISTORY, History
from vcray.storage.output import Output, open_output
from vcray.storage.stores import PathLike, is_remote, locate, store_of

if TYPE_CHECKING:
    from vcray.captions.model import Model
    from vcray.captions.training.loop import Job, Lessons
    from vcray.pipelines.captions.train_on_ray import Team

WEIGHTS = "model.safetensors"
_CHECKPOINT = "_checkpoint.safetensors"
MODEL_FILES = re.compile(
    r"(config|tokenizer|tokenizer_config|special_tokens_map|added_tokens|vocab|_training)\.json"
    r"|(model|_checkpoint)\.safetensors|(vocab|merges)\.txt|[\w.]*(piece|spm|tokenizer)[\w.]*\.model"
)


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
) -> TrainResult:
    """Bring the output folder to the model that this data set and these settings give."""
    started = time.monotonic()
    settings = settings.model_copy(update={"base_model": find_base(settings.base_model)})
    if settings.base_model == locate(output):
        raise UsageError("The output would replace the base model. Choose another folder.")
    data = Dataset.read(dataset)
    folder = model_folder(output, settings, data, overwrite=overwrite)
    if folder.is_finished(WEIGHTS, HISTORY):
        epochs = [Epoch(**epoch) for epoch in History.read(folder).epochs]
        return TrainResult(folder.location, epochs)

    from vcray.pipelines.runtime import ray_session

    model, job = prepare(data, settings, placement.address)
    say_starting(f"for {len(job.train.tokens):,} captions")
    with ray_session(placement.address, None) as on_cluster:
        from vcray.pipelines.captions.train_on_ray import Team
        from vcray.pipelines.resources import find_resources

        team = Team(
            find_resources(placement, on_cluster, elastic=False), on_cluster, checkpoint_seconds
        )
        folder.begin()
        prepared = time.monotonic()
        outcome = _watch(job, team, folder)
    timings = {"prepare": prepared - started, "train": time.monotonic() - prepared}
    publish(folder, model, job, outcome, data, timings)
    return TrainResult(folder.location, outcome.epochs)


def model_folder(
    output: PathLike, settings: TrainSettings, data: Dataset, *, overwrite: bool
) -> Output:
    """Where the model of this data set and these settings may go."""
    folder = Output(output, MODEL_KIND, MODEL_FILES, settings, overwrite)
    folder.expect({data.location: len(data.table)}, {"data set": data.digest})
    return folder


def model_files(folder: str) -> list[File]:
    """What vcray wrote in a model's folder, but for its record."""
    return open_output(folder, MODEL_KIND, MODEL_FILES, overwrite=True)[1]


def prepare(
    data: Dataset, settings: TrainSettings, address: str | None = None
) -> tuple["Model", "Job"]:
    """Load the base model, mask and tokenise: all that comes before `fit`."""
    task, domain = settings.task, settings.domain
    data.require_domain(domain)
    selection = select(data.splits, task, domain)
    if selection.lack:
        raise VcrayError(f"Cannot train {task} on {domain} of {data.location}: {selection.lack}.")

    from vcray.captions.model import Model
    from vcray.captions.training.loop import Lessons

    with local_copy(settings.base_model) as source:
        model = Model.from_base(source, settings.max_tokens, settings.seed)
    model.describe(task, data.metric, settings.seed, domain, settings.masking)
    parts = data.examples("train")[selection.train], data.examples("val")[selection.val]
    train, val = (
        Lessons(model.tokenize(*mask(part.captions, [model.masking], address)), part.truth(task))
        for part in parts
    )
    say_cut(train.tokens.cut + val.tokens.cut, model)
    return model, job_of(model, settings, train, val, selection.chances)


def recipe_of(settings: TrainSettings, captions: int, width: int) -> Recipe:
    """For this many training captions, and an encoder of this hidden size."""
    changes = settings.model_dump(include={"epochs", "batch_size", "learning_rate"})
    return choose(settings.recipe, captions, width, **changes)


def job_of(
    model: "Model",
    settings: TrainSettings,
    train: "Lessons",
    val: "Lessons",
    chances: Floats | None,
) -> "Job":
    """What `fit` is given, whether by `train` or by a trial of a grid."""
    from vcray.captions.training.loop import Job

    recipe = recipe_of(settings, len(train.tokens), model.encoder.config.hidden_size)
    return Job(model.encoder, settings.task, train, val, recipe, settings.seed, chances)


def publish(
    folder: Output,
    model: "Model",
    job: "Job",
    outcome: Trained,
    data: Dataset,
    timings: dict[str, float],
) -> None:
    """Give the model its trained weights, write it, and mark its folder finished."""
    model.take_weights(outcome.weights)
    with publishing(folder.location) as draft:
        model.save(draft)
        with open(os.path.join(draft, WEIGHTS), "rb") as file:
            folder.record.digests["weights"] = hashlib.file_digest(file, "sha256").hexdigest()
        folder.claim.confirm()
    epochs = [epoch._asdict() for epoch in outcome.epochs]
    history = History(recipe=asdict(job.recipe), epochs=epochs)
    folder.write(HISTORY, history.model_dump_json(indent=2).encode())
    val = select(data.splits, job.task, folder.record.settings["domain"]).val
    counts = {"captions": len(job.train.tokens), "cut": job.train.tokens.cut}
    counts["val_images"] = len(set(data.examples("val").images[val].tolist()))
    folder.finish(counts, timings, scratch=re.escape(_CHECKPOINT))


def _watch(job: "Job", team: "Team", folder: Output) -> Trained:
    """Run the job. Checkpoints come to this process, so the workers need no shared disk."""
    resume = Checkpoint(folder.read(_CHECKPOINT)) if _CHECKPOINT in folder.files else None
    say(f"{'Going on from the checkpoint' if resume else 'Training'} with {team.resources}")
    with reported_progress(job.recipe.epochs * len(job.train.tokens), "captions") as reach:

        def hear(event: Event) -> None:
            match event:
                case Progress(captions, loss):
                    reach(captions, f"loss {loss:.4f}")
                case Epoch(number):
                    say(f"Epoch {number} of {job.recipe.epochs}: {event}")
                case Checkpoint(content):
                    folder.write(_CHECKPOINT, content)

        return team.fit(job, resume, hear)


def find_base(base_model: str) -> str:
    """A folder's one spelling, or else the name as it is."""
    location = locate(base_model)
    if store_of(location).stat(location):
        return location
    if is_remote(location) or base_model.startswith((".", "/", "~")):
        raise VcrayError(f"There is nothing at {location}.")
    return base_model
