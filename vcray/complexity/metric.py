"""What a file in `metrics/` defines."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import NDArray

from vcray.complexity.arrays import Floats
from vcray.complexity.pixels import Pixels

if TYPE_CHECKING:
    import torch

Embed = Callable[[NDArray[Any]], Floats]
"""From a stack of what `measure` gave for each image, to a row of features for each."""


class Features(NamedTuple):
    """The numbers that a learned metric's head weighs."""

    names: tuple[str, ...]
    width: int = 1
    """How many numbers go by each name."""
    version: int = 1
    """Raised whenever their values change, so that no head is given numbers it has not learnt."""


class Network(NamedTuple):
    """A neural network, which takes images in batches."""

    extra: str
    """What has to be installed."""
    fetch: Callable[[], bytes]
    """The weights. The driver fetches them, and hands them to its workers."""
    load: Callable[[bytes, "torch.device", "torch.dtype"], Embed]


class MapScale(NamedTuple):
    """The values that the colours of a map stand for. They are the same for every image."""

    low: float
    high: float
    ticks: Mapping[str, float]
    """The legend's labels, and the values at which they stand."""

    def place(self, values: Any) -> Any:
        """0 at the low end, and 1 at the high end."""
        return (values - self.low) / (self.high - self.low)


class Metric(NamedTuple):
    """`measure` gives the score; or the features, if it is learned; or its network's input."""

    measure: Callable[[Pixels], Any]
    features: Features | None = None
    network: Network | None = None
    has_map: bool = False
    """Then `measure` gives those by row and column over the image, and their mean is taken."""
    scale: MapScale | None = None
    """With one, `--show` and the report draw the map."""
