"""S3 says no, or not so fast."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, repeat

import pytest

import vcray
from tests.support.pictures import png, zipped
from tests.support.s3 import SECRET
from vcray.errors import StorageError
from vcray.storage import retries, s3, s3_client
from vcray.storage.file import File


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(s3_client._service, "delay", 0)
    monkeypatch.setattr(retries, "PATIENCE_SECONDS", 1)
    monkeypatch.setattr(retries, "FIRST_PATIENCE_SECONDS", 1)


def test_a_public_bucket_that_refuses_a_role_is_read_unsigned(bucket, relay):
    statement = {
        "Effect": "Allow",
        "Principal": "*",
        "Action": ["s3:GetObject", "s3:ListBucket"],
        "Resource": [f"arn:aws:s3:::{bucket.name}{keys}" for keys in ("", "/*")],
    }
    policy = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    bucket.client.put_bucket_policy(Bucket=bucket.name, Policy=policy)
    bucket.put("in/a.png", png())
    bucket.put("in/b.zip", zipped({"b.png": png(1)}))
    relay.denies_signed = True
    assert vcray.score(f"{bucket.uri}/in").summary.scored == 2
    assert relay.denied <= 2  # After that it is known to be public.
    assert s3.stat(f"{bucket.uri}/absent") is None
    with pytest.raises(StorageError, match="denied access"):
        s3.write(f"{bucket.uri}/new", b"")


def test_a_private_bucket_that_refuses_a_role_says_so(bucket, relay):
    location, relay.denies_signed = bucket.put("a.png", png()), True
    with pytest.raises(PermissionError, match="denied access"):
        s3.read(File(location))


@pytest.mark.parametrize("at_first", [None, "wrong"])
def test_credentials_that_come_later_are_used(bucket, tmp_path, monkeypatch, at_first):
    def log_in(secret):
        file.write_text(f"[default]\naws_access_key_id=owner\naws_secret_access_key={secret}\n")

    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(file := tmp_path / "credentials"))
    if at_first:
        log_in(at_first)
    with pytest.raises(StorageError, match="credentials"):
        s3.write(f"{bucket.uri}/a", b"a")
    log_in(SECRET)
    s3.write(f"{bucket.uri}/a", b"a")
    assert bucket.get("a") == b"a"


def test_botocore_can_sign_for_the_profiles_of_aws_login():
    from botocore.compat import HAS_CRT

    assert HAS_CRT


def test_slow_down_is_no_outage_while_other_requests_succeed(bucket, relay):
    busy, other = File(bucket.put("busy", b"1")), File(bucket.put("other", b"2"))
    s3.read(other)
    relay.throttled, delays = "/busy", []
    relay.fault = lambda: delays.append(s3_client._service.delay)
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(s3.read, busy)
        while relay.requests.count(("GET", f"/{bucket.name}/busy")) < 6 and not reading.done():
            s3.read(other)
        relay.throttled = None
        assert reading.result() == b"1"
    assert max(delays) > 0


def test_slow_down_ends_the_work_if_nothing_succeeds(bucket, relay):
    relay.fault = lambda: "503"
    with pytest.raises(StorageError, match="SlowDown"):
        s3.read(File(f"{bucket.uri}/a"))


def test_an_upload_that_outlasts_the_patience_is_tried_again(bucket, relay):
    def slow_failures():
        for _ in range(2):
            time.sleep(1.1)
            yield "hang up"

    relay.fault = chain(slow_failures(), repeat(None)).__next__
    s3.write(f"{bucket.uri}/model", b"weights")
    assert bucket.get("model") == b"weights"
