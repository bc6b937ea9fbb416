"""A training run: prepare the job here, run it on Ray Train, and publish the model."""

import hashlib
import json
import os
import re
import time
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from vcray.captions.recipes import choose
from vcray.captions.settings import TrainSettings
from vcray.captions.training.events import Checkpoint, Epoch, Event, Progress, best_epoch
from vcray.errors import UsageError, VcrayError
from vcray.pipelines.captions.inputs import MODEL_KIND, Dataset, say_cut
from vcray.pipelines.captions.placement import Placement
from vcray.progress import reported_progress, say
from vcray.storage.folders import local_copy, publishing
from vcray.storage.stage import StageFolder
from vcray.storage.stores import PathLike, is_remote, locate, store_of

if TYPE_CHECKING:
    from vcray.captions.model import Model
    from vcray.captions.training.loop import Job
    from vcray.pipelines.captions.mailbox import Trained
    from vcray.pipelines.captions.train_on_ray import Team

WEIGHTS = "model.safetensors"
_CHECKPOINT, _HISTORY = "_checkpoint.safetensors", "_training.json"
_OWN = re.compile(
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
    settings = settings.model_copy(update={"base_model": _source(settings.base_model)})
    if settings.base_model == locate(output):
        raise UsageError("The output would replace the base model. Choose another folder.")
    folder = StageFolder(output, MODEL_KIND, _OWN, settings, overwrite)
    data = Dataset.read(dataset)
    folder.expect({data.location: len(data.table)}, {"data set": data.digest})
    if folder.is_finished(WEIGHTS, _HISTORY):
        history = json.loads(folder.read(_HISTORY))
        return TrainResult(folder.location, [Epoch(**epoch) for epoch in history["epochs"]])

    from vcray.pipelines.runtime import ray_session

    model, job = prepare(data, settings)
    say(f"Starting Ray for {len(job.train.tokens):,} captions")
    with ray_session(placement.address, None) as on_cluster:
        from vcray.pipelines.captions.resources import find_resources
        from vcray.pipelines.captions.train_on_ray import Team

        team = Team(
            find_resources(placement, on_cluster, elastic=False), on_cluster, checkpoint_seconds
        )
        folder.begin()
        prepared = time.monotonic()
        outcome = _watch(job, team, folder)
    trained = time.monotonic()

    model.take_weights(outcome.weights)
    with publishing(folder.location) as draft:
        model.save(draft)
        with open(os.path.join(draft, WEIGHTS), "rb") as file:
            folder.record.digests["weights"] = hashlib.file_digest(file, "sha256").hexdigest()
    epochs = [epoch._asdict() for epoch in outcome.epochs]
    history = {"recipe": asdict(job.recipe), "epochs": epochs}
    folder.write(_HISTORY, json.dumps(history, indent=2).encode())
    counts = {"captions": len(job.train.tokens), "cut": job.train.tokens.cut}
    timings = {"prepare": prepared - started, "train": trained - prepared}
    folder.finish(counts, timings, scratch=re.escape(_CHECKPOINT))
    return TrainResult(folder.location, outcome.epochs)


def prepare(data: Dataset, settings: TrainSettings) -> tuple["Model", "Job"]:
    """Load the base model and tokenise: all that comes before `fit`."""
    from vcray.captions.model import Model
    from vcray.captions.training.loop import Job, Lessons

    task, seed = settings.task, settings.seed
    train, val = (data.examples(split).for_task(task) for split in ("train", "val"))
    if not (len(train) and len(val)):
        raise VcrayError(f"{data.location} has no train or no val captions for {task}.")
    with local_copy(settings.base_model) as source:
        model = Model.from_base(source, task, data.metric, settings.max_tokens, seed)
    recipe = choose(
        settings.recipe,
        len(train),
        model.encoder.config.hidden_size,
        epochs=settings.epochs,
        batch_size=settings.batch_size,
        learning_rate=settings.learning_rate,
    )
    lessons = [Lessons(model.tokenize(part.captions), part.truth(task)) for part in (train, val)]
    say_cut(sum(part.tokens.cut for part in lessons), model)
    return model, Job(model.encoder, task, lessons[0], lessons[1], recipe, seed)


def _watch(job: "Job", team: "Team", folder: StageFolder) -> "Trained":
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


def _source(base_model: str) -> str:
    """A folder's one spelling, or else the name as it is."""
    location = locate(base_model)
    if store_of(location).stat(location):
        return location
    if is_remote(location) or base_model.startswith((".", "/", "~")):
        raise VcrayError(f"There is nothing at {location}.")
    return base_model
