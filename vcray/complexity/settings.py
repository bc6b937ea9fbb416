"""Everything that decides an image's scores."""

from typing import Literal

from pydantic import Field

from vcray.settings import Settings


class ScoreSettings(Settings):
    """The paper's five parameters (section 5.1), the size to score at, and the segmenter."""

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
    segmenter: Literal["vcray", "pymeanshift"] = "vcray"
    """pymeanshift gives the paper's exact counts, slowly. It needs `make reference`."""
