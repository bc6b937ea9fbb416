"""A real S3 server on 127.0.0.1, and a client that is independent of vcray's."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

SECRET = "secret-of-the-test-server"
# Each user's access key, and what it may do.
USERS = {"owner": ["Admin", "Read", "Write", "List"], "reader": ["Read", "List"]}


def find_weed():
    tools = Path(__file__).parents[2] / ".tools" / "bin"
    return shutil.which("weed", path=tools) or shutil.which("weed")


def free_ports(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


class S3Server:
    def __init__(self, folder):
        self.folder = Path(folder)
        services = ("master", "volume", "filer", "s3")
        names = [f"{service}.{kind}" for service in services for kind in ("port", "port.grpc")]
        self.ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.port = self.ports["s3.port"]
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "owner",
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.client = boto3.client(
            "s3",
            endpoint_url=self.environment["AWS_ENDPOINT_URL"],
            aws_access_key_id="owner",
            aws_secret_access_key=SECRET,
            region_name="us-east-1",
            config=Config(retries={"mode": "standard", "total_max_attempts": 6}),
        )

    def __enter__(self):
        identities = [
            {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET}], "actions": may}
            for key, may in USERS.items()
        ]
        (self.folder / "users.json").write_text(json.dumps({"identities": identities}))
        options = {
            "dir": self.folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "s3": "true",
            "s3.config": self.folder / "users.json",
            "s3.port.iceberg": 0,
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 200,
            **self.ports,
        }
        with open(self.folder / "log", "ab") as log:
            command = [find_weed(), "server", *(f"-{k}={v}" for k, v in options.items())]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder)
        deadline = time.monotonic() + 90
        while time.monotonic() < deadline and self.process.poll() is None:
            try:
                Bucket(self.client, f"ready-{time.time_ns()}").put("ready", b"." * 4096)
            except BotoCoreError, ClientError:
                time.sleep(0.2)
            else:
                return self
        self.__exit__()
        raise RuntimeError((self.folder / "log").read_text()[-2000:])

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


class Bucket:
    def __init__(self, client, name):
        self.client, self.name, self.uri = client, name, f"s3://{name}"
        client.create_bucket(Bucket=name)

    def put(self, key, content):
        self.client.put_object(Bucket=self.name, Key=key, Body=content)
        return f"{self.uri}/{key}"

    def put_folder(self, prefix, folder):
        for path in Path(folder).rglob("*"):
            if path.is_file():
                self.put(f"{prefix}/{path.relative_to(folder)}", path.read_bytes())
        return f"{self.uri}/{prefix}"

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def keys(self, prefix=""):
        pages = self.client.get_paginator("list_objects_v2").paginate(
            Bucket=self.name, Prefix=prefix
        )
        keys = [item["Key"] for page in pages for item in page.get("Contents", [])]
        return [key for key in keys if not key.endswith("/")]

    def uploads(self):
        """The multipart uploads that are under way."""
        found = self.client.list_multipart_uploads(Bucket=self.name).get("Uploads", [])
        return [{"Bucket": self.name, "Key": u["Key"], "UploadId": u["UploadId"]} for u in found]

    def unfinished_bytes(self):
        pages = [self.client.list_parts(**upload) for upload in self.uploads()]
        return sum(part["Size"] for page in pages for part in page.get("Parts", []))

    def remove(self):
        for key in self.keys():
            self.client.delete_object(Bucket=self.name, Key=key)
        self.client.delete_bucket(Bucket=self.name)
