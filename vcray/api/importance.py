"""The Python calls of `vcray importance`: the study, and the ranking of objects."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from vcray.datasets.abstract_scenes import AbstractScenes
from vcray.datasets.coco_objects import CocoObjects
from vcray.datasets.images.listing import Listing
from vcray.datasets.images.names import coco_id
from vcray.datasets.keys import Key
from vcray.errors import UsageError, VcrayError
from vcray.importance.clip_art.ranking import rank
from vcray.importance.clip_art.scenes import MOST_OBJECTS, ClipArt, place
from vcray.importance.settings import DetectSettings, ImportanceSettings, Rule
from vcray.pipelines.importance.models import BUILTIN, Fitted
from vcray.pipelines.importance.photographs import DetectionRun, detect_here
from vcray.pipelines.importance.rank import Captions, rank_annotations, rank_clip_art, ranking_of
from vcray.pipelines.importance.run import ImportanceResult, importance_run
from vcray.pipelines.placement import Placement
from vcray.storage.stores import PathLike, locate

if TYPE_CHECKING:
    from vcray.reports.importance.ranking_figure import RankingFigure

_NOT_FOR_CLIP_ART = "{} ranks photographs and COCO's boxes. For clip art, name a study of clip art."


class RankedObject(NamedTuple):
    """What the model says of one object."""

    name: str
    object: int
    """Its place among the objects that were given, from 0."""
    probability: float
    """That it is important."""
    score: float
    """Its expected soft occurrence."""
    important: bool


def study_importance(
    scenes: PathLike,
    output: PathLike,
    *,
    overwrite: bool = False,
    address: str | None = None,
    **settings: Any,
) -> ImportanceResult:
    """Run the importance study on COCO's annotations or on Abstract Scenes, local or on S3.

    Further keywords are the fields of `ImportanceSettings`.
    """
    chosen = ImportanceSettings.of(**settings)
    return importance_run(scenes, output, chosen, overwrite=overwrite, address=address)


def rank_scenes(
    scenes: PathLike | Iterable[PathLike],
    model: PathLike = BUILTIN,
    output: PathLike | None = None,
    *,
    rule: Rule | None = None,
    captions: PathLike | None = None,
    show: PathLike | None = None,
    overwrite: bool = False,
    **options: Any,
) -> pa.Table:
    """Rank the objects in photographs, in COCO's annotations, or in scenes of clip art.

    `model` is "builtin", or an importance run on such scenes. `captions` names captions to check,
    and `show` a .png or .jpg file for a figure. For photographs, further keywords are the fields
    of `DetectSettings` and of `Placement`.
    """
    placement = Placement.of(**{n: v for n, v in options.items() if n in Placement.model_fields})
    settings = DetectSettings.of(
        **{n: v for n, v in options.items() if n not in Placement.model_fields}
    )
    inputs = [scenes] if isinstance(scenes, str | os.PathLike) else scenes
    fitted = Fitted.load(model, rule)
    return rank_inputs(
        inputs,
        fitted,
        output,
        settings,
        placement,
        captions=captions,
        show=show,
        overwrite=overwrite,
    )


def rank_inputs(
    scenes: Iterable[PathLike],
    fitted: Fitted,
    output: PathLike | None,
    settings: DetectSettings,
    placement: Placement,
    *,
    captions: PathLike | None,
    show: PathLike | None,
    overwrite: bool,
) -> pa.Table:
    """Find out whether these are clip art, annotations or photographs, and rank them."""
    if overwrite and output is None:
        raise UsageError("--overwrite goes with an output folder: add -o FOLDER.")
    inputs = list(map(locate, scenes))
    options = settings.model_fields_set | placement.model_fields_set
    # To name a detector is to ask for a folder's photographs, and not for its annotations.
    coco = CocoObjects.find(inputs[0]) if len(inputs) == 1 and "detector" not in options else None

    if fitted.model.medium == "clip art":
        if coco or captions or show or options or len(inputs) != 1:
            raise UsageError(
                f"{fitted.run} ranks one file or folder of clip art, and its only setting is "
                "--rule. For photographs and COCO's boxes, give --model builtin."
            )
        return rank_clip_art(AbstractScenes(inputs[0]), fitted, output, overwrite)

    figure = None
    if show:
        from vcray.reports.importance.ranking_figure import (
            RankingFigure,  # Drawing is slow to import.
        )

        figure = RankingFigure(show)
    to_check = Captions(captions) if captions else None
    if not coco:
        return _rank_photographs(
            inputs, fitted, output, overwrite, to_check, figure, settings, placement
        )
    if options:
        raise UsageError(
            f"--{min(options)} is for photographs, and {coco.location} has its boxes "
            "already. Name the folder of the images alone, or give --detector."
        )
    pictures = figure.pictures_in(coco) if figure else []
    table = rank_annotations(coco, fitted, to_check, output, overwrite)
    if figure:
        figure.write(pictures, coco.boxes.images, table)
    return table


def _rank_photographs(
    inputs: list[str],
    fitted: Fitted,
    output: PathLike | None,
    overwrite: bool,
    captions: Captions | None,
    figure: "RankingFigure | None",
    settings: DetectSettings,
    placement: Placement,
) -> pa.Table:
    if output is None and (placement.address or placement.workers):
        raise UsageError("--address and --workers go with an output folder: add -o FOLDER.")
    if len(inputs) == 1 and _is_clip_art(inputs[0]):
        raise UsageError(_NOT_FOR_CLIP_ART.format(fitted.run))
    listing = Listing(inputs)
    entries = [entry for entry in listing if not (figure and entry.source == figure.location)]
    pictures = figure.pictures_of(entries) if figure else []
    keys = [Key(entry.image, coco_id(entry.image)) for entry in entries]
    sentences = captions.of(keys, inputs[0]) if captions else None

    run = None if output is None else DetectionRun(output, listing.counts, settings, overwrite)
    found = run.detect(entries, placement) if run else detect_here(entries, settings, placement)
    table = ranking_of(found, fitted, sentences)
    if run:
        run.finish(table, found)
    if figure:
        figure.write(pictures, found.images, table)
    return table


def _is_clip_art(location: str) -> bool:
    with suppress(VcrayError):
        return AbstractScenes(location).file.name.lower().endswith(".txt")
    return False


def rank_objects(
    objects: Iterable[tuple[str, float, float, int, int]],
    model: PathLike,
    *,
    rule: Rule | None = None,
) -> list[RankedObject]:
    """Rank one scene's clip art, each `(png, x, y, depth, flip)`, with a study's model."""
    placed = []
    for number, fields in enumerate(objects):
        if number == MOST_OBJECTS:
            raise UsageError(f"A scene may have at most {MOST_OBJECTS} objects.")
        try:
            placed.append(place(*fields))
        except TypeError:
            raise UsageError(f"Object {number} is not (png, x, y, depth, flip).") from None
        except ValueError as error:
            raise UsageError(f"Object {number}: {error}.") from None
    fitted = Fitted.load(model, rule)
    if fitted.model.medium != "clip art":
        raise UsageError(_NOT_FOR_CLIP_ART.format(fitted.run))
    table = rank(ClipArt.of([0], [len(placed)], placed), fitted.model)
    return [RankedObject(**row) for row in table.select(RankedObject._fields).to_pylist()]
