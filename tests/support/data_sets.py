"""Small data sets, made and loaded by the libraries that own their formats."""

import json

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import webdataset

from tests.support.pictures import encoded, photograph


def picture(number):
    """Its width tells which it is, so that a condition can pick any of them."""
    return encoded(photograph(number, 24, 20 + number), "JPEG")


def sample(number):
    about = {"key": f"{number:09}", "width": 1000 + number, "caption": f"picture {number}, é"}
    return {
        "__key__": about["key"],
        "jpg": picture(number),
        "txt": about["caption"].encode(),
        "json": json.dumps(about).encode(),
    }


def write_shards(folder, shards, each, name="{:05}.tar"):
    """As img2dataset leaves them: in the order of the downloads, with a table that has failures."""
    folder.mkdir(parents=True, exist_ok=True)
    for shard in range(shards):
        samples = [sample(shard * each + n) for n in reversed(range(each))]
        with webdataset.TarWriter(str(folder / name.format(shard))) as writer:
            for one in samples:
                writer.write(one)
        rows = [json.loads(one["json"]) for one in samples] + [{"key": "failed"}]
        pq.write_table(pa.Table.from_pylist(rows), folder / f"{shard:05}.parquet")
    return folder


def load_shards(paths):
    loader = webdataset.WebDataset(list(map(str, paths)), shardshuffle=False)
    return [{k: v for k, v in one.items() if k == "__key__" or k[:2] != "__"} for one in loader]


FEATURES = datasets.Features(
    image=datasets.Image(),
    label=datasets.ClassLabel(names=["cat", "dog"]),
    text=datasets.Value("string"),
    boxes=[{"corner": [datasets.Value("float32")]}],
    width=datasets.Value("int64"),
)


def row(number):
    return {
        "image": {"bytes": picture(number), "path": f"{number}.jpg"},
        "label": number % 2,
        "text": f"picture {number}",
        "boxes": [{"corner": [number, 0.5]}] * (number % 3),
        "width": 1000 + number,
    }


def write_repository(folder, splits):
    """As `push_to_hub` does. Each split is a list of shards, and each of those of numbers."""
    (folder / "data").mkdir(parents=True)
    for split, shards in splits.items():
        for at, numbers in enumerate(shards):
            shard = datasets.Dataset.from_list(list(map(row, numbers)), FEATURES)
            shard.to_parquet(folder / f"data/{split}-{at:05}-of-{len(shards):05}.parquet", 4)
    sizes = {
        split: {"name": split, "num_examples": sum(map(len, splits[split]))} for split in splits
    }
    info = datasets.DatasetInfo(features=FEATURES, splits=sizes, config_name="default")
    card = {
        "license": "mit",
        "dataset_info": info._to_yaml_dict(),
        "configs": [
            {
                "config_name": "default",
                "data_files": [{"split": split, "path": f"data/{split}-*"} for split in splits],
            }
        ],
    }
    (folder / "README.md").write_text(f"---\n{json.dumps(card)}\n---\n# Pets\n")
    return folder


def load_undecoded(*arguments, cache, **options):
    """Each split's rows, with the images as they are stored, and the features."""
    loaded = datasets.load_dataset(*map(str, arguments), cache_dir=str(cache), **options)
    rows = {split: part.data.to_pylist() for split, part in loaded.items()}
    return rows, next(iter(loaded.values())).features
