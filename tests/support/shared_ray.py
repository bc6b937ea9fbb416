"""One Ray for many tests, since starting it takes longer than most of them."""

import gc
import os
from types import SimpleNamespace
from unittest import mock

import pytest

from tests.pipelines.runs import Watch
from tests.support.s3 import find_weed
from vcray.pipelines.session import one_session


@pytest.fixture(scope="session")
def shared_ray(request, tmp_path_factory):
    """A private Ray of two CPUs, which vcray uses for every later call in this process.

    A subprocess joins it with `env=shared_ray.env`, and takes it for a cluster. The workers reach
    the S3 server directly, and see nothing that a test patches. `watch` counts their decodings.
    """
    import ray

    from vcray.pipelines.runtime import ray_session

    uses_s3 = any("s3_server" in test.fixturenames for test in request.session.items)
    s3 = request.getfixturevalue("s3_server").environment if uses_s3 and find_weed() else {}
    # A forked child that collected Ray's garbage would close this process's connections to Ray,
    # and every later task would wait for ever. Hugging Face's `num_proc` forks.
    os.register_at_fork(after_in_child=gc.freeze)
    watch = Watch(tmp_path_factory.mktemp("ray"))
    with one_session():
        # The environment is put back, so that a command's own Ray inherits nothing from this one.
        with mock.patch.dict(os.environ, s3 | watch.env), ray_session("local", workers=2):
            env = {name: value for name, value in os.environ.items() if name.startswith("RAY_")}
        env["RAY_ADDRESS"] = ray.get_runtime_context().gcs_address
        yield SimpleNamespace(env=env, watch=watch)
