"""All of an image's scores from one decoding: each image by itself first, then a batch at once."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from vcray.complexity.arrays import Floats
from vcray.complexity.grey import is_grey
from vcray.complexity.metric import Embed, Metric
from vcray.complexity.metrics import ALWAYS
from vcray.complexity.pixels import Picture, Pixels
from vcray.complexity.reference import Reference, reference_of
from vcray.complexity.regions import RegionCounts, count_regions
from vcray.complexity.settings import ScoreSettings

if TYPE_CHECKING:
    from vcray.complexity.learned.head import Head

Values = dict[str, Any]


@dataclass(frozen=True)
class Scorer:
    """The paper's scores, and further metrics. Each is the mean over the image's pieces.

    A learned metric without a head gives its features instead, in a row for each piece.
    """

    settings: ScoreSettings
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    heads: Mapping[str, "Head"] = field(default_factory=dict)
    networks: Mapping[str, Embed] = field(default_factory=dict)
    batch_size: int = 1

    @property
    def counts_regions(self) -> bool:
        """Whether it gives the paper's scores."""
        return self.settings.counts_regions

    @property
    def columns(self) -> tuple[str, ...]:
        """The scores that it gives."""
        return (*ALWAYS * self.counts_regions, *self.metrics)

    @cached_property
    def reference(self) -> Reference | None:
        """What its `perceived` can be compared with, if anything."""
        return reference_of(self.heads["perceived"].digest) if "perceived" in self.heads else None

    def measure(self, picture: Picture, known: Collection[str] = ()) -> Values:
        """The first step, for the columns that are not known already."""
        whole = Pixels(picture, self.settings.max_side)
        counts, greys, measured = [], [], defaultdict(list)
        for piece in whole.pieces():
            if self.counts_regions and "regions" not in known:
                counts.append(count_regions(piece, self.settings))
            if self.counts_regions:
                greys.append(is_grey(piece.rgb))
            for name, metric in self.metrics.items():
                if name not in known:
                    measured[name].append(metric.measure(piece))
        papers = RegionCounts.mean(counts).columns if counts else {}
        papers |= {"grey": all(greys)} if greys else {}
        return {"width": whole.width, "height": whole.height, **papers, **measured}

    def finish(self, batch: Sequence[Values]) -> None:
        """The second step, in place: the networks, and then the heads."""
        for name, metric in self.metrics.items():
            measured = [values for values in batch if name in values]
            if metric.network:
                self._embed(name, measured)
            for values in measured:
                pieces = np.asarray(values[name])
                if metric.has_map:
                    pieces = pieces.mean(axis=(1, 2))
                if name in self.heads:
                    values[name] = self.heads[name].line.score(pieces)
                else:
                    values[name] = pieces if metric.features else float(pieces.mean())

    def score(
        self, picture: Picture, known: Collection[str] = ()
    ) -> tuple[Values, dict[str, Floats]]:
        """Both steps for one image; and the map of each metric that has one."""
        values, maps = self.measure(picture, known), {}
        for name, metric in self.metrics.items():
            if metric.has_map and name in values:
                pieces = np.asarray(values[name])
                pieces = self.heads[name].line.maps(pieces) if metric.features else pieces
                along = 0 if values["height"] > values["width"] else 1
                maps[name] = np.concatenate(pieces, axis=along, dtype=np.float32)
        self.finish([values])
        return values, maps

    def _embed(self, name: str, measured: list[Values]) -> None:
        """Replace each piece's input to the network by its features."""
        inputs, size = [piece for values in measured for piece in values[name]], self.batch_size
        runs = (list(run) for _shape, run in groupby(inputs, np.shape))
        stacks = (np.stack(run[at : at + size]) for run in runs for at in range(0, len(run), size))
        rows = (row for stack in stacks for row in self.networks[name](stack))
        for values in measured:
            values[name] = [next(rows) for _piece in values[name]]
