"""The documented jobs on a real cluster, from S3 to S3, and each thing that can go wrong there."""

import hashlib
import json

import psutil
import pytest

import vcray
from tests.support.cluster import Cluster, needs_namespaces
from tests.support.commands import json_rows
from tests.support.s3 import SECRET
from tests.support.study import documented_job

pytestmark = [needs_namespaces, pytest.mark.long, pytest.mark.timeout(1800)]

IMAGES = r"GET \S+/coco/train2017\.zip"
PART = r"PUT \S+/scores/part-"
CHECKPOINT = r"PUT \S+/regression/_ray/\S+/_checkpoint"
TRIAL = r"PUT \S+/grid/results\.parquet"
AMID = 12  # The driver lists the zip in four reads. These go on into the workers' scoring.
OFTEN = ("--checkpoint-seconds", 0)


@pytest.fixture(scope="module")
def cluster(site, tmp_path_factory):
    """A CPU node, and one that Ray takes to have a GPU."""
    with Cluster(site.node_env, hidden=[tmp_path_factory.getbasetemp()]) as cluster:
        cluster.cpu_node, cluster.gpu_node = cluster.add_node(), cluster.add_node(cpus=0, gpus=1)
        yield cluster


@pytest.fixture(scope="module")
def undisturbed(cluster, site):
    """The log of the study in `study`."""
    return cluster.submit(*site.job("study", "study")).wait()


@pytest.fixture
def expected(site, undisturbed):
    return site.outcome("study")


def test_the_study_runs_as_a_job_and_can_be_queried(site, undisturbed, data):
    sql = """SELECT (SELECT count(*) FROM captions) AS captions, count(DISTINCT level) AS levels
             FROM results WHERE model = 'encoder' AND pearson IS NOT NULL"""
    root, annotations = f"{site.bucket.uri}/study", data.glob("coco-mini/annotations/captions*")
    written = sum(len(json.loads(path.read_text())["annotations"]) for path in annotations)
    assert json_rows("query", root, sql, env=site.direct) == [{"captions": written, "levels": 2}]

    scores = json_rows("query", root, "SELECT image_id, regions FROM scores", env=site.direct)
    here = (
        vcray.score(data / "coco-mini", profiles="ignore")
        .table.select(["image_id", "regions"])
        .to_pylist()
    )
    assert len(scores) == 200
    assert sorted(scores, key=str) == sorted(here, key=str)
    pages = [key for key in site.bucket.keys("study/reports") if key.endswith(".html")]
    stages = ["classification", "coco_importance", "dataset", "grid", "regression", "scores"]
    assert pages == [f"study/reports/{stage}.html" for stage in stages]


def test_the_log_is_plain_lines_of_progress_from_one_session(undisturbed):
    assert all(line.isprintable() for line in undisturbed.split("\n")[1:])  # The first is Ray's.
    assert "200 of 200 images, " in undisturbed
    assert undisturbed.count("Epoch 2 of 2: ") == undisturbed.count("1 worker on a GPU") == 2
    assert undisturbed.count("Connecting to Ray") == 1


def test_a_finished_study_writes_nothing_and_needs_no_ray(cluster, site, undisturbed):
    site.relay.requests.clear()
    log = cluster.submit(*site.job("study", "study")).wait()
    assert "to Ray" not in log
    assert {method for method, _ in site.relay.requests} == {"GET", "HEAD"}


def test_the_nodes_have_no_vcray_but_the_jobs(cluster):
    log = cluster.submit("--", "python", "-m", "vcray", "--version").wait("FAILED")
    assert "No module named" in log


def test_nodes_killed_while_scoring_and_training_change_nothing(cluster, site, expected):
    with site.relay.holding(IMAGES, after=AMID) as is_scoring:
        job = cluster.submit(*site.job("study", "nodes", *OFTEN))
        job.wait_until(is_scoring)
        cluster.cpu_node.kill_family()
    with site.relay.holding(CHECKPOINT, after=3) as is_training:
        cluster.cpu_node = cluster.add_node()
        job.wait_until(is_training)
        cluster.gpu_node.kill_family()
    cluster.gpu_node = cluster.add_node(cpus=0, gpus=1)
    log = job.wait()
    assert log.count("Ray has lost the node at 127.0.0.") == 2
    assert "\x1b" not in log
    assert "A worker was lost. Going on from the checkpoint" in log
    assert site.outcome("nodes") == expected


def test_a_job_whose_driver_is_killed_goes_on_when_submitted_again(cluster, site, expected):
    line = site.job("study", "driver", *OFTEN)
    for step, after in ((PART, 1), (CHECKPOINT, 3)):
        with site.relay.holding(step, after) as is_there:
            job = cluster.submit(*line)
            job.wait_until(is_there)
            psutil.Process(int(job.details["driver_info"]["pid"])).kill()
            job.wait("FAILED")
    log = cluster.submit(*line).wait()
    assert "Going on from the checkpoint" in log
    assert site.outcome("driver") == expected


def test_a_study_outlives_s3_being_down_for_20_seconds_in_each_stage(cluster, site, expected):
    steps = [(r"/small\.yaml", 0), (IMAGES, AMID), (CHECKPOINT, 3), (TRIAL, 0)]
    with site.relay.outages(steps, seconds=20) as left:
        log = cluster.submit(*site.job("study", "outage", *OFTEN)).wait()
    assert not left
    assert "S3 does not answer" in log
    assert site.outcome("outage") == expected


@pytest.mark.parametrize("step", [None, CHECKPOINT], ids=["together", "in training"])
def test_of_the_same_job_twice_one_finishes_the_study(cluster, site, expected, step):
    root = "twice-later" if step else "twice"
    line = site.job("study", root, *OFTEN)
    with site.relay.holding(step or rf"PUT \S+/{root}/_run\.json") as is_there:
        jobs = [cluster.submit(*line)]
        if step:
            jobs[0].wait_until(is_there)
        jobs.append(cluster.submit(*line))
        jobs[1].wait_until("== scores" if step else "Connecting to Ray")
    for job in jobs:
        job.wait(None)
    (failed,) = [job for job in jobs if job.details["status"] == "FAILED"]
    assert "Another command is writing" in failed.log
    assert site.outcome(root) == expected


def test_the_pipelines_as_jobs_of_their_own_give_the_studys_results(
    cluster, site, expected, few_scenes
):
    bucket = site.bucket
    bucket.put_folder("abstract-scenes", few_scenes)
    training = "--base-model", f"{bucket.uri}/encoder", "--epochs", 2, "--batch-size", 64
    cells = "--task", "regression", "--domain", "all", "--level", 0, "--level", 1
    options = {"train": training, "grid": training + cells}
    for command in ("score", "split", "train", "predict", "grid", "importance"):
        cluster.submit(*documented_job(command, bucket.name), *options.get(command, ())).wait()
    for name in ("scores", "dataset", "grid/results"):
        assert site.rows(name) == expected[name]
    weights = hashlib.sha256(bucket.get("model/model.safetensors")).digest()
    assert weights == expected["models/regression/model.safetensors"]
    captions = [row["caption"] for row in expected["dataset"]]
    assert [row["caption"] for row in site.rows("predictions")] == captions
    objects = (few_scenes / "Scenes_some.txt").read_text().count(".png")
    assert len(site.rows("importance/predictions")) == objects


def test_a_job_that_cannot_start_fails_and_names_all_that_it_lacks(cluster, site):
    site.bucket.put("half/annotations.zip", site.bucket.get("coco/annotations_trainval2017.zip"))
    site.bucket.put("half/val2017.zip", b"half a zip")
    line = site.job("study", "never", "--scenes", "/no/scenes")
    line[line.index("study") + 1] = f"{site.bucket.uri}/half"
    as_reader = ["env", "AWS_ACCESS_KEY_ID=reader"]
    line[line.index("--") + 1 : line.index("--") + 1] = as_reader
    log = cluster.submit(*line).wait("FAILED")
    causes = ["no train2017", "val2017.zip", "/no/scenes", "Cannot write"]
    found = [line for line in log.splitlines() if line.startswith("- ")]
    assert all(cause in line for cause, line in zip(causes, found, strict=True)), log
    assert site.bucket.keys("never") == []


def test_no_credential_is_in_a_log_a_record_or_an_error(cluster, site, undisturbed):
    """Last, so that it also reads what the faults left."""
    texts = {path: path.read_bytes() for path in cluster.logs()}
    stored = [key for key in site.bucket.keys("") if not key.startswith(("coco/", "half/"))]
    texts |= {key: site.bucket.get(key) for key in stored}
    texts["jobs"] = json.dumps(cluster.get("/api/jobs/")).encode()
    assert any(b"200 of 200 images" in text for text in texts.values())
    for secret in (SECRET, cluster.token):
        assert [name for name, text in texts.items() if secret.encode() in text] == []
