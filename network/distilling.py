"""From the labelled images to a trained network: the one that ships, or a check on the method."""

from pathlib import Path

import torch

from network.batches import Batches
from network.labelling import read_labelled
from network.sources import MOBILENET, WORK
from network.student import Student
from network.training import train


def distil(folder: Path, name: str, batch_size: int, steps: int) -> None:
    """Write NAME.onnx."""
    torch.manual_seed(0)
    student = Student((folder / MOBILENET).read_bytes())
    batches = Batches(*read_labelled(folder, name), batch_size, steps)
    train(student, batches, checkpoint=folder / WORK / f"{name}.pt")
    (folder / WORK / f"{name}.onnx").write_bytes(student.to_onnx())
