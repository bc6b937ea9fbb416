"""COCO folders for the importance study: the real images with boxes, and small made-up ones."""

import csv
import json

from PIL import Image

_SIDE = 1000  # coco-paper's boxes are shares of images whose sizes are not known.


def write_coco(folder, images, boxes, captions, categories, part="train2017"):
    (folder / "annotations").mkdir(parents=True, exist_ok=True)
    for name, content in {
        "instances": {"images": images, "annotations": boxes, "categories": categories},
        "captions": {"images": images, "annotations": captions},
    }.items():
        (folder / f"annotations/{name}_{part}.json").write_text(json.dumps(content))
    return folder


def real_annotations(data):
    """coco-val and coco-paper together, as the arguments of `write_coco`."""
    val, val_captions, paper = (
        json.loads((data / name).read_text())
        for name in (
            "coco-val/annotations/instances_val2017.json",
            "coco-val/annotations/captions_val2017.json",
            "coco-paper/annotations/captions_train2017.json",
        )
    )
    images = val["images"] + [row | {"width": _SIDE, "height": _SIDE} for row in paper["images"]]
    boxes = val["annotations"]
    with (data / "coco-paper/boxes.csv").open() as file:
        for row in csv.DictReader(file):
            x, y, width, height = (float(row[name]) * _SIDE for name in ("cx", "cy", "w", "h"))
            bbox = [round(side, 2) for side in (x - width / 2, y - height / 2, width, height)]
            ids = {name: int(row[name]) for name in ("image_id", "category_id")}
            boxes.append(ids | {"bbox": bbox})
    captions = val_captions["annotations"] + paper["annotations"]
    return sorted(images, key=lambda row: row["id"]), boxes, captions, val["categories"]


def made_up(*images, size=(200, 100)):
    """As the arguments of `write_coco`. An image is a list of boxes, each (name, x, y, w, h)."""
    names = sorted({box[0] for boxes in images for box in boxes})
    return (
        [
            {"id": n, "file_name": f"{n:012}.jpg", "width": size[0], "height": size[1]}
            for n in range(len(images))
        ],
        [
            {"image_id": n, "category_id": names.index(name), "bbox": bbox}
            for n, boxes in enumerate(images)
            for name, *bbox in boxes
        ],
        [{"image_id": n, "caption": "A dog."} for n in range(len(images))],
        [{"id": n, "name": name} for n, name in enumerate(names)],
    )


def write_photos(folder, count, size=(64, 48)):
    """Plain pictures with COCO's names."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        Image.new("RGB", size, (40 * number, 200, 90)).save(folder / f"{number:012}.jpg")
    return folder


def tiny_detector(folder, names=("dog",)):
    """A DETR with random weights, which finds three boxes of the first name in any image."""
    import torch
    from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

    torch.manual_seed(0)
    sizes = {"encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
    backbone = ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1])
    labels = dict(enumerate(names))
    config = DetrConfig(
        backbone_config=backbone, d_model=16, num_queries=3, id2label=labels, **sizes
    )
    network = DetrForObjectDetection(config)
    network.class_labels_classifier.bias.data[0] = 10
    network.save_pretrained(folder)
    size = {"shortest_edge": 32, "longest_edge": 64}
    processor = {"image_processor_type": "DetrImageProcessor", "size": size}
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    return folder
