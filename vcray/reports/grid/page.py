"""From a grid's tables to its page and files."""

from collections import Counter
from typing import Any

from vcray.captions.explanation import shades
from vcray.captions.settings import ALL, GridSettings
from vcray.reports.frame import Page, fill
from vcray.reports.grid import figures, findings, tables
from vcray.reports.grid.results import Results, Rows, in_order
from vcray.storage.record import RunRecord
from vcray.storage.run_folder import RunFolder


def page(folder: RunFolder, record: RunRecord) -> Page:
    """The page, with each table as CSV and LaTeX and each figure as SVG."""
    rows, trials, sizes, histogram, examples = (
        folder.read_table(name).to_pylist()
        for name in ("results", "trials", "sizes", "histogram", "examples")
    )
    results = Results(rows, sizes)
    tasks, has_domains = results.tasks, len(results.domains) > 1
    every_table = [
        tables.table_2(sizes),
        *([tables.table_4(sizes)] if has_domains else []),
        *(make(results, t) for make in (tables.table_6, tables.table_of_levels) for t in tasks),
    ]
    drawn = [
        figures.figure_3(histogram),
        *([figures.figure_4(sizes)] if has_domains else []),
        *(figures.figure_5(results, t, name) for t in tasks for name in ("accuracy", "loss")),
        *(figures.heat_map(results, t, s) for t in tasks for s in ("val", "test") if has_domains),
    ]
    every_figure = [figure for figure in drawn if figure]
    files = {f"{figure.name}.svg": figure.svg for figure in every_figure}
    for table in every_table:
        files |= {f"{table.name}.csv": table.csv(), f"{table.name}.tex": table.latex()}
    test_sizes = [row for row in sizes if (row["split"], row["domain"]) == ("test", ALL)]
    html = fill(
        "grid.html",
        record,
        settings=GridSettings.of(**record.settings),
        tasks=tasks,
        tables={table.name: table for table in every_table},
        figures={figure.name: figure for figure in every_figure},
        files=files,
        masked={task: found for task in tasks if (found := findings.masked(results, task))},
        wins={task: wins for task in tasks if (wins := findings.wins(results, task))},
        examples={task: _examples(examples, task) for task in tasks},
        untrained=Counter((t["task"], t["trained_on"], t["error"]) for t in trials if t["error"]),
        test_is_extremes=len({row["captions"] for row in test_sizes}) == 1,
        shades=shades,
        fewest_domains=findings.FEWEST_DOMAINS,
        images={(r["task"], r["split"]): r["images"] for r in sizes if r["domain"] == ALL},
    )
    return Page(html, files)


def _examples(rows: Rows, task: str) -> list[list[dict[str, Any]]]:
    """Those of one domain's models, for each level."""
    rows = [row for row in rows if row["task"] == task]
    domains = in_order(row["trained_on"] for row in rows)[:1]
    rows = [row for row in rows if row["trained_on"] in domains]
    levels = sorted({row["level"] for row in rows})
    return [[row for row in rows if row["level"] == level] for level in levels]
