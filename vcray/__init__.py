"""Visual complexity of images, by the million."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vcray.errors import ImageError, VcrayError
from vcray.system.threads import stop_opencvs_threads_for_forks
from vcray.version import __version__

if TYPE_CHECKING:
    from vcray.api.captions import evaluate, predict, split, train
    from vcray.api.fetching import fetch_coco
    from vcray.api.grids import grid
    from vcray.api.hypernyms import hypernymize
    from vcray.api.images import score_image, segment
    from vcray.api.importance import study_importance
    from vcray.api.querying import query
    from vcray.api.ranking import rank_objects, rank_scenes
    from vcray.api.ratings import calibrate, validate
    from vcray.api.reporting import report
    from vcray.api.scoring import score
    from vcray.api.selecting import select
    from vcray.api.showing import show
    from vcray.api.studying import study

# Imported at first use, so that `import vcray` loads no kernels, no Ray and no torch.
_MODULES = {
    "fetch_coco": "fetching",
    "score_image": "images",
    "segment": "images",
    "score": "scoring",
    "validate": "ratings",
    "calibrate": "ratings",
    "split": "captions",
    "train": "captions",
    "evaluate": "captions",
    "predict": "captions",
    "hypernymize": "hypernyms",
    "grid": "grids",
    "study_importance": "importance",
    "rank_objects": "ranking",
    "rank_scenes": "ranking",
    "report": "reporting",
    "query": "querying",
    "select": "selecting",
    "show": "showing",
    "study": "studying",
}

__all__ = [
    "ImageError",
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
    return getattr(import_module(f"vcray.api.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
