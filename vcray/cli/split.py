"""`vcray split`."""

from typing import Annotated

from cyclopts import Parameter

from vcray.captions.settings import SplitSettings
from vcray.cli.printing import print_columns, print_table, printable
from vcray.progress import say


def split(
    scores: str,
    annotations: str,
    /,
    *,
    output: Annotated[str, Parameter(alias="-o")],
    test: str | None = None,
    json: bool = False,
    overwrite: bool = False,
    settings: Annotated[SplitSettings, Parameter(name="*", group="Settings")] = SplitSettings(),
) -> None:
    """Make a data set for training from scores and captions.

    It joins each image's score to its captions, and splits the images into train, val and test.

    Args:
        scores: A score run, or a CSV or Parquet table of image (or image_id) and distinct_regions.
        annotations: COCO's annotations as a folder or a zip, or a table of image and caption.
        output: The data set's folder, local or s3://.
        test: A table of the test images. It may have a label column. Default: COCO's val.
        json: Print the data set's rows as JSON Lines, and nothing else.
        overwrite: Replace an earlier data set. This removes only what vcray wrote.
    """
    from vcray.pipelines.captions.split import split_run

    result = split_run(scores, annotations, output, test, settings, overwrite=overwrite)
    if json:
        print_table(result.table, json=True)
    else:
        sizes = [(s.task, s.split, f"{s.images:,}", f"{s.captions:,}") for s in result.sizes]
        print_columns([("task", "split", "images", "captions"), *sizes], "<<>>")
        print()
    show = say if json else print
    for what, count in result.left_out.items():
        show(f"Left out, {what}: {count:,}")
    show(printable(f"The data set is in {output}"))
