"""A head: the weights that turn a metric's features into its score. It is stored as JSON."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache, cached_property
from importlib.resources import files
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from vcray.complexity.arrays import Doubles, Floats
from vcray.complexity.metric import Features
from vcray.complexity.metrics import find_metric, metric_names, network_names
from vcray.errors import VcrayError
from vcray.version import __version__
from vcray.versioned_json import DAMAGE, stored_fields

FORMAT_VERSION = 2


class Line(NamedTuple):
    """A linear model with a logistic link."""

    weights: Doubles
    bias: float

    def __call__(self, features: NDArray[Any]) -> Doubles:
        """From 0 to 1, for a row of features or for each of several."""
        logits = (features * self.weights).sum(axis=-1) + self.bias
        return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))

    def score(self, pieces: NDArray[Any]) -> float:
        """An image's score, from the features of each of its pieces."""
        return float(self(pieces).mean())

    def maps(self, pieces: Floats) -> Floats:
        """Logits by piece, row and column. The logistic function of their mean is the score.

        A mean of scores is not the score of the mean logit, so a constant makes up the difference.
        """
        maps = pieces @ self.weights.astype(np.float32) + self.bias
        if len(maps) == 1:
            return np.asarray(maps)
        logits = maps.mean(axis=(1, 2), dtype=np.float64)
        high, low = (np.logaddexp.reduce(-np.logaddexp(0, side * logits)) for side in (-1, 1))
        return np.asarray(maps + (high - low - logits.mean()), np.float32)


class Head(BaseModel):
    """A line, what it is for, and what it has seen."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format_version: int = FORMAT_VERSION
    vcray_version: str = __version__
    kind: Literal["head"] = "head"
    metric: str
    network: str | None = None
    """Whose features it weighs, where the metric has a choice."""
    features_version: int
    ratings_digest: str
    """Tells whether a later fit is to the same images and ratings."""
    categories: dict[str, int]
    """How many images of each it was fitted to."""
    bias: float
    weights: dict[str, list[float]]
    """By the features' names, in the features' own units."""
    fingerprints: list[Annotated[str, Field(pattern="^[0-9a-f]{16}$")]]
    """Of the images that it was fitted to, so that it is never judged on one of them."""

    @classmethod
    def of(
        cls,
        line: Line,
        *,
        metric: str,
        network: str | None,
        ratings_digest: str,
        categories: dict[str, int],
        fingerprints: Iterable[str],
    ) -> "Head":
        """For a line that was fitted to today's features."""
        if not (features := _features(metric, network)):
            raise ValueError(f"{metric} has no features from the network {network}")
        rows = line.weights.reshape(len(features.names), features.width)
        return cls(
            metric=metric,
            network=network,
            features_version=features.version,
            ratings_digest=ratings_digest,
            categories=categories,
            bias=line.bias,
            weights={
                name: [float(f"{weight:.7g}") for weight in row]
                for name, row in zip(features.names, rows, strict=True)
            },
            fingerprints=sorted(set(fingerprints)),
        )

    @classmethod
    def parse(cls, content: bytes, source: str) -> "Head":
        """Read a head, or say why it cannot be used."""
        try:
            fields = stored_fields(content, source, FORMAT_VERSION)
            if fields["format_version"] == 1 and fields["metric"] == "perceived":
                fields["network"] = "dinov2"  # There was no other.
            head = cls.model_validate_json(json.dumps(fields))  # Only what `to_bytes` can write.
        except DAMAGE as error:
            raise VcrayError(
                f"{source} is damaged, or is not a head. `vcray calibrate` writes one."
            ) from error
        features = _features(head.metric, head.network)
        widths = {name: len(weights) for name, weights in head.weights.items()}
        if not (
            features
            and features.version == head.features_version
            and widths == dict.fromkeys(features.names, features.width)
        ):
            raise VcrayError(
                f"{source} weighs features that this vcray's {head.metric} does not have. "
                f"Use vcray {head.vcray_version}, or fit it again with `vcray calibrate`."
            )
        in_order = {name: head.weights[name] for name in features.names}
        return head.model_copy(update={"weights": in_order})

    def to_bytes(self) -> bytes:
        """What `parse` reads."""
        return f"{self.model_dump_json()}\n".encode()

    @cached_property
    def line(self) -> Line:
        """What scores."""
        return Line(np.concatenate(list(self.weights.values())), self.bias)

    @property
    def digest(self) -> str:
        """The same for heads that give the same scores."""
        return hashlib.sha256(np.append(*self.line).astype("<f8").tobytes()).hexdigest()


def _features(metric: str, network: str | None) -> Features | None:
    if metric not in metric_names() or network not in (network_names(metric) or [None]):
        return None
    return find_metric(metric, network).features


@cache
def shipped_head(metric: str, network: str | None = None) -> Head | None:
    """The head that comes with vcray: `make network` fits the small one's, `make heads` others."""
    file = files(__package__) / f"{'dinov2' if network == 'dinov2' else metric}.json"
    return Head.parse(file.read_bytes(), str(file)) if file.is_file() else None
