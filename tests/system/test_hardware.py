"""A GPU that torch finds and cannot use. The errors are CUDA's own."""

import pytest
import torch

from vcray.errors import VcrayError
from vcray.system.hardware import choose_device


@pytest.mark.parametrize(
    ("cause", "way_out"),
    [
        ("no kernel image is available for execution on the device", "Install a build for that"),
        ("CUDA-capable device(s) is/are busy or unavailable", "See what nvidia-smi says"),
    ],
)
def test_gpu_is_refused_with_the_cause_and_auto_takes_the_cpu(monkeypatch, caplog, cause, way_out):
    def fail(*_, **__):
        raise RuntimeError(f"CUDA error: {cause}\nCompile with `TORCH_USE_CUDA_DSA`.")

    caplog.set_level("WARNING")  # The shared Ray quietens its handlers, and this is one of them.
    monkeypatch.setattr(torch, "ones", fail)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Tesla V100")
    with pytest.raises(VcrayError) as refusal:
        choose_device("gpu")
    assert [choose_device(wanted).type for wanted in ("auto", "auto", "cpu")] == ["cpu"] * 3
    (said,) = caplog.messages
    for message in (str(refusal.value), said):
        assert f"cannot run on the Tesla V100: CUDA error: {cause}. {way_out}" in message


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no GPU")
def test_a_gpu_that_works_is_taken():
    assert choose_device("auto").type == choose_device("gpu").type == "cuda"
