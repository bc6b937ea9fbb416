"""The call behind `vcray report`."""

from vcray.progress import say
from vcray.reports import render
from vcray.reports.frame import is_report
from vcray.storage.file import join
from vcray.storage.report_files import check_replaceable, write_report_files
from vcray.storage.run_folder import REPORT, RunFolder
from vcray.storage.stores import PathLike, locate, store_of


def report(run: PathLike, output: PathLike | None = None, *, scores: PathLike | None = None) -> str:
    """Write a run's page, as one HTML file that works offline, and return where it is.

    By default that is `_report.html` in the run. No file is replaced but an earlier report.
    A grid's tables and figures also go to a folder beside it, named like `_report_files`.
    For an importance run on COCO, `scores` names a score run or a table of the same images.
    """
    folder = RunFolder(run)
    location = join(folder.location, REPORT) if output is None else locate(output)
    check_replaceable(location, "report", is_report)
    html, files = render(folder, None if scores is None else locate(scores))
    if files:
        say(f"The tables and figures are in {write_report_files(location, files)}")
    store_of(location).write(location, html.encode())
    return location
