"""The study as one Ray task. Its inputs and results travel by value, so it needs no shared disk."""

import os

import ray

from vcray import nltk_data
from vcray.errors import VcrayError
from vcray.importance.scenes import Scenes, Sentences
from vcray.importance.settings import ImportanceSettings
from vcray.importance.split import Split
from vcray.importance.tables import Study
from vcray.pipelines.runtime import first_line, ray_session

Inputs = tuple[Scenes, Sentences, list[list[str]], Split, ImportanceSettings]


def study_on_ray(inputs: Inputs, address: str | None) -> Study:
    """Run the study on the cluster that is named, or else on a private Ray."""
    if not (address or os.environ.get("RAY_ADDRESS") or ray.is_initialized()):
        nltk_data.require(nltk_data.WORDNET)  # The task will run here: know now if it cannot.
    with ray_session(address, workers=1):
        try:
            study: Study = ray.get(ray.remote(_study).remote(inputs))
        except ray.exceptions.RayError as error:
            if isinstance(cause := getattr(error, "cause", None), VcrayError):
                raise cause from None
            raise VcrayError(f"The study failed on Ray: {first_line(error)}") from error
    return study


def _study(inputs: Inputs) -> Study:
    from vcray.importance.study import run_study  # The driver has no use for the learners.

    nltk_data.require(nltk_data.WORDNET)
    return run_study(*inputs)
