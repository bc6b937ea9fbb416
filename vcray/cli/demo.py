"""`vcray demo`."""

from typing import Annotated

from cyclopts import Parameter

import vcray
from vcray.cli.printing import print_json, printable
from vcray.cli.score_rows import print_scores


def demo(
    *, output: Annotated[str, Parameter(alias="-o")] = "vcray-demo", json: bool = False
) -> None:
    """Score ten photographs that are already installed, on Ray.

    Args:
        output: The run's folder, local or s3://.
        json: Print the rows as JSON Lines, and nothing else.
    """
    from vcray.datasets.samples import sample_photographs

    result = vcray.score(sample_photographs(), output)
    rows = result.table.sort_by([("distinct_regions", "descending")]).to_pylist()
    if json:
        print_json(rows)
    else:
        print_scores(rows)
        print(f"\nThe table is in {printable(output)}. For your own: vcray score FOLDER -o RUN")
