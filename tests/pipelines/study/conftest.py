import hashlib
import json
import uuid
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.relay import Relay
from tests.support.s3 import Bucket
from tests.support.study import as_published, documented_job, small_settings, tiny_encoder


@pytest.fixture(scope="session")
def coco(data):
    return data / "coco-mini"


@pytest.fixture(scope="session")
def encoder(coco, tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoder"), coco)


class Site:
    """A bucket with COCO's zips, an encoder and settings, which nodes reach through a relay."""

    def __init__(self, server, coco, encoder):
        self.bucket = Bucket(server.client, f"site-{uuid.uuid4().hex[:12]}")
        self.relay = Relay(server.port)
        self.direct = server.environment
        self.node_env = self.direct | {"AWS_ENDPOINT_URL": self.relay.url, "OMP_NUM_THREADS": "1"}
        for name, content in as_published(coco).items():
            self.bucket.put(f"coco/{name}", content)
        settings = small_settings(self.bucket.put_folder("encoder", encoder))
        self._settings = self.bucket.put("small.yaml", json.dumps(settings).encode())

    def close(self):
        self.relay.__exit__()
        self.bucket.remove()

    def job(self, command, output, *options):
        """The documented line, into another folder. A study gets the small settings."""
        words = documented_job(command, self.bucket.name)
        words[words.index("-o") + 1] = f"{self.bucket.uri}/{output}"
        return [word.replace("jobs/study.yaml", self._settings) for word in words] + [*options]

    def rows(self, prefix):
        """Of every Parquet file there, without vcray's help."""
        keys = [key for key in self.bucket.keys(prefix) if key.endswith(".parquet")]
        tables = [pq.read_table(pa.BufferReader(self.bucket.get(key))) for key in keys]
        return [row for table in tables for row in table.to_pylist()]

    def outcome(self, root):
        """All of a study that no fault may change."""
        assert json.loads(self.bucket.get(f"{root}/_run.json"))["finished"]
        keys = self.bucket.keys(f"{root}/")
        models = (f"models/{task}/model.safetensors" for task in ("regression", "classification"))
        return {
            "files": [key.removeprefix(root) for key in keys if "tfevents" not in key],
            **{name: self.rows(f"{root}/{name}") for name in ("scores", "dataset", "grid/results")},
            **{name: hashlib.sha256(self.bucket.get(f"{root}/{name}")).digest() for name in models},
        }


@pytest.fixture(scope="session")
def site(s3_server, coco, encoder):
    with closing(Site(s3_server, coco, encoder)) as site:
        yield site
