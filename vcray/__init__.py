"""Visual complexity of images, by the million."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vcray.errors import ImageError, VcrayError
from vcray.system.threads import stop_opencvs_threads_for_forks
from vcray.version import __version__

if TYPE_CHECKING:
    from vcray.api.batch_scorer import Scorer
    from vcray.api.captions import evaluate, grid, hypernymize, predict, split, train
    from vcray.api.images import score_image, segment
    from vcray.api.importance import rank_objects, rank_scenes, study_importance
    from vcray.api.ratings import calibrate, validate
    from vcray.api.runs import query, report, select
    from vcray.api.scoring import score
    from vcray.api.showing import show
    from vcray.api.study import study
    from vcray.pipelines.fetch import fetch_coco

# Imported at first use, so that `import vcray` loads no kernels, no Ray and no torch.
_MODULES = {
    "Scorer": "api.batch_scorer",
    "fetch_coco": "pipelines.fetch",
    "score_image": "api.images",
    "segment": "api.images",
    "score": "api.scoring",
    "validate": "api.ratings",
    "calibrate": "api.ratings",
    "split": "api.captions",
    "train": "api.captions",
    "evaluate": "api.captions",
    "predict": "api.captions",
    "hypernymize": "api.captions",
    "grid": "api.captions",
    "study_importance": "api.importance",
    "rank_objects": "api.importance",
    "rank_scenes": "api.importance",
    "report": "api.runs",
    "query": "api.runs",
    "select": "api.runs",
    "show": "api.showing",
    "study": "api.study",
}

__all__ = [
    "ImageError",
    "Scorer",
    "VcrayError",
    "__version__",
    "calibrate",
    "evaluate",
    "fetch_coco",
    "grid",
    "hypernymize",
    "predict",
    "query",
    "rank_objects",
    "rank_scenes",
    "report",
    "score",
    "score_image",
    "segment",
    "select",
    "show",
    "split",
    "study",
    "study_importance",
    "train",
    "validate",
]

stop_opencvs_threads_for_forks()


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'vcray' has no attribute {name!r}")
    return getattr(import_module(f"vcray.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
