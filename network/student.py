"""The small network: MobileNetV3-Small, whose late layers are all read out into one map.

The layers are named as in timm's checkpoint, from which training starts.
"""

import io

import torch
from safetensors.torch import load
from torch import Tensor, nn
from torch.nn import functional

from network.readout import Readout
from vcray.complexity.learned.small import SIDE

MODEL = "timm/mobilenetv3_small_100.lamb_in1k"
REVISION = "76b303ec28c466e9df37f4745dfb7aef20ab87ae"
# Each block's channels in, inside and out, its kernel, its stride, and its squeezed channels.
_STAGES = (
    [(16, 16, 16, 3, 2, 8)],
    [(16, 72, 24, 3, 2, 0), (24, 88, 24, 3, 1, 0)],
    [(24, 96, 40, 5, 2, 24), (40, 240, 40, 5, 1, 64), (40, 240, 40, 5, 1, 64)],
    [(40, 120, 48, 5, 1, 32), (48, 144, 48, 5, 1, 40)],
    [(48, 288, 96, 5, 2, 72), (96, 576, 96, 5, 1, 144), (96, 576, 96, 5, 1, 144)],
)
_FIRST_READ = 2  # The first stage whose maps are as coarse as ours.
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # Of ImageNet's colours.


class Student(nn.Module):
    """From RGB bytes to a map of the teacher's labels, both by image, row, column and channel."""

    mean: Tensor
    scale: Tensor

    def __init__(self, checkpoint: bytes) -> None:
        super().__init__()
        self.conv_stem, self.bn1 = _conv(3, 16, 3, 2), nn.BatchNorm2d(16)
        self.blocks = nn.ModuleList(
            nn.ModuleList(_Block(*sizes, is_late=number >= 2) for sizes in stage)
            for number, stage in enumerate(_STAGES)
        )
        pretrained = load(checkpoint)
        self.load_state_dict({name: pretrained[name] for name in self.state_dict()})
        *fine, coarse = ([sizes[1] for sizes in stage] for stage in _STAGES[_FIRST_READ:])
        self.readout = Readout([width for stage in fine for width in stage], coarse)
        # For a whole row of pixels, as arithmetic on threes is slow.
        self.register_buffer("mean", (255 * torch.tensor(_MEAN)).repeat(SIDE))
        self.register_buffer("scale", (1 / 255 / torch.tensor(_SPREAD)).repeat(SIDE))
        self.eval()  # Batch norms stay as they are: the batches are small, and of many kinds.

    def forward(self, rgb: Tensor) -> Tensor:
        """The map has a cell for each 16 by 16 pixels."""
        labels: Tensor = self.readout(self.activations(rgb))
        return labels.permute(0, 2, 3, 1)

    def activations(self, rgb: Tensor) -> list[Tensor]:
        """Of the depthwise layers that are read out, by image, channel, row and column."""
        colors = ((rgb.flatten(2).float() - self.mean) * self.scale).view(-1, SIDE, SIDE, 3)
        x = functional.hardswish(self.bn1(self.conv_stem(colors.permute(0, 3, 1, 2))))
        found = []
        for number, stage in enumerate(self.blocks):
            for block in stage.children():
                x, inside = block(x)
                found += [inside] * (number >= _FIRST_READ)
        return found

    def to_onnx(self) -> bytes:
        """As `vcray.complexity.learned.small` runs it."""
        example = torch.zeros(1, SIDE, SIDE, 3, dtype=torch.uint8)
        file = io.BytesIO()
        torch.onnx.export(
            self,
            (example,),
            file,  # type: ignore[arg-type]
            input_names=["rgb"],
            output_names=["features"],
            opset_version=17,
            dynamo=False,  # The newer exporter stores this machine's paths in the file.
        )
        return file.getvalue()


class _Block(nn.Module):
    """An inverted residual block. The first, which has nothing to widen, lacks the first layer."""

    def __init__(
        self,
        into: int,
        inside: int,
        out: int,
        kernel: int,
        stride: int,
        squeezed: int,
        is_late: bool,
    ) -> None:
        super().__init__()
        self._activate = functional.hardswish if is_late else functional.relu_
        self._widens, self._is_residual = inside > into, stride == 1 and into == out
        self.conv_dw = _conv(inside, inside, kernel, stride, groups=inside)
        self.se = _SqueezeAndExcite(inside, squeezed) if squeezed else nn.Identity()
        self.conv_pw = _conv(into, inside if self._widens else out)
        self.bn1, self.bn2 = nn.BatchNorm2d(inside), nn.BatchNorm2d(inside)
        if self._widens:
            self.conv_pwl, self.bn3 = _conv(inside, out), nn.BatchNorm2d(out)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Its output, and the activations of its depthwise layer."""
        if self._widens:
            wide = self._activate(self.bn1(self.conv_pw(x)))
            inside = self._activate(self.bn2(self.conv_dw(wide)))
            y = self.bn3(self.conv_pwl(self.se(inside)))
        else:
            inside = self._activate(self.bn1(self.conv_dw(x)))
            y = self.bn2(self.conv_pw(self.se(inside)))
        return x + y if self._is_residual else y, inside


class _SqueezeAndExcite(nn.Module):
    def __init__(self, channels: int, squeezed: int) -> None:
        super().__init__()
        self.conv_reduce = nn.Conv2d(channels, squeezed, 1)
        self.conv_expand = nn.Conv2d(squeezed, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        squeezed = self.conv_reduce(functional.adaptive_avg_pool2d(x, 1)).relu()
        return x * functional.hardsigmoid(self.conv_expand(squeezed))


def _conv(into: int, out: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> nn.Conv2d:
    return nn.Conv2d(into, out, kernel, stride, kernel // 2, groups=groups, bias=False)
