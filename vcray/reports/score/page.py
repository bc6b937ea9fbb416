"""From a score run's table, and a few of its images, to its page."""

from collections import Counter
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from vcray.complexity.drawing import scales_of
from vcray.complexity.grey import GreyCount
from vcray.complexity.heatmap import COLORS
from vcray.complexity.metrics import PAPERS, leading_first
from vcray.complexity.percentiles import PERCENTILES, percentiles_of
from vcray.complexity.picking import along_percentiles
from vcray.complexity.reference import reference_of
from vcray.complexity.region_drawing import DISTINCT, REPEATED
from vcray.progress import say
from vcray.reports.figures import histogram
from vcray.reports.frame import fill
from vcray.reports.methods import methods_of
from vcray.reports.score.folders import compare_folders
from vcray.reports.score.pictures import IMAGE, Row, pictures_of
from vcray.reports.score.scorer import scorer_of
from vcray.storage.ranked_scores import RankedScores, ranked_scores
from vcray.storage.record import RunRecord
from vcray.storage.run_folder import RunFolder
from vcray.storage.sql import quoted

_WITHOUT_GALLERY = ("regions", "complexity")
_STOPS, _IMAGES_A_STOP = 11, 4

_FAILURES = """
    SELECT left(split_part(error, ':', 1), 100) AS cause, count(*) AS images,
        min_by({'image': right(image, 300), 'error': left(error, 300)}, source, 25) AS examples
    FROM scores WHERE error IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20
"""


class MetricSection(NamedTuple):
    """A metric's histogram, the rows of the images at each percentile, and their views."""

    histogram: bytes
    gallery: dict[int, list[Row]]
    views: list[str]
    pearson: float | None
    """With the metric that leads."""


def page(folder: RunFolder, record: RunRecord) -> str:
    """The whole page. It goes by the first of the run's metrics, and then gives the others."""
    with ranked_scores(folder.location) as scores:
        percentiles = {
            name: found
            for name in leading_first(scores.metrics)
            if (found := _percentiles(scores, name))
        }
        names = [name for name in percentiles if name not in _WITHOUT_GALLERY]
        lead, *others = names or [""]
        scorer = scorer_of(folder, record)
        drawn = [*scales_of(scorer), *[PAPERS] * scorer.counts_regions]
        metrics = {name: _metric(scores, name, lead, drawn) for name in names}
        comparison = compare_folders(scores, lead, others) if lead else None
        failures = scores.ask(_FAILURES).to_pylist()
        counts = scores.ask("SELECT count(*) AS images, count(error) AS failed FROM scores")
        grey = _grey(scores)

    # One image of each percentile first, so that a gallery that runs out of time has no gaps.
    tiles = [
        (row, metric.views)
        for metric in metrics.values()
        for column in zip_longest(*metric.gallery.values())
        for row in column
    ]
    pictures = pictures_of(tiles, scorer, folder.location) if tiles else {}
    troubles = Counter(picture.trouble for picture in pictures.values() if picture.trouble)
    for trouble, count in troubles.items():
        say(f"{trouble}: {count} of the gallery's {len(pictures)} images")
    return fill(
        "score.html",
        record,
        **counts.to_pylist()[0],
        grey_note=grey.note(has_perceived="perceived" in names),
        lead=lead,
        others=others,
        levels=PERCENTILES,
        percentiles=percentiles,
        reference=reference_of(record.digests.get("perceived")) if lead == "perceived" else None,
        metrics=metrics,
        pictures=pictures,
        aspect=_aspect([row for row, _ in tiles if pictures[row["source"]].pieces == 1]),
        scales=scales_of(scorer),
        colors={"scale": COLORS, "distinct": DISTINCT, "repeated": REPEATED},
        comparison=comparison,
        failures=failures,
        methods=methods_of(folder, record, list(percentiles)),
    )


def _aspect(rows: list[Row]) -> float:
    """Of the gallery's frames: that of its usual image, which may be a phone's screen."""
    aspects = [row["width"] / row["height"] for row in rows] or [4 / 3]
    return round(float(np.clip(np.median(aspects), 0.5, 1.6)), 3)


def _grey(scores: RankedScores) -> GreyCount:
    if "grey" not in scores.schema.names:
        return GreyCount()
    counts = scores.ask(
        "SELECT count(*) FILTER (grey) AS images, count(*) FILTER (grey IS NULL) AS unknown "
        "FROM scores WHERE error IS NULL"
    )
    return GreyCount(**counts.to_pylist()[0])


def _percentiles(scores: RankedScores, name: str) -> list[float]:
    column = quoted(name)
    values = scores.ask(f"SELECT {column} FROM scores WHERE isfinite({column})")[0].to_numpy()
    return list(percentiles_of(values).values()) if len(values) else []


def _metric(scores: RankedScores, name: str, lead: str, drawn: list[str]) -> MetricSection:
    """The leading gallery has every view. Another has only the one that explains its order."""
    ranking = scores.rank(name)
    stops = along_percentiles(len(ranking.values), _STOPS, _IMAGES_A_STOP if name == lead else 1)
    rows = iter(scores.rows(ranking, np.concatenate(list(stops.values()))).to_pylist())
    gallery = {percentile: [next(rows) for _ in places] for percentile, places in stops.items()}
    views = [IMAGE, *(view for view in drawn if name in (lead, view))]
    pearson = scores.ask(
        f"SELECT nullif(corr(x, y), 'nan') FROM (SELECT {quoted(name)} AS x, {quoted(lead)} AS y "
        "FROM scores) WHERE isfinite(x) AND isfinite(y)"
    )
    return MetricSection(histogram(ranking.values, name), gallery, views, pearson[0][0].as_py())
