"""From the files that users bring to a data set."""

import csv
import json
import math
import shutil

import pyarrow.parquet as pq
import pytest

import vcray
from tests.support.captions import record, write_csv, write_tables
from tests.support.commands import call, json_rows
from vcray.errors import VcrayError


@pytest.fixture
def coco(data, tmp_path):
    return shutil.copytree(
        data / "coco-mini/annotations", tmp_path / "annotations", copy_function=shutil.copyfile
    )


def edit(folder, change):
    for path in folder.glob("*.json"):
        content = json.loads(path.read_text())
        change(content)
        path.write_text(json.dumps(content))


def test_the_papers_images_are_held_out_with_their_labels(data, tmp_path):
    paper = data / "coco-paper"
    test = paper / "classification_val.csv"
    done = call("split", paper / "scores.csv", paper, "--test", test, "-o", tmp_path)
    rows = pq.read_table(tmp_path).to_pylist()
    given = {int(image): int(label) for image, label in list(csv.reader(test.open()))[1:]}
    assert {r["image_id"]: r["label"] for r in rows if r["split"] == "test"} == given
    assert len(rows) == 29_542
    assert len({(r["image"], r["split"], r["label"]) for r in rows}) == 5907
    assert all(r["target"] == math.tanh(r["distinct_regions"] / 80) for r in rows)
    assert len({domain for r in rows for domain in r["domains"]}) == 12
    assert ["regression", "val", "490"] in [line.split()[:3] for line in done.stdout.splitlines()]


def test_val2017_is_the_test_split_from_a_folder_a_zip_or_s3(data, coco, tmp_path, bucket):
    scores = data / "reference.csv"
    table = vcray.split(scores, coco, tmp_path / "a").table
    tested = {row["image"] for row in table.to_pylist() if row["split"] == "test"}
    assert tested == {path.name for path in (data / "coco-mini/val2017").iterdir()}
    archive = shutil.make_archive(tmp_path / "trainval", "zip", tmp_path, "annotations")
    assert vcray.split(scores, archive, tmp_path / "b").table == table
    on_s3 = bucket.put("s.csv", scores.read_bytes()), bucket.put_folder("coco", coco)
    assert vcray.split(*on_s3, f"{bucket.uri}/set").table == table
    assert bucket.keys("set") == ["set/_run.json", "set/captions.parquet"]


def test_loose_coco_files_give_the_same_data_set(data, coco, tmp_path):
    clean = vcray.split(data / "reference.csv", coco, tmp_path / "clean").table

    def loosen(content):
        content.pop("info", None), content.pop("licenses", None)
        for image in content["images"]:
            image.update(id=str(image["id"]), file_name=f"COCO_train2014_{image['file_name']}")
        for row in content["annotations"]:
            row.update(image_id=f"{row['image_id']:012}", id=0)
        for category in content.get("categories", []):
            if category["supercategory"] == "food":
                del category["supercategory"]

    edit(coco, loosen)
    loose = vcray.split(data / "reference.csv", coco, tmp_path / "loose").table
    assert loose.drop(["image", "domains"]) == clean.drop(["image", "domains"])
    without_food = [[d for d in each if d != "food"] for each in clean["domains"].to_pylist()]
    assert loose["domains"].to_pylist() == without_food != clean["domains"].to_pylist()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"images": [', "is not JSON"),
        ('{"images": []}', "lacks 'annotations'"),
        ('{"annotations": [{"image_id": 1}]}', "lacks 'caption'"),
        ("[]", "is not COCO's captions"),
    ],
)
def test_a_broken_coco_file_is_named(data, coco, tmp_path, content, cause):
    (coco / "captions_val2017.json").write_text(content)
    with pytest.raises(VcrayError, match=f"captions_val2017.json.*{cause}"):
        vcray.split(data / "reference.csv", coco, tmp_path / "set")


def test_a_score_run_joins_a_users_own_captions(data, tmp_path):
    from vcray.storage.record import RunRecord

    photographs = sorted((data / "coco-mini/val2017").iterdir())[:30]
    scores = vcray.score(photographs).table
    (tmp_path / "run").mkdir()
    pq.write_table(scores, tmp_path / f"run/scores-00000-{0:016}.parquet")
    unfinished = RunRecord(kind="score", settings={}, inputs={})
    rows = [(f"photos\\{path.name}", "=<script>") for path in photographs]
    arguments = tmp_path / "run", write_csv(tmp_path / "c.csv", ["File Name", "Caption"], rows)

    unfinished.write(str(tmp_path / "run"))
    with pytest.raises(VcrayError, match="has not finished"):
        vcray.split(*arguments, tmp_path / "set")
    unfinished.finish({}, {}).write(str(tmp_path / "run"))
    table = vcray.split(*arguments, tmp_path / "set").table
    assert table["target"].to_pylist() == scores["complexity"].to_pylist()
    assert set(table["caption"].to_pylist()) == {"=<script>"}


def test_what_has_no_partner_is_left_out_and_counted(tmp_path):
    scores, captions = write_tables(tmp_path, 40)
    scores.write_text(scores.read_text() + "silent.png,9\nblank.png,9\nfailed.png,\n0.png,106\n")
    captions.write_text(captions.read_text() + "failed.png,a\nnew.png,b\nnew.png,c\nblank.png, \n")
    assert len(json_rows("split", scores, captions, "-o", tmp_path / "set")) == 120
    assert record(tmp_path / "set")["counts"] == {
        "images": 40,
        "captions": 120,
        "scored images without a caption": 2,
        "captions without a score": 3,
        "blank captions": 1,
    }


def test_no_match_shows_a_key_from_each_side(tmp_path):
    scores, captions = write_tables(tmp_path, 40)
    scores.write_text(scores.read_text().replace(".png", ".jpg"))
    errors = call("split", scores, captions, "-o", tmp_path / "set", status=1).stderr
    assert "the first has '0.png', the second '0.jpg'" in errors
    assert not (tmp_path / "set").exists()


def test_a_name_in_two_folders_is_never_guessed(tmp_path):
    scores, captions = write_tables(tmp_path, 40)
    scores.write_text(scores.read_text() + "cats/x.png,1\ndogs/x.png,2\n")
    listed = captions.read_text()
    captions.write_text(listed + "all/dogs/x.png,a dog\nbirds/x.png,a bird\n")
    rows = vcray.split(scores, captions, tmp_path / "a").table.to_pylist()
    assert [(r["caption"], r["distinct_regions"]) for r in rows if "x" in r["image"]] == [
        ("a dog", 2)
    ]
    captions.write_text(listed + "x.png,a pet\n")
    with pytest.raises(VcrayError, match=r"'x\.png' has more than one score"):
        vcray.split(scores, captions, tmp_path / "b")
    captions.write_text(listed + "other/7.png,a pet\n")
    with pytest.raises(VcrayError, match=r"'7\.png' and 'other/7\.png' both match"):
        vcray.split(scores, captions, tmp_path / "b")


def test_another_metric_and_a_test_table_without_labels(tmp_path):
    _, captions = write_tables(tmp_path, 60)
    rated = write_csv(tmp_path / "r.csv", ["image", "Rating"], [(f"{n}.png", n) for n in range(60)])
    test = write_csv(tmp_path / "t.csv", ["image"], [[f"{n}.png"] for n in range(20, 30)])
    rows = vcray.split(
        rated, captions, tmp_path / "set", test=test, metric="rating"
    ).table.to_pylist()
    assert all(row["target"] == pytest.approx(int(row["image"][:-4]) / 59) for row in rows)
    labelled = {
        r["image"]: r["label"] for r in rows if r["split"] == "test" and r["label"] is not None
    }
    assert labelled == {"20.png": 0, "29.png": 1}


def test_target_and_metric_are_one_setting_also_in_a_stored_record(tmp_path):
    _, captions = write_tables(tmp_path, 40)
    rated = write_csv(tmp_path / "r.csv", ["image", "mine"], [(f"{n}.png", n) for n in range(40)])
    command = ["split", rated, captions, "-o", tmp_path / "set"]
    rows = json_rows(*command, "--target", "mine")
    path = tmp_path / "set" / "_run.json"
    path.write_text(path.read_text().replace('"target":', '"metric":'))
    assert json_rows(*command, "--metric", "mine") == rows
    assert vcray.split(*command[1:3], tmp_path / "set", target="mine").table.to_pylist() == rows


def test_a_rerun_changes_nothing_unless_told_to(tmp_path):
    inputs, output = write_tables(tmp_path, 40), tmp_path / "set"
    vcray.split(*inputs, output)
    (output / "notes.txt").write_text("mine")
    stamps = {path: path.stat().st_mtime_ns for path in output.iterdir()}
    vcray.split(*inputs, output)
    with pytest.raises(VcrayError, match="--seed was 0, and is now 1"):
        vcray.split(*inputs, output, seed=1)
    with pytest.raises(VcrayError, match="its data set has changed"):
        vcray.split(*write_tables(tmp_path, 50), output)
    assert stamps == {path: path.stat().st_mtime_ns for path in output.iterdir()}
    vcray.split(*inputs, output, overwrite=True)
    assert (len(pq.read_table(output / "captions.parquet")), (output / "notes.txt").exists()) == (
        150,
        True,
    )
    with pytest.raises(VcrayError, match="files that vcray did not write"):
        vcray.split(*inputs, tmp_path, overwrite=True)
