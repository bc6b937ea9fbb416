import os
import time
import traceback
from itertools import cycle

import pytest

import vcray
from tests.support.commands import run
from tests.support.pictures import png, zipped
from tests.support.s3 import SECRET
from vcray.errors import StorageError
from vcray.storage import retries, s3

NOWHERE = os.environ["AWS_ENDPOINT_URL"]


@pytest.mark.parametrize("fault", ["hang up", "503", "half"])
def test_passing_errors_are_retried(bucket, relay, fault):
    relay.fault = cycle([fault, None, None]).__next__
    content = os.urandom(100_000)
    for number in range(3):
        s3.write(f"{bucket.uri}/run/{number}", content)
    assert [bucket.get(f"run/{number}") for number in range(3)] == [content] * 3
    files = list(s3.walk(bucket.uri))
    assert [s3.read(file) for file in files] == [content] * 3


def test_a_lasting_outage_stops_the_work_rather_than_failing_images(bucket, relay, monkeypatch):
    monkeypatch.setattr(retries, "PATIENCE_SECONDS", 1)
    image = bucket.put("a.png", png())
    relay.fault = lambda: "hang up" if relay.requests[-1][0] == "GET" else None
    with pytest.raises(StorageError, match="S3 did not answer"):
        vcray.score(image)


def test_an_image_costs_one_request(bucket, relay):
    for number in range(5):
        bucket.put(f"in/{number}.png", png(number))
    assert vcray.score(f"{bucket.uri}/in").summary.scored == 5
    assert [method for method, path in relay.requests if ".png" in path] == ["GET"] * 5


def test_a_zip_is_read_by_ranges_and_never_whole(bucket, relay):
    archive = zipped({"a.png": png(), "video.bin": os.urandom(30 << 20)})
    assert vcray.score(bucket.put("a.zip", archive)).summary.scored == 1
    assert relay.bytes_sent < len(archive) / 5


def test_an_object_that_has_gone_is_not_found(bucket):
    file = s3.stat(bucket.put("a.png", png()))
    s3.delete(file.location)
    with pytest.raises(FileNotFoundError):
        s3.read(file)


@pytest.mark.parametrize(
    ("change", "output", "message"),
    [
        ({}, "s3://no-such-bucket/run", "no bucket no-such-bucket"),
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, None, "credentials"),
        ({"AWS_SECRET_ACCESS_KEY": "wrong"}, None, "credentials"),
        ({"AWS_ACCESS_KEY_ID": "reader"}, None, "Cannot write"),
    ],
)
def test_trouble_with_a_bucket_is_found_before_the_work(bucket, tmp_path, change, output, message):
    (tmp_path / "a.png").write_bytes(png())
    env = {"HOME": str(tmp_path), **change}
    errors = run("score", tmp_path, "-o", output or f"{bucket.uri}/run", env=env, status=1).stderr
    assert message in errors
    assert len(errors.splitlines()) <= 2
    assert "Starting Ray" not in errors
    assert SECRET not in errors


def test_a_listing_of_several_pages_agrees_with_another_client(bucket):
    for number in range(1010):
        bucket.put(f"in/é &<+% {number}", b"." * (number % 3))
    files = list(s3.walk(f"{bucket.uri}/in"))
    assert [file.location for file in files] == [f"{bucket.uri}/{key}" for key in bucket.keys("in")]
    assert files[-1] == s3.stat(files[-1].location)


@pytest.mark.long
def test_an_outage_at_the_first_request_is_told_of_and_outlived(bucket, relay):
    image, until = bucket.put("a.png", png()), []

    def down_for_20_seconds():
        until.append(time.monotonic() + 20)
        return "hang up" if time.monotonic() < until[0] else None

    relay.fault = down_for_20_seconds
    done = run("score", image)
    assert "a.png" in done.stdout
    assert done.stderr.count("S3 does not answer") == 1


@pytest.mark.parametrize(
    ("path", "env"),
    [
        (f"s3://owner:{SECRET}@bucket/a.png", {}),
        (f"s3://owner:a/{SECRET}@bucket/a.png", {}),
        ("{}/a.png", {"AWS_SESSION_TOKEN": f"{SECRET}\n"}),
        ("{}/a.png", {"AWS_ACCESS_KEY_ID": f"{SECRET}\n"}),
        ("{}/a.png", {"AWS_ENDPOINT_URL": NOWHERE.replace("//", f"//owner:{SECRET}@")}),
        ("{}/a.png", {"AWS_ENDPOINT_URL": f"http://owner:{SECRET}@no host"}),
    ],
)
def test_a_credential_in_the_wrong_place_is_not_quoted(bucket, monkeypatch, path, env):
    monkeypatch.setattr(retries, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(retries, "FIRST_PATIENCE_SECONDS", 0)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(vcray.VcrayError) as raised:
        vcray.score(path.format(bucket.uri))
    assert SECRET not in "".join(traceback.format_exception(raised.value))
