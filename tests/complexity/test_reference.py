import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vcray
from network.percentiles import percentiles
from tests.support.commands import call, json_rows
from tests.support.heads import own_head
from tests.support.pictures import png, write_files
from vcray.complexity.learned.head import shipped_head
from vcray.complexity.metrics import network_names
from vcray.complexity.reference import FILE, Reference, reference_of

STALE = "The reference is stale: run `make percentiles`."


def test_each_shipped_head_has_a_reference_and_no_other_has():
    digests = {shipped_head("perceived", name).digest for name in network_names("perceived")}
    assert json.loads(FILE.read_bytes()).keys() == digests, STALE


@pytest.mark.parametrize(
    ("network", "tolerance"),  # DINOv2 runs in bfloat16 where the processor has it.
    [("small", 0.001), pytest.param("dinov2", 0.01, marks=pytest.mark.long)],
)
def test_the_reference_is_what_the_photographs_score_today(data, network, tolerance):
    shipped = reference_of(shipped_head("perceived", network).digest)
    today = percentiles(data / "coco-mini", network)
    np.testing.assert_allclose(shipped.percentiles, today, atol=tolerance, err_msg=STALE)


@given(st.integers(0, 1000), st.floats(0, 1))
def test_the_percentage_is_within_a_point_of_a_count(seed, score):
    sample = np.random.default_rng(seed).beta(5, 3, 200)
    reference = Reference(tuple(np.percentile(sample, range(101))))
    assert reference.percent_below(score) == pytest.approx(100 * (sample < score).mean(), abs=1.5)


def test_no_image_is_said_to_be_busier_than_all_photographs_or_none():
    reference = Reference(tuple(np.linspace(0.2, 0.7, 101)))
    assert [reference.percent(score) for score in (0, 0.6, 1)] == ["<1%", "80%", ">99%"]
    assert reference.meaning(0.6) == "busier than 80% of photographs"


def test_python_the_rows_and_the_summary_give_the_same_figure(tmp_path):
    files = {f"{number}.png": png(number) for number in range(3)} | {"z.png": b""}
    folder = write_files(tmp_path, files)
    each = [vcray.score_image(png(number)) for number in range(3)]
    reference = reference_of(shipped_head("perceived").digest)
    expected = reference.percent_below([scores.perceived for scores in each])
    assert [pickle.loads(pickle.dumps(scores)).busier_than for scores in each] == list(expected)
    result = vcray.score(folder)
    np.testing.assert_allclose(result.busier_than, [*expected, np.nan])

    done = call("score", folder)
    for line, scores in zip(done.stdout.splitlines()[1:], each, strict=False):
        assert (
            line.split()[:4]
            == f"{scores.perceived:.3f} {reference.share(scores.perceived)}".split()
        )
    median = np.median([scores.perceived for scores in each])
    assert f"The median image is {reference.meaning(median)}." in done.stderr
    assert list(json_rows("score", folder)[0]) == result.table.column_names


def test_without_a_shipped_head_nothing_is_compared(tmp_path):
    folder = write_files(tmp_path / "in", {"a.png": png(0), "b.png": png(1)})
    for option, value in [("head", own_head(tmp_path)), ("only", "distinct_regions")]:
        assert vcray.score_image(png(), **{option: value}).busier_than is None
        assert vcray.score(folder, **{option: value}).busier_than is None
        done = call("score", folder, f"--{option}", value)
        assert "busier" not in done.stdout + done.stderr
