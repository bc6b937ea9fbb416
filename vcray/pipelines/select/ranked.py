"""Images picked by their rank alone: the ends, a spread, or all."""

from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vcray.complexity.picking import spread_over_range
from vcray.errors import UsageError
from vcray.pipelines.select.pool import no_images
from vcray.pipelines.select.selection import Selection
from vcray.pipelines.select.settings import SelectSettings
from vcray.storage.ranked_scores import RankedScores
from vcray.storage.spool import Spool
from vcray.storage.sql import quoted


def pick_by_rank(scores: RankedScores, settings: SelectSettings) -> Selection:
    """The top from the highest down, and all else from the lowest up."""
    scores.require_metric(metric := settings.metric or "")
    pool, groups = (_spread if settings.stratified else _ends)(scores, metric, settings)
    if not (groups := {name: rows for name, rows in groups.items() if len(rows)}):
        raise no_images(settings)
    summary = _summary(pool, groups, metric, settings)
    if "all" in groups and settings.where:  # Of how many is what one who filters wants to know.
        scored = scores.ask("SELECT count(*) FROM scores WHERE error IS NULL")[0][0].as_py()
        summary = _summary(scored, groups, metric, settings.model_copy(update={"where": None}))
    rows, *others = groups.values()
    if others:
        rows = Spool(rows.schema, chain(rows.reader(), *(other.reader() for other in others)))
    return Selection(
        rows=rows,
        summary=summary,
        run=scores.location,
        settings=settings,
        metrics=scores.metrics,
        pool=pool,
        sizes={name: len(rows) for name, rows in groups.items()},
    )


def _spread(
    scores: RankedScores, metric: str, settings: SelectSettings
) -> tuple[int, dict[str, Spool]]:
    ranking = scores.rank(metric, settings.where or "true", settings.seed)
    if not (total := len(ranking.values)):
        raise no_images(settings)
    if (count := settings.stratified or 0) > total:
        raise UsageError(f"--stratified is {count:,}, but there are only {total:,} images.")
    rows = scores.rows(ranking, spread_over_range(ranking.values, count))
    return total, {"spread": Spool.of(rows)}


def _ends(
    scores: RankedScores, metric: str, settings: SelectSettings
) -> tuple[int, dict[str, Spool]]:
    """DuckDB sorts on disk what does not fit in memory. The seed and the names break ties."""
    pool = (
        f"FROM (FROM scores WHERE {settings.where or 'true'}\n) "
        f"WHERE error IS NULL AND isfinite({quoted(metric)}::DOUBLE)"
    )
    keys = (quoted(metric), f"md5_number_lower('{settings.seed:d} ' || image)", "source")
    if not (settings.top or settings.bottom):
        rows = scores.spool(f"{pool} ORDER BY {', '.join(keys)}")
        return len(rows), {"all": rows}

    total: int = scores.ask(f"SELECT count(*) {pool}")[0][0].as_py()
    sizes = settings.ends_of(total)
    if sum(sizes.values()) > total:
        raise UsageError(f"--top and --bottom overlap: there are only {total:,} images.")
    groups = {}
    for end, size in sizes.items():
        group = f", '{end}' AS \"group\"" if len(sizes) > 1 else ""
        order = ", ".join(f"{key} {'DESC' if end == 'top' else 'ASC'}" for key in keys)
        groups[end] = scores.spool(f"SELECT *{group} {pool} ORDER BY {order} LIMIT {size:d}")
    return total, groups


def _summary(pool: int, groups: dict[str, Spool], metric: str, settings: SelectSettings) -> str:
    ranges = " and ".join(
        _range(rows, metric) + (f" ({name} {len(rows):,})" if len(groups) > 1 else "")
        for name, rows in groups.items()
    )
    if settings.stratified and len(steps := np.diff(groups["spread"].reader().read_all()[metric])):
        ranges += f", in steps of {steps.min():.3g} to {steps.max():.3g}"
    among = "images that meet the condition" if settings.where else "scored images"
    return f"Picked {sum(map(len, groups.values())):,} of {pool:,} {among}: {metric} {ranges}."


def _range(rows: Spool, metric: str) -> str:
    ends = pa.array(pc.min_max(table[metric]) for table in rows).flatten()
    return f"{pc.min(ends[0]).as_py():.5g} to {pc.max(ends[1]).as_py():.5g}"
