"""The call behind `vcray study`."""

from collections.abc import Mapping
from typing import Any

from vcray.api.runs import report
from vcray.datasets.settings_file import read_settings
from vcray.errors import UsageError
from vcray.pipelines.placement import (
    CHECKPOINT_SECONDS,
    GridPlacement,
    check_interval,
)
from vcray.pipelines.study.folder import StudyFolder
from vcray.pipelines.study.run import StudyResult, study_run
from vcray.pipelines.study.settings import StudySettings
from vcray.settings import Device
from vcray.storage.stores import PathLike, locate
from vcray.system.gc_tuning import few_full_collections


@few_full_collections()
def study(
    coco: PathLike,
    output: PathLike,
    *,
    settings: PathLike | Mapping[str, Any] | None = None,
    scenes: PathLike | None = None,
    overwrite: bool = False,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    device: Device = "auto",
    workers: int | None = None,
    gpus_per_trial: float | None = None,
    address: str | None = None,
) -> StudyResult:
    """Score COCO, split it, train both tasks, run the grid, study importance, and report.

    `settings` is a YAML file or its sections, such as `{"train": {"epochs": 1}}`; without it,
    a study keeps those that it has. `scenes` adds the study of clip art. A stage runs only if it
    is unfinished, or if a change affects it.
    """
    placement = GridPlacement.of(
        device=device, workers=workers, gpus_per_trial=gpus_per_trial, address=address
    )
    check_interval(checkpoint_seconds)
    chosen = None if settings is None else _settings(settings)
    folder = StudyFolder(locate(output), chosen, overwrite)
    scenes = None if scenes is None else locate(scenes)
    return study_run(locate(coco), scenes, folder, placement, checkpoint_seconds, report)


def _settings(given: PathLike | Mapping[str, Any]) -> StudySettings:
    if isinstance(given, Mapping):
        return StudySettings.of(**given)
    sections = read_settings(locate(given))
    try:
        return StudySettings.of(**sections)
    except UsageError as error:
        raise UsageError(f"{locate(given)}: {error}") from None
