import shlex
import shutil
import zipfile

import pytest
import yaml
from ray._private.runtime_env.packaging import create_package
from ray.dashboard.modules.job.cli import submit
from ray.runtime_env import RuntimeEnv

from tests.support.commands import run
from tests.support.deployment import BUCKET, ROOT, documented, ray_job, stack, text
from tests.support.manual import blocks
from vcray.cli import app
from vcray.pipelines.study.folder import STAGES
from vcray.pipelines.study.settings import StudySettings

LINES = documented("ray job submit --runtime-env", "jobs/README.md")
PIPELINES = {"fetch-coco", "study", "score", "split", "train", "predict", "grid", "importance"}


def parsed(words):
    """The command's name and arguments, by vcray's real command line."""
    assert words[:3] == ["python", "-m", "vcray"]
    _, arguments, _ = app.parse_args(words[3:], exit_on_error=False, print_error=False)
    return words[3], arguments.arguments


def entrypoint(line):
    options = submit.make_context("submit", line[3:]).params
    assert options["runtime_env"] == "jobs/runtime-env.yaml"
    return list(options["entrypoint"])


def test_each_pipeline_has_one_job_that_both_command_lines_accept():
    assert sorted(parsed(entrypoint(line))[0] for line in LINES) == sorted(PIPELINES)


@pytest.mark.parametrize("line", LINES, ids=lambda line: line[9])
def test_only_the_caption_models_ask_for_a_gpu(line):
    asks = "--device gpu" in shlex.join(line)
    assert asks == (line[9] in {"study", "train", "predict", "grid"})


def test_the_manual_and_the_ray_job_run_those_very_jobs():
    in_the_manual = documented("ray job submit", "docs/aws.md")
    assert in_the_manual
    assert [line for line in in_the_manual if line not in LINES] == []
    on_kubernetes = shlex.split(ray_job()["spec"]["entrypoint"].replace("/app/", ""))
    assert on_kubernetes in map(entrypoint, LINES)


def test_the_upload_is_the_package_and_the_settings_whatever_else_lies_about(tmp_path):
    checkout = tmp_path / "checkout"
    for name in ("vcray", "jobs"):
        shutil.copytree(ROOT / name, checkout / name, ignore=shutil.ignore_patterns("__pycache__"))
    wanted = {str(path.relative_to(checkout)) for path in checkout.rglob("*") if path.is_file()}
    shutil.copy(ROOT / ".gitignore", checkout)
    for litter in (".env", "coco/train2017.zip", "vcray/__pycache__/kernel.nbc", "vcray-old/x.py"):
        (checkout / litter).parent.mkdir(exist_ok=True)
        (checkout / litter).write_text("mine")

    environment = RuntimeEnv(**yaml.safe_load(text("jobs/runtime-env.yaml")))
    create_package(
        str(checkout / environment["working_dir"]),
        upload := tmp_path / "upload.zip",
        include_gitignore=True,
        excludes=environment["excludes"],
    )
    assert set(zipfile.ZipFile(upload).namelist()) == wanted
    assert "vcray/complexity/learned/small.onnx" in wanted
    assert upload.stat().st_size < 12_000_000  # The shipped models are most of it.


def test_the_studys_file_spells_out_the_defaults():
    settings = StudySettings.of(**yaml.safe_load(text("jobs/study.yaml")))
    assert settings.as_recorded() == StudySettings().as_recorded()


def test_the_small_settings_and_those_of_the_manual_are_accepted():
    for source in text("jobs/small.yaml"), dict(blocks("docs/study.md"))["yaml"]:
        assert StudySettings.of(**yaml.safe_load(source)).grid.epochs == 1


def test_a_job_writes_nothing_into_its_own_upload(tmp_path, data):
    upload = tmp_path / "runtime_resources/working_dir_files/_ray_pkg_0"
    upload.mkdir(parents=True)
    done = run("score", data / "coco-grey", "-o", "run", cwd=upload, status=1)
    assert "Give an absolute path" in done.stderr
    assert list(upload.iterdir()) == []


def test_athena_reads_the_scores_of_the_documented_study_of_the_documented_copy():
    jobs = dict(parsed(entrypoint(line)) for line in LINES)
    assert jobs["study"]["coco"] == jobs["fetch-coco"]["output"]
    prefix = stack()["Parameters"]["ScoresPrefix"]["Default"]
    assert f"s3://{BUCKET}/{prefix}" == f"{jobs['study']['output']}/{STAGES[0]}"
