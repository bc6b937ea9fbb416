"""Everything that decides an image's scores."""

import os
from typing import Any, Literal

from pydantic import Field, field_validator

from vcray.complexity.metrics import ALWAYS, DEFAULT, PAPERS, metric_names
from vcray.settings import Settings

Profiles = Literal["convert", "ignore"]


class ScoreSettings(Settings):
    """The metrics, the paper's five parameters (section 5.1), and how an image is taken."""

    metric: tuple[str, ...] = Field(
        default=(), description=f"Add a column: {', '.join(metric_names())}. Repeat it for more."
    )
    only: tuple[str, ...] = ()
    """Compute this metric in place of perceived and distinct_regions. Repeat it for more."""
    head: tuple[str, ...] = ()
    """Give dinov2 to get perceived from the large network, or a file from `vcray calibrate`."""
    spatial_radius: int = Field(default=3, ge=1, le=100)
    """Mean shift's radius in pixels."""
    range_radius: float = Field(default=10.0, gt=0, le=1000)
    """Mean shift's radius in L*u*v* colour."""
    min_density: int = Field(default=300, ge=0, le=10**9)
    """The fewest pixels that a region may have."""
    size_threshold: float = Field(default=0.05, ge=0, le=1)
    """Regions whose shares of the image differ by more than this are distinct."""
    color_threshold: float = Field(default=4.0, ge=0, le=1000)
    """Regions whose colours differ by more than this, in CIEDE2000, are distinct."""
    max_side: int = Field(default=640, ge=0)
    """Scale larger images down to this longer side, as counts grow with size. 0 keeps the size."""
    profiles: Profiles = "convert"
    """Convert an image with a colour profile to sRGB, or ignore the profile as the paper does."""
    segmenter: Literal["vcray", "pymeanshift"] = "vcray"
    """pymeanshift gives the paper's exact counts, slowly. It needs `make reference`."""

    @property
    def computed(self) -> tuple[str, ...]:
        """The metrics that these ask for by name, with `distinct_regions` for the paper's three."""
        return tuple(sorted({*(self.only or DEFAULT), *self.metric}))

    @property
    def counts_regions(self) -> bool:
        """Whether they ask for the paper's scores."""
        return PAPERS in self.computed

    @field_validator("metric", "only", "head", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        several = [given] if isinstance(given, str | os.PathLike) else given or ()
        return tuple(os.fspath(one) if isinstance(one, os.PathLike) else one for one in several)

    @field_validator("metric", "only")
    @classmethod
    def _known_and_in_order(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if set(names) - {*ALWAYS, *metric_names()}:
            raise ValueError(f"the metrics are {', '.join([*metric_names(), PAPERS])}")
        return tuple(sorted({PAPERS if name in ALWAYS else name for name in names}))
