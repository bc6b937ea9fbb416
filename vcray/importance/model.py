"""The default model: boosted trees on the context features, for the soft score and the label."""

import gzip
import sys
import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from scipy.special import expit

from vcray.errors import VcrayError
from vcray.importance.arrays import Bools, Doubles
from vcray.importance.baselines import kind_means
from vcray.importance.clip_art import context_features as clip_art
from vcray.importance.labels import Labelled
from vcray.importance.photos import context_features as photos
from vcray.importance.scenes import FeatureColumns, Medium, Scenes
from vcray.system.threads import cores
from vcray.versioned_json import DAMAGE, stored_fields

FORMAT_VERSION = 2

# A stored model asks for its features by name, so a name must keep its meaning.
_FEATURES = {"clip art": clip_art, "photographs": photos}

# Chosen on val: see benchmarks/importance_learners.py.
_ROUNDS = {"regression": 400, "binary": 300}
_LEARNER: dict[str, Any] = {
    "learning_rate": 0.06,
    "num_leaves": 63,
    "min_data_in_leaf": 30,
    "lambda_l2": 10,
    "feature_fraction": 0.4,
    "extra_trees": True,
    "max_bin": 63,
    "deterministic": True,
    "force_row_wise": True,
    "num_threads": 1,
    "verbose": -1,
}


class Estimate(NamedTuple):
    """Each object's expected soft occurrence, and the probability that it is important."""

    score: Doubles
    probability: Doubles

    @property
    def important(self) -> Bools:
        """The likelier label."""
        return self.probability > 0.5


class ImportanceModel(BaseModel):
    """A fitted model. It is stored as gzipped JSON, with the trees in LightGBM's text format."""

    model_config = ConfigDict(frozen=True)

    format_version: int = FORMAT_VERSION
    medium: Medium = "clip art"
    kind_means: list[float]
    score_trees: str
    """They predict how far the soft occurrence lies from the object's mean."""
    label_trees: str

    @classmethod
    def fit(cls, train: Labelled, seed: int) -> Self:
        """Learn from labelled scenes."""
        means = kind_means(train.scenes, train.occurrence)
        features = _FEATURES[train.scenes.medium]
        names = list(features.context_features(train.scenes.take(np.arange(0)), means))
        matrix = np.concatenate(
            [
                feature_matrix(features.context_features(batch, means), names)
                for batch in train.scenes.batches()
            ]
        )

        def trees(objective: str, target: Doubles | Bools) -> str:
            rows = _lightgbm().Dataset(
                matrix, target, feature_name=names, categorical_feature=list(features.UNORDERED)
            )
            learner = _LEARNER | {"objective": objective, "seed": seed}
            return str(_lightgbm().train(learner, rows, _ROUNDS[objective]).model_to_string())

        return cls(
            medium=train.scenes.medium,
            kind_means=means.tolist(),
            score_trees=trees("regression", train.occurrence - means[train.scenes.kind]),
            label_trees=trees("binary", train.important),
        )

    def estimate(self, scenes: Scenes, threads: int = 1) -> Estimate:
        """Judge each object from the layout of its own scene."""
        means, parts = np.array(self.kind_means), [np.empty((2, 0))]
        for batch in scenes.batches():
            if len(batch.kind):
                names = self._boosters[0].feature_name()
                features = _FEATURES[batch.medium].context_features(batch, means)
                matrix = feature_matrix(features, names)
                options: dict[str, Any] = {"raw_score": True, "num_threads": threads}
                parts.append(np.array([b.predict(matrix, **options) for b in self._boosters]))
        offset, log_odds = np.hstack(parts)
        return Estimate(np.clip(means[scenes.kind] + offset, 0, 1), expit(log_odds))

    def to_bytes(self) -> bytes:
        """The stored form."""
        return gzip.compress(self.model_dump_json().encode(), compresslevel=3, mtime=0)

    @classmethod
    def from_bytes(cls, content: bytes, source: str) -> Self:
        """Read the stored form, or say why it cannot be used."""
        try:
            return cls(**stored_fields(gzip.decompress(content), source, FORMAT_VERSION))
        except (OSError, EOFError, zlib.error, *DAMAGE):
            raise VcrayError(
                f"{source} is damaged. Run the study again, with --overwrite."
            ) from None

    @cached_property
    def _boosters(self) -> list[Any]:
        trees = self.score_trees, self.label_trees
        return [_lightgbm().Booster(model_str=text) for text in trees]


def ranking_threads() -> int:
    """On macOS, LightGBM and torch each bring an OpenMP, and several threads then crash."""
    return 1 if sys.platform == "darwin" else cores()


def _lightgbm() -> Any:
    """Imported at need, since its wheel lacks OpenMP, and most commands can do without."""
    try:
        import lightgbm
    except OSError as error:
        raise VcrayError(
            "LightGBM cannot load, most likely for lack of OpenMP. On macOS, run "
            f"`brew install libomp`; on Linux, install libgomp.\n{str(error).splitlines()[0]}"
        ) from error
    return lightgbm


def feature_matrix(features: FeatureColumns, names: Sequence[str]) -> NDArray[np.float32]:
    """One row an object."""
    return np.stack([features[name] for name in names], axis=1, dtype=np.float32)
