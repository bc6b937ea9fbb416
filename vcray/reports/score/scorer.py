"""The scorer that draws a run's images: with the run's own settings, and its copy of each head."""

from vcray.complexity.drawing import for_drawing
from vcray.complexity.learned.head import Head
from vcray.complexity.metrics import PAPERS, find_metric
from vcray.complexity.scorer import Scorer
from vcray.progress import say
from vcray.reports.score_record import head_of, settings_of
from vcray.storage.record import RunRecord
from vcray.storage.run_folder import RunFolder
from vcray.storage.scores import HEAD_FILE


def scorer_of(folder: RunFolder, record: RunRecord) -> Scorer:
    """For the run's metrics that have a picture. It needs neither torch nor pymeanshift."""
    settings = settings_of(record).model_copy(update={"segmenter": "vcray"})
    heads = {name: head for name in record.digests if (head := _head(folder, record, name))}
    metrics = {name: find_metric(name) for name in settings.computed if name != PAPERS}
    metrics = {name: metric for name, metric in metrics.items() if not metric.features}
    metrics |= {name: find_metric(name, head.network) for name, head in heads.items()}
    return for_drawing(Scorer(settings, metrics, heads))


def _head(folder: RunFolder, record: RunRecord, metric: str) -> Head | None:
    if head := head_of(folder, record, metric):
        return head
    name = HEAD_FILE.format(metric)
    say(f"The run's {name} is lost or damaged, so {metric} is not drawn. Run its command again.")
    return None
