"""Why an image got its scores: its maps and its regions, at the size to show them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from PIL import Image

from vcray.complexity.heatmap import heatmap
from vcray.complexity.metric import MapScale
from vcray.complexity.metrics import ALWAYS, leading_first
from vcray.complexity.pieces import piece_boxes
from vcray.complexity.pixels import Picture, as_image
from vcray.complexity.region_drawing import RegionDrawing
from vcray.complexity.scorer import Scorer, Values


class Room(NamedTuple):
    """The most pixels that a drawing may take."""

    side: int
    """For the longer side of each piece."""
    width: int
    height: int


@dataclass(frozen=True, eq=False)
class Drawing:
    """What a scorer makes of an image. All its pictures have one size."""

    image: Image.Image
    scores: Values
    pieces: int
    maps: dict[str, Image.Image]
    regions: RegionDrawing | None

    @classmethod
    def of(cls, picture: Picture, scorer: Scorer, room: Room) -> "Drawing":
        """Score the image at its own size, and then scale it."""
        scores, maps = scorer.score(picture, known=ALWAYS)
        width, height = scores["width"], scores["height"]
        pieces = piece_boxes(width, height, scorer.settings.max_side)
        zoom = min(room.side / max(pieces[0]), room.width / width, room.height / height)
        size = max(1, round(width * zoom)), max(1, round(height * zoom))
        image = as_image(picture).resize(size, Image.Resampling.BICUBIC, reducing_gap=2)
        image.info.clear()  # The original's metadata, which is not for a page that others see.
        heatmaps = {name: heatmap(image, maps[name], on) for name, on in scales_of(scorer).items()}
        regions = None
        if scorer.counts_regions:
            regions = RegionDrawing.of(picture, scorer.settings, size)
            scores |= regions.counts.columns
        return cls(image, scores, len(pieces), heatmaps, regions)

    def agrees_with(self, scores: Mapping[str, Any]) -> bool:
        """Whether these can be the same image's scores, perhaps from another processor."""
        return all(
            math.isclose(value, scores[name], rel_tol=1e-4)
            for name, value in self.scores.items()
            if scores.get(name) is not None
        )


def scales_of(scorer: Scorer) -> dict[str, MapScale]:
    """The scale of each map that a scorer's drawings have."""
    scales = ((name, scorer.metrics[name].scale) for name in leading_first(scorer.metrics))
    return {name: scale for name, scale in scales if scale}


def for_drawing(scorer: Scorer) -> Scorer:
    """Without the metrics that give a number and no picture, for when the numbers are known."""
    return replace(scorer, metrics={name: scorer.metrics[name] for name in scales_of(scorer)})
