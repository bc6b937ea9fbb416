"""What the later stages start from: a data set, and a model."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vcray.captions.domains import Split
from vcray.captions.examples import Examples
from vcray.captions.settings import ALL, SplitSettings
from vcray.errors import UsageError
from vcray.progress import say
from vcray.storage.dataset import digest, read_dataset
from vcray.storage.file import File
from vcray.storage.folders import local_copy
from vcray.storage.record import RunRecord
from vcray.storage.run_folder import RunFolder
from vcray.storage.stores import PathLike, locate, store_of

if TYPE_CHECKING:
    from vcray.captions.model import Model

MODEL_KIND = "train"


@dataclass(frozen=True)
class Dataset:
    """A data set's table, and the score that its targets are."""

    location: str
    table: pa.Table
    metric: str
    digest: str

    @classmethod
    def read(cls, path: PathLike) -> "Dataset":
        """From the folder that `vcray split` wrote."""
        table, record = read_dataset(locate(path))
        metric = SplitSettings.of(**record.settings).target
        return cls(locate(path), table, metric, digest(table))

    @cached_property
    def splits(self) -> dict[str, Split]:
        """Train, val and test."""
        known = sorted(set(pc.list_flatten(self.table["domains"]).unique().to_pylist()) - {ALL})
        return {name: _to_split(self._rows(name), known) for name in ("train", "val", "test")}

    def examples(self, split: str) -> Examples:
        """The captions of one split."""
        return self.splits[split].examples

    def images(self, split: str) -> pa.ChunkedArray:
        """The name of each caption's image."""
        return self._rows(split)["image"]

    def require_domain(self, domain: str) -> None:
        """Refuse a name that no image has."""
        if domain not in (known := self.splits["train"].domains):
            raise UsageError(f"--domain is {domain!r}, but the data set has: {', '.join(known)}.")

    def _rows(self, split: str) -> pa.Table:
        return self.table.filter(pc.field("split") == split)


def _to_split(rows: pa.Table, domains: list[str]) -> Split:
    images = rows["image"].combine_chunks().dictionary_encode().indices
    examples = Examples(
        captions=rows["caption"].to_numpy(),
        images=images.to_numpy().astype(np.intp),
        targets=rows["target"].to_numpy(),
        labels=rows["label"].cast(pa.float64()).to_numpy(),
    )
    lists = rows["domains"].combine_chunks()
    names, owners, every = lists.flatten(), pc.list_parent_indices(lists), np.arange(len(rows))
    members = {name: np.isin(every, owners.filter(pc.equal(names, name))) for name in domains}
    return Split(examples, {ALL: np.ones(len(rows), bool), **members})


def read_model(path: PathLike) -> tuple["Model", RunRecord]:
    """From the folder that `vcray train` wrote. The last one is kept, for calls in a loop."""
    record = RunFolder(path).finished_record(MODEL_KIND)
    location = locate(path)
    model = _load(location, tuple(store_of(location).children(location)))
    model.encoder.cpu()  # An earlier call may have left it on a GPU, which Ray's workers may lack.
    return model, record


@lru_cache(maxsize=1)
def _load(location: str, _files: tuple[File, ...]) -> "Model":
    """`_files` has their sizes and versions, so a folder that has changed is read again."""
    from vcray.captions.model import Model

    with local_copy(location) as folder:
        return Model.load(folder)


def say_cut(count: int, model: "Model") -> None:
    """Tell of captions that were too long, if there were any."""
    if count:
        say(f"Captions cut at the model's limit of {model.max_tokens} tokens: {count:,}")
