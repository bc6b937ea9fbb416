"""Each network's teacher labels the images. DINOv2 is slow, so a rerun keeps what is done."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

from network.batches import Labelled
from network.drawing import MADE_UP, RATED, Drawn
from network.sources import DINOV2, WORK, Array
from network.teacher import Teacher
from vcray.complexity.learned.dinov2 import Dinov2
from vcray.complexity.learned.small import SIDE
from vcray.system.hardware import find_device, has_bfloat16
from vcray.system.threads import cores

SHIPPED, CHECK = "shipped", "check"
LEFT_OUT = {SHIPPED: (), CHECK: ("multipic", "patterns")}
"""What a network and its teacher never see. For the check, it stands in for a new kind of image."""
_CHUNK = 500


def label(folder: Path) -> None:
    """Fit the teachers, and store their labels a chunk at a time."""
    torch.set_num_threads(1)
    device = find_device()
    dtype = torch.bfloat16 if has_bfloat16(device) else torch.float32
    dinov2 = Dinov2((folder / DINOV2).read_bytes(), SIDE, device, dtype)
    size, threads = (250, 1) if device.type == "cuda" else (4, cores())

    def features_of(drawn: Drawn) -> Array:
        batches = np.array_split(drawn.images, max(1, len(drawn.images) // size))
        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(dinov2, batches)))

    (folder / WORK).mkdir(exist_ok=True)
    if not all(_teacher_file(folder, name).exists() for name in LEFT_OUT):
        rated = Drawn.read(folder / RATED)
        features = features_of(rated)
        for name in LEFT_OUT:
            seen = _seen(rated, name)
            teacher = Teacher.fit(*(examples := (rated.take(seen), features[seen])))
            labels = teacher.label_rated(*examples)
            np.savez(_teacher_file(folder, name), **teacher._asdict(), labels=labels)

    stored = {name: np.load(_teacher_file(folder, name)) for name in LEFT_OUT}
    teachers = {name: Teacher(file["means"], file["weights"]) for name, file in stored.items()}
    made_up = Drawn.read(folder / MADE_UP)
    for start, file in _chunk_files(folder, made_up).items():
        if not file.exists():
            print(f"Labelling from image {start:,} on {device}", flush=True)
            features = features_of(chunk := made_up.take(slice(start, start + _CHUNK)))
            labelled = {name: teacher.label(chunk, features) for name, teacher in teachers.items()}
            np.savez(file, allow_pickle=False, **labelled)


def read_labelled(folder: Path, name: str) -> tuple[Labelled, Labelled]:
    """The made-up images that this network learns from, and the rated ones."""
    made_up, rated = Drawn.read(folder / MADE_UP), Drawn.read(folder / RATED)
    labels = np.concatenate([np.load(f)[name] for f in _chunk_files(folder, made_up).values()])
    seen = _seen(made_up, name)
    return (
        Labelled(made_up.images[seen], labels[seen]),
        Labelled(rated.images[_seen(rated, name)], np.load(_teacher_file(folder, name))["labels"]),
    )


def _seen(drawn: Drawn, name: str) -> Array:
    return ~np.isin(drawn.kinds, LEFT_OUT[name])


def _teacher_file(folder: Path, name: str) -> Path:
    return folder / WORK / f"teacher-{name}.npz"


def _chunk_files(folder: Path, made_up: Drawn) -> dict[int, Path]:
    starts = range(0, len(made_up.images), _CHUNK)
    return {start: folder / WORK / f"labels-{start}.npz" for start in starts}
