"""The folder of a trained model, whether `train` or a trial of a grid fills it."""

import hashlib
import os
import re
from dataclasses import asdict
from typing import TYPE_CHECKING

from vcray.captions.domains import Split, select
from vcray.captions.settings import TrainSettings
from vcray.captions.training.progress import Epoch
from vcray.pipelines.captions.inputs import MODEL_KIND
from vcray.storage.file import File
from vcray.storage.folders import publishing
from vcray.storage.history import HISTORY, History
from vcray.storage.output import LOGS, Output, files_in, open_output
from vcray.storage.stores import PathLike

if TYPE_CHECKING:
    from vcray.captions.model import Model
    from vcray.captions.training.loop import Training

WEIGHTS = "model.safetensors"
RAY_FOLDER = "_ray"
"""Ray Train's checkpoints, until the model is finished."""
CHECKPOINT = "_checkpoint.safetensors"
"""The file in each of those. Format 1 kept its only one at the top of the folder."""
_SCRATCH = f"{RAY_FOLDER}|{re.escape(CHECKPOINT)}"
MODEL_FILES = re.compile(
    r"(config|tokenizer|tokenizer_config|special_tokens_map|added_tokens|vocab|_training)\.json"
    r"|model\.safetensors|(vocab|merges)\.txt|[\w.]*(piece|spm|tokenizer)[\w.]*\.model"
    f"|{LOGS}|{_SCRATCH}"
)


def model_folder(output: PathLike, settings: TrainSettings, *, overwrite: bool) -> Output:
    """Where the model of these settings may go."""
    return Output(output, MODEL_KIND, MODEL_FILES, settings, overwrite)


def model_files(folder: str) -> list[File]:
    """What vcray wrote in a model's folder, but for its record."""
    return list(files_in(open_output(folder, MODEL_KIND, MODEL_FILES, overwrite=True)[1]))


def write_model(folder: Output, model: "Model", training: "Training", epochs: list[Epoch]) -> str:
    """Store a trained model and its history. The value is the digest of its weights."""
    with publishing(folder.location) as draft:
        model.save(draft)
        with open(os.path.join(draft, WEIGHTS), "rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        folder.claim.confirm()
    history = History(recipe=asdict(training.recipe), epochs=[each._asdict() for each in epochs])
    folder.write(HISTORY, history.model_dump_json(indent=2).encode())
    return digest


def finish_model(
    folder: Output,
    digest: str,
    training: "Training",
    splits: dict[str, Split],
    timings: dict[str, float],
) -> None:
    """Mark the model that was written as finished, and remove its checkpoints."""
    folder.record.digests["weights"] = digest
    val = select(splits, training.task, folder.record.settings["domain"]).val
    counts = {"captions": len(training.train.tokens), "cut": training.train.tokens.cut}
    counts["val_images"] = len(set(splits["val"].examples.images[val].tolist()))
    folder.finish(counts, timings, _SCRATCH)
