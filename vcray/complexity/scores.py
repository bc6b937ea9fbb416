"""One image's scores, as `score_image` returns them."""

from dataclasses import dataclass, field
from typing import Any, Self

from vcray.complexity.arrays import Floats
from vcray.complexity.showable import Showable


class _WithMaps(Showable):
    """The maps are no fields, so `vars`, `asdict` and comparing see the numbers alone."""

    __slots__ = ("_maps",)

    def with_maps(self, maps: dict[str, Floats]) -> Self:
        """Attach them."""
        object.__setattr__(self, "_maps", maps)
        return self

    @property
    def maps(self) -> dict[str, Floats]:
        """Where the image is complex, by each metric that can tell: rows and columns over it."""
        return getattr(self, "_maps", {})

    @property
    def map(self) -> Floats | None:
        """That of `perceived`, in logits, or else of another metric, if there is one."""
        return self.maps.get("perceived", next(iter(self.maps.values()), None))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_maps": self.maps}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            object.__setattr__(self, name, value)


@dataclass(frozen=True)
class Scores(_WithMaps):
    """The width and height are as a viewer shows it. A score that was not computed is None."""

    width: int
    height: int
    regions: int | None = None
    distinct_regions: int | None = None
    complexity: float | None = None
    perceived: float | None = None


@dataclass(frozen=True)
class ScoresWithMetrics(Scores):
    """With each further metric that was asked for, also as an attribute."""

    metrics: dict[str, float] = field(default_factory=dict, hash=False)

    def __getattr__(self, name: str) -> float:
        if name not in vars(self).get("metrics", ()):
            raise AttributeError(f"These scores have no {name!r}.")
        return self.metrics[name]
