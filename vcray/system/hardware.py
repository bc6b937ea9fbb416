"""The device and the precision, from what torch really finds."""

import logging
from functools import cache

import torch

from vcray.errors import VcrayError

_warn_once = cache(logging.getLogger(__name__).warning)


def find_device(*, use_gpu: bool = True) -> torch.device:
    """The current GPU if one is wanted and there is one, and else the CPU."""
    if use_gpu and torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    return torch.device("cpu")


def choose_device(wanted: str) -> torch.device:
    """This machine's device for `--device`: auto, cpu or gpu. A GPU is tried first."""
    if wanted == "gpu":
        require_gpu()
    device = find_device(use_gpu=wanted != "cpu")
    if device.type == "cuda" and (problem := gpu_problem()):
        if wanted == "gpu":
            raise VcrayError(f"{problem} Or give --device cpu or auto.")
        _warn_once(f"{problem} Using the CPU instead.")
        return torch.device("cpu")
    return device


def require_gpu() -> None:
    """Raise unless torch finds a GPU. Unlike trying it, this takes none of the GPU's memory."""
    if not torch.cuda.is_available():
        raise VcrayError("torch finds no GPU on this machine. Give --device cpu or auto.")


def gpu_problem() -> str:
    """Why one small operation fails on the current GPU, and the way out. Empty if it works."""
    build = f"torch {torch.__version__}"
    if not torch.cuda.is_available():
        return f"{build} finds no GPU. It needs one of NVIDIA's, and a build that suits its driver."
    try:
        torch.ones(2, device="cuda").sum().item()
    except RuntimeError as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        way_out = "See what nvidia-smi says of it."
        if "kernel image" in cause:
            way_out = "Install a build for that GPU, such as one for CUDA 12.6, from pytorch.org."
        return f"{build} cannot run on the {torch.cuda.get_device_name()}: {cause}. {way_out}"
    return ""


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bfloat16. Where torch only emulates it, it is slower."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
