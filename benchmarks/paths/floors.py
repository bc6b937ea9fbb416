"""For each case, a peer, or else a script that does the least that the job needs.

Such a script checks nothing, shows no progress and keeps no record. It uses vcray's own kernels,
loop and learners, which the other benchmarks set beside their peers. Each runs in a new process,
and imports only what it needs.
"""

import csv
import io
import os
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

CORES = len(os.sched_getaffinity(0))


def parser() -> None:
    import cyclopts
    import pydantic

    settings = pydantic.create_model("Settings", seed=(int, 0))
    cyclopts.App(default_command=settings, help_format="plaintext").help_print([])


def download(url: str, out: str) -> None:
    from urllib.request import urlretrieve

    urlretrieve(url, out)
    os.sync()


def _images(place: str) -> list[Path]:
    return sorted(Path(place).glob("*.jpg")) or [Path(place)]


def perceived(place: str) -> None:
    """Pillow and the network."""
    import numpy as np
    from PIL import Image

    from vcray.complexity.learned.small import feature_map

    def one(file: Path) -> None:
        feature_map(np.asarray(Image.open(file).convert("RGB")))

    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(one, _images(place)))


def score(place: str, threads: int = CORES, max_side: int = 640) -> None:
    """Pillow, the kernel and the network."""
    from PIL import Image

    from vcray.complexity.learned.small import feature_map
    from vcray.complexity.pixels import Pixels
    from vcray.complexity.regions import count_regions
    from vcray.complexity.settings import ScoreSettings

    def one(file: Path) -> None:
        pixels = Pixels(Image.open(file).convert("RGB"), max_side)
        count_regions(pixels, settings)
        feature_map(pixels.rgb)

    settings = ScoreSettings()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(one, _images(place)))


def _idle_ray() -> None:
    """Start Ray, have Ray Data pass one row through a task, and end it."""
    from vcray.pipelines.runtime import ray, ray_session

    with ray_session(None, None):
        ray.data.range(1).map(lambda row: row).take_all()


def score_on_ray(place: str) -> None:
    _idle_ray()
    score(place)


def compare(photos: str, run: str) -> None:
    """Look at each file, and read the table."""
    import pyarrow.parquet as pq

    stored = {file.stat().st_mtime_ns for file in _images(photos)}
    assert len(pq.read_table(run)) >= len(stored)


def show(place: str, out: str) -> None:
    """Score, and save each image three times side by side."""
    from PIL import Image

    score(place)
    sheet = Image.new("RGB", (3 * 480, 360 * len(_images(place))))
    for row, file in enumerate(_images(place)):
        for column in range(3):
            sheet.paste(Image.open(file).resize((480, 360)), (480 * column, 360 * row))
    sheet.save(out)


def calibrate(rated: str) -> None:
    """Score with the metric, and cross-validate scikit-learn's ridge."""
    import numpy as np
    from sklearn.linear_model import RidgeCV
    from sklearn.model_selection import cross_val_predict

    import vcray

    ratings = vcray.score(_images(rated), metric="clutter").table["clutter"].to_numpy()
    cross_val_predict(RidgeCV(), np.random.default_rng(0).random((len(ratings), 30)), ratings)


def query(run: str, sql: str, out: str) -> None:
    import duckdb

    duckdb.read_parquet(f"{run}/*.parquet").create_view("scores")
    duckdb.sql(sql).write_csv(out)


def copy(folder: str, out: str) -> None:
    import shutil

    shutil.copytree(folder, out)
    os.sync()


def tfidf(captions: str) -> None:
    """The peer: scikit-learn only turns the captions into features."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    TfidfVectorizer().fit_transform(Path(captions).read_text().splitlines())


def report(run: str, figures: int) -> None:
    """Read the tables, and draw as many histograms as the page has figures."""
    import pyarrow.parquet as pq
    from matplotlib.figure import Figure

    table = max(map(pq.read_table, Path(run).glob("*.parquet")), key=len)
    values = next(column for column in table.columns if column.type == "double").drop_null()
    for _ in range(figures):
        (figure := Figure(layout="constrained")).subplots().hist(values.to_numpy(), 40)
        figure.savefig(io.BytesIO(), format="svg")


def pycocotools(folder: str) -> None:
    """The peer, which only loads the files."""
    from pycocotools.coco import COCO

    for file in Path(folder).glob("*.json"):
        COCO(file)


def _fit(dataset: str, encoder: str, out: str, seconds: float = 120, **settings: object) -> None:
    import torch

    from vcray.captions.settings import TrainSettings
    from vcray.captions.training.loop import fit
    from vcray.captions.training.progress import Progress
    from vcray.pipelines.captions.inputs import Dataset
    from vcray.pipelines.captions.train import prepare

    def save(progress: Progress) -> None:
        if progress.checkpoint:
            Path(f"{out}.checkpoint").write_bytes(progress.checkpoint)

    chosen = TrainSettings(base_model=encoder, epochs=1, **settings)
    model, job = prepare(Dataset.read(dataset), chosen)
    fit(job, torch.device("cpu"), save, checkpoint_seconds=seconds)
    model.save(out)


def train(dataset: str, encoder: str, out: str, checkpoint_seconds: float = 120) -> None:
    _idle_ray()
    _fit(dataset, encoder, out, checkpoint_seconds)


def grid(dataset: str, encoder: str, out: str, domains: list[str]) -> None:
    """The trials, a thread each."""
    import torch

    from vcray.captions.settings import GridSettings
    from vcray.pipelines.captions.grid.folder import GridFolder
    from vcray.pipelines.captions.grid.inputs import Base, TrialInputs
    from vcray.pipelines.captions.grid.plan import Cell
    from vcray.pipelines.captions.grid.trial import run_trial
    from vcray.pipelines.captions.inputs import Dataset

    _idle_ray()
    settings = GridSettings(base_model=encoder, epochs=1)
    cells = [Cell("classification", domain, 0, 0) for domain in domains]
    data = Dataset.read(dataset)
    (folder := GridFolder(out, settings, data, overwrite=False)).begin()
    inputs = TrialInputs.of(settings, folder.output, cells, Base.load(settings, {0}), data)

    def trial(cell: Cell) -> None:
        own = replace(inputs, base=deepcopy(inputs.base))  # A trial trains its model in place.
        run_trial(own, cell, torch.device("cpu"), id, 0)

    torch.set_num_threads(1)
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(trial, cells))


def study(coco: str, encoder: str, out: str) -> None:
    """Score, split, and train its four models one after another. No figures, and no report."""
    import pyarrow.parquet as pq

    import vcray

    _idle_ray()
    scores = vcray.score(f"{coco}/images").table.select(["image", "distinct_regions"])
    pq.write_table(scores, f"{out}.parquet")
    vcray.split(f"{out}.parquet", coco, f"{out}-dataset")
    _fit(f"{out}-dataset", encoder, out)
    for level in (0, 0, 1):
        _fit(f"{out}-dataset", encoder, out, task="classification", level=level)


def _pipeline(model: str) -> object:
    import transformers

    return transformers.pipeline("text-classification", model, batch_size=128)


def _captions(table: str) -> list[str]:
    with open(table, encoding="utf-8-sig") as file:
        return [row["caption"] for row in csv.DictReader(file)]


def pipeline(model: str, table: str) -> None:
    """The peer: Hugging Face's own."""
    _pipeline(model)(_captions(table))


def pipeline_on_ray(model: str, table: str) -> None:
    _idle_ray()
    pipeline(model, table)


def pipeline_in_a_loop(model: str, sentence: str, calls: int) -> None:
    predict = _pipeline(model)
    for _ in range(calls):
        predict(sentence)


def evaluate(model: str, dataset: str) -> None:
    """The peers: that pipeline on val, and one TF-IDF ridge. No intervals, and no domains."""
    import pyarrow.compute as pc
    import pyarrow.parquet as pq
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import Ridge

    table = pq.read_table(dataset, columns=["caption", "target", "split"])
    train, val = (table.filter(pc.field("split") == name).to_pydict() for name in ("train", "val"))
    _pipeline(model)(val["caption"])
    Ridge().fit(TfidfVectorizer().fit_transform(train["caption"]), train["target"])


def pos_tag(table: str) -> None:
    """The peer, which only tags."""
    import nltk

    nltk.pos_tag_sents(map(nltk.NLTKWordTokenizer().tokenize, _captions(table)))


def importance(folder: str) -> None:
    from vcray.datasets.abstract_scenes import AbstractScenes
    from vcray.importance.settings import ImportanceSettings
    from vcray.importance.split import split_by_class
    from vcray.importance.study import run_study

    _idle_ray()
    data, settings = AbstractScenes(folder), ImportanceSettings()
    split = split_by_class(data.scenes, data.sentences, settings)
    run_study(data.scenes, data.sentences, data.described, split, settings, CORES, id)


def rank(folder: str, run: str, one_by_one: int = 0) -> None:
    """The features and LightGBM."""
    import numpy as np

    from vcray.datasets.abstract_scenes import AbstractScenes
    from vcray.importance.clip_art.ranking import rank
    from vcray.importance.model import ImportanceModel

    scenes = AbstractScenes(folder).scenes
    model = ImportanceModel.from_bytes(Path(run, "_model_strict.json.gz").read_bytes(), run)
    rank(scenes.take(np.arange(one_by_one or len(scenes.sizes))), model)
