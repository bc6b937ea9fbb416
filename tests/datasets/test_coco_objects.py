import json

import numpy as np
import pytest
from pycocotools.coco import COCO

from tests.support.coco_objects import made_up, write_coco, write_photos
from tests.support.pictures import zipped
from vcray.datasets.coco_objects import CocoObjects
from vcray.errors import VcrayError

PARK = [("dog", 10, 20, 30, 40), ("person", 0, 0, 50, 100)]


def read(path):
    data = CocoObjects.find(str(path))
    return data.boxes.images.to_pylist(), data.boxes.boxes.to_pylist(), data.sentences.text


def test_the_boxes_and_captions_are_those_that_pycocotools_reads(data):
    ours = CocoObjects.find(str(data / "coco-mini"))
    ids, boxes, captions = ours.boxes.images["image_id"].to_pylist(), [], []
    for part in ("train", "val"):
        instances, described = (
            COCO(data / f"coco-mini/annotations/{name}_{part}2017.json")
            for name in ("instances", "captions")
        )
        boxes += [
            [row["image_id"], instances.cats[row["category_id"]]["name"], *row["bbox"]]
            for row in instances.anns.values()
            if not row["iscrowd"]
        ]
        captions += [(row["image_id"], row["caption"].strip()) for row in described.anns.values()]
    rows = [list(row.values()) for row in ours.boxes.boxes.to_pylist()]
    assert [[ids[scene], *rest] for scene, *rest in rows] == boxes
    read_here = [(ids[scene], text) for scene, text in zip(*ours.sentences, strict=True)]
    assert sorted(read_here) == sorted(captions)
    assert ours.scenes.counts.sum() == len(boxes)


def test_a_folder_a_zip_and_either_file_give_the_same(tmp_path):
    folder = write_coco(tmp_path / "coco", *made_up(PARK, []))
    write_coco(folder, *made_up(PARK * 2), part="train2014")  # An earlier year is passed over.
    files = {f"annotations/{p.name}": p.read_bytes() for p in folder.glob("annotations/*")}
    (published := tmp_path / "published").mkdir()
    (published / "annotations_trainval2017.zip").write_bytes(zipped(files))
    others = [folder / "annotations", published, *published.iterdir()]
    for path in [*others, *folder.glob("annotations/*2017.json")]:
        assert read(path) == read(folder), path
    assert len(read(folder)[1]) == 2


def test_captions_follow_the_images_name_where_the_two_files_number_differently(tmp_path):
    tables = made_up(PARK, PARK)
    write_coco(tmp_path, *tables)
    images = [row | {"id": 1 - row["id"]} for row in tables[0]]
    content = {"images": images, "annotations": [{"image_id": 0, "caption": "A dog."}]}
    (tmp_path / "annotations/captions_train2017.json").write_text(json.dumps(content))
    assert CocoObjects.find(str(tmp_path)).sentences.scene.tolist() == [1]


def test_ids_and_numbers_may_be_text_and_the_file_may_have_a_byte_order_mark(tmp_path):
    clean = read(write_coco(tmp_path, *made_up(PARK)))
    path = tmp_path / "annotations/instances_train2017.json"
    content = json.loads(path.read_text())
    for row in content["annotations"]:
        row |= {"image_id": "000", "bbox": list(map(str, row["bbox"])), "iscrowd": False}
    path.write_text(json.dumps(content), encoding="utf-8-sig")
    assert read(tmp_path) == clean


@pytest.mark.parametrize(
    ("table", "change", "message"),
    [
        (0, {"width": 0}, "000000000000.jpg needs a width and a height"),
        (0, {"height": None}, "needs a width and a height"),
        (1, {"bbox": [1, 2, 3]}, "the bbox of annotation 1 is not"),
        (1, {"bbox": [1, 2, -3, 4]}, "the bbox of annotation 1 is not"),
        (1, {"bbox": [1, 2, float("nan"), 4]}, "the bbox of annotation 1 is not"),
        (1, {"image_id": 7}, "does not list the image of annotation 1"),
        (1, {"category_id": 7}, "does not list the category of annotation 1"),
        (2, {"caption": " "}, "has no captions"),
        (3, {"name": 3}, "is not COCO's instances"),
    ],
)
def test_what_is_wrong_is_named(tmp_path, table, change, message):
    tables = made_up(PARK)
    tables[table][0] |= change
    with pytest.raises(VcrayError, match=message):
        read(write_coco(tmp_path, *tables))


def test_pictures_are_found_in_a_folder_or_its_zip_and_nowhere_above(tmp_path):
    tables = made_up(PARK, PARK, PARK, PARK)
    tables[0][3]["file_name"] = "../000000000000.jpg"
    folder = write_coco(tmp_path / "coco", *tables)
    write_photos(tmp_path, 2, size=(8, 8))
    write_photos(folder / "train2017", 1)
    second = {"train2017/000000000001.jpg": (tmp_path / "000000000001.jpg").read_bytes()}
    (folder / "train2017.zip").write_bytes(zipped(second))
    pictures = CocoObjects.find(str(folder / "annotations")).pictures(np.arange(4))
    assert [picture and picture.size for picture in pictures] == [(64, 48), (8, 8), None, None]
