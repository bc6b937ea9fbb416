"""A small real grid on coco-mini, which the tests of the pipeline and of its page share."""

import csv
import json
import shutil

import pytest

import vcray
from tests.support.captions import small_encoder, write_csv
from tests.support.commands import call

MARKUP = "<script>alert(1)</script>"
ODD_DOMAIN = "=A1 <b>&_%"  # In place of COCO's indoor.
CELLS = [*("--domain", "all", "--domain", "person", "--domain", "food"), "--level", 0, "--level", 4]


@pytest.fixture(scope="session")
def mini_dataset(data, tmp_path_factory):
    """coco-mini with its reference counts. Half of its captions end in markup."""
    folder = tmp_path_factory.mktemp("mini")
    with open(data / "reference.csv") as file:
        rows = [row for row in csv.DictReader(file) if row["image"].startswith("coco-mini/")]
    columns = ["image", "distinct_regions"]
    scores = write_csv(folder / "scores.csv", columns, [[r[c] for c in columns] for r in rows])
    for path in shutil.copytree(data / "coco-mini/annotations", folder / "annotations").iterdir():
        content = json.loads(path.read_text().replace('"indoor"', json.dumps(ODD_DOMAIN)))
        for annotation in content["annotations"]:
            if "caption" in annotation and annotation["id"] % 2:
                annotation["caption"] += f" {MARKUP}"
        path.unlink()
        path.write_text(json.dumps(content))
    vcray.split(scores, folder / "annotations", folder / "set")
    return folder / "set"


@pytest.fixture(scope="session")
def grid_options(tmp_path_factory):
    """Of short trials. Each has one thread on any machine, so that its figures repeat."""
    base = small_encoder(tmp_path_factory.mktemp("base"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        yield ["--base-model", base, "--epochs", 1, "--learning-rate", 1e-3]


@pytest.fixture(scope="session")
def gridded(shared_ray, mini_dataset, grid_options, tmp_path_factory):
    """A grid, and how the command that made it ended."""
    folder = tmp_path_factory.mktemp("grid")
    options = *grid_options, *CELLS, "--keep-weights", "--workers", 2
    return folder, call("grid", mini_dataset, "-o", folder, *options)


@pytest.fixture(scope="session")
def small_grid(gridded):
    return gridded[0]
