"""vcray inside a program that has threads, or a Ray, of its own."""

import sys
from pathlib import Path

import pytest

import vcray
from tests.pipelines.runs import expected_rows, pictures, stored_rows
from tests.support.cluster import needs_namespaces
from tests.support.commands import run
from tests.support.pictures import write_files

# Any Ray but the private one fails here, before it has started.
PROGRAM = """
import os, signal, sys, threading, time, warnings
import ray, vcray

def init(*arguments, start=ray.init, **options):
    if arguments != ("local",):
        print("Ray was started with its own defaults", flush=True)
        os._exit(1)
    return start(*arguments, **options)

def state():
    return signal.getsignal(signal.SIGTERM), {n for n in os.environ if n.startswith("RAY_")}

ray.init, before = init, state()
{work}
assert not ray.is_initialized()
assert before == state()
with warnings.catch_warnings(record=True) as heard:
    warnings.warn("mine")
assert heard
"""


def run_program(work, folder, prefix=(), **options):
    command = [*prefix, sys.executable, "-c"]
    return run(PROGRAM.replace("{work}", work), command=command, cwd=folder, **options)


@needs_namespaces
@pytest.mark.long
def test_two_threads_score_on_half_a_core_with_a_long_tmpdir_and_leave_no_trace(tmp_path):
    """These share a test because each start of Ray takes ten seconds."""
    images = write_files(tmp_path / "in", pictures(3))
    (tmpdir := tmp_path / ("long" * 20)).mkdir()
    limit = 'mount -t tmpfs x /sys/fs/cgroup && echo 50000 100000 >/sys/fs/cgroup/cpu.max && "$@"'
    work = """
def score():
    vcray.score("in", "other")
    print(os.environ["MINE"])

other = threading.Thread(target=score)
other.start()
while "RAY_TMPDIR" not in os.environ and other.is_alive():
    time.sleep(0.1)
os.environ["MINE"] = os.environ["RAY_TMPDIR"]
vcray.score("in", "main")
other.join()
"""
    in_container = ["unshare", "--mount", "sh", "-c", limit, "sh"]
    done = run_program(work, tmp_path, in_container, env={"TMPDIR": str(tmpdir)})
    assert stored_rows(tmp_path / "main") == stored_rows(tmp_path / "other")
    assert stored_rows(tmp_path / "main") == expected_rows(images)
    assert done.stderr.count("Waiting for another thread") == 1
    assert done.stdout.startswith("/tmp/vcray-")
    assert not Path(done.stdout.strip()).exists()


@pytest.mark.long
@pytest.mark.parametrize("blow", ["ctrl_c.start()", "raise OSError"])
def test_a_run_that_is_cut_short_leaves_nothing_that_starts_ray_again(tmp_path, blow):
    write_files(tmp_path / "in", pictures(3000))
    work = f"""
import contextlib, gc
from vcray.pipelines.score import rounds

ctrl_c = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))

def advance(*_):
    if ctrl_c.ident is None:
        {blow}

rounds.progress = lambda *_: contextlib.nullcontext(advance)
try:
    vcray.score("in", "run")
except (KeyboardInterrupt, OSError) as error:
    kept = error  # As a notebook does, and so all of its frames.
time.sleep(8)
del kept
gc.collect()
time.sleep(2)
"""
    assert run_program(work, tmp_path).stdout == ""


@pytest.mark.long
def test_tasks_that_hold_no_cpu_score_side_by_side(shared_ray, tmp_path):
    import ray

    images, outputs = write_files(tmp_path / "in", pictures(3)), [tmp_path / "a", tmp_path / "b"]
    task = ray.remote(num_cpus=0)(lambda output: vcray.score(images, output).summary.scored)
    assert ray.get([task.remote(output) for output in outputs], timeout=300) == [3, 3]
    assert stored_rows(outputs[0]) == stored_rows(outputs[1]) == expected_rows(images)


def test_a_task_that_holds_a_cpu_is_refused_before_anything_is_written(shared_ray, tmp_path):
    import ray

    images, output = write_files(tmp_path / "in", pictures(3)), tmp_path / "run"

    def attempts():
        messages = []
        for stage in (
            lambda: vcray.score(images, output),
            lambda: vcray.train(images, output),
            lambda: vcray.grid(images, output),
            lambda: vcray.predict(images, "a kite", output=output),
            lambda: vcray.study_importance(images, output),
            lambda: vcray.study(images, output),
        ):
            try:
                stage()
            except vcray.VcrayError as error:
                messages.append(str(error))
        return messages, vcray.score(images).summary.scored

    messages, scored_in_place = ray.get(ray.remote(attempts).remote(), timeout=300)
    assert ["give the caller num_cpus=0" in message for message in messages] == [True] * 6, messages
    assert not output.exists()
    assert scored_in_place == 3


@pytest.mark.long
def test_threads_share_the_ray_that_the_program_has_started(shared_ray, tmp_path):
    images = write_files(tmp_path / "in", pictures(3))
    script = """
import os, ray, vcray, warnings
from concurrent.futures import ThreadPoolExecutor
ray.init(os.environ["RAY_ADDRESS"])
with ThreadPoolExecutor() as pool:
    list(pool.map(lambda output: vcray.score("in", output), "ab"))
assert ray.is_initialized()
warnings.warn("mine")
"""
    done = run(script, command=[sys.executable, "-c"], cwd=tmp_path, env=shared_ray.env)
    assert stored_rows(tmp_path / "a") == stored_rows(tmp_path / "b") == expected_rows(images)
    assert ("Waiting" in done.stderr, "UserWarning: mine" in done.stderr) == (False, True)
