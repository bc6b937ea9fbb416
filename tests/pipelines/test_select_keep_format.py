"""`select --keep-format`, with the formats' own libraries on both sides."""

import csv
import hashlib
import io
import json
import os
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import feather
from pycocotools.coco import COCO

import vcray
from tests.support.commands import call, started, wait_for
from tests.support.data_sets import (
    FEATURES,
    load_shards,
    load_undecoded,
    picture,
    row,
    sample,
    write_repository,
    write_shards,
)
from tests.support.pictures import parquet, tarred, write_files, zipped
from tests.support.stored_runs import scored_run, store_scores
from tests.support.web import WebServer
from vcray.datasets.subsets.picks import Picks
from vcray.datasets.subsets.shards import Series, Source
from vcray.errors import UsageError, VcrayError
from vcray.storage.file import File

IMG2DATASET = Path(__file__).parents[2] / ".venv-img2dataset/bin/img2dataset"


def score(tmp_path, *inputs):
    return scored_run(tmp_path / "run", *inputs, only="luminance")


def among(numbers):
    return f"width - 20 IN {list(numbers)}"


def keep(tmp_path, numbers, *inputs, **options):
    run = score(tmp_path, *inputs)
    vcray.select(run, tmp_path / "kept", where=among(numbers), keep_format=True, **options)
    return tmp_path / "kept"


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != "_run.json")
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def untarred(path):
    with tarfile.open(path) as tar:
        return {info.name: tar.extractfile(info).read() for info in tar}


PICKED = [*range(1, 9), 13, *range(30, 40, 2)]


@pytest.mark.parametrize("ending", ["tar", "tar.gz"])
def test_shards_hold_the_picked_samples_whole_and_are_evened_out(tmp_path, ending):
    kept = keep(tmp_path, PICKED, write_shards(tmp_path / "in", 4, 10, "{:05}." + ending))
    assert files_in(kept).keys() == {f"0000{n}.{end}" for n in "01" for end in (ending, "parquet")}
    lights = {r["width"]: r["luminance"] for r in pq.read_table(tmp_path / "run").to_pylist()}
    for shard, numbers in enumerate([PICKED[:7], PICKED[7:]]):
        samples = load_shards([kept / f"{shard:05}.{ending}"])
        rows = pq.read_table(kept / f"{shard:05}.parquet").to_pylist()
        assert sorted(int(one["__key__"]) for one in samples) == numbers
        for one, beside in zip(samples, rows, strict=True):
            number = int(one["__key__"])
            scores = {"height": 24, "luminance": lights[20 + number]}
            assert json.loads(one.pop("scores.json")) == scores | {"width": 20 + number}
            assert one == sample(number)
            assert beside == json.loads(one["json"]) | scores | {"vcray_width": 20 + number}


def test_datasets_loads_the_shards_and_they_can_be_filtered_again(tmp_path):
    kept = keep(tmp_path, PICKED, write_shards(tmp_path / "in", 4, 10))
    again = keep(tmp_path / "second", [2, 30], kept)
    rows, _ = load_undecoded("webdataset", data_files=f"{again}/*.tar", cache=tmp_path / "cache")
    assert [r["jpg"]["bytes"] for r in rows["train"]] == [picture(2), picture(30)]
    assert all(r["scores.json"] == r["vcray_scores.json"] for r in rows["train"])
    assert pq.read_table(again / "00000.parquet")["width"].to_pylist() == [1002, 1030]


@pytest.mark.long
@pytest.mark.skipif(not IMG2DATASET.exists(), reason="run `make img2dataset`")
def test_what_img2dataset_has_downloaded_is_filtered(tmp_path):
    with WebServer({f"{n}.jpg": picture(n) for n in range(30) if n != 4}) as server:
        rows = [{"url": f"{server.url}/{n}.jpg", "text": f"picture {n}, é"} for n in range(30)]
        pq.write_table(pa.Table.from_pylist(rows), urls := tmp_path / "urls.parquet")
        assert "Fetch them with img2dataset" in call("score", urls, status=1).stderr
        options = "--input_format=parquet --caption_col=text --output_format=webdataset"
        options += " --resize_mode=no --number_sample_per_shard=10 --thread_count=4"
        subprocess.run(
            [IMG2DATASET, urls, f"--output_folder={tmp_path / 'in'}", *options.split()],
            env=os.environ | {"NO_ALBUMENTATIONS_UPDATE": "1", "WANDB_MODE": "disabled"},
            check=True,
        )
    call("score", tmp_path / "in", "-o", scores := tmp_path / "run", "--only=luminance")
    numbers, kept = [*range(2, 13), 28], tmp_path / "kept"
    call("select", scores, "--where", among(numbers), "-o", kept, "--keep-format")

    def by_caption(folder):
        return {one["txt"].decode(): one for one in load_shards(folder.glob("*.tar"))}

    whole, found = by_caption(tmp_path / "in"), by_caption(kept)
    widths = {text: json.loads(one.pop("scores.json"))["width"] for text, one in found.items()}
    assert widths == {rows[n]["text"]: 20 + n for n in numbers if n != 4}
    assert found == {text: whole[text] for text in widths}
    before, after = (pq.read_table(sorted(f.glob("*.parquet"))) for f in (tmp_path / "in", kept))
    assert after.column_names == [*before.column_names, "vcray_width", "vcray_height", "luminance"]
    assert after.select(before.column_names).sort_by("key").to_pylist() == [
        row for row in before.sort_by("key").to_pylist() if row["caption"] in widths
    ]
    assert after["vcray_width"].to_pylist() == after["width"].to_pylist()


def test_keep_shards_leaves_each_sample_in_its_shard(tmp_path):
    shards = write_shards(tmp_path / "in", 4, 10)
    kept = keep(tmp_path, PICKED, f"{shards}/*.tar", keep_shards=True)
    sizes = {path.name: len(load_shards([path])) for path in kept.glob("*.tar")}
    assert sizes == {"00000.tar": 8, "00001.tar": 1, "00003.tar": 5}
    with pytest.raises(VcrayError, match="holds another selection"):
        keep(tmp_path, PICKED, f"{shards}/*.tar")


@pytest.mark.parametrize(
    ("names", "keys"),
    [
        (["n01440764.tar", "n01443537.tar"], "abcd"),
        (["2019.tar", "2020.tar"], "abcd"),
        (["train/000.tar", "test/000.tar"], "abcd"),
        (["train-000.tar", "val-000.tar"], "abcd"),
        (["000.tar", "001.tar"], "abab"),
    ],
)
def test_classes_splits_and_samples_of_one_name_are_not_mixed(tmp_path, names, keys):
    files = [(f"{key}.jpg", picture(number)) for number, key in enumerate(keys)]
    tars = {names[0]: tarred(dict(files[:2])), names[1]: tarred(dict(files[2:]))}
    kept = keep(tmp_path, [0, 2], write_files(tmp_path / "in", tars))
    assert files_in(kept).keys() == set(names)
    assert [untarred(kept / names[n // 2])[files[n][0]] for n in (0, 2)] == [picture(0), picture(2)]


def test_a_tar_of_another_tool_gives_just_the_picked_images_and_their_files(tmp_path, capsys):
    long = "é" * 90 + "/" + "x" * 120
    files = {f"./cat.{n}.jpg": picture(n) for n in (1, 2, 10)} | {f"{long}.jpg": picture(3)}
    files |= {"./cat.1.txt": b"one", "./cat.10.txt": b"ten", f"{long}.txt": b"", "list.csv": b"x"}
    (tmp_path / "pets.tar").write_bytes(tarred(files))
    with tarfile.open(tmp_path / "pets.tar", "a") as tar:
        link = tarfile.TarInfo("same.jpg")
        link.type, link.linkname = tarfile.LNKTYPE, "./cat.2.jpg"
        tar.addfile(link)
    run = score(tmp_path, tmp_path / "pets.tar")
    where = f"{among([1, 3])} OR image = 'same.jpg'"
    vcray.select(run, tmp_path / "kept", where=where, keep_format=True)

    found = untarred(tmp_path / "kept/pets.tar")
    for stem, number in {"./cat.1": 1, long: 3, "same": 2}.items():
        assert json.loads(found.pop(f"{stem}.scores.json"))["width"] == 20 + number
    names = ["./cat.1.jpg", "./cat.1.txt", f"{long}.jpg", f"{long}.txt"]
    assert found == {name: files[name] for name in names} | {"same.jpg": picture(2)}
    assert "pets.tar: list.csv." in capsys.readouterr().err


def test_a_table_beside_a_shard_that_cannot_be_cut_is_named(tmp_path, capsys):
    shard = tarred({f"{n}.jpg": picture(n) for n in range(3)})
    write_files(tmp_path / "in", {"a.tar": shard})
    pq.write_table(pa.table({"caption": list("abc")}), tmp_path / "in/a.parquet")
    keep(tmp_path, [1], tmp_path / "in")
    assert "a.parquet was left out: it has no column key" in capsys.readouterr().err


def test_a_sample_with_two_images_is_kept_whole(tmp_path, capsys):
    files = {
        "a.left.jpg": picture(0),
        "a.right.jpg": picture(1),
        "a.cls": b"1",
        "b.jpg": picture(2),
    }
    kept = keep(tmp_path, [1], write_files(tmp_path / "in", {"000.tar": tarred(files)}))
    (found,) = load_shards([kept / "000.tar"])
    assert json.loads(found.pop("scores.json"))["width"] == 21
    assert found == {"__key__": "a", "left.jpg": picture(0), "right.jpg": picture(1), "cls": b"1"}
    assert "came too: a.left.jpg" in capsys.readouterr().err


def test_a_shard_that_breaks_off_gives_what_it_has_and_says_so(tmp_path, capsys):
    shard = write_shards(tmp_path / "in", 1, 10) / "00000.tar"
    with tarfile.open(shard) as tar:
        os.truncate(shard, tar.getmember("000000005.jpg").offset_data + 10)
    kept = keep(tmp_path, range(10), shard)
    assert [one["txt"] for one in load_shards([kept / "00000.tar"])] == [
        sample(number)["txt"] for number in (9, 8, 7, 6)
    ]
    assert "00000.tar is damaged" in capsys.readouterr().err


@given(st.lists(st.lists(st.integers(1, 3), max_size=12), min_size=1, max_size=8))
def test_evened_shards_have_every_sample_once_in_order_and_differ_by_one_at_most(sources):
    """Each source is a list of its picked samples' numbers of images."""
    keys = [
        [f"{at}/{n}" for n, k in enumerate(s) for _ in range(k)] for at, s in enumerate(sources)
    ]
    series = Series([Source(f"a-{at:03}-of-009.tar", 12, len(s)) for at, s in enumerate(sources)])
    picks = [Picks(File(""), pa.table({"sample": names})) for names in keys if names]
    shards = [shard for one in picks for shard in series.add(one)]
    found = [
        [k for part in shard.parts for k in part.rows["sample"].to_pylist()] for shard in shards
    ]
    assert [key for names in found for key in names] == [key for names in keys for key in names]
    sizes = [len(set(names)) for names in found]
    assert sum(sizes) == sum(map(len, sources)) > 12 * (len(sizes) - 1)
    assert all(max(sizes) - 1 <= size <= 12 for size in sizes)
    assert [s.name for s in shards] == [
        f"a-{n:03}-of-{len(sizes):03}.tar" for n in range(len(sizes))
    ]


SPLITS = {"train": [range(12), range(12, 24), range(24, 36)], "test": [[36, 37]], "extra": [[39]]}


def test_a_hugging_face_repository_keeps_its_splits_columns_and_features(tmp_path):
    train = [*range(5, 14), 23, 24, 30, 35]
    kept = keep(tmp_path, [*train, 37], write_repository(tmp_path / "in", SPLITS))
    rows, features = load_undecoded(kept, cache=tmp_path / "cache")
    assert list(features) == [*FEATURES, "vcray_width", "height", "luminance"]
    assert {name: features[name] for name in FEATURES} == FEATURES
    for split in rows.values():
        for found in split:
            assert found.pop("vcray_width") + 980 == found["width"]
            assert (found.pop("height"), found.pop("luminance") > 0) == (24, True)
    assert rows == {"train": list(map(row, train)), "test": [row(37)]}
    assert {path.name: pq.read_metadata(path).num_rows for path in kept.glob("data/*")} == {
        "train-00000-of-00002.parquet": 7,
        "train-00001-of-00002.parquet": 6,
        "test-00000-of-00001.parquet": 1,
    }
    assert "license: mit" in (card := (kept / "README.md").read_text())
    assert card.endswith("---\n# Pets\n")


def test_splits_that_a_card_names_file_by_file_stay_apart(tmp_path):
    folder = write_repository(tmp_path / "in", {"a": [[0, 1], [2, 3]], "b": [[4, 5], [6, 7]]})
    files = {
        "train": "data/a-00000*",
        "val": ["data/a-00001-of-00002.parquet"],
        "test": ["data/b-00000-of-00002.parquet", "data/b-00001-of-00002.parquet"],
    }
    config = {"config_name": "all", "data_files": [{"split": s, "path": files[s]} for s in files]}
    (folder / "README.md").write_text(f"---\n{json.dumps({'configs': [config]})}\n---\n")
    rows, features = load_undecoded(keep(tmp_path, [1, 2, 5, 6], folder), cache=tmp_path / "cache")
    widths = {split: [found["width"] - 1000 for found in rows[split]] for split in rows}
    assert widths == {"train": [1], "val": [2], "test": [5, 6]}
    assert features["label"] == FEATURES["label"]


def test_shards_with_unlike_columns_are_joined_or_refused(tmp_path):
    def shards(note):
        notes = {"000.parquet": [None, None], "001.parquet": note, "002.parquet": [b"", b""]}
        return {
            name: parquet({"jpg": [picture(2 * at), picture(2 * at + 1)], "note": notes[name]})
            for at, name in enumerate(notes)
        }

    kept = keep(tmp_path, [0, 3], write_files(tmp_path / "in", shards(["a", "b"])))
    assert pq.read_table(kept / "000.parquet")["note"].to_pylist() == [None, "b"]
    with pytest.raises(VcrayError, match=r"unlike columns.*--keep-shards"):
        keep(tmp_path / "b", [2, 4], write_files(tmp_path / "b/in", shards([1, 2])))


def test_a_saved_data_set_loads_from_disk_with_its_splits_and_features(tmp_path, capsys):
    def rows(numbers):
        return datasets.Dataset.from_list(list(map(row, numbers)), FEATURES)

    whole = datasets.DatasetDict(train=rows(range(12)), test=rows([20, 21]), extra=rows([30]))
    whole.save_to_disk(tmp_path / "in", num_shards={"train": 3, "test": 1, "extra": 1})
    numbers = {"train": [1, 2, 3, 7, 8, 11], "test": [21]}
    kept = datasets.load_from_disk(keep(tmp_path, [*numbers["train"], 21], tmp_path / "in"))
    assert "Left out" not in capsys.readouterr().err
    assert list(kept) == list(numbers)
    assert len(kept["train"].cache_files) == 2
    for split, part in kept.items():
        assert list(part.features) == [*FEATURES, "vcray_width", "height", "luminance"]
        own = part.select_columns(list(FEATURES))
        assert (own.features, own.data.to_pylist()) == (FEATURES, list(map(row, numbers[split])))
        assert list(part["vcray_width"]) == [20 + number for number in numbers[split]]

    vcray.select(tmp_path / "run", tmp_path / "copies", where=among([7]))
    assert [path.read_text() for path in tmp_path.glob("copies/train/**/*.txt")] == ["picture 7"]
    shards = keep(tmp_path / "one", [7], f"{tmp_path}/in/train/*.arrow")
    assert list(datasets.load_from_disk(shards)["text"]) == ["picture 7"]


def test_feather_stays_feather(tmp_path):
    labels = pa.array(list("abcd")).dictionary_encode()
    table = pa.table({"label": labels, "jpg": [picture(n) for n in range(4)]})
    feather.write_feather(table, tmp_path / "t.arrow", chunksize=3)
    kept = feather.read_table(keep(tmp_path, [1, 3], tmp_path / "t.arrow") / "t.arrow")
    assert kept.select(["label", "jpg"]) == table.take([1, 3])


def test_tars_in_a_tar_stay_so(tmp_path):
    def images(*numbers):
        return {f"./{n}.{end}": picture(n) for n in numbers for end in ("JPEG", "xml")}

    classes = {f"n{n}.tar": tarred(images(2 * n, 2 * n + 1)) for n in range(3)}
    (tmp_path / "train.tar").write_bytes(tarred(classes))
    outer = untarred(keep(tmp_path, [0, 1, 5], tmp_path / "train.tar") / "train.tar")
    found = {name: untarred(write_files(tmp_path, outer) / name) for name in outer}
    scores = [found[f"n{n // 2}.tar"].pop(f"./{n}.scores.json") for n in (0, 1, 5)]
    assert [json.loads(one)["width"] for one in scores] == [20, 21, 25]
    assert found == {"n0.tar": images(0, 1), "n2.tar": images(5)}


PATHS = [f"photos/{n}.jpg" for n in range(3)]
STRUCT = pa.struct({"bytes": pa.binary(), "path": pa.string()})
LISTS = {
    "l.txt": "".join(f"{path}\n" for path in PATHS).encode(),
    "l.tsv": "".join(f"{path}\tx\n" for path in ["File Path", *PATHS]).encode(),
    "l.parquet": parquet({"image": pa.array([{"path": path} for path in PATHS], STRUCT)}),
}


@pytest.mark.parametrize(("name", "scored"), [*((name, name) for name in LISTS), ("l.parquet", "")])
def test_a_list_of_paths_is_cut_and_its_images_come_along(tmp_path, name, scored):
    images = {path: picture(n) for n, path in enumerate(PATHS)}
    folder = write_files(tmp_path / "in", images | {name: LISTS[name]})
    kept = keep(tmp_path, [0, 2], folder / scored)
    assert files_in(kept).keys() == {name, "scores.csv", PATHS[0], PATHS[2]}
    rows = vcray.score(kept / name, only="luminance").table.to_pylist()
    assert [(row["source"], row["width"]) for row in rows] == [
        (str(kept / PATHS[n]), 20 + n) for n in (0, 2)
    ]


def captioned(kind):
    rows = [
        {"file_name": f"./{'ab'[n % 2]}/{n}.jpg", "text": f'=say "{n}",\né', "width": 1000 + n}
        for n in range(6)
    ]
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    table = {
        "csv": text.getvalue().encode(),
        "jsonl": "\n".join(map(json.dumps, rows)).encode(),
        "parquet": parquet(pa.Table.from_pylist(rows)),
    }
    files = {f"{'ab'[n % 2]}/{n}.jpg": picture(n) for n in range(6)}
    return files, {f"metadata.{kind}": table[kind]}


@pytest.mark.parametrize(
    ("kind", "layout"),
    [
        ("csv", "folder"),
        ("jsonl", "folder"),
        ("parquet", "folder"),
        ("csv", "zip"),
        ("jsonl", "by"),
    ],
)
def test_an_image_folder_or_zip_has_its_metadata_cut_to_match(tmp_path, kind, layout):
    images, table = captioned(kind)
    files = {
        "folder": images | table,
        "zip": {"images.zip": zipped(images | table, zipfile.ZIP_DEFLATED)},
        "by": {"images.zip": zipped(images)} | table,
    }
    write_files(tmp_path / "in/train", files[layout])
    write_files(tmp_path / "in/test", files[layout])
    run, kept = score(tmp_path, tmp_path / "in"), tmp_path / "kept"
    where = f"{among([1, 4])} AND (image LIKE 'train%' OR width = 21)"
    vcray.select(run, kept, where=where, keep_format=True)
    archives = list(kept.glob("*/images.zip"))
    assert len(archives) == 2 * (layout != "folder")
    for archive in archives:
        shutil.unpack_archive(archive, archive.parent)
        archive.unlink()

    rows, _ = load_undecoded("imagefolder", data_dir=kept, cache=tmp_path / "cache")
    for split, numbers in {"train": [1, 4], "test": [1]}.items():
        assert [
            (Path(r["image"]["path"]).read_bytes(), r["text"], r["width"], r["vcray_width"])
            for r in rows[split]
        ] == [(picture(n), f'=say "{n}",\né', 1000 + n, 20 + n) for n in numbers]


def test_a_folder_keeps_its_classes_and_each_images_files_and_names_the_rest(tmp_path):
    kept = {"cat/a.jpg": picture(0), "cat/a.txt": b"a", "cat/a.jpg.json": b"{}", "LICENSE": b"MIT"}
    kept |= {"dog/c.jpg": picture(3), os.fsdecode(b"dog/caf\xe9.jpg"): picture(4)}
    rest = {"cat/a.1.jpg": picture(1), "cat/a.1.txt": b"", "dog/a.jpg": picture(2), "all.xml": b""}
    run = score(tmp_path, write_files(tmp_path / "in", kept | rest))
    done = call("select", run, "--where", among([0, 3, 4]), "-o", tmp_path / "o", "--keep-format")
    found = files_in(tmp_path / "o")
    scores = list(csv.DictReader(found.pop("scores.csv").decode().splitlines()))
    assert found == kept
    assert [(r["file"], r["width"]) for r in scores[:2]] == [
        ("cat/a.jpg", "20"),
        ("dog/c.jpg", "23"),
    ]
    assert f"belongs to no image in {tmp_path}/in: all.xml.\n" in done.stderr


def test_a_row_of_metadata_brings_all_the_files_that_it_names(tmp_path):
    table = b"\xef\xbb\xbffile_name;mask_file_name\r\n0.jpg;masks\\x.npy\r\n\r\n1.jpg;masks/y.npy"
    files = {"0.jpg": picture(0), "1.jpg": picture(1), "masks/x.npy": b"x", "masks/y.npy": b"y"}
    found = files_in(
        keep(tmp_path, [0], write_files(tmp_path / "in", files | {"metadata.csv": table}))
    )
    assert found.keys() == {"0.jpg", "masks/x.npy", "metadata.csv", "scores.csv"}
    assert found["metadata.csv"].splitlines()[1].startswith(b"0.jpg;masks\\x.npy;20;24;")


@pytest.mark.parametrize("scored", ["coco", "coco/val"])
def test_coco_gives_the_images_and_their_annotations(tmp_path, scored):
    whole = {
        "images": [{"id": 9 - n, "file_name": f"{n}.jpg", "width": 1000} for n in range(5)],
        "annotations": [{"id": n, "image_id": 9 - n % 5, "category_id": 1} for n in range(12)],
        "categories": [{"id": 1, "name": "cat"}],
    }
    files = {f"val/{n}.jpg": picture(n) for n in range(5)}
    write_files(tmp_path / "coco", files | {"annotations/val.json": json.dumps(whole).encode()})
    kept = keep(tmp_path, [1, 3], tmp_path / scored, coco=tmp_path / "coco/annotations/val.json")
    part, folder = COCO(kept / "annotations/val.json"), kept / "val" if scored == "coco" else kept
    assert {i["id"]: (i["width"], i["vcray_width"]) for i in part.imgs.values()} == {
        8: (1000, 21),
        6: (1000, 23),
    }
    assert part.anns == {n: whole["annotations"][n] for n in (1, 3, 6, 8, 11)}
    assert {p.name: p.read_bytes() for p in folder.glob("*.jpg")} == {
        image["file_name"]: picture(9 - image["id"]) for image in part.imgs.values()
    }


def test_a_plain_copy_brings_each_images_caption_and_other_files(tmp_path):
    images, table = captioned("csv")
    files = images | table | {"b/1.json": b"{}", "b/1.jpg.xmp": b"x", "a/4.txt": b"own"}
    files["p.parquet"] = parquet({"image": [picture(6), picture(7)], "captions": [[], ["x", "y"]]})
    files["t.tar"] = tarred(
        {"k.jpg": picture(8), "k.cls": b"1", "l.jpg": picture(9), "l.cls": b"2"}
    )
    run = score(tmp_path, write_files(tmp_path / "in", files))
    vcray.select(run, tmp_path / "o", where=among([1, 4, 7, 8]))
    found = files_in(tmp_path / "o")
    assert {n: found[n] for n in found if "/" in n and not n.endswith(".jpg")} == {
        "a/4.txt": b"own",
        "b/1.txt": '=say "1",\né'.encode(),
        "b/1.json": b"{}",
        "b/1.jpg.xmp": b"x",
        "p.parquet/1.txt": b"x\ny",
        "t.tar/k.cls": b"1",
    }


def test_two_captions_that_want_one_name_both_get_a_place(tmp_path):
    tars = {
        f"{n}.tar": tarred({f"k.{end}": picture(n), "k.txt": b"%d" % n})
        for n, end in enumerate(["jpg", "jpeg"])
    }
    vcray.select(score(tmp_path, *write_files(tmp_path / "in", tars).iterdir()), tmp_path / "o")
    texts = {path.name: path.read_bytes() for path in tmp_path.glob("o/k*.txt")}
    assert texts in ({"k.txt": b"0", "k.jpeg.txt": b"1"}, {"k.txt": b"1", "k.jpg.txt": b"0"})


@pytest.mark.parametrize("name", ["a.jpg", "a.tar", "a.zip", "a.parquet"])
def test_a_touched_image_is_written_but_not_one_that_has_changed_or_gone(tmp_path, name):
    def write(image):
        files = {"a.jpg": image, "a.parquet": parquet({"image": [image]})}
        files |= {"a.tar": tarred({"a.jpg": image}), "a.zip": zipped({"a.jpg": image})}
        return write_files(tmp_path / "in", {name: files[name]})

    rows = vcray.score(write(picture(0)), only="luminance").table.to_pylist()
    table = pa.Table.from_pylist([rows[0] | {"digest": hashlib.sha256(picture(0)).hexdigest()}])
    run = store_scores(tmp_path / "run", table, [tmp_path / "in"], only="luminance")
    os.utime(tmp_path / "in" / name, (0, 0))
    vcray.select(run, tmp_path / "touched", keep_format=True)
    vcray.select(run, tmp_path / "copied")
    assert picture(0) in files_in(tmp_path / "copied").values()
    assert (tmp_path / "touched" / name).exists()
    write(picture(1))
    with pytest.raises(VcrayError, match="has changed"):
        vcray.select(run, tmp_path / "o", keep_format=True)
    assert not files_in(tmp_path / "o")
    (tmp_path / "in" / name).unlink()
    with pytest.raises(VcrayError, match="1 of the picked files are gone"):
        vcray.select(run, tmp_path / "o", keep_format=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep_format": True}, "Give -o FOLDER"),
        ({"keep_format": True, "output": "kept.tar"}, "Give -o FOLDER"),
        ({"keep_shards": True, "output": "kept"}, "go with --keep-format"),
    ],
)
def test_wrong_usage_is_named(tmp_path, options, message):
    with pytest.raises(UsageError, match=message):
        vcray.select(tmp_path, **options)


def test_ray_writes_from_s3_to_s3_what_one_process_writes_on_disk(shared_ray, bucket, tmp_path):
    folder = write_repository(write_shards(tmp_path / "in/tars", 4, 10).parent, SPLITS)
    write_files(folder, {"z.zip": zipped({"1.jpg": picture(1)}), "loose/2.jpg": picture(2)})
    expected = files_in(keep(tmp_path, PICKED, folder))
    run = bucket.put_folder("run", score(tmp_path / "s3", bucket.put_folder("in", folder)))
    vcray.select(run, f"{bucket.uri}/o", where=among(PICKED), keep_format=True, address="local")
    found = {key[2:]: bucket.get(key) for key in bucket.keys("o/") if "_run" not in key}
    assert zipfile.ZipFile(io.BytesIO(found["z.zip"])).read("1.jpg") == picture(1)
    assert found | {"z.zip": b""} == expected | {"z.zip": b""}  # On S3 it is written as a stream.

    bucket.put("in/tars/00003.tar", tarred({"other.jpg": picture(0)}))
    with pytest.raises(VcrayError, match=r"^\d+ of the picked images are not as they were scored"):
        vcray.select(run, f"{bucket.uri}/again", keep_format=True, address="local")


def test_a_shard_of_several_parts_goes_to_s3(bucket, tmp_path):
    files = {"a.jpg": picture(0), "a.npy": os.urandom(9 << 20), "a.bin": os.urandom(1 << 20)}
    run = score(tmp_path, write_files(tmp_path / "in", {"000.tar": tarred(files)}))
    vcray.select(run, f"{bucket.uri}/o", keep_format=True)
    (tmp_path / "got.tar").write_bytes(bucket.get("o/000.tar"))
    assert untarred(tmp_path / "got.tar").items() > files.items()


def test_killed_midway_and_run_again_it_gives_the_same_data_set(bucket, tmp_path):
    shards = bucket.put_folder("in", write_shards(tmp_path / "in", 16, 3))
    run, kept = score(tmp_path, shards), tmp_path / "kept"
    command = ["select", run, "--top", "90%", "--keep-format", "--workers", 1, "-o"]
    call(*command, tmp_path / "whole")
    whole = files_in(tmp_path / "whole")

    with started(*command, kept) as running:
        wait_for(lambda: list(kept.glob("*.tar")) and list(kept.glob("_writing-*")), pause=0.001)
        running.kill()
    done = {path: path.stat().st_mtime_ns for path in kept.glob("*.tar")}
    assert 0 < len(done) < 15
    call(*command, kept)
    assert files_in(kept) == whole
    assert {path: path.stat().st_mtime_ns for path in done} == done
