"""The objects in a photograph, found by any object detector that `transformers` has."""

from typing import Any, Self

import numpy as np
import torch
from PIL import Image
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModelForObjectDetection, ResNetConfig
from transformers.models.auto.image_processing_auto import AutoImageProcessor

from vcray.errors import ImageError, VcrayError
from vcray.importance.photos.boxes import Detection
from vcray.importance.photos.objects import VOCABULARY
from vcray.system.transformers_logging import quiet_transformers

_LEAST_SIDE = 480  # The shortest side of the images that DETR learned from.
_FEWEST_PIXELS, _MOST_ELONGATED = 8, 100  # A side that shrinks to nothing stops the processor.

# DETR's checkpoints name a ResNet of timm, which needs torchvision. The ResNet of `transformers`
# is the same network, so it takes their weights under its own names.
_DEPTHS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}
_PARTS = {"conv": "convolution", "bn": "normalization"}


def _renamings() -> dict[str, str]:
    names = {}
    for place, (theirs, ours) in enumerate(_PARTS.items()):
        names[rf"\.model\.{theirs}1\."] = f".model.embedder.embedder.{ours}."
        for stage in range(4):
            old, new = rf"\.layer{stage + 1}\.(\d+)\.", rf".encoder.stages.{stage}.layers.\1."
            names[rf"{old}downsample\.{place}\."] = f"{new}shortcut.{ours}."
            names |= {rf"{old}{theirs}{n + 1}\.": f"{new}layer.{n}.{ours}." for n in range(3)}
    return names


def _load(source: str) -> tuple[Any, Any]:
    config = AutoConfig.from_pretrained(source, trust_remote_code=False)
    options: dict[str, Any] = {}
    backbone = getattr(config, "backbone_config", None)
    depths = _DEPTHS.get(getattr(backbone, "backbone", ""))
    if backbone and depths and not getattr(config, "dilation", False):
        config.backbone_config = ResNetConfig.from_dict(
            {"depths": depths, "out_indices": list(backbone.out_indices)}
        )
        options["key_mapping"] = _renamings()
    network, report = AutoModelForObjectDetection.from_pretrained(
        source,
        config=config,
        dtype=torch.float32,
        use_safetensors=True,  # Never a pickle.
        trust_remote_code=False,
        output_loading_info=True,
        **options,
    )
    if missing := sorted(report["missing_keys"]):  # They would be left as random numbers.
        raise ValueError(f"it has no weights for {missing[0]}")
    return network, AutoImageProcessor.from_pretrained(source, trust_remote_code=False)


class Detector:
    """A network and its image processor. It loads on the CPU, and can be sent to a worker."""

    def __init__(self, source: str, confidence: float) -> None:
        try:
            with quiet_transformers():
                self._network, self._processor = _load(source)
        except (OSError, ValueError, ImportError, RuntimeError, SafetensorError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise VcrayError(
                f"Cannot load the detector {source}: {reason}\nA detector is the name of an "
                "object detection model at Hugging Face, or a folder that holds one."
            ) from error
        self._confidence = confidence
        if not any(VOCABULARY.kind_called(n) >= 0 for n in self._network.config.id2label.values()):
            raise VcrayError(f"The detector {source} finds none of COCO's 80 kinds of object.")

    def to(self, device: torch.device) -> Self:
        """Move it to where it will run."""
        self._network.to(device, memory_format=torch.channels_last)
        return self

    def __call__(self, image: Image.Image) -> list[Detection]:
        """The boxes of which the network is at least as sure as `confidence`."""
        if min(image.size) < max(_FEWEST_PIXELS, max(image.size) / _MOST_ELONGATED):
            raise ImageError(
                "too narrow", f"nothing can be found in {image.width} by {image.height}"
            )
        inputs = self._processor(images=image, return_tensors="pt", **self._size_for(image))
        with torch.inference_mode():
            outputs = self._network(**inputs.to(self._network.device))
        (found,) = self._processor.post_process_object_detection(
            outputs, threshold=self._confidence, target_sizes=[(image.height, image.width)]
        )
        corners = found["boxes"].cpu().double().numpy().clip(0, image.size * 2)
        boxes = np.round(np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]), 1).tolist()
        names = map(self._network.config.id2label.get, found["labels"].tolist())
        return [
            Detection._make([name, *box, round(score, 4)])
            for name, box, score in zip(names, boxes, found["scores"].tolist(), strict=True)
        ]

    def _size_for(self, image: Image.Image) -> dict[str, Any]:
        """Enlarging an image to the processor's size would triple the work, and add no detail."""
        size = dict(self._processor.size)
        if not size.get("shortest_edge"):
            return {}
        side = min(size["shortest_edge"], max(_LEAST_SIDE, min(image.size)))
        return {"size": size | {"shortest_edge": side}}
