"""An importance run: read and check the scenes, and have a Ray task study them."""

import re
import time
from typing import NamedTuple

import pyarrow as pa

from vcray.datasets.abstract_scenes import AbstractScenes
from vcray.datasets.coco_objects import CocoObjects
from vcray.importance.samples import sample_scenes
from vcray.importance.settings import ImportanceSettings
from vcray.importance.split import SceneSplit, split_by_class
from vcray.pipelines.importance.files import FILES, KIND
from vcray.pipelines.session import one_session, say_starting
from vcray.storage.output import Output
from vcray.storage.run_folder import REPORT
from vcray.storage.stores import PathLike, locate

DataSet = AbstractScenes | CocoObjects

_OWN = re.compile("|".join(map(re.escape, (*FILES, REPORT))))


class ImportanceResult(NamedTuple):
    """One row for each method, rule and split; one row an object; and what the run counted."""

    results: pa.Table
    predictions: pa.Table
    counts: dict[str, int]


@one_session()
def importance_run(
    source: PathLike,
    output: PathLike,
    settings: ImportanceSettings,
    *,
    overwrite: bool = False,
    address: str | None = None,
) -> ImportanceResult:
    """Bring the output folder to the study of these scenes. A finished one is only read."""
    data = CocoObjects.find(locate(source)) or AbstractScenes(source)
    run = ImportanceRun(data, output, settings, overwrite, address)
    run.finish()
    tables = run.folder.read_table("results"), run.folder.read_table("predictions")
    return ImportanceResult(*tables, run.folder.finished_record().counts)


class ImportanceRun:
    """Making one starts its task, unless the run is finished. Other work can go on beside it."""

    def __init__(
        self,
        data: DataSet,
        output: PathLike,
        settings: ImportanceSettings,
        overwrite: bool,
        address: str | None,
    ) -> None:
        started, self._task = time.monotonic(), None
        self.folder = folder = Output(output, KIND, _OWN, settings, overwrite)
        digests = {"data set": data.digest()}
        folder.expect({}, digests)  # Before the scenes are read, which for COCO takes a while.
        if folder.is_finished(*FILES):
            return

        scenes, sentences = data.scenes, data.sentences
        folder.expect({data.location: len(scenes.sizes)}, digests)
        split = split_by_class(scenes, sentences, settings)
        inputs = scenes, sentences, data.described, split, settings
        samples = sample_scenes(sentences, split.test, data.pictures, settings.seed)

        say_starting(f"to study {len(scenes.sizes):,} scenes")
        from vcray.pipelines.importance.task import Destination, StudyTask

        destination = Destination(folder, samples, _counts(data, split), time.monotonic() - started)
        self._task = StudyTask(inputs, destination, address)

    def is_ready(self) -> bool:
        """Whether `finish` would not have to wait."""
        return not self._task or self._task.has_ended()

    def finish(self) -> None:
        """Wait until the task has stored its results."""
        if self._task:
            self._task.wait()


def _counts(data: DataSet, split: SceneSplit) -> dict[str, int]:
    scenes, sentences = data.scenes, data.sentences
    counts = {
        "scenes": len(scenes.sizes),
        "empty_scenes": int((scenes.sizes == 0).sum()),
        "scenes_without_sentences": len(scenes.sizes) - len(set(sentences.scene.tolist())),
        "objects": len(scenes.kind),
        "sentences": len(sentences.text),
        "agreement_scenes": len(data.described),
        "train_scenes": len(split.train),
        "val_scenes": len(split.val),
        "test_scenes": len(split.test),
        "edge_scenes": len(split.edges),
    }
    if isinstance(data, CocoObjects):
        known = int(data.scenes.counts.sum())
        counts |= {"boxes": known, "boxes_of_other_kinds": len(data.boxes.boxes) - known}
    return counts
