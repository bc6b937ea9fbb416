"""What the cases read. The kernels and the caption models were tuned on other data than these."""

import functools
import json
import os
import random
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from PIL import Image

import vcray
from benchmarks.galleries import store_run
from benchmarks.keep_format import write_data_set
from benchmarks.measure import measure
from benchmarks.paths.annotations import write_annotations
from benchmarks.photographs import real_data
from tests.support.captions import MINILM
from tests.support.importance import write_scenes
from tests.support.stored_runs import store_scores
from vcray.datasets.abstract_scenes import AbstractScenes


class Sizes(NamedTuple):
    photos: int
    megapixels: float
    shown: int
    rated: int
    rows: int
    """Of a finished score run."""
    pool: int
    shards: int
    annotated: int
    studied: int
    captions: int
    scenes: int
    calls: int
    """Of a function, in a loop."""
    zip_mb: int


SIZES = {
    "small": Sizes(10, 0.3, 1, 30, 200, 200, 1, 200, 100, 1, 300, 1, 1),
    "large": Sizes(
        2000, 50, 24, 1000, 1_000_000, 10_000, 30, 123_287, 1000, 50_000, 10_020, 300, 1000
    ),
}


def made(make: Callable[["Inputs", Path], object]) -> property:
    """A path at which `make` is called, unless an earlier run has left something there."""

    @functools.wraps(make)
    def path(self: "Inputs") -> Path:
        place = self.folder / make.__name__.replace("_dot_", ".")
        if not place.exists():
            make(self, place)
            os.sync()
        return place

    return property(path)


class Inputs:
    def __init__(self, folder: Path, size: str) -> None:
        self.folder, self.is_large, self.sizes = folder / size, size == "large", SIZES[size]
        self.folder.mkdir(parents=True, exist_ok=True)
        self.calls = self.sizes.calls
        self._images = sorted(real_data().glob("savoias/Images/*/*"))
        random.Random(0).shuffle(self._images)

    def __getitem__(self, name: str) -> object:
        return getattr(self, name.replace(".", "_dot_"))

    def _link_images(self, folder: Path, numbers: range) -> None:
        folder.mkdir()
        for number in numbers:
            (folder / f"{number:012}.jpg").symlink_to(self._images[number % len(self._images)])

    @functools.cached_property
    def _sentences(self) -> list[str]:
        return list(AbstractScenes(real_data() / "abstract-scenes").sentences.text)

    @made
    def photo_dot_jpg(self, path: Path) -> None:
        height = round((self.sizes.megapixels * 1e6 * 3 / 4) ** 0.5)
        picture = Image.open(self._images[0]).convert("RGB")
        picture.resize((height * 4 // 3, height)).save(path, quality=90)

    @made
    def photos(self, folder: Path) -> None:
        self._link_images(folder, range(self.sizes.photos))

    @made
    def looped(self, folder: Path) -> None:
        self._link_images(folder, range(self.calls))

    @made
    def shown(self, folder: Path) -> None:
        self._link_images(folder, range(self.sizes.shown))

    @made
    def rated(self, folder: Path) -> None:
        self._link_images(folder, range(self.sizes.rated))
        rows = [f"{file.name},{file.stat().st_size}" for file in sorted(folder.iterdir())]
        (folder / "ratings.csv").write_text("\n".join(["image,rating", *rows]))

    @made
    def finished(self, folder: Path) -> None:
        vcray.score(self.photos, folder)

    @made
    def run(self, folder: Path) -> None:
        """Its rows repeat those of the photographs, of which only the first are still there."""
        sources = [str(self.photos / f"{number:012}.jpg") for number in range(self.sizes.rows)]
        store_run(folder, vcray.query(self.finished, "FROM scores ORDER BY image"), sources)

    @made
    def pool(self, folder: Path) -> None:
        """A run of made-up scores, of which `luminance` goes with `perceived`."""
        scores, noise = np.random.default_rng(0).random((2, self.sizes.pool))
        names = [f"{number}.jpg" for number in range(self.sizes.pool)]
        columns = {"image": names, "source": names, "error": pa.nulls(len(names), pa.string())}
        table = pa.table(columns | {"perceived": scores, "luminance": 0.2 * scores + 0.8 * noise})
        store_scores(folder, table, only=("perceived", "luminance"))

    @made
    def shards(self, folder: Path) -> None:
        write_data_set(folder, "tar", self.sizes.shards, samples=1000)

    @made
    def annotations(self, folder: Path) -> None:
        folder.mkdir()
        write_annotations(folder, self.sizes.annotated, self._sentences)
        rows = [f"{n},{n * 7919 % 200}" for n in range(self.sizes.annotated)]
        (folder / "scores.csv").write_text("\n".join(["image_id,distinct_regions", *rows]))

    @made
    def dataset(self, folder: Path) -> None:
        measure("split", self.annotations / "scores.csv", self.annotations, "-o", folder)

    @made
    def captions_dot_csv(self, path: Path) -> None:
        vcray.query(self.dataset, f"SELECT caption FROM captions LIMIT {self.sizes.captions}", path)

    @made
    def encoder(self, folder: Path) -> None:
        """MiniLM. For the large data it is cut to next to nothing, so that all else shows."""
        from transformers import AutoConfig, AutoModel, AutoTokenizer

        narrow = {"hidden_size": 24, "intermediate_size": 48, "num_attention_heads": 1}
        config = AutoConfig.from_pretrained(MINILM, num_hidden_layers=2, **narrow)
        model = (
            AutoModel.from_config(config) if self.is_large else AutoModel.from_pretrained(MINILM)
        )
        for part in (model, AutoTokenizer.from_pretrained(MINILM)):
            part.save_pretrained(folder)

    @made
    def model(self, folder: Path) -> None:
        vcray.train(self.dataset, folder, base_model=str(self.encoder), epochs=1)

    @made
    def grid(self, folder: Path) -> None:
        cells = {"task": "classification", "domain": ["all", "domain0"], "level": 0}
        vcray.grid(self.dataset, folder, base_model=str(self.encoder), epochs=1, **cells)

    @made
    def coco(self, folder: Path) -> None:
        (folder / "annotations").mkdir(parents=True)
        write_annotations(folder / "annotations", self.sizes.studied, self._sentences)
        self._link_images(folder / "images", range(self.sizes.studied))

    @made
    def study_dot_yaml(self, path: Path) -> None:
        train = {"base_model": str(self.encoder), "epochs": 1}
        grid = {"task": "classification", "domain": "all", "level": [0, 1]}
        path.write_text(json.dumps({"train": train, "grid": grid}))

    @made
    def scenes(self, folder: Path) -> None:
        write_scenes(folder, real_data() / "abstract-scenes", self.sizes.scenes)
        shutil.copytree(real_data() / "abstract-scenes/Pngs", folder / "Pngs")

    @made
    def importance(self, folder: Path) -> None:
        vcray.study_importance(self.scenes, folder)
