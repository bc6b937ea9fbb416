"""The call behind `vcray select`."""

from typing import Any

from vcray.api.missing_scores import advising_on_missing_scores
from vcray.pipelines.select.run import Selection, select_run
from vcray.pipelines.select.settings import SelectSettings
from vcray.storage.stores import PathLike


@advising_on_missing_scores()
def select(
    run: PathLike, output: PathLike | None = None, *, coco: PathLike | None = None, **settings: Any
) -> Selection:
    """Pick images from a score run. Further keywords are the fields of `SelectSettings`.

    `output` is a new .txt, .csv or .parquet file, a .json file for the part of the annotation file
    `coco` that is about these images, or else a folder for copies.
    """
    return select_run(run, output, coco, SelectSettings.of(**settings))
