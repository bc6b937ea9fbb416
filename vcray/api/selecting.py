"""The call behind `vcray select`."""

from typing import Any

from vcray.api.missing_scores import advising_on_missing_scores
from vcray.pipelines.select.run import select_run
from vcray.pipelines.select.selection import Selection
from vcray.pipelines.select.settings import SelectSettings
from vcray.storage.stores import PathLike


@advising_on_missing_scores()
def select(
    run: PathLike,
    output: PathLike | None = None,
    *,
    coco: PathLike | None = None,
    table: PathLike | None = None,
    **settings: Any,
) -> Selection:
    """Pick images from a score run. Further keywords are the fields of `SelectSettings`.

    `output` is a new .txt, .csv or .parquet file, a .json file for the part of the annotation file
    `coco` that is about these images, or else a folder for copies. `table` is your own, with a row
    for each image and further columns for `by` and `match`.
    """
    chosen = SelectSettings.of(**settings)
    return select_run(run, output, chosen, coco=coco, table=table, describe=_describe)


def _describe(selection: Selection) -> dict[str, bytes]:
    from vcray.reports.selection import files_beside  # Slow to import, and only a folder needs it.

    return files_beside(selection)
