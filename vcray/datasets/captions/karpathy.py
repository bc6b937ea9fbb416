"""Karpathy's split files, such as dataset_coco.json and dataset_flickr30k.json."""

from typing import Any

from vcray.datasets.captions.coco import expecting, id_text
from vcray.datasets.captions.described import Described
from vcray.datasets.keys import Numbered
from vcray.datasets.text import parse_json, whole_text


def read_karpathy(text: str, location: str) -> list[Described]:
    """Its test images are for testing. Val and restval count as train, as val is drawn anew."""
    images: dict[str, Described] = {}
    with expecting(location, "one of Karpathy's split files"):
        for entry in parse_json(text, location, _without_tokens)["images"]:
            name = whole_text("/".join(filter(None, [entry.get("filepath"), entry["filename"]])))
            identifier = id_text(entry["cocoid"]) if "cocoid" in entry else ""
            image = images.setdefault(name, Described(Numbered.of(name, identifier)))
            image.captions += [whole_text(one["raw"]).strip() for one in entry["sentences"]]
            image.is_test |= entry.get("split", "").strip().lower() == "test"
    return list(images.values())


def _without_tokens(entry: dict[str, Any]) -> dict[str, Any]:
    """They would take most of the memory."""
    entry.pop("tokens", None)
    return entry
