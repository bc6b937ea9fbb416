"""`vcray report`."""

from typing import Annotated

from cyclopts import Parameter

import vcray
from vcray.cli.printing import printable


def report(
    run: str,
    /,
    *,
    output: Annotated[str | None, Parameter(alias="-o")] = None,
    scores: str | None = None,
) -> None:
    """Write a run's results as one HTML page that works offline.

    Args:
        run: The run's folder, local or s3://.
        output: The page's file, local or s3://. Default: _report.html in the run.
        scores: For an importance run on COCO, a score run or table of its images. The page then
            shows what people mention as complexity grows.
    """
    print(printable(f"The report is in {vcray.report(run, output, scores=scores)}"))
