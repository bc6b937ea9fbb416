"""The table of predictions, and the folder that keeps it, whichever kind of model made them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vcray.captions.metrics import Floats
from vcray.captions.settings import PredictSettings
from vcray.complexity.scale import regions_of
from vcray.datasets.keys import KEY_COLUMNS, keys_of
from vcray.datasets.tables import read_table
from vcray.errors import VcrayError
from vcray.progress import say
from vcray.storage.output import Output
from vcray.storage.stores import PathLike, locate

TABLE = "predictions"
PARTS = r"_part-\d+\.float64"  # A part's predictions, kept until the table is whole.
_OWN = re.compile(rf"{TABLE}\.parquet|{PARTS}")


def read_captions(table: PathLike, settings: PredictSettings) -> pa.Table:
    """A user's table as `caption`, after `image` and `image_id` if it names images."""
    found = read_table(locate(table), ["caption", *KEY_COLUMNS])
    columns = {"caption": pa.array(found.texts(found.require("caption")), pa.large_string())}
    if not len(found):
        raise VcrayError(f"{found.location} holds no captions.")
    if settings.per_image or any(name in found for name in KEY_COLUMNS):
        images, ids = zip(*keys_of(found), strict=True)
        if settings.per_image and not all(images):
            raise VcrayError(f"Caption {images.index('') + 1} of {found.location} has no image.")
        columns = {"image": pa.array(images), "image_id": pa.array(ids, pa.int64()), **columns}
    return pa.table(columns)


def predictions_folder(output: PathLike, settings: PredictSettings, overwrite: bool) -> Output:
    """Where the table of these settings may go."""
    return Output(output, "predict", _OWN, settings, overwrite)


def with_predictions(
    rows: pa.Table, columns: dict[str, Floats], settings: PredictSettings, *, is_complexity: bool
) -> pa.Table:
    """A blank caption keeps its row, so that rows still line up, but has no prediction."""
    is_blank = pc.equal(rows["caption"], "").to_numpy()
    if is_blank.any():
        say(f"Blank captions, which have no prediction: {is_blank.sum():,}")
    for name, values in columns.items():
        rows = rows.append_column(name, pa.array(values, mask=is_blank | np.isnan(values)))
    if settings.per_image:
        keys = ["image", "image_id"]
        groups = rows.group_by(keys, use_threads=False)
        rows = groups.aggregate([("prediction", "count"), *((name, "mean") for name in columns)])
        rows = rows.rename_columns([*keys, "captions", *columns])
    if is_complexity:
        counts = [None if p is None else regions_of(p) for p in rows["prediction"].to_pylist()]
        place = rows.column_names.index("prediction") + 1
        rows = rows.add_column(place, "distinct_regions", pa.array(counts, pa.float64()))
    return rows


def with_effects(rows: pa.Table, masked: list[list[str]], effects: list[list[float]]) -> pa.Table:
    """Each caption's words, the same as the model read them, and what each one adds."""
    texts, numbers = pa.list_(pa.string()), pa.list_(pa.float64())
    rows = rows.append_column("words", pa.array(map(str.split, rows["caption"].to_pylist()), texts))
    rows = rows.append_column("masked", pa.array(masked, texts))
    return rows.append_column("effects", pa.array(effects, numbers))
