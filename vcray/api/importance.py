"""The call behind `vcray importance SCENES -o RUN`."""

from typing import Any

from vcray.importance.settings import ImportanceSettings
from vcray.pipelines.importance.run import ImportanceResult, importance_run
from vcray.storage.stores import PathLike


def study_importance(
    scenes: PathLike,
    output: PathLike,
    *,
    overwrite: bool = False,
    address: str | None = None,
    **settings: Any,
) -> ImportanceResult:
    """Run the importance study on COCO's annotations or on Abstract Scenes, local or on S3.

    Further keywords are the fields of `ImportanceSettings`.
    """
    chosen = ImportanceSettings.of(**settings)
    return importance_run(scenes, output, chosen, overwrite=overwrite, address=address)
