"""A Hugging Face data set's README.md, whose header names its splits, files and features."""

import re
from fnmatch import fnmatchcase
from typing import Any

import pyarrow as pa
import yaml  # type: ignore[import-untyped, unused-ignore]
from pydantic import BaseModel

from vcray.datasets.columns import free_names

CARD = "README.md"
_HEADER = re.compile(rb"(?s)\A(?:\xef\xbb\xbf)?\s*---\r?\n(.*?)\r?\n---[ \t]*(?:\r?\n|\Z)")
_OF_THE_WHOLE = ("splits", "download_size", "dataset_size", "download_checksums")
_TYPES = {"double": "float64", "float": "float32"}


class _Split(BaseModel):
    split: str
    path: str | list[str]


class _Config(BaseModel):
    data_dir: str | None = None
    data_files: str | _Split | list[str] | list[_Split] | None = None


class _Feature(BaseModel):
    name: str


class _Info(BaseModel):
    features: list[_Feature] | None = None


class _Header(BaseModel):
    """The parts that are rewritten."""

    configs: list[_Config] = []
    dataset_info: _Info | list[_Info] | None = None


class Card:
    """A README without a header that `datasets` could read stays as it is."""

    def __init__(self, content: bytes) -> None:
        self._content, self._header = content, dict[str, Any]()
        if found := _HEADER.match(content):
            try:
                _Header.model_validate(header := yaml.safe_load(found[1]), strict=True)
                for config in header.get("configs", ()):
                    config["data_files"] = _splits(config)
            except yaml.YAMLError, ValueError, RecursionError:
                return
            self._header, self._text = header, content[found.end() :]

    def splits_of(self, name: str) -> frozenset[tuple[int, str]]:
        """The configurations, by number, and the splits that a file is in."""
        return frozenset(
            (number, split["split"])
            for number, config in enumerate(self._header.get("configs", ()))
            for split in config["data_files"]
            if _takes(config, split, name)
        )

    def cut(self, origins: dict[str, str], scores: pa.Schema) -> bytes:
        """The card of a subset, given the name of each of its files and of one that it came from.

        `datasets` refuses a split with other counts or columns than the card's, or with no file.
        """
        if not self._header.keys() & {"configs", "dataset_info"}:
            return self._content
        header = dict(self._header)
        if "configs" in header:
            configs = (_cut_config(config, origins) for config in header["configs"])
            header["configs"] = [config for config in configs if config]
        if infos := header.get("dataset_info"):
            is_parquet = any(name.endswith(".parquet") for name in origins)
            if isinstance(infos, list):
                header["dataset_info"] = [_cut_info(info, scores, is_parquet) for info in infos]
            else:
                header["dataset_info"] = _cut_info(infos, scores, is_parquet)
        text = yaml.safe_dump(header, sort_keys=False, allow_unicode=True)
        return f"---\n{text}---\n".encode() + self._text


def _splits(config: dict[str, Any]) -> list[dict[str, Any]]:
    """`data_files` in the longest of its forms."""
    given = _as_list(config.get("data_files") or [])
    if given and isinstance(given[0], str):
        given = [{"split": "train", "path": given}]
    return [split | {"split": split["split"], "path": _as_list(split["path"])} for split in given]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _takes(config: dict[str, Any], split: dict[str, Any], name: str) -> bool:
    paths = (f"{config.get('data_dir') or ''}/{path}".lstrip("./") for path in split["path"])
    return any(fnmatchcase(name, path.replace("**/", "*")) for path in paths)


def _cut_config(config: dict[str, Any], origins: dict[str, str]) -> dict[str, Any] | None:
    if not config["data_files"]:
        return {key: value for key, value in config.items() if key != "data_files"}
    splits, folder = [], f"{config.get('data_dir') or ''}/".lstrip("./")
    for split in config["data_files"]:
        names = [name for name, origin in origins.items() if _takes(config, split, origin)]
        if names == [name for name in origins if _takes(config, split, name)]:
            paths = [
                p for p in split["path"] if any(_takes(config, {"path": [p]}, n) for n in names)
            ]
        else:
            paths = [name.removeprefix(folder) for name in names]
        if paths:
            splits.append(split | {"path": paths})
    return config | {"data_files": splits} if splits else None


def _cut_info(info: dict[str, Any], scores: pa.Schema, is_parquet: bool) -> dict[str, Any]:
    """Of a tar or a folder, `datasets` works the features out by itself."""
    kept = {key: value for key, value in info.items() if key not in _OF_THE_WHOLE}
    if (features := kept.pop("features", None)) and is_parquet:
        names = free_names(scores.names, (feature["name"] for feature in features))
        types = (_TYPES.get(str(kind), str(kind)) for kind in scores.types)
        ours = [{"name": n, "dtype": t} for n, t in zip(names.values(), types, strict=True)]
        kept["features"] = [*features, *ours]
    return kept
