"""Against the paper's tools and its author's labels. `pytest -rP` shows the figures."""

import csv
from pathlib import Path

import numpy as np
import pytest

import vcray
from tests.support.commands import json_rows
from tests.support.pictures import encoded, photograph

REFERENCE_VCRAY = Path(__file__).parents[2] / ".venv-reference" / "bin" / "vcray"
needs_reference = pytest.mark.skipif(not REFERENCE_VCRAY.exists(), reason="needs `make reference`")


def read_csv(path):
    with path.open() as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def reference(data):
    return {str(data / row["image"]): row for row in read_csv(data / "reference.csv")}


@pytest.fixture(scope="module")
def scores(reference):
    result = vcray.score(reference, max_side=0, profiles="ignore", only="distinct_regions")
    return result.table.to_pylist()


@pytest.mark.parametrize("count", ["regions", "distinct_regions"])
def test_counts_agree_with_the_papers_tools(reference, scores, count):
    ours = np.array([row[count] for row in scores])
    theirs = np.array([int(reference[row["source"]][count]) for row in scores])
    pearson = np.corrcoef(ours, theirs)[0, 1]
    difference = np.mean(abs(ours - theirs) / theirs)
    excess = ours.sum() / theirs.sum() - 1
    print(f"{count}: Pearson {pearson:.4f}, difference {difference:.2%}, total {excess:+.2%}")
    assert len(ours) == 733
    assert pearson >= 0.99
    assert difference <= 0.055
    assert abs(excess) <= 0.02


def test_counts_agree_with_the_authors_labels(data, scores):
    table = read_csv(data / "coco-paper" / "scores.csv")
    labels = {int(row["image_id"]): int(row["distinct_regions"]) for row in table}
    rows = [row for row in scores if "/coco-paper/images/" in row["source"]]
    error = np.mean([abs(row["distinct_regions"] - labels[row["image_id"]]) for row in rows])
    print(f"mean absolute error {error:.2f}")
    assert len(rows) == 30
    assert error <= 2


@needs_reference
@pytest.mark.parametrize(
    ("every", "on_ray"),
    [
        (30, False),
        pytest.param(200, True, marks=pytest.mark.long),
        pytest.param(1, True, marks=[pytest.mark.long, pytest.mark.timeout(3600)]),
    ],
)
def test_pymeanshift_gives_the_reference_counts_exactly(reference, tmp_path, every, on_ray):
    sample = list(reference)[::every]
    options = ["--segmenter", "pymeanshift", "--max-side", 0, "--profiles", "ignore"]
    options += ["-o", tmp_path] * on_ray
    rows = json_rows("score", *sample, *options, command=[REFERENCE_VCRAY])
    counts = ("regions", "distinct_regions")
    assert {row["source"]: [row[name] for name in counts] for row in rows} == {
        source: [int(reference[source][name]) for name in counts] for source in sample
    }


@needs_reference
def test_pymeanshift_scores_an_image_smaller_than_one_region(tmp_path):
    for side in (1, 12):
        (tmp_path / f"{side}.png").write_bytes(encoded(photograph(0, side, side)))
    rows = json_rows("score", tmp_path, "--segmenter", "pymeanshift", command=[REFERENCE_VCRAY])
    assert [row["regions"] for row in rows] == [1, 1]
