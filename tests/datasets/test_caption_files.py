"""The kinds of caption file that data sets come with."""

import json

import pandas as pd
import pytest

import vcray
from tests.support.pictures import parquet, png, tarred, write_files, zipped
from vcray.datasets.captions.reading import read_captions
from vcray.datasets.keys import Key, match
from vcray.errors import VcrayError

CAPTIONS = {"a.jpg": ['"A café', "It's 12\", or so."], "b c.jpg": ["A dog"]}
PAIRS = [(name, text) for name, texts in CAPTIONS.items() for text in texts]
NAMES, TEXTS = zip(*PAIRS, strict=True)
STRUCTS = [{"bytes": b"?", "path": name} for name in CAPTIONS]
SAMPLES = {"a.jpg": b"", "a.txt": "\r\n".join(TEXTS[:2]).encode(), "b c.jpg": b""}
SAMPLES |= {"b c.jpg.txt": b"A dog\n", "lone.jpg": b"", "lone-2.txt": b"No image"}


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def found(path):
    return {image.key.image: image.captions for image in read_captions(str(path))}


FILES = {
    "metadata.csv": pd.DataFrame({"file_name": NAMES, "text": TEXTS}).to_csv(),
    "lists.csv": pd.DataFrame({"image": [*CAPTIONS], "captions": [*CAPTIONS.values()]}).to_csv(),
    "results.csv": "image_name| comment_number| comment\n"
    + "".join(f'{name}| 0| "{text.replace(chr(34), chr(34) * 2)}"\n' for name, text in PAIRS),
    "metadata.jsonl": lines({"file_name": name, "text": text} for name, text in PAIRS),
    "lines.json": lines({"Image": name, "caption": texts} for name, texts in CAPTIONS.items()),
    "blip.json": json.dumps([{"image": n, "caption": t, "image_id": "coco_1"} for n, t in PAIRS]),
    "Flickr8k.token.txt": "".join(f"{name}#0\t{text}\r\n" for name, text in PAIRS) + "\n",
    "results_20130124.token": "\ufeff" + "".join(f"{name}\t{text}\n" for name, text in PAIRS),
    "t.parquet": parquet({"image": STRUCTS, "caption": [*CAPTIONS.values()], "text": ["", ""]}),
    "shard.tar": tarred(SAMPLES),
    "shard.tar.gz": tarred(SAMPLES, "w:gz"),
    "samples.zip": zipped(SAMPLES),
}


@pytest.mark.parametrize("name", FILES)
def test_each_kind_of_file_gives_the_same_captions(tmp_path, name):
    content = FILES[name]
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    assert found(tmp_path / name) == CAPTIONS


@pytest.mark.parametrize(
    ("files", "folder"),
    [
        (SAMPLES, ""),
        ({"train/metadata.jsonl": FILES["metadata.jsonl"].encode()}, "train/"),
        ({"data/train-0.parquet": FILES["t.parquet"], "README.md": b""}, ""),
        ({"0.tar": FILES["shard.tar"], "0.parquet": parquet({"caption": ["?"]})}, "0.tar/"),
    ],
    ids=["text files", "image folder", "hub", "img2dataset"],
)
def test_each_kind_of_folder_gives_the_same_captions(tmp_path, files, folder):
    assert found(write_files(tmp_path, files)) == {folder + n: t for n, t in CAPTIONS.items()}


def test_karpathys_test_images_are_for_testing_and_keep_cocos_ids(tmp_path):
    images = [
        {"filepath": "val2014", "filename": f"{n}.jpg", "imgid": 0, "cocoid": n, "split": split}
        | {"sentences": [{"raw": f"{split} \n", "tokens": [split]}]}
        for n, split in enumerate(["restval", "val", "test"], 7)
    ]
    (path := tmp_path / "dataset_coco.json").write_text(json.dumps({"images": images}))
    assert [(*it.key, *it.captions, it.is_test) for it in read_captions(str(path))] == [
        ("val2014/7.jpg", 7, "restval", False),
        ("val2014/8.jpg", 8, "val", False),
        ("val2014/9.jpg", 9, "test", True),
    ]


@pytest.mark.parametrize("how", ["save_to_disk", "to_parquet"])
def test_rows_without_names_get_their_own_scores_in_every_shard(tmp_path, how):
    import datasets

    rows = {"image": [{"bytes": png(n), "path": None} for n in range(30)]}
    table = datasets.Dataset.from_dict(rows | {"text": list(map(str, range(30)))})
    table = table.cast_column("image", datasets.Image())
    if how == "save_to_disk":
        table.save_to_disk(tmp_path / "in", num_shards=2)
    else:
        for shard in range(2):
            table.shard(2, shard).to_parquet(tmp_path / f"in/data/{shard}.parquet")
    scores = vcray.score(tmp_path / "in", only="distinct_regions").table
    (tmp_path / "s.parquet").write_bytes(parquet(scores))
    joined = vcray.split(tmp_path / "s.parquet", tmp_path / "in", tmp_path / "out").table
    counts = {int(row["caption"]): row["distinct_regions"] for row in joined.to_pylist()}
    assert counts == dict(enumerate(scores["distinct_regions"].to_pylist()))
    assert len(set(counts.values())) > 5


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"c.jsonl": b'{"image": "a.jpg", "text": "A"}\n{"image'}, "line 2, is not JSON"),
        ({"c.jsonl": b'{"image": "a.jpg", "text": "A"}\n[]'}, "line 2: a row is an object"),
        ({"c.jsonl": b'{"image": "a.jpg", "text": {"en": "A"}}'}, "text should hold text"),
        ({"c.txt": b"a.jpg#0\tA dog\nthat runs"}, "line 2: 'that runs' is not an image"),
        ({"c.json": b'{"images": [{"filename": "a", "sentences": [{}]}]}'}, "lacks 'raw'"),
        ({"c.tar": tarred({"a.jpg": b"", "a.txt": b"0 0.5 1e-05"})}, "holds no captions"),
        ({"c.tar": tarred(SAMPLES)[:1800]}, "cannot be read"),
    ],
    ids=range(7),
)
def test_a_broken_file_is_explained(tmp_path, files, message):
    with pytest.raises(VcrayError, match=message):
        found(write_files(tmp_path, files) / next(iter(files)))


def matched(first, second):
    return match([Key.of(n, "") for n in first], [Key.of(n, "") for n in second], ("A", "B"))


def test_another_machines_paths_are_joined_by_file_name(capsys):
    theirs = ["..\\store\\4\\a.jpg", "/data/upload/b.jpg", "/data/upload/c.jpg"]
    assert matched(theirs, ["images/b.jpg", "images/a.jpg"]) == [[1], [0], []]
    assert "by file name alone" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["x/a.jpg", "y/a.jpg"], ["z/a.jpg"]),
        (["x/a.jpg"], ["y/a.jpg", "z/a.jpg"]),
        (["/data/train2017/a.jpg"], ["images/validation/a.jpg"]),
        (["a.parquet/1"], ["b.parquet/1"]),
    ],
)
def test_file_names_are_not_trusted_where_they_may_mean_other_images(first, second):
    with pytest.raises(VcrayError, match="No image of"):
        matched(first, second)
