"""The training loop: every layer learns to give the teacher's label as the mean of a map."""

import time
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader

from network.batches import Batches
from network.student import Student
from network.teacher import BLANK
from vcray.system.hardware import find_device
from vcray.system.threads import cores

_LEARNING_RATE = 5e-5  # At 4e-4 the layers forget too much of what they knew.
_COMPONENTS_WEIGHT, _SHAPE_WEIGHT, _FLOOR_WEIGHT = 0.15, 0.002, 0.05
_STEPS_FOR_RIDGE = 500


def train(student: Student, batches: Batches, checkpoint: Path) -> None:
    """In place, on a GPU if there is one. It goes on from the checkpoint, if that exists."""
    device, steps = find_device(), len(batches)
    torch.set_flush_denormal(True)  # They would slow a CPU down.
    student.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer = torch.optim.Adam(student.parameters(), fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, _LEARNING_RATE, steps, pct_start=0.04, cycle_momentum=False
    )
    parts: dict[str, Any] = {"student": student, "optimizer": optimizer, "rates": rates}
    if checkpoint.exists():
        for name, state in torch.load(checkpoint, device).items():
            parts[name].load_state_dict(state)
    else:
        _fit_readout(student, batches, device)
    left, workers = range(rates.last_epoch, steps), cores() - 1 if device.type == "cuda" else 0
    loader = DataLoader(batches, None, sampler=left, num_workers=workers)
    losses, started = [], time.monotonic()
    for step, batch in enumerate(loader, left.start + 1):
        loss, error = _losses(student, *(column.to(device) for column in batch))
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(student.parameters(), 2)
        optimizer.step()
        rates.step()
        losses.append(error.detach())
        if step % 250 == 0:
            mean, seconds = torch.stack(losses[-250:]).mean(), time.monotonic() - started
            print(f"step {step} of {steps}: error {mean:.4f}, {seconds:.0f} s", flush=True)
            partial = checkpoint.with_suffix(".partial")
            torch.save({name: part.state_dict() for name, part in parts.items()}, partial)
            partial.replace(checkpoint)
    student.cpu()


@torch.no_grad()
def _fit_readout(student: Student, batches: Batches, device: torch.device) -> None:
    means, labels = [], []
    for images, labelled, _ in DataLoader(batches, None, sampler=range(_STEPS_FOR_RIDGE)):
        layers = student.activations(images.to(device))
        means.append(torch.cat([layer.mean((2, 3)) for layer in layers], dim=1))
        labels.append(labelled.to(device))
    student.readout.fit(torch.cat(means), torch.cat(labels))


def _losses(
    student: Student, images: Tensor, labels: Tensor, rough_maps: Tensor
) -> tuple[Tensor, Tensor]:
    """The whole loss, and the score's part of it.

    Nobody has rated where an image is complex, so two rules keep the map where it belongs: no cell
    is simpler than blank paper, and, weakly, the rest of the score lies where the edges are.
    """
    guessed = student(images)
    errors = functional.smooth_l1_loss(guessed.mean((1, 2)), labels, reduction="none", beta=0.5)
    penalised, maps = errors.mean(0) + student.readout.penalties(), guessed[..., 0]
    loss = (
        penalised[0]
        + _COMPONENTS_WEIGHT * penalised[1:].mean()
        + _SHAPE_WEIGHT * functional.huber_loss(maps, rough_maps, delta=4)
        + _FLOOR_WEIGHT * (BLANK - maps).relu().mean()
    )
    return loss, errors[:, 0].mean()
