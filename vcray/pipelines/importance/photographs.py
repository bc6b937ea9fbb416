"""Find the objects in photographs and rank them: in this process, or on Ray Data into a folder."""

import re
import time
import uuid
from collections.abc import Iterable
from typing import TYPE_CHECKING

import pyarrow as pa

from vcray.datasets.images.entry import Entry
from vcray.datasets.images.reading import read_images
from vcray.errors import VcrayError
from vcray.importance.photos.boxes import Boxes
from vcray.importance.settings import DetectSettings
from vcray.pipelines.importance.detections import IDENTITY, SCHEMA, as_boxes, detections
from vcray.pipelines.importance.files import RANKING
from vcray.pipelines.placement import Placement
from vcray.pipelines.session import say_starting
from vcray.progress import progress, say
from vcray.storage.output import Output
from vcray.storage.run_folder import REPORT
from vcray.storage.stores import PathLike
from vcray.system.extras import require_extra

if TYPE_CHECKING:
    from vcray.importance.photos.detector import Detector

_ALL, _PARTS = "_detections", r"_detections-[0-9a-f]{32}\.parquet"
_SCRATCH = f"{_PARTS}|{re.escape(REPORT)}"
_OWN = re.compile(rf"({RANKING}|{_ALL})\.parquet|{_SCRATCH}")
_SECONDS_BETWEEN_PARTS = 10


def detect_here(entries: list[Entry], settings: DetectSettings, placement: Placement) -> Boxes:
    """On this machine's GPU or CPU."""
    detector, rows = _detector(settings), []
    from vcray.system.hardware import choose_device

    detector.to(choose_device(placement.device))
    with progress(len(entries), "images") as advance:
        for image in read_images(entries):
            rows.append(detections([image], detector))
            advance(1)
    return _checked(as_boxes(entries, pa.concat_tables(rows)))


class DetectionRun:
    """A folder that keeps every detection, since those take the time, and the latest ranking."""

    def __init__(
        self, output: PathLike, inputs: dict[str, int], settings: DetectSettings, overwrite: bool
    ) -> None:
        self._started, self._settings = time.monotonic(), settings
        self._folder = folder = Output(output, "detection", _OWN, settings, overwrite)
        folder.expect(inputs, {})
        names = sorted(name for name in folder.files if name.startswith(_ALL))
        self._tables = [folder.read_table(name.removesuffix(".parquet")) for name in names]
        self._has_begun = False

    def detect(self, entries: list[Entry], placement: Placement) -> Boxes:
        """Detect on Ray Data in those images that are new, changed, or could not be read."""
        _, places = self._stored()
        if todo := [entry for entry in entries if _identity(entry) not in places]:
            self._detect_on_ray(todo, placement)
        table, places = self._stored(with_unread=True)
        return _checked(as_boxes(entries, table.take([places[_identity(e)] for e in entries])))

    def finish(self, ranking: pa.Table, found: Boxes) -> None:
        """Store the ranking, and merge the parts. Nothing is written if nothing has changed."""
        folder = self._folder
        is_whole = not self._has_begun and folder.is_finished(f"{RANKING}.parquet")
        if is_whole and folder.read_table(RANKING) == ranking:
            return
        if not self._has_begun:
            folder.begin()
        table, places = self._stored()
        folder.write_table(_ALL, table.take(pa.array(places.values(), pa.int64())))
        folder.write_table(RANKING, ranking)
        failed = len(found.images) - found.images["error"].null_count
        counts = {"images": len(found.images), "failed": failed, "boxes": len(found.boxes)}
        folder.finish(counts, {"detect": time.monotonic() - self._started}, _SCRATCH)

    def _stored(self, *, with_unread: bool = False) -> tuple[pa.Table, dict[object, int]]:
        """All rows, and the place of each image's. One that could not be read is not done yet."""
        table = pa.concat_tables([SCHEMA.empty_table(), *self._tables])
        identities = zip(*(table[name].to_pylist() for name in IDENTITY), strict=True)
        done, unread = dict[object, int](), dict[object, int]()
        for place, (key, error) in enumerate(
            zip(identities, table["error"].to_pylist(), strict=True)
        ):
            (unread if (error or "").startswith(("unreadable", "changed")) else done)[key] = place
        return table, unread | done if with_unread else done

    def _detect_on_ray(self, entries: list[Entry], placement: Placement) -> None:
        detector = _detector(self._settings)
        say_starting(f"for {len(entries):,} image{'s' * (len(entries) != 1)}")
        from vcray.pipelines.importance.detect_on_ray import detect_on_ray
        from vcray.pipelines.resources import find_resources
        from vcray.pipelines.runtime import ray_session
        from vcray.pipelines.shared_storage import require_shared

        with ray_session(placement.address, None) as on_cluster:
            resources = find_resources(placement, on_cluster, elastic=True)
            require_shared(dict.fromkeys(entry.file.location for entry in entries))
            self._folder.begin()
            self._has_begun = True
            self._keep(detect_on_ray(detector, entries, resources, on_cluster), len(entries))

    def _keep(self, tables: Iterable[pa.Table], total: int) -> None:
        """Write what has come every few seconds, and at the end, be it an interruption."""
        pending, written = list[pa.Table](), time.monotonic()

        def write() -> None:
            self._tables.append(pa.concat_tables(pending).cast(SCHEMA).combine_chunks())
            pending.clear()
            self._folder.write_table(f"{_ALL}-{uuid.uuid4().hex}", self._tables[-1])

        try:
            with progress(total, "images") as advance:
                for table in tables:
                    pending.append(table)
                    advance(len(table))
                    if time.monotonic() - written > _SECONDS_BETWEEN_PARTS:
                        write()
                        written = time.monotonic()
        finally:
            if pending:
                write()


def _identity(entry: Entry) -> tuple[object, ...]:
    return tuple(getattr(entry, name) for name in IDENTITY)


def _detector(settings: DetectSettings) -> "Detector":
    require_extra("detect")
    from vcray.importance.photos.detector import Detector

    return Detector(settings.detector, settings.confidence)


def _checked(found: Boxes) -> Boxes:
    """Tell of the images that failed. If that is all of them, so has the command."""
    failed = found.images.filter(found.images["error"].is_valid())
    if len(failed):
        first = "{image}: {error}".format(**failed.slice(0, 1).to_pylist()[0])
        if len(failed) == len(found.images):
            raise VcrayError(f"No image could be read. {first}")
        say(f"Images that could not be read: {len(failed):,}, such as {first!r}")
    return found
