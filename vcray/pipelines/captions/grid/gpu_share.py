"""A trial's share of a GPU, from the memory that the GPU has and the largest trial needs."""

from typing import Any, NamedTuple

import ray
import torch

from vcray.captions.training.memory import training_bytes
from vcray.pipelines.captions.grid.inputs import TrialInputs
from vcray.pipelines.captions.train import recipe_of
from vcray.system.hardware import find_device, has_bfloat16

_MOST_TRIALS = 4  # Each also needs a core, and the smallest GPU machines have four.


class Gpu(NamedTuple):
    """What decides how many trials a GPU holds."""

    free_bytes: int
    has_bfloat16: bool


def find_gpu() -> Gpu | None:
    """One of Ray's GPUs, as a worker finds it. None if torch cannot use it."""
    task: Any = ray.remote(_gpu_here).options(num_cpus=0, num_gpus=1 / _MOST_TRIALS)
    gpu: Gpu | None = ray.get(task.remote())
    return gpu


def _gpu_here() -> Gpu | None:
    device = find_device()
    if device.type == "cpu":
        return None
    return Gpu(torch.cuda.mem_get_info(device)[0], has_bfloat16(device))


def share_of(gpu: Gpu | None, inputs: TrialInputs) -> float:
    """A quarter, a third, a half or all of it."""
    if gpu is None:
        return 1 / _MOST_TRIALS
    encoder, needs = inputs.base.model.encoder, []
    for cell in inputs.cells:
        rows = inputs.splits["train"].rows(cell.task, cell.trained_on)
        recipe = recipe_of(inputs.settings.for_trial(*cell), len(rows), encoder.config.hidden_size)
        lengths = inputs.texts[cell.level]["train"].tokens.lengths[rows]
        needs.append(training_bytes(encoder, recipe, lengths, has_bfloat16=gpu.has_bfloat16))
    return 1 / min(max(gpu.free_bytes // max(needs), 1), _MOST_TRIALS)
