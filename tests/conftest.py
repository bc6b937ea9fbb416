import os
import signal
import socket
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.relay import Relay
from tests.support.s3 import Bucket, S3Server, find_weed

settings.register_profile("vcray", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("vcray")

# No test may reach a real cluster, account or metadata service.
for name in [name for name in os.environ if name.startswith("AWS_") or name == "RAY_ADDRESS"]:
    del os.environ[name]
_refusing = socket.socket()  # A port of the tests' own, on which nothing listens.
_refusing.bind(("127.0.0.1", 0))
_NOWHERE = f"http://127.0.0.1:{_refusing.getsockname()[1]}"
os.environ.update(AWS_EC2_METADATA_DISABLED="true", AWS_ENDPOINT_URL=_NOWHERE)
os.environ.update(NO_GCE_CHECK="true", STORAGE_EMULATOR_HOST=_NOWHERE, FSSPEC_GS_TOKEN="anon")
os.environ["GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT"] = "false"  # That needs gRPC, which no emulator has.
# Nor may it download NLTK's data, which lies among the real data.
os.environ["NLTK_DOWNLOAD_URL"] = "file:///no-mirror/index.xml"
if os.environ.get("VCRAY_TEST_DATA"):
    os.environ["NLTK_DATA"] = str(Path(os.environ["VCRAY_TEST_DATA"], "nltk_data").resolve())

# A background job ignores Ctrl-C, and the commands that it starts would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

pytest_plugins = [
    "tests.support.grid_fixtures",
    "tests.support.importance_fixtures",
    "tests.support.shared_ray",
]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """With VCRAY_TEST_NO_SKIPS, as in CI, only a test that needs a GPU may skip."""
    report = yield
    if report.skipped and os.environ.get("VCRAY_TEST_NO_SKIPS") and "gpu" not in item.keywords:
        report.outcome, report.longrepr = "failed", f"may not skip: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    """The folder of real data that docs/development.md describes."""
    if not os.environ.get("VCRAY_TEST_DATA"):
        pytest.skip("VCRAY_TEST_DATA does not name the folder of real data")
    return Path(os.environ["VCRAY_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    if not find_weed():
        pytest.skip("SeaweedFS is not installed: run `make s3-server`")
    with S3Server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def bucket(s3_server, monkeypatch):
    """A new bucket, which this process and its children are set up to reach."""
    for name, value in s3_server.environment.items():
        monkeypatch.setenv(name, value)
    bucket = Bucket(s3_server.client, f"test-{uuid.uuid4().hex[:12]}")
    yield bucket
    bucket.remove()


@pytest.fixture
def relay(s3_server, bucket, monkeypatch):
    """Puts a relay that can fail between vcray and the bucket."""
    with Relay(s3_server.port) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL", relay.url)
        yield relay
