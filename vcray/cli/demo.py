"""`vcray demo`."""

from typing import Annotated

from cyclopts import Parameter

import vcray
from vcray.cli.printing import print_json, printable
from vcray.cli.score_rows import ScoreRows
from vcray.complexity.metrics import leading_first


def demo(
    *, output: Annotated[str, Parameter(alias="-o")] = "vcray-demo", json: bool = False
) -> None:
    """Try vcray on ten photographs that come with it.

    Args:
        output: The run's folder, local or s3://.
        json: Print the rows as JSON Lines, and nothing else.
    """
    from vcray.datasets.samples import sample_photographs

    result = vcray.score(sample_photographs(), output)
    summary, metrics = result.summary, leading_first(result.summary.percentiles)
    rows = result.table.sort_by([(metrics[0], "descending")]).to_pylist()
    if json:
        print_json(rows)
        return
    printed = ScoreRows(metrics, summary.reference)
    for row in rows:
        printed.print_row(row)
    print(f"\n{summary.grey_note}".rstrip())
    print(f"The table is in {printable(output)}. To see the maps: vcray report {printable(output)}")
    print("For your own images: vcray score FOLDER -o RUN")
