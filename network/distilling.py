"""From the measured images to a trained network: the one that ships, or a check on the method."""

import json
from pathlib import Path

import torch

from network.batches import Batches
from network.measuring import MADE_UP, RATED, Measured
from network.sources import MOBILENET
from network.student import Student
from network.teacher import Teacher
from network.training import train

SHIPPED, CHECK = "shipped", "check"
LEFT_OUT = ("multipic", "patterns")
"""Neither the check nor its teacher sees these, so they stand in for a new kind of image."""


def distil(folder: Path, name: str, batch_size: int, steps: int) -> None:
    """Write NAME.onnx, and its head's weights and bias as NAME.json."""
    left_out = LEFT_OUT if name == CHECK else ()
    teacher = Teacher(Measured.read(folder / RATED, left_out))
    made_up = teacher.label(Measured.read(folder / MADE_UP, left_out))
    torch.manual_seed(0)
    student = Student((folder / MOBILENET).read_bytes())
    train(student, Batches(made_up, teacher.rated, batch_size, steps))
    save(student, folder / name)


def save(student: Student, name: Path) -> None:
    """The head is in the teacher's units."""
    name.with_suffix(".onnx").write_bytes(student.to_onnx())
    head = {"weights": student.head.weight[0].tolist(), "bias": student.head.bias.item()}
    name.with_suffix(".json").write_text(json.dumps(head))
