"""The importance studies, as tasks that run beside the other stages."""

from functools import partial

from vcray.datasets.abstract_scenes import AbstractScenes
from vcray.datasets.coco_objects import CocoObjects
from vcray.errors import StorageError, UnlearnableError, VcrayError
from vcray.pipelines.importance.run import DataSet, ImportanceRun
from vcray.pipelines.study.folder import StudyFolder
from vcray.progress import say
from vcray.storage.catalog import COCO_IMPORTANCE


class ImportanceStages:
    """Making one starts the tasks: that on COCO's boxes, and with `scenes` that on clip art."""

    def __init__(
        self, folder: StudyFolder, coco: str, scenes: str | None, address: str | None
    ) -> None:
        self._folder, self._address = folder, address
        self._data: dict[str, DataSet] = {}
        self._running: dict[str, ImportanceRun] = {}
        self._inputs: dict[str, int] = {}
        if scenes:
            data = AbstractScenes(scenes)
            self._inputs[scenes] = len(data.scenes.sizes)
            self._begin("importance", data)
        if folder.has_coco_importance:
            try:
                self._begin(COCO_IMPORTANCE, self._boxes_of(coco))
            except UnlearnableError as error:
                self._leave_out(error)

    def finish(self) -> dict[str, int]:
        """Wait for the tasks. The value is the scenes, for the record."""
        for stage, run in list(self._running.items()):
            if not run.is_ready():
                say(f"== {stage}, waiting for it")
            self._wait(stage)
        return self._inputs

    def _boxes_of(self, coco: str) -> CocoObjects:
        """The other stages need no boxes, so a study goes on without them."""
        if not (data := CocoObjects.find(coco)):
            raise UnlearnableError(f"{coco} has no instances_*.json.")
        if not self._folder.has_finished(COCO_IMPORTANCE):
            try:
                _ = data.sentences
            except StorageError:
                raise
            except VcrayError as error:
                raise UnlearnableError(error) from error
        return data

    def _begin(self, stage: str, data: DataSet) -> None:
        say(f"== {stage}, beside the other stages")
        self._data[stage] = data
        self._running[stage] = self._folder.run(stage, partial(self._start, stage))

    def _wait(self, stage: str) -> None:
        try:
            self._folder.run(stage, partial(self._finish, stage))
        except UnlearnableError as error:
            if stage != COCO_IMPORTANCE:
                raise
            self._leave_out(error)
        del self._data[stage]

    def _leave_out(self, reason: UnlearnableError) -> None:
        say(f"The study goes on without {COCO_IMPORTANCE}: {reason}")
        self._folder.leave_out(COCO_IMPORTANCE)

    def _start(self, stage: str, output: str, overwrite: bool) -> ImportanceRun:
        settings = self._folder.settings.importance
        return ImportanceRun(self._data[stage], output, settings, overwrite, self._address)

    def _finish(self, stage: str, output: str, overwrite: bool) -> None:
        """It is called again if another command has taken the folder over meanwhile."""
        (self._running.pop(stage, None) or self._start(stage, output, overwrite)).finish()
