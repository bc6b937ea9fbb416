"""An importance run: read and check the scenes, run the study on Ray, and store what it gives."""

import re
import time
from typing import NamedTuple

import pyarrow as pa

from vcray.datasets.abstract_scenes import AbstractScenes
from vcray.errors import VcrayError
from vcray.importance.samples import sample_scenes
from vcray.importance.settings import ImportanceSettings
from vcray.importance.split import Split, split_by_class
from vcray.pipelines.importance.files import DIGEST, FILES, KIND, MODELS
from vcray.progress import say
from vcray.storage.output import open_output
from vcray.storage.record import RunRecord
from vcray.storage.run_folder import REPORT, RunFolder
from vcray.storage.stores import PathLike, store_of

_OWN = re.compile("|".join(map(re.escape, (*FILES, REPORT))))


class ImportanceResult(NamedTuple):
    """One row for each method, rule and split; one row an object; and what the run counted."""

    results: pa.Table
    predictions: pa.Table
    counts: dict[str, int]


def importance_run(
    source: PathLike,
    output: PathLike,
    settings: ImportanceSettings,
    *,
    overwrite: bool = False,
    address: str | None = None,
) -> ImportanceResult:
    """Bring the output folder to the study of these scenes. A finished one is only read."""
    started = time.monotonic()
    data, folder = AbstractScenes(source), RunFolder(output)
    earlier, files = open_output(folder.location, KIND, _OWN)
    is_done = False
    if earlier and earlier.finished and not overwrite:
        _refuse_another_study(earlier, data, settings, folder)
        is_whole = {file.name for file in files} >= FILES
        is_done = is_whole and folder.read(DIGEST) == data.digest().encode()

    if not is_done:
        scenes, sentences = data.scenes, data.sentences
        split = split_by_class(scenes, sentences, settings)
        inputs = scenes, sentences, data.agreement_sentences, split, settings
        samples = sample_scenes(scenes, sentences, split.test, data.clip_art, settings.seed)
        record = RunRecord(
            kind=KIND,
            settings=settings.model_dump(),
            inputs={data.file.location: len(scenes.sizes)},
        )
        if not earlier:  # Finds a folder that cannot be written before the long work.
            record.write(folder.location)
        read = time.monotonic()

        say(f"Starting Ray to study {len(scenes.sizes):,} scenes")
        from vcray.pipelines.importance.task import study_on_ray

        study = study_on_ray(inputs, address)
        timings = {"read": read - started, "study": time.monotonic() - read}

        record.write(folder.location)  # An earlier run was whole until now.
        for file in files:
            store_of(file.location).delete(file.location)
        for name, table in (study.tables._asdict() | {"samples": samples}).items():
            folder.write_table(name, table)
        for rule, model in study.models.items():
            folder.write(MODELS[rule], model)
        folder.write(DIGEST, data.digest().encode())
        record.finish(_counts(data, split), timings).write(folder.location)

    tables = folder.read_table("results"), folder.read_table("predictions")
    return ImportanceResult(*tables, folder.finished_record().counts)


def _refuse_another_study(
    earlier: RunRecord, data: AbstractScenes, settings: ImportanceSettings, folder: RunFolder
) -> None:
    differences = settings.differences(ImportanceSettings.of(**earlier.settings))
    differences += [f"it read {place}" for place in earlier.inputs if place != data.file.location]
    if differences:
        raise VcrayError(
            f"{folder.location} holds another study: {'; '.join(differences)}.\n"
            "Choose another output folder, or give --overwrite to replace it."
        )


def _counts(data: AbstractScenes, split: Split) -> dict[str, int]:
    scenes, sentences = data.scenes, data.sentences
    return {
        "scenes": len(scenes.sizes),
        "empty_scenes": int((scenes.sizes == 0).sum()),
        "scenes_without_sentences": len(scenes.sizes) - len(set(sentences.scene.tolist())),
        "objects": len(scenes.piece),
        "sentences": len(sentences.text),
        "agreement_scenes": len(data.agreement_sentences),
        "train_scenes": len(split.train),
        "val_scenes": len(split.val),
        "test_scenes": len(split.test),
        "edge_scenes": len(split.edges),
    }
