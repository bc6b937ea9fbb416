import json
import shutil

import duckdb
import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

import vcray
from benchmarks import importance_builtin
from tests.support import manual
from tests.support.browser import PHONE, opened
from tests.support.coco_objects import (
    made_up,
    real_annotations,
    tiny_detector,
    write_coco,
    write_photos,
)
from tests.support.commands import call, json_rows
from tests.support.pictures import zipped
from vcray.datasets.coco_objects import CocoObjects
from vcray.errors import UsageError, VcrayError
from vcray.importance.occurrence import soft_occurrence
from vcray.importance.settings import ImportanceSettings
from vcray.importance.split import split_by_class
from vcray.pipelines.importance import detect_on_ray
from vcray.pipelines.importance.models import BUILTIN_FILE

PARK = [("bottle", 190, 2, 3, 8), ("dog", 60, 20, 80, 70), ("person", 2, 2, 5, 12)]


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    return str(tiny_detector(tmp_path_factory.mktemp("detector")))


@pytest.fixture(scope="module")
def mini_study(data, shared_ray, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mini")
    call("importance", data / "coco-mini", "-o", folder)
    return folder


@pytest.fixture(scope="module")
def real_coco(data, tmp_path_factory):
    return write_coco(tmp_path_factory.mktemp("real"), *real_annotations(data))


@pytest.fixture
def park(tmp_path):
    return write_coco(tmp_path / "coco", *made_up(PARK, []))


def test_a_study_of_coco_has_every_method_and_its_model_ranks_as_it_predicted(data, mini_study):
    rows = json_rows("importance", data / "coco-mini", "-o", mini_study)
    assert len(rows) == (4 + 2 + 9 + 1) * 2 * 2
    predictions = pq.read_table(mini_study / "predictions.parquet").to_pylist()
    ranking = vcray.rank_scenes(data / "coco-mini", mini_study).to_pylist()
    assert {(r["image"], r["name"], r["probability"]) for r in ranking if r["name"]} == {
        (r["image"], r["name"], r["strict_probability"]) for r in predictions
    }
    assert sum(row["boxes"] for row in predictions) == sum(bool(row["name"]) for row in ranking)


def test_the_report_shows_photographs_and_joins_the_scores(mini_study, tmp_path):
    images = duckdb.sql(
        f"""select image_id, count(*), sum(strict_occurrence)
        from '{mini_study}/predictions.parquet' group by 1 order by 1 limit 40"""
    ).fetchall()
    lines = [f"{row[0]},{10 if n < 20 else 90}" for n, row in enumerate(images)]
    (tmp_path / "scores.csv").write_text("\n".join(["image_id,distinct_regions", *lines]))
    call("report", mini_study, "-o", tmp_path / "page.html", "--scores", tmp_path / "scores.csv")
    with opened(tmp_path / "page.html", PHONE) as page:
        shown = page.get_by_label("Mentions by complexity").locator("tbody tr")
        for number, group in enumerate(np.array(images).reshape(2, 20, 3)):
            _, present, mentioned = group.T
            cells = [text.split()[0] for text in shown.nth(number).locator("td").all_inner_texts()]
            means = [20, present.mean(), mentioned.mean(), 100 * (mentioned / present).mean()]
            assert list(map(float, cells)) == pytest.approx(means, abs=0.051)
        assert page.locator(".sample image").count() == 12
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE
    (tmp_path / "scores.csv").write_text("image_id,distinct_regions\n1,5")
    with pytest.raises(VcrayError, match="No image of"):
        vcray.report(mini_study, tmp_path / "page.html", scores=tmp_path / "scores.csv")


@pytest.mark.long
def test_default_leads_instance_on_the_real_images(real_coco, shared_ray, tmp_path):
    rows = vcray.study_importance(real_coco, tmp_path).results.to_pylist()
    test = {row["method"]: row for row in rows if (row["rule"], row["split"]) == ("strict", "test")}
    assert test["default"]["accuracy_gain"] >= 0.1
    assert test["default"]["average_precision"] >= 0.935
    assert test["default"]["mse"] <= test["instance"]["mse"] / 2


def test_builtin_is_small_and_learned_from_no_image_that_is_held_out(data, real_coco):
    content = BUILTIN_FILE.read_bytes()
    assert len(content) < 1_500_000
    coco = CocoObjects.find(str(real_coco))
    scenes, settings = coco.scenes, ImportanceSettings()
    occurrence = soft_occurrence(scenes, coco.sentences, ["strict"])["strict"]
    train = split_by_class(scenes, coco.sentences, settings).train
    held_out = importance_builtin.held_out(data)
    assert len(held_out) > 1190
    train = [n for n in train if scenes.images["image_id"][n].as_py() not in held_out]
    rows = scenes.objects_of(np.array(train))
    means = np.bincount(scenes.kind[rows], occurrence[rows]) / np.bincount(scenes.kind[rows])
    model = importance_builtin.ImportanceModel.from_bytes(content, "builtin")
    np.testing.assert_allclose(model.kind_means, means, err_msg="Run `make importance-model`")


def test_builtin_ranks_a_coco_file(park):
    path = park / "annotations/instances_train2017.json"
    dog, *others, empty = json_rows("importance", path, "--model", "builtin")
    wanted = {"image": "000000000000.jpg", "image_id": 0, "name": "dog", "rank": 1, "x": 60}
    assert wanted.items() <= dog.items()
    assert dog["probability"] > 0.9 > 0.3 > max(row["probability"] for row in others)
    assert (empty["image_id"], empty["name"], empty["rank"]) == (1, None, None)
    lines = call("importance", park, "--model", "builtin").stdout.splitlines()
    assert lines[1].split()[-5:] == ["60", "20", "80", "70", "dog"]
    assert lines[-1].endswith("(no objects of COCO's 80 kinds)")


def test_generated_captions_are_checked_and_the_manuals_query_finds_the_omission(park, tmp_path):
    generated = [{"image_id": 0, "caption": text} for text in ("A puppy.", "A lawn.")]
    (captions := tmp_path / "generated.json").write_text(json.dumps(generated))
    command = ("importance", park, "--model", "builtin", "--captions", captions)
    done = call(*command)
    assert [line.split()[1] for line in done.stdout.splitlines()[1:]] == ["nothing", "dog"]
    assert "Images with no caption" in done.stderr

    call(*command, "-o", tmp_path / "checked")
    (query,) = (text for language, text in manual.blocks("docs/importance.md") if language == "sql")
    (row,) = vcray.query(tmp_path / "checked", query).to_pylist()
    assert (row["caption"], row["missing"]) == ("A lawn.", ["dog"])
    captions.write_text(json.dumps(generated[:1]))
    assert "captions has changed" in call(*command, "-o", tmp_path / "checked", status=1).stderr


def test_show_draws_each_box_where_it_is_and_replaces_only_a_figure(park, tmp_path):
    write_photos(park / "train2017", 1, size=(100, 50))  # Half the size that the boxes are for.
    for _ in range(2):
        call("importance", park, "--model", "builtin", "--show", tmp_path / "out.png")
    pixels = np.asarray(Image.open(tmp_path / "out.png"))[34:, 12:]
    is_likely = (pixels == (0xD6, 0x14, 0x6E)).all(axis=2)
    assert np.flatnonzero(is_likely[200])[[0, -1]].tolist() == [4 * 60, 4 * 140]
    assert np.flatnonzero(is_likely[:, 500])[[0, -1]].tolist() == [4 * 20, 4 * 90]
    mine = park / "train2017/000000000000.jpg"
    with pytest.raises(VcrayError, match="is not a figure"):
        vcray.rank_scenes(park, show=mine)


def test_detr_finds_the_objects_that_coco_lists(data, tmp_path):
    photos = [data / f"coco-val/small/{n:012}.jpg" for n in (785, 872)]
    rows = json_rows("importance", *photos, "--model", "builtin", "--show", tmp_path / "out.jpg")
    likely = [(row["image_id"], row["name"]) for row in rows if row["important"]]
    assert set(likely) >= {(785, "person"), (785, "skis"), (872, "person")}
    skier = next(row for row in rows if row["name"] == "person")
    in_coco = np.array([280.8, 44.7, 218.7, 346.7]) / 2
    assert [skier[side] for side in ("x", "y", "width", "height")] == pytest.approx(in_coco, abs=8)


def test_on_ray_only_new_images_are_detected_and_a_bad_one_has_its_row(
    detector, shared_ray, tmp_path, monkeypatch
):
    photos, output, asked = write_photos(tmp_path / "photos", 3), tmp_path / "ranking", []
    (photos / "broken.jpg").write_text("not a picture")
    real = detect_on_ray.detect_on_ray

    def watched(detector, entries, resources, _):
        asked.append([entry.image for entry in entries])
        return real(detector, entries, resources, on_cluster=len(asked) > 1)

    monkeypatch.setattr(detect_on_ray, "detect_on_ray", watched)
    table = vcray.rank_scenes(photos, output=output, detector=detector)
    assert pq.read_table(output) == table == vcray.rank_scenes(photos, detector=detector)
    assert table["name"].to_pylist() == [*["dog"] * 9, None]
    assert table["error"][-1].as_py().startswith("not an image")
    written = {path: path.stat().st_mtime_ns for path in output.iterdir()}
    assert vcray.rank_scenes(photos, output=output, detector=detector) == table
    assert {path: path.stat().st_mtime_ns for path in output.iterdir()} == written

    # This time the image travels to the worker, as it does on a cluster.
    (photos / "more.zip").write_bytes(zipped({"a.jpg": next(photos.glob("0*")).read_bytes()}))
    (tmp_path / "captions.csv").write_text("image,caption\na.jpg,A dog.\n")
    options = {"detector": detector, "captions": tmp_path / "captions.csv"}
    table = vcray.rank_scenes(photos, output=output, **options)
    assert asked[1:] == [["more.zip/a.jpg"]]
    assert table["mentioned"].to_pylist() == [None] * 10 + [True] * 3
    assert len(list(output.iterdir())) == 3
    with pytest.raises(VcrayError, match="--confidence was"):
        vcray.rank_scenes(photos, output=output, confidence=0.1, **options)


def test_an_interrupted_run_keeps_what_was_detected(detector, shared_ray, tmp_path, monkeypatch):
    photos, asked = write_photos(tmp_path / "photos", 3), []

    def one_image(detector, entries, *_):
        asked.append(len(entries))
        yield detect_on_ray.detections(detect_on_ray.read_images(entries[:1]), detector)
        if len(entries) > 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(detect_on_ray, "detect_on_ray", one_image)
    command = ("importance", photos, "--model", "builtin", "--detector", detector)
    for status in (130, 130, 0):
        call(*command, "-o", tmp_path / "ranking", status=status)
    assert asked == [3, 2, 1]
    assert len(pq.read_table(tmp_path / "ranking")) == 9


def test_a_sliver_of_an_image_stops_no_other(detector, tmp_path):
    write_photos(tmp_path, 2)
    write_photos(tmp_path, 1, size=(5000, 1))
    errors = vcray.rank_scenes(tmp_path, detector=detector)["error"].to_pylist()
    assert errors == ["too narrow: nothing can be found in 5000 by 1", None, None, None]


def test_a_detector_that_cannot_serve_is_refused(detector, tmp_path):
    photos = write_photos(tmp_path / "photos", 1)
    deeper = shutil.copytree(detector, tmp_path / "deeper") / "config.json"
    deeper.write_text(json.dumps(json.loads(deeper.read_text()) | {"encoder_layers": 2}))
    for folder, message in {
        photos: "Cannot load the detector",
        deeper.parent: "it has no weights for",
        tiny_detector(tmp_path / "tables", ["footnote"]): "none of COCO's 80",
    }.items():
        with pytest.raises(VcrayError, match=message):
            vcray.rank_scenes(photos, detector=str(folder))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give --model builtin"),
        (["-o", "run", "--show", "out.png"], "give --model builtin"),
        (["--model", "builtin", "--rule", "paper"], "only the strict rule"),
        (["--model", "builtin", "--confidence", "0.5"], "has its boxes already"),
        (["--model", "builtin", "--show", "out.pdf"], "should end in .png"),
    ],
)
def test_wrong_usage_says_the_way_out(park, options, message):
    assert message in call("importance", park, *options, status=2, cwd=park).stderr


def test_a_model_ranks_only_its_own_kind_of_scene(few_scenes, small_study, park):
    with pytest.raises(UsageError, match="name a study of clip art"):
        vcray.rank_scenes(few_scenes, "builtin")
    with pytest.raises(UsageError, match="name a study of clip art"):
        vcray.rank_objects([], "builtin")
    with pytest.raises(UsageError, match="give --model builtin"):
        vcray.rank_scenes(park, small_study)
    with pytest.raises(UsageError, match="is of clip art"):
        vcray.report(small_study, park / "page.html", scores=park)
