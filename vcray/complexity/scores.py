"""One image's scores, as `score_image` returns them."""

from dataclasses import dataclass, field
from typing import Any, Self

from vcray.complexity.arrays import Floats
from vcray.complexity.showable import Showable


class _Explained(Showable):
    """What explains the scores is no field, so `vars`, `asdict` and comparing see them alone."""

    __slots__ = ("_busier_than", "_maps")

    def explained_by(self, maps: dict[str, Floats], busier_than: float | None) -> Self:
        """Attach them."""
        object.__setattr__(self, "_maps", maps)
        object.__setattr__(self, "_busier_than", busier_than)
        return self

    @property
    def busier_than(self) -> float | None:
        """The percentage of photographs whose `perceived` is lower, if a shipped head gave it."""
        return getattr(self, "_busier_than", None)

    @property
    def maps(self) -> dict[str, Floats]:
        """Where the image is complex, by each metric that can tell: rows and columns over it."""
        return getattr(self, "_maps", {})

    @property
    def map(self) -> Floats | None:
        """That of `perceived`, in logits, or else of another metric, if there is one."""
        return self.maps.get("perceived", next(iter(self.maps.values()), None))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_maps": self.maps, "_busier_than": self.busier_than}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            object.__setattr__(self, name, value)


@dataclass(frozen=True)
class Scores(_Explained):
    """The width and height are as a viewer shows it. A score that was not computed is None."""

    width: int
    height: int
    regions: int | None = None
    distinct_regions: int | None = None
    complexity: float | None = None
    perceived: float | None = None
    grey: bool | None = None
    """Whether it has no colour, so that its regions are undercounted."""


@dataclass(frozen=True)
class ScoresWithMetrics(Scores):
    """With each further metric that was asked for, also as an attribute."""

    metrics: dict[str, float] = field(default_factory=dict, hash=False)

    def __getattr__(self, name: str) -> float:
        if name not in vars(self).get("metrics", ()):
            raise AttributeError(f"These scores have no {name!r}.")
        return self.metrics[name]
