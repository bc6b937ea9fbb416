"""`vcray.Scorer`, by itself and inside Ray Data, Hugging Face's `map` and torch's `DataLoader`."""

import io
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

import vcray
from tests.support.pictures import photograph, png, write_files
from vcray.complexity.metrics import metric_names
from vcray.errors import UsageError

SCORES = ["width", "height", "regions", "distinct_regions", "complexity", "perceived", "grey"]
FILES = [png(0), png(1), png(2), png(3), png(4)[:2000], png(5)]
"""The bad one comes late, when a library has already settled on the columns' types."""


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """What `vcray score` gives for the files."""
    folder = write_files(
        tmp_path_factory.mktemp("in"), {f"{n}.png": f for n, f in enumerate(FILES)}
    )
    table = vcray.score(folder).table.select([*SCORES, "error"])
    assert table["error"].is_valid().to_pylist() == [False] * 4 + [True, False]
    return table


def test_every_form_of_an_image_scores_as_its_file(expected, tmp_path):
    import torch

    (path := tmp_path / "a.png").write_bytes(png())
    forms = [
        png(),
        path,
        str(path),
        Image.open(path),
        photograph(),
        torch.tensor(photograph()).permute(2, 0, 1) / 255,
        {"bytes": png(), "path": "elsewhere.png"},
        {"bytes": None, "path": str(path)},
    ]
    scored = vcray.Scorer(workers=2)({"image": forms})
    assert scored.pop("image") is forms
    assert pa.table(scored) == expected.take([0] * len(forms))


def test_a_bad_image_gets_an_error_and_the_rest_go_on(tmp_path):
    bad = [
        (None, "empty"),
        (float("nan"), "empty"),
        ({"bytes": None, "path": None}, "empty"),
        (b"", "empty"),
        (b"<html>", "not an image"),
        (7, "not an image"),
        (np.zeros((4, 4, 7), np.uint8), "not an image"),
        (Image.open(io.BytesIO(png()[:2000])), "damaged"),
        (tmp_path / "absent.png", "unreadable"),
        ("", "unreadable"),
        ("a\0b", "unreadable"),
    ]
    scored = vcray.Scorer()({"image": [image for image, _ in bad] + [png()]})
    assert [e and e.split(":")[0] for e in scored["error"]] == [*(cause for _, cause in bad), None]
    assert [score is None for score in scored["perceived"]] == [True] * len(bad) + [False]


def test_tables_keep_their_kind_and_their_columns(expected):
    table = pa.table({"jpg": FILES, "n": range(6)}).replace_schema_metadata({"a": "b"})
    scorer = vcray.Scorer(column="jpg")
    scored = scorer(table)
    assert scored.select(["jpg", "n"]).equals(table, check_metadata=True)
    assert scored.drop_columns(["jpg", "n"]) == expected
    assert pa.table(scorer(table.to_batches()[0])) == scored
    assert scorer(table.slice(0, 0)).schema == scored.schema

    frame = table.to_pandas().set_index(pd.Index([9, 3, 3, 1, 0, 7]))
    assert pa.Table.from_pandas(scorer(frame), preserve_index=False) == scored
    assert list(frame) == ["jpg", "n"]


def test_arrays_are_read_from_arrows_tensors_and_lists(expected):
    stack = np.stack([photograph(0), photograph(1)])
    for column in pa.FixedShapeTensorArray.from_numpy_ndarray(stack), pa.array(stack.tolist()):
        assert vcray.Scorer()(pa.table({"image": column})).drop_columns("image") == expected[:2]


def test_the_users_columns_are_never_replaced():
    batch = {"image": [png()], "Width": ["wide"], "error": [0.5], "vcray_error": [1]}
    scored = vcray.Scorer(only="edge_density")(batch)
    added = {"vcray_width": [128], "height": [96], "vcray_vcray_error": [None]}
    assert scored == batch | added | {"edge_density": scored["edge_density"]}
    assert len(batch) == 4


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ({"jpg": [b""], "txt": [""]}, "no column 'image', only jpg, txt"),
        ({"image": png()}, "holds one value"),
        ({"image": "a.png"}, "holds one value"),
        ({"image": photograph()}, "holds one value"),
        ({"image": Image.new("L", (4, 4))}, "holds one value"),
        ({"image": {"bytes": b"", "path": "a"}}, "holds one value"),
        (png(), "this is a bytes"),
    ],
    ids=range(7),
)
def test_what_is_no_batch_is_refused(batch, message):
    with pytest.raises(UsageError, match=message):
        vcray.Scorer()(batch)


def test_settings_are_checked_before_any_batch():
    with pytest.raises(UsageError, match="--only"):
        vcray.Scorer(only="beauty")
    with pytest.raises(UsageError, match=r"Scorer\(\)\(batch\)"):
        vcray.Scorer({"image": []})


def test_it_can_be_sent_to_a_spawned_process_with_any_metric():
    assert pickle.loads(pickle.dumps(vcray.Scorer("jpg", metric=metric_names()))).column == "jpg"


@pytest.fixture
def hugging_face():
    import datasets

    features = datasets.Features(
        image=datasets.Image(), label=datasets.ClassLabel(names=list("ab"))
    )
    images = [{"bytes": content, "path": None} for content in FILES]
    return datasets.Dataset.from_dict({"image": images, "label": [0, 1] * 3}, features)


@pytest.mark.parametrize("processes", [None, 2])
def test_in_hugging_face_the_features_and_bytes_stay(hugging_face, expected, processes):
    scored = hugging_face.map(vcray.Scorer(), batched=True, batch_size=1, num_proc=processes)
    assert scored.select_columns(["image", "label"]).features == hugging_face.features
    table = scored.with_format("arrow")[:]
    assert table.drop_columns(["image", "label"]) == expected
    assert table["image"].flatten()[0].to_pylist() == FILES


def test_in_hugging_face_columns_can_be_removed_and_rows_streamed(hugging_face, expected):
    import datasets

    scored = hugging_face.map(vcray.Scorer(), batched=True, remove_columns=["image", "label"])
    assert scored.to_list() == expected.to_pylist()
    stream = hugging_face.cast_column("image", datasets.Image(decode=False)).to_iterable_dataset()
    rows = stream.map(vcray.Scorer(), batched=True)
    assert [row["error"] for row in rows] == expected["error"].to_pylist()
    with pytest.raises(UsageError, match="batched=True"):
        hugging_face.map(vcray.Scorer())


def test_hugging_faces_cache_tells_settings_apart_and_knows_a_used_scorer():
    from datasets.fingerprint import Hasher

    used = vcray.Scorer()
    used([png()])
    assert Hasher.hash(used) == Hasher.hash(vcray.Scorer()) != Hasher.hash(vcray.Scorer(max_side=9))


@pytest.mark.parametrize(
    "rows",
    [
        [{"image": content, "label": n} for n, content in enumerate(FILES)],
        [(content, n) for n, content in enumerate(FILES)],
    ],
    ids=["dicts", "pairs"],
)
def test_a_dataloader_scores_in_its_workers(expected, rows):
    from torch.utils.data import DataLoader

    batches = DataLoader(rows, batch_size=2, num_workers=2, collate_fn=vcray.Scorer(), timeout=120)
    scored = pa.concat_tables(map(pa.table, batches))
    assert scored.drop_columns(["image", "label"]) == expected
    assert scored["label"].to_pylist() == list(range(6))


def test_what_a_dataloader_has_collated_is_a_batch(expected):
    from torch.utils.data import default_collate

    structs = [{"bytes": png(n), "path": ""} for n in range(2)]
    for images in structs, [photograph(n).copy() for n in range(2)]:
        scored = vcray.Scorer()(default_collate([{"image": image} for image in images]))
        assert scored["perceived"] == expected["perceived"][:2].to_pylist()


@pytest.mark.parametrize(
    "batch_format",
    ["numpy", *(pytest.param(name, marks=pytest.mark.long) for name in ("pyarrow", "pandas"))],
)
def test_on_ray_data_every_block_has_the_same_types(shared_ray, expected, tmp_path, batch_format):
    import ray.data

    table = pa.table({"n": range(6), "image": FILES})
    blocks = ray.data.from_arrow([table[:4], table[4:5], table[5:]])
    blocks.map_batches(vcray.Scorer, batch_format=batch_format).write_parquet(str(tmp_path))
    parts = [pq.read_table(path).replace_schema_metadata() for path in tmp_path.iterdir()]
    scored = pa.concat_tables(parts).sort_by("n")
    assert scored.drop_columns(["n", "image"]) == expected
    assert scored["image"].to_pylist() == FILES


@pytest.mark.long
def test_on_ray_data_images_that_ray_has_decoded_are_scored(shared_ray, expected, tmp_path):
    import ray.data

    write_files(tmp_path, {"0.png": png(0), "1.png": png(1)})
    images = ray.data.read_images(str(tmp_path), include_paths=True)
    rows = sorted(images.map_batches(vcray.Scorer()).take_all(), key=lambda row: row["path"])
    assert [row["perceived"] for row in rows] == expected["perceived"][:2].to_pylist()
