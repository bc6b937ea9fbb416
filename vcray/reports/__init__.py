"""One self-contained HTML page for a run, made from its tables (and a gallery from its images)."""

from importlib import import_module

from vcray.errors import UsageError
from vcray.reports.frame import Page
from vcray.storage.run_folder import RunFolder

# For each kind of run, the module whose `page(folder, record)` gives its HTML, or a `Page`.
_PAGES = {
    "score": "vcray.reports.score.page",
    "split": "vcray.reports.dataset",
    "train": "vcray.reports.model",
    "predict": "vcray.reports.predictions",
    "grid": "vcray.reports.grid.page",
    "importance": "vcray.reports.importance.page",
}
_ANY_OTHER = "vcray.reports.overview"


def render(folder: RunFolder, scores: str | None = None) -> Page:
    """The page of the run in a folder. Only an importance run can be joined with `scores`."""
    record = folder.finished_record()
    if scores and record.kind != "importance":
        raise UsageError(f"--scores is for an importance run, not for a run of {record.kind}.")
    module = import_module(_PAGES.get(record.kind, _ANY_OTHER))
    page: str | Page = module.page(folder, record, *[scores] if scores else [])
    return Page(page, {}) if isinstance(page, str) else page
