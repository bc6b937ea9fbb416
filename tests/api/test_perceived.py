"""`perceived` by default, its map, its two networks, and `only`."""

import json
import math
import pickle
import sys

import numpy as np
import pytest

import vcray
from tests.support.commands import run
from tests.support.pictures import encoded, photograph, png, write_files
from vcray.complexity.learned.head import shipped_head

PYTHON = [sys.executable, "-c"]


def test_the_score_follows_from_the_mean_of_the_map():
    scores = vcray.score_image(photograph())
    assert scores.map.ndim == 2
    assert np.ptp(scores.map) > 0
    assert 1 / (1 + math.exp(-scores.map.mean())) == pytest.approx(scores.perceived, abs=1e-6)


def test_the_map_is_no_field_but_reaches_another_process():
    scores = vcray.score_image(photograph())
    copy = pickle.loads(pickle.dumps(scores))
    assert copy == scores
    assert json.loads(json.dumps(vars(copy))) == vars(scores)
    np.testing.assert_array_equal(copy.map, scores.map)


def test_only_leaves_out_the_rest_and_changes_no_score():
    both = vcray.score_image(photograph())
    network, papers = (
        vcray.score_image(photograph(), only=name) for name in ("perceived", "regions")
    )
    assert (network.perceived, network.regions, network.complexity) == (both.perceived, None, None)
    assert (papers.perceived, papers.map, papers.complexity) == (None, None, both.complexity)
    further = vcray.score_image(photograph(), only="edge_density", metric="distinct_regions")
    assert (list(further.metrics), further.regions) == (["edge_density"], both.regions)
    with pytest.raises(vcray.VcrayError, match=r"--only is 'beauty'.* perceived"):
        vcray.score_image(photograph(), only="beauty")


@pytest.mark.parametrize(
    ("only", "loaded"), [("perceived", "onnxruntime"), ("distinct_regions", "numba")]
)
def test_a_command_loads_only_what_it_computes_with(tmp_path, only, loaded):
    script = (
        "import atexit, sys; from vcray.cli import main;"
        "atexit.register(lambda: print(*{'numba', 'onnxruntime', 'torch'} & set(sys.modules)));"
        "main()"
    )
    photo = write_files(tmp_path, {"photo.png": png()}) / "photo.png"
    done = run(script, "score", photo, "--only", only, "--json", command=PYTHON)
    row, modules = done.stdout.splitlines()
    assert modules == loaded
    assert json.loads(row).keys() & {"perceived", "distinct_regions"} == {only}


def test_a_head_of_format_1_goes_on_with_the_large_network(tmp_path):
    fields = shipped_head("perceived", "dinov2").model_dump(exclude={"network"})
    (old := tmp_path / "old.json").write_text(json.dumps(fields | {"format_version": 1}))
    large, by_old_head = (vcray.score_image(photograph(), head=head) for head in ("dinov2", old))
    assert by_old_head.perceived == large.perceived != vcray.score_image(photograph()).perceived
    assert large.map is None


AFTER_A_FORK = """
import multiprocessing, sys, cv2, torch, vcray
torch.set_num_threads(2); cv2.setNumThreads(4)

def scores(path):
    alone = [vcray.score_image(path, head=head, only="perceived") for head in ("dinov2", "small")]
    in_a_table = vcray.score(path, only="edge_density").table["edge_density"][0].as_py()
    return [*(round(one.perceived, 3) for one in alone), in_a_table]

before = scores(sys.argv[1])
vcray.score_image(sys.argv[1], only="perceived")
with multiprocessing.get_context("fork").Pool(2) as pool:
    print([before] * 2 == pool.map_async(scores, sys.argv[1:] * 2).get(90))
"""


def test_both_networks_work_in_a_forked_pool_after_they_were_used(tmp_path):
    (photo := tmp_path / "photo.png").write_bytes(encoded(np.tile(photograph(), (12, 12, 1))))
    assert run(AFTER_A_FORK, photo, command=PYTHON).stdout == "True\n"
