import csv
import json
import os
import unicodedata
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO

import vcray
from tests.support.commands import call, json_rows
from tests.support.pictures import hugging_face, parquet, png, tarred, write_files, zipped
from tests.support.stored_runs import scored_run, store_run, store_scores
from vcray.errors import UsageError, VcrayError
from vcray.pipelines.select.names import free_names
from vcray.storage import s3
from vcray.storage.scores import SCHEMA


def rows_of(names, **columns):
    rows = [
        {"source": f"/photos/{name}", "image": name}
        | {column: values[at] for column, values in columns.items()}
        for at, name in enumerate(names)
    ]
    return pa.Table.from_pylist(rows, SCHEMA)


@pytest.fixture(scope="module")
def hundred(tmp_path_factory):
    """Image N has N distinct regions, and `clutter` runs the other way. One more has failed."""
    numbers = [n * 37 % 100 for n in range(100)]
    table = rows_of(
        [f"{n}.jpg" for n in numbers] + ["broken.jpg"],
        distinct_regions=[*numbers, None],
        width=[*numbers, None],
        error=[None] * 100 + ["empty: no bytes"],
    ).append_column("clutter", pa.array([-n / 100 for n in numbers] + [None]))
    return store_scores(tmp_path_factory.mktemp("hundred"), table)


def numbers(run, **settings):
    return vcray.select(run, **settings).table["distinct_regions"].to_pylist()


def files_in(folder):
    paths = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"top": "3%"}, [99, 98, 97]),
        ({"top": " 2,5 % "}, [99, 98]),
        ({"top": "0.1%"}, [99]),
        ({"bottom": 2}, [0, 1]),
        ({"top": 1, "bottom": "2"}, [99, 0, 1]),
        ({"top": 2, "metric": "clutter"}, [0, 1]),
        ({"top": "10%", "where": "width < 20 -- narrow"}, [19, 18]),
        ({"where": "image LIKE '7%' AND width < 72 OR error IS NOT NULL"}, [7, 70, 71]),
        ({"stratified": 4}, [0, 33, 66, 99]),
        ({"bottom": 500}, list(range(100))),
    ],
)
def test_the_picks_are_those_asked_for(hundred, settings, expected):
    assert numbers(hundred, **settings) == expected


def test_ties_are_broken_by_the_seed_and_not_by_the_folder(tmp_path):
    names = [f"{folder}/{n}.jpg" for folder in "ab" for n in range(50)]
    store_scores(tmp_path, rows_of(names, distinct_regions=[5] * 100))
    first, again, other = (vcray.select(tmp_path, top=40, seed=s).sources for s in (0, 0, 1))
    assert first == again != other
    assert 12 <= sum("/a/" in source for source in first) <= 28


def test_images_with_like_paths_are_not_picked_for_each_other(tmp_path):
    """DuckDB's `hash` is the same for many paths that differ at two places eight bytes apart."""
    names = [
        f"{'d' * length}/class_{n // 100:02}/img_{n % 100:03}.jpg"
        for n in range(1000)
        for length in range(1, 9)
    ]
    store_scores(tmp_path, rows_of(names, distinct_regions=range(8000)))
    assert numbers(tmp_path, bottom="50%") == list(range(4000))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"top": 0.1}, "a share such as 10%"),
        ({"top": "101%"}, "a share such as 10%"),
        ({"bottom": 0}, "a share such as 10%"),
        ({"top": "60%", "bottom": "60%"}, "overlap"),
        ({"stratified": 101}, "only 100 images"),
        ({"stratified": 5, "top": 5}, "neither --top"),
        ({"metric": "perceived"}, "no metric perceived. It has regions, .*clutter"),
        ({"where": "wdth > 3"}, '"wdth" not found'),
        ({"where": "true); SELECT (1"}, "one query|syntax error"),
        ({"output": "picks.xlsx"}, "should end in"),
        ({"output": "picks.tar.gz"}, "should end in"),
        ({"output": "picks.json"}, "go together"),
    ],
)
def test_wrong_usage_is_named(hundred, settings, message):
    with pytest.raises(UsageError, match=message):
        vcray.select(hundred, **settings)


def test_the_command_prints_paths_or_rows_and_fails_on_an_empty_pick(hundred):
    done = call("select", hundred, "--top", "2%")
    assert done.stdout == "/photos/99.jpg\n/photos/98.jpg\n"
    assert done.stderr == "Picked 2 of 100 scored images: distinct_regions 98 to 99.\n"
    assert vcray.select(hundred, stratified=12).summary.endswith("0 to 99, in steps of 9 to 9.")
    assert vcray.select(hundred, where="width < 7").summary.startswith("Picked 7 of 100 scored")
    rows = json_rows("select", hundred, "--top", 1, "--bottom", 1)
    assert [(row["group"], row["clutter"]) for row in rows] == [("top", -0.99), ("bottom", 0)]
    assert "No scored image" in call("select", hundred, "--where", "width < 0", status=1).stderr


def test_a_study_gives_its_scores_and_an_unfinished_run_none(tmp_path):
    table = rows_of(["a.jpg"], distinct_regions=[4])
    store_scores(store_run(tmp_path, "study", {}) / "scores", table)
    assert numbers(tmp_path) == [4]
    store_run(tmp_path / "scores", "score", {}, finished=False)
    with pytest.raises(VcrayError, match="has not finished"):
        vcray.select(tmp_path)


def test_lists_and_tables_keep_names_as_text_and_replace_nothing(tmp_path):
    names = ["=SUM(1).jpg", "two\nlines\u202f.jpg"]
    scores = store_scores(tmp_path / "run", rows_of(names, distinct_regions=[1, 2]))
    for name in ("a.txt", "a.CSV", "a.parquet"):
        vcray.select(scores, tmp_path / name)
        before = (tmp_path / name).read_bytes()
        with pytest.raises(VcrayError, match="is there already"):
            vcray.select(scores, tmp_path / name, top=1)
        assert (tmp_path / name).read_bytes() == before
    assert (
        tmp_path / "a.txt"
    ).read_text() == "/photos/=SUM(1).jpg\n/photos/two\\nlines\u202f.jpg\n"
    assert [row["image"] for row in read_csv(tmp_path / "a.CSV")] == ["'" + names[0], names[1]]
    assert pq.read_table(tmp_path / "a.parquet")["image"].to_pylist() == names


MIXED = {
    "a.png": png(0),
    "sub/a.png": png(1),
    "odd.zip!/a.png": png(2),
    "z.zip": zipped({"in/a.png": png(3), "../../out.png": png(4), "/abs.png": png(5)}),
    "t.tar": tarred({"a.png": png(6), "A.PNG": png(7)}),
    "g.tgz": tarred({"b.png": png(8), "a.png": png(9)}, "w:gz"),
    "h.parquet": hugging_face({"x.png": png(10), "y.png": png(11), "z.png": png(12)}),
    "p.parquet": parquet({"image": [png(13)]}),
}
COPIES = {
    "a.png": 0,
    "sub/a.png": 1,
    "odd.zip!/a.png": 2,
    "z.zip/in/a.png": 3,
    "z.zip/out.png": 4,
    "z.zip/abs.png": 5,
    "g.tgz/b.png": 8,
    "g.tgz/a.png": 9,
    "h.parquet/x.png": 10,
    "h.parquet/y.png": 11,
    "h.parquet/z.png": 12,
    "p.parquet/0.png": 13,
}


def check_copies(copies):
    table = list(csv.DictReader(copies.pop("scores.csv").decode().splitlines()))
    assert json.loads(copies.pop("_run.json"))["finished"]
    assert b"were scored with vcray" in copies.pop("methods.txt")
    assert copies.pop("references.bib").startswith(b"@")
    assert {row["file"]: int(row["distinct_regions"]) for row in table} == {
        name: vcray.score_image(content).distinct_regions for name, content in copies.items()
    }
    assert {name: copies.pop(name) for name in COPIES} == {n: png(i) for n, i in COPIES.items()}
    assert sorted(map(str.lower, copies)) == ["t.tar/a.png", "t.tar/a~2.png"]
    assert set(copies.values()) == {png(6), png(7)}


def test_copies_come_out_of_folders_and_archives_and_stay_in_their_folder(tmp_path):
    scores = scored_run(tmp_path / "run", write_files(tmp_path / "photos", MIXED))
    before = files_in(tmp_path)
    vcray.select(scores, tmp_path / "deep/er/picks")
    check_copies(files_in(tmp_path / "deep/er/picks"))
    assert {n: c for n, c in files_in(tmp_path).items() if "er/picks/" not in n} == before


def test_copies_go_from_s3_to_s3(bucket, tmp_path):
    photos = bucket.put_folder("photos", write_files(tmp_path / "photos", MIXED))
    vcray.select(bucket.put_folder("run", scored_run(tmp_path / "run", photos)), f"{bucket.uri}/o")
    check_copies({key[2:]: bucket.get(key) for key in bucket.keys("o/")})


def test_one_member_of_a_zip_on_s3_costs_little_of_it(bucket, tmp_path, monkeypatch):
    archive = zipped({f"{n}.png": png(n % 3) + bytes(100_000) for n in range(30)})
    scores = scored_run(tmp_path / "run", bucket.put("all.zip", archive))
    fetched, get = [], s3._get
    monkeypatch.setattr(s3, "_get", lambda *a: fetched.append(got := get(*a)) or got)
    vcray.select(scores, tmp_path / "picks", where="image = '2.png'")
    assert (tmp_path / "picks/2.png").read_bytes() == png(2) + bytes(100_000)
    assert sum(map(len, fetched)) < len(archive) / 10


@pytest.fixture
def small(tmp_path):
    photos = write_files(tmp_path / "photos", {f"{n}.png": png(n) for n in range(4)})
    (photos / "3.png").rename(photos / os.fsdecode(b"caf\xe9.png"))
    return scored_run(tmp_path / "run", photos)


def test_the_top_and_the_bottom_get_a_folder_each_and_copying_goes_on(small, tmp_path):
    picks = tmp_path / "picks"
    table = vcray.select(small, picks, top="50%", bottom="50%").table
    assert [name.split("/")[0] for name in table["file"].to_pylist()] == 2 * ["top"] + 2 * [
        "bottom"
    ]
    whole, first = files_in(picks), picks / table["file"][0].as_py()
    assert {png(n) for n in range(4)} < set(whole.values())
    first.unlink()
    vcray.select(small, picks, top="50%", bottom="50%")
    assert files_in(picks) | {"_run.json": b""} == whole | {"_run.json": b""}

    first.write_bytes(b"retouched")
    with pytest.raises(VcrayError, match="with other content"):
        vcray.select(small, picks, top="50%", bottom="50%")
    assert first.read_bytes() == b"retouched"
    with pytest.raises(VcrayError, match="holds another selection"):
        vcray.select(small, picks, top=1)


def test_a_users_table_in_the_run_is_no_part_of_it(small, tmp_path):
    before = vcray.select(small).table
    pq.write_table(before, small / "scores-filtered.parquet")
    assert vcray.select(small, tmp_path / "picks").table.drop_columns("file") == before


def test_a_users_folder_is_refused_and_no_link_is_written_through(small, tmp_path):
    mine = write_files(tmp_path / "mine", {"0.png": b"mine"})
    with pytest.raises(VcrayError, match="vcray did not write"):
        vcray.select(small, mine)
    vcray.select(small, tmp_path / "picks", top=1, bottom=1)
    (tmp_path / "picks/top").rename(tmp_path / "moved")
    (tmp_path / "picks/top").symlink_to(mine)
    with pytest.raises(VcrayError, match="behind a link"):
        vcray.select(small, tmp_path / "picks", top=1, bottom=1)
    assert files_in(mine) == {"0.png": b"mine"}


def test_nothing_is_copied_if_an_image_is_gone_or_has_changed(small, tmp_path):
    (tmp_path / "photos/0.png").unlink()
    (tmp_path / "photos/1.png").write_bytes(png(9))
    with pytest.raises(VcrayError, match="2 of the picked images are not as they were scored"):
        vcray.select(small, tmp_path / "picks")
    assert not (tmp_path / "picks").exists()


_PARTS = ["a", "A", "a.png", "A.PNG", "a~2.png", "..", ".", "", "é", "e\u0301", "scores.csv", "\\"]


@given(st.lists(st.lists(st.sampled_from([*_PARTS, "é" * 300]), max_size=3).map("/".join)))
def test_names_of_copies_never_collide_or_leave_the_folder(images):
    names = free_names((("", image) for image in images), ["scores.csv"])
    names = [name if name.lower().endswith(".png") else name + ".png" for name in names]
    keys = [unicodedata.normalize("NFC", name).casefold() for name in [*names, "scores.csv"]]
    assert len(set(keys)) == len(images) + 1
    assert not any(key.startswith(other + "/") for key in keys for other in keys)
    parts = [part for name in names for part in name.split("/")]
    assert all(part not in ("", ".", "..") and len(part.encode()) < 256 for part in parts)


def test_a_filtered_coco_file_holds_just_the_picked_images_annotations(data, tmp_path):
    source = data / "coco-mini/annotations/instances_val2017.json"
    whole = COCO(source)
    ids = sorted(whole.imgs)
    names = [f"val2017/{number:012}.jpg" for number in ids]
    table = rows_of(names, image_id=ids, distinct_regions=range(len(ids)))
    scores = store_scores(tmp_path / "run", table)
    write_files(tmp_path, {"all.zip": zipped({"annotations/i.json": source.read_bytes()})})
    vcray.select(scores, tmp_path / "a.json", coco=source, top=7)
    vcray.select(scores, tmp_path / "b.json", coco=f"{tmp_path}/all.zip!/annotations/i.json", top=7)

    part = COCO(tmp_path / "a.json")
    assert part.imgs == {number: whole.imgs[number] for number in ids[-7:]}
    assert part.anns == {n: whole.anns[n] for n in whole.getAnnIds(imgIds=ids[-7:])} != {}
    emptied = {"images": [], "annotations": []}
    assert part.dataset | emptied == whole.dataset | emptied
    assert (tmp_path / "b.json").read_bytes() == (tmp_path / "a.json").read_bytes()


def test_coco_files_of_other_tools_are_matched_by_name_or_refused(hundred, tmp_path):
    def filtered(content):
        (tmp_path / "out.json").unlink(missing_ok=True)
        (tmp_path / "in.json").write_text(json.dumps(content), encoding="utf-8-sig")
        vcray.select(hundred, tmp_path / "out.json", coco=tmp_path / "in.json", top=2)
        return json.loads((tmp_path / "out.json").read_text())

    images = [{"id": "1", "file_name": "x\\99.jpg"}, {"id": "99", "file_name": "5.jpg"}]
    marks = [{"image_id": 1.0}, {"image_id": "99"}]
    assert filtered({"images": images, "annotations": marks}) == {
        "images": images[:1],
        "annotations": marks[:1],
    }
    for content, message in [
        ({"images": images[1:]}, "No image of the selection"),
        ({"images": [*images, {"id": 2, "file_name": "y/99.jpg"}]}, "may be"),
        ({"annotations": marks}, "not a COCO annotation file: it lacks 'images'"),
    ]:
        with pytest.raises(VcrayError, match=message):
            filtered(content)
