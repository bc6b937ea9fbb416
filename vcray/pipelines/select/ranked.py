"""Images picked by their rank alone: the ends, a spread, or all."""

import numpy as np
import pyarrow as pa

from vcray.complexity.picking import Places, spread_over_range
from vcray.errors import UsageError
from vcray.pipelines.select.pool import no_images
from vcray.pipelines.select.selection import Selection
from vcray.pipelines.select.settings import SelectSettings
from vcray.storage.ranked_scores import RankedScores, Ranking


def pick_by_rank(scores: RankedScores, settings: SelectSettings) -> Selection:
    """The top from the highest down, and all else from the lowest up."""
    ranking = scores.rank(settings.metric or "", settings.where or "true", settings.seed)
    groups = _places(ranking, settings)
    sizes = {name: len(places) for name, places in groups.items()}
    table = scores.rows(ranking, np.concatenate(list(groups.values())))
    if len(groups) > 1:
        table = table.append_column("group", pa.array(np.repeat(list(sizes), list(sizes.values()))))
    return Selection(
        table=table,
        summary=_summary(ranking, groups, settings),
        run=scores.location,
        settings=settings,
        metrics=scores.metrics,
        pool=len(ranking.values),
        sizes=sizes,
    )


def _places(ranking: Ranking, settings: SelectSettings) -> dict[str, Places]:
    if not (total := len(ranking.values)):
        raise no_images(settings)
    if count := settings.stratified:
        if count > total:
            raise UsageError(f"--stratified is {count:,}, but there are only {total:,} images.")
        return {"spread": spread_over_range(ranking.values, count)}
    sizes = settings.ends_of(total)
    if sum(sizes.values()) > total:
        raise UsageError(f"--top and --bottom overlap: there are only {total:,} images.")
    ends = {"top": np.arange(total)[::-1], "bottom": np.arange(total)}
    return {end: ends[end][:size] for end, size in sizes.items()} or {"all": np.arange(total)}


def _summary(ranking: Ranking, groups: dict[str, Places], settings: SelectSettings) -> str:
    ranges = " and ".join(
        f"{ranking.values[places].min():.5g} to {ranking.values[places].max():.5g}"
        + (f" ({name} {len(places):,})" if len(groups) > 1 else "")
        for name, places in groups.items()
    )
    if len(steps := np.diff(ranking.values[groups.get("spread", [])])):
        ranges += f", in steps of {steps.min():.3g} to {steps.max():.3g}"
    among = "images that meet the condition" if settings.where else "scored images"
    picked = sum(map(len, groups.values()))
    return f"Picked {picked:,} of {len(ranking.values):,} {among}: {settings.metric} {ranges}."
