"""The device and the precision, from what torch really finds."""

import torch

from vcray.errors import VcrayError


def find_device(*, use_gpu: bool = True) -> torch.device:
    """The current GPU if one is wanted and there is one, and else the CPU."""
    if use_gpu and torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    return torch.device("cpu")


def choose_device(wanted: str) -> torch.device:
    """This machine's device for `--device`: auto, cpu or gpu."""
    device = find_device(use_gpu=wanted != "cpu")
    if wanted == "gpu" and device.type == "cpu":
        raise VcrayError("torch finds no GPU on this machine. Give --device cpu or auto.")
    return device


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bfloat16. Where torch only emulates it, it is slower."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return torch.cpu._is_avx512_bf16_supported()
