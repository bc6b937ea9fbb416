"""`vcray grid`."""

import shlex
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from vcray.captions.settings import GridSettings
from vcray.cli.printing import print_columns, print_json, print_table, printable
from vcray.errors import VcrayError
from vcray.pipelines.placement import GridPlacement

if TYPE_CHECKING:
    from vcray.pipelines.captions.grid.run import GridResult

_HEADLINES = {"classification": ("accuracy", "Accuracy"), "regression": ("pearson", "Pearson")}


def grid(
    dataset: str,
    /,
    *,
    output: Annotated[str, Parameter(alias="-o")],
    dry_run: bool = False,
    json: bool = False,
    overwrite: bool = False,
    settings: Annotated[GridSettings, Parameter(name="*", group="Settings")] = GridSettings(),
    placement: Annotated[GridPlacement, Parameter(name="*", group="Where")] = GridPlacement(),
) -> None:
    """Train and compare models across domains and levels of masking.

    Ray Tune trains one model for each task, domain and level, and evaluates it on every domain.

    Args:
        dataset: A folder that `vcray split` wrote.
        output: The grid's folder, local or s3://. A rerun trains only what is missing.
        dry_run: Print the trials and their sizes, and write nothing.
        json: Print the rows as JSON Lines, and nothing else.
        overwrite: Start the grid afresh. This removes only what vcray wrote.
    """
    from vcray.pipelines.captions.grid.run import grid_run

    result = grid_run(dataset, output, settings, placement, overwrite=overwrite, dry_run=dry_run)
    if dry_run:
        _print_plan(result, json)
        return
    if json:
        print_table(result.results, json=True)
    else:
        _print_summary(result)
        print(printable(f"The tables are in {output}. Next: vcray report {shlex.quote(output)}"))
    check_trials(result)


def _print_plan(result: "GridResult", json: bool) -> None:
    todo = set(result.todo)
    rows = [
        trial.cell._asdict()
        | {"captions": trial.captions, "epochs": trial.epochs}
        | {"state": trial.lack or ("to do" if trial in todo else "done")}
        for trial in result.planned
    ]
    if json:
        print_json(rows)
        return
    lines = [[f"{v:,}" if k == "captions" else str(v) for k, v in row.items()] for row in rows]
    print_columns([list(rows[0]), *lines], "<<>>>><")
    passes = sum(trial.passes for trial in todo)
    print(f"\nTo do: {len(todo):,} of {len(rows):,} trials, {passes:,} caption passes in training")


def _print_summary(result: "GridResult") -> None:
    rows = [
        row
        for row in result.results.to_pylist()
        if (row["model"], row["evaluated_on"], row["split"]) == ("encoder", "all", "val")
    ]
    for task, (figure, name) in _HEADLINES.items():
        if of_task := [row for row in rows if row["task"] == task]:
            print(f"{task.capitalize()}: {name} on all of val\n")
            _print_by_level(of_task, figure)
            print()
    counts = result.counts
    print(f"Trained: {counts['trained']:,} of {len(result.trials):,} cells")
    if lacking := counts["not_trainable"]:
        print(f"With too few captions or one class: {lacking:,}")
    if failed := counts["failed"]:
        print(f"Failed, which the same command tries again: {failed:,}")


def _print_by_level(rows: list[dict[str, Any]], figure: str) -> None:
    """The mean over seeds. A cell that was not asked for is blank."""
    cells: dict[tuple[str, int], list[float]] = {}
    for row in rows:
        values = cells.setdefault((row["trained_on"], row["level"]), [])
        values += [] if row[figure] is None else [row[figure]]
    shown = {cell: f"{fmean(values):.3f}" if values else "-" for cell, values in cells.items()}
    levels = sorted({level for _, level in cells})
    domains = sorted({domain for domain, _ in cells}, key=lambda name: (name != "all", name))
    lines = [[domain, *(shown.get((domain, level), "") for level in levels)] for domain in domains]
    header = ["trained on", *(f"level {level}" for level in levels)]
    print_columns([header, *lines], "<" + ">" * len(levels))


def check_trials(grid: "GridResult") -> None:
    """Fail if a trial of this command did."""
    if grid.failed:
        raise VcrayError(
            f"{grid.failed:,} of {len(grid.planned):,} trials failed. "
            "The other results are kept, and the same command tries these again."
        )
