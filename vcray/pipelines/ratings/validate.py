"""Each metric against people's ratings. A learned one is never judged on what it has learnt."""

from collections.abc import Iterator

from vcray.complexity import table_1
from vcray.complexity.agreement import Agreement
from vcray.complexity.learned import fitting
from vcray.complexity.metrics import PAPERS, find_metric, metric_names
from vcray.complexity.settings import ScoreSettings
from vcray.datasets.ratings.rated import RatedImages
from vcray.pipelines.placement import Placement
from vcray.pipelines.ratings.measured import Measured, measure
from vcray.pipelines.ratings.result import Validation
from vcray.pipelines.score.scorers import make_scorer
from vcray.progress import say


def validate_run(rated: RatedImages, settings: ScoreSettings, placement: Placement) -> Validation:
    """The paper's two counts and the metrics that were named, or `only` those.

    By default it takes all that need no torch.
    """
    if not settings.only:
        is_named = settings.head or settings.metric or "metric" in settings.model_fields_set
        quick = [name for name in metric_names() if not find_metric(name).network]
        only = (PAPERS,) if is_named else (PAPERS, *quick)
        settings = settings.model_copy(update={"only": only})
    scorer = make_scorer(settings)
    measured = measure(rated, scorer, placement)

    rows: list[Agreement] = []
    for name in scorer.columns:
        if name in scorer.heads:
            rows += measured.judge(scorer.heads[name])
            rows += _cross_validated(name, measured)
        elif name != "complexity":  # It only rescales distinct_regions.
            rows += measured.compare(name, "none", measured.columns[name])
    if rated.is_savoias:
        rows += table_1.quoted(measured.ratings.names)
    return Validation.of(rows, measured.left_out)


def _cross_validated(metric: str, measured: Measured) -> Iterator[Agreement]:
    examples, compare = measured.examples(metric), measured.compare
    if len(examples.ratings) < fitting.FEWEST_IMAGES:
        say(f"No head is fitted for {metric}: that takes {fitting.FEWEST_IMAGES} images")
    elif len(measured.ratings.names) == 1:
        yield from compare(metric, "one_head", fitting.one_head(examples))
    else:
        yield from compare(metric, "per_category", fitting.per_category(examples))
        yield from compare(metric, "one_head", fitting.one_head(examples))
        yield from compare(metric, "left_out", fitting.left_out(examples))
