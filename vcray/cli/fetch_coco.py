"""`vcray fetch-coco`."""

from typing import Annotated

from cyclopts import Parameter

import vcray
from vcray.cli.printing import print_json, printable
from vcray.datasets.coco_zips import OFFICIAL, Part


def fetch_coco(
    *,
    output: Annotated[str, Parameter(alias="-o")],
    part: list[Part] | None = None,
    mirror: str = OFFICIAL,
    json: bool = False,
    overwrite: bool = False,
) -> None:
    """Download COCO 2017 (20 GB) into a folder or a bucket.

    Args:
        output: A folder, local or s3://. The same command again goes on where it stopped.
        part: Copy only this zip. Repeat it for more. Default: all three.
        mirror: A web server with COCO's layout: zips/ and annotations/.
        json: Print a row for each zip as JSON Lines, and nothing else.
        overwrite: Download each zip again, and replace the file of its name.
    """
    copies = vcray.fetch_coco(output, parts=part or (), mirror=mirror, overwrite=overwrite)
    if json:
        print_json(copy._asdict() for copy in copies)
        return
    for copy in copies:
        state = "copied" if copy.copied else "already there"
        print(printable(f"{copy.location}: {copy.size / 1e6:,.0f} MB, {state}"))
