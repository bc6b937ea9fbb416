"""Small pictures and files of them."""

import io
import tarfile
import zipfile
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image
from skimage import data as samples

from vcray.datasets.images.decoding import decode


@cache
def photograph(number=0, height=96, width=128):
    """A piece of a real photograph: another piece for each number."""
    top, left = np.random.default_rng(number).integers(0, (512 - height, 512 - width))
    piece = samples.astronaut()[top : top + height, left : left + width].copy()
    piece.flags.writeable = False
    return piece


def encoded(picture, kind="PNG", **options):
    image = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def assert_shows(content, expected, within=0, profiles="convert"):
    shown = np.asarray(decode(content, profiles)).astype(int)
    expected = expected if expected.ndim == 3 else np.dstack([expected] * 3)
    assert shown.shape == expected.shape
    assert abs(shown - expected).mean() <= within


@cache
def png(number=0):
    return encoded(photograph(number))


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def zipped(files, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files, mode="w"):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def parquet(columns, rows_per_group=2):
    pq.write_table(pa.table(columns), buffer := io.BytesIO(), row_group_size=rows_per_group)
    return buffer.getvalue()


def hugging_face(files, rows_per_group=2):
    images = [{"bytes": content, "path": name} for name, content in files.items()]
    return parquet({"label": range(len(files)), "image": images}, rows_per_group)
