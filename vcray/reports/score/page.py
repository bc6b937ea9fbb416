"""From a score run's table, and a few of its images, to its page."""

from collections import Counter
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from vcray.complexity.percentiles import PERCENTILES, percentiles_of
from vcray.complexity.picking import along_percentiles
from vcray.complexity.settings import ScoreSettings
from vcray.progress import say
from vcray.reports.figures import histogram
from vcray.reports.frame import fill
from vcray.reports.score.folders import compare_folders
from vcray.reports.score.pictures import Row, pictures_of
from vcray.storage.ranked_scores import RankedScores, ranked_scores
from vcray.storage.record import RunRecord
from vcray.storage.run_folder import RunFolder
from vcray.storage.scores import read_archive_index, settings_in
from vcray.storage.sql import quoted

_DEFAULT, _RELATED = "distinct_regions", ("regions", "complexity")
_STOPS, _IMAGES_A_STOP = 11, 4

_FAILURES = """
    SELECT left(split_part(error, ':', 1), 100) AS cause, count(*) AS images,
        min_by({'image': right(image, 300), 'error': left(error, 300)}, source, 25) AS examples
    FROM scores WHERE error IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20
"""


class Metric(NamedTuple):
    """A metric's histogram, and the rows of the images at each percentile."""

    histogram: bytes
    gallery: dict[int, list[Row]]
    pearson: float | None
    """With distinct regions."""


def page(folder: RunFolder, record: RunRecord) -> str:
    """The whole page."""
    with ranked_scores(folder.location) as scores:
        percentiles = {name: p for name in scores.metrics if (p := _percentiles(scores, name))}
        metrics = {name: _metric(scores, name) for name in percentiles if name not in _RELATED}
        others = [name for name in metrics if name != _DEFAULT]
        comparison = compare_folders(scores, others)
        failures = scores.ask(_FAILURES).to_pylist()
        counts = scores.ask("SELECT count(*) AS images, count(error) AS failed FROM scores")

    # One image of each percentile first, so that a gallery that runs out of time has no gaps.
    shown = {
        row["source"]: row
        for metric in metrics.values()
        for column in zip_longest(*metric.gallery.values())
        for row in column
    }
    settings = {k: v for k, v in settings_in(record).items() if k in ScoreSettings.model_fields}
    index = read_archive_index(folder.location)
    pictures = pictures_of(shown, ScoreSettings.of(**settings), index)
    troubles = Counter(picture.trouble for picture in pictures.values() if picture.trouble)
    for trouble, count in troubles.items():
        say(f"{trouble}: {count} of the gallery's {len(shown)} images")
    return fill(
        "score.html",
        record,
        **counts.to_pylist()[0],
        levels=PERCENTILES,
        percentiles=percentiles,
        metrics=metrics,
        others=others,
        pictures=pictures,
        comparison=comparison,
        failures=failures,
    )


def _percentiles(scores: RankedScores, name: str) -> list[float]:
    if not len(values := scores.ask(f"SELECT value {_finite(name)}")[0].to_numpy()):
        return []
    return list(percentiles_of(values).values())


def _metric(scores: RankedScores, name: str) -> Metric:
    ranking = scores.rank(name)
    each = _IMAGES_A_STOP if name == _DEFAULT else 1
    stops = along_percentiles(len(ranking.values), _STOPS, each)
    rows = iter(scores.rows(ranking, np.concatenate(list(stops.values()))).to_pylist())
    gallery = {percentile: [next(rows) for _ in places] for percentile, places in stops.items()}
    pearson = scores.ask(f"SELECT nullif(corr(value, {_DEFAULT}), 'nan') {_finite(name)}")[0][0]
    return Metric(histogram(ranking.values, name), gallery, pearson.as_py())


def _finite(name: str) -> str:
    return f"FROM (SELECT {quoted(name)} AS value, {_DEFAULT} FROM scores) WHERE isfinite(value)"
