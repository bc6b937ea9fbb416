"""Rank objects that are listed already: clip art, or COCO's boxes. This is quick, without Ray."""

import re
import time
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vcray.datasets.abstract_scenes import AbstractScenes
from vcray.datasets.captions.described import Described
from vcray.datasets.captions.reading import read_captions
from vcray.datasets.coco_objects import CocoObjects, annotated_keys
from vcray.datasets.keys import Key, match
from vcray.errors import VcrayError
from vcray.importance.clip_art.ranking import rank
from vcray.importance.photos.boxes import Boxes
from vcray.importance.photos.ranking import rank_boxes, with_captions
from vcray.importance.scenes import Sentences
from vcray.importance.settings import RankSettings
from vcray.pipelines.importance.files import RANKING
from vcray.pipelines.importance.models import Fitted
from vcray.progress import say
from vcray.storage.dataset import digest
from vcray.storage.output import Output
from vcray.storage.stores import PathLike, locate

_FILE = f"{RANKING}.parquet"


class Captions:
    """Captions to check against a ranking, as `--captions` names them."""

    def __init__(self, path: PathLike) -> None:
        self.location = locate(path)
        self._described: list[Described] = read_captions(self.location)

    def of(self, keys: list[Key], source: str) -> Sentences:
        """Those of these images, which come from `source`. At least one must have a caption."""
        places = match(keys, [image.key for image in self._described], (source, self.location))
        texts = [[t for n in found for t in self._described[n].captions] for found in places]
        if lacking := sum(not some for some in texts):
            say(f"Images with no caption in {self.location}: {lacking:,} of {len(keys):,}")
        scenes = np.repeat(np.arange(len(keys)), list(map(len, texts)))
        return Sentences(scenes, [text for some in texts for text in some])


def ranking_of(found: Boxes, fitted: Fitted, captions: Sentences | None) -> pa.Table:
    """The boxes' rows, and a note of those that the model cannot judge."""
    table = rank_boxes(found, fitted.model)
    if unknown := table["name"].filter(table["rank"].is_null()).drop_null():
        some = ", ".join(repr(name[:40]) for name in pc.unique(unknown).to_pylist()[:3])
        say(f"Boxes with no rank, being none of COCO's 80 kinds: {len(unknown):,}, such as {some}")
    return table if captions is None else with_captions(table, captions)


def rank_clip_art(
    data: AbstractScenes, fitted: Fitted, output: PathLike | None, overwrite: bool
) -> pa.Table:
    """Rank every scene of a data set; with `output`, store the table there too."""
    return _stored(lambda: rank(data.scenes, fitted.model), data, fitted, {}, output, overwrite)


def rank_annotations(
    data: CocoObjects,
    fitted: Fitted,
    captions: Captions | None,
    output: PathLike | None,
    overwrite: bool,
) -> pa.Table:
    """As `rank_clip_art`, for the true boxes of a COCO file."""
    if not len(data.scenes.kind):
        raise VcrayError(f"{data.location} has no box of any of COCO's 80 categories.")
    sentences = captions.of(annotated_keys(data.boxes.images), data.location) if captions else None
    listed = {"scene": sentences.scene, "caption": sentences.text} if sentences else {}
    digests = {"list of captions": digest(pa.table(listed))}
    return _stored(
        lambda: ranking_of(data.boxes, fitted, sentences), data, fitted, digests, output, overwrite
    )


def _stored(
    ranking: Callable[[], pa.Table],
    data: AbstractScenes | CocoObjects,
    fitted: Fitted,
    digests: dict[str, str],
    output: PathLike | None,
    overwrite: bool,
) -> pa.Table:
    if output is None:
        return ranking()
    started, own = time.monotonic(), re.compile(re.escape(_FILE))
    folder = Output(output, "ranking", own, RankSettings(rule=fitted.rule), overwrite)
    digests = {"model": fitted.digest, "data set": data.digest(), **digests}
    folder.expect({data.location: len(data.scenes.sizes), fitted.run: 1}, digests)
    if folder.is_finished(_FILE):
        return folder.read_table(RANKING)
    table = ranking()
    folder.begin()
    folder.write_table(RANKING, table)
    counts = {"scenes": len(data.scenes.sizes), "objects": len(data.scenes.kind)}
    folder.finish(counts, {"rank": time.monotonic() - started})
    return table
