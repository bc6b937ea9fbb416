"""Inputs on https://, gs:// and hf://, each from a server on this machine."""

import hashlib
import io
import os
import traceback
import uuid
from itertools import chain, cycle, repeat

import fsspec
import pyarrow.parquet as pq
import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

import vcray
from tests.support.commands import call, run
from tests.support.pictures import hugging_face, png, tarred, write_files, zipped
from tests.support.s3 import free_ports
from tests.support.web import REPOSITORY, WebServer, write_certificate
from vcray.datasets.images.listing import Listing
from vcray.datasets.images.reading import read_images
from vcray.errors import StorageError, UsageError, VcrayError
from vcray.storage import access, retries, stores
from vcray.storage.stores import find, locate, store_of
from vcray.system import extras

SECRET = "secret-of-the-web-server"
FILES = {
    "in/a b.png": png(0),
    "in/empty.png": b"",
    "in/deep/b.zip": zipped({"b.png": png(1), "c.png": png(2)}),
    "in/c.parquet": hugging_face({"d.png": png(3)}),
    "in/s-08.tar": tarred({"e.png": png(4), "e.txt": b"An e."}),
    "in/s-09.tar": tarred({"f.png": png(5)}),
    "in/s-10.tar": tarred({"g.png": png(6)}),
}
SHARDS = {"s-08.tar/e.png": png(4), "s-09.tar/f.png": png(5), "s-10.tar/g.png": png(6)}


def contents(*inputs):
    found = read_images(Listing(inputs))
    return {entry.image: data if isinstance(data, bytes) else str(data) for entry, data in found}


@pytest.fixture(autouse=True)
def fresh(monkeypatch):
    monkeypatch.setattr(access, "_of_files", {})
    monkeypatch.setattr(access, "_of_patterns", {})
    monkeypatch.setattr(retries, "PATIENCE_SECONDS", 1)
    monkeypatch.setattr(retries, "FIRST_PATIENCE_SECONDS", 0)
    stores._remote_store.cache_clear()


@pytest.fixture
def server():
    with WebServer(dict(FILES)) as server:
        yield server


@pytest.fixture
def hub(server, monkeypatch):
    """As the real one, it wants a token, and sends a client on with a signature."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)  # This one is local.
    with WebServer(server.files) as hub:
        hub.moved_to, hub.authorization, server.query = server, f"Bearer {SECRET}", f"sig={SECRET}"
        monkeypatch.setitem(fsspec.config.conf, "hf", {"endpoint": hub.url, "token": SECRET})
        yield hub


@pytest.fixture(scope="module")
def emulator():
    from gcp_storage_emulator.server import create_server

    (port,) = free_ports(1)
    with create_server("127.0.0.1", port, in_memory=True):
        yield f"http://127.0.0.1:{port}"


@pytest.fixture(params=["https", "gs", "hf"])
def place(request, server, monkeypatch, tmp_path):
    """The location of FILES, and a function that replaces one."""
    if request.param == "hf":
        request.getfixturevalue("hub")
        yield f"hf://{REPOSITORY}", server.files.__setitem__
    elif request.param == "https":
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(file := write_certificate(tmp_path / "c.pem")))
        with WebServer(server.files, file) as secure:
            yield secure.url, secure.files.__setitem__
    else:
        url, bucket = request.getfixturevalue("emulator"), uuid.uuid4().hex
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", url)
        monkeypatch.setitem(fsspec.config.conf, "gs", {"token": "anon"})
        requests.post(f"{url}/storage/v1/b", json={"name": bucket}).raise_for_status()

        def put(name, content):
            from google.cloud import storage

            storage.Client.create_anonymous_client().bucket(bucket).blob(name).upload_from_string(
                content
            )

        for name, content in FILES.items():
            put(name, content)
        yield f"gs://{bucket}", put


def test_every_kind_of_input_reads_as_from_disk(place, tmp_path):
    root, local = place[0], write_files(tmp_path, FILES)
    assert contents(*(f"{root}/{n}" for n in FILES)) == contents(*(local / n for n in FILES))
    assert contents(f"{root}/in/s-{{08..10}}.tar") == SHARDS
    with pytest.raises(VcrayError, match=r"Nothing is at .*/in/s-11\.tar"):
        contents(f"{root}/in/s-{{08..11}}.tar")
    with pytest.raises(VcrayError, match="Nothing is at"):
        contents(f"{root}/in/absent.png")
    for pattern in "in", "in/*.tar", "in/**/*.zip":
        if root.startswith("https"):
            with pytest.raises(VcrayError, match=r"cannot list .* give a pattern"):
                contents(f"{root}/{pattern}")
        else:
            assert contents(f"{root}/{pattern}") == contents(local / pattern)


@pytest.mark.long
def test_a_run_on_ray_goes_on_and_gives_a_report_and_a_data_set(place, tmp_path):
    root, put = place
    env = {"HF_TOKEN": SECRET, "HF_HUB_OFFLINE": "0", "HF_HOME": str(tmp_path / "hub")}
    env["HF_ENDPOINT"] = fsspec.config.conf.get("hf", {}).get("endpoint", root)
    inputs = [f"{root}/in/{name}" for name in ("s-{08..10}.tar", "c.parquet", "a b.png")]
    scores, kept = tmp_path / "run", tmp_path / "kept"

    def command(*words):
        done = run(*words, env=env)
        assert SECRET not in done.stdout + done.stderr
        return done.stdout + done.stderr

    command("score", *inputs, "-o", scores, "--only=luminance", "--address=local")
    put("in/s-09.tar", tarred({"f.png": png(7)}))
    command("score", *inputs, "-o", scores, "--only=luminance")
    images = SHARDS | {"s-09.tar/f.png": png(7), "d.png": png(3), "a b.png": png(0)}
    assert {row["image"]: row["digest"] for row in pq.read_table(scores).to_pylist()} == {
        name: hashlib.sha256(content).hexdigest() for name, content in images.items()
    }
    command("report", scores, "-o", tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text().count("data:image/") >= len(images)
    command("select", scores, "-o", tmp_path / "copies")
    assert sorted(contents(tmp_path / "copies").values()) == sorted(images.values())
    assert (tmp_path / "copies/s-08.tar/e.txt").read_bytes() == b"An e."
    command("select", scores, "-o", kept, "--keep-format", "--address=local")
    images["c.parquet/d.png"] = images.pop("d.png")
    assert contents(kept) == images


def test_an_archive_that_is_replaced_gives_no_other_images_bytes(place):
    root, put = place
    (entry,) = Listing([f"{root}/in/s-09.tar"])
    put("in/s-09.tar", FILES["in/s-09.tar"].replace(png(5), png(5)[::-1]))
    assert str(next(read_images([entry]))[1]).startswith("changed")
    assert next(iter(Listing([f"{root}/in/s-09.tar"]))).version != entry.version


def test_captions_and_scores_are_read_from_there_too(place, tmp_path):
    root, put = place
    names = [f"{n}.jpg" for n in range(30)]
    put("s.csv", "\n".join(["image,distinct_regions", *(f"{n},{n[:-4]}" for n in names)]).encode())
    put(
        "c.json",
        str([{"image_id": n, "caption": "A"} for n in range(30)]).replace("'", '"').encode(),
    )
    put("c.txt", "".join(f"{name}#0\tA {name}\n" for name in names).encode())
    table = vcray.split(f"{root}/s.csv", f"{root}/c.txt", tmp_path / "dataset").table
    assert sorted(table["distinct_regions"].to_pylist()) == list(range(30))
    with pytest.raises(VcrayError, match="No image of"):
        vcray.split(f"{root}/s.csv", f"{root}/c.json", tmp_path / "other")


def test_an_output_there_is_refused_before_any_request(server, tmp_path):
    photos = write_files(tmp_path, {"a.png": png()})
    for option, name in ("-o", "run"), ("--show", "a.png"):
        assert (
            "only reads" in call("score", photos, option, f"{server.url}/{name}", status=2).stderr
        )
    assert not server.authorizations


@pytest.mark.parametrize("fault", ["hang up", "half", 503, 429])
@pytest.mark.parametrize("through", ["web", "hub"])
def test_passing_errors_are_outlived(request, server, through, fault):
    root = (
        server.url if through == "web" else request.getfixturevalue("hub") and f"hf://{REPOSITORY}"
    )
    server.fault = (faults := chain([fault, None, fault], repeat(None))).__next__
    assert contents(f"{root}/in/s-08.tar") == {"e.png": png(4)}
    assert next(faults) is None


def test_a_download_goes_on_from_where_it_broke(server):
    server.files["big"] = content = os.urandom(1 << 20)
    file = find(f"{server.url}/big")
    server.fault = chain(["half"] * 12, repeat(None)).__next__
    assert store_of(file.location).read(file) == content
    assert server.bytes_sent == len(content) + 1


def test_a_zip_is_read_by_ranges_after_a_redirect_that_gets_no_password(server):
    server.files["a.zip"] = zipped({"a.png": png(), "video.bin": os.urandom(30 << 20)})
    with WebServer() as first:
        first.moved_to = server
        first.require_password("me", SECRET)
        assert contents(first.url.replace("//", f"//me:{SECRET}@") + "/a.zip") == {"a.png": png()}
    assert server.bytes_sent < 10 << 20
    assert server.authorizations == {None}


@pytest.mark.parametrize("has_lengths", [True, False])
def test_a_server_without_ranges_is_read_too(server, tmp_path, has_lengths):
    server.has_ranges, server.has_lengths = False, has_lengths
    local = write_files(tmp_path, FILES)
    assert contents(*(f"{server.url}/{n}" for n in FILES)) == contents(*(local / n for n in FILES))


def test_any_reads_and_seeks_agree_with_a_file_in_memory(server):
    server.files["big"] = content = os.urandom(400_000)
    file, places = find(f"{server.url}/big"), st.integers(0, 450_000)

    @given(st.booleans(), st.lists(st.tuples(places, places), max_size=4))
    def check(has_ranges, reads):
        server.has_ranges = has_ranges
        with store_of(file.location).open_file(file, streaming=False) as remote:
            for start, length in reads:
                (local := io.BytesIO(content)).seek(remote.seek(start))
                assert remote.read(length) == local.read(length)

    check()


@pytest.mark.parametrize("fault", ["hang up", 500, 403, 400])
def test_a_failure_is_named_without_the_credentials(server, fault):
    server.fault = cycle([fault]).__next__
    with pytest.raises(VcrayError, match=r"did not answer|answered 40") as raised:
        vcray.score(server.url.replace("//", f"//me:{SECRET}@") + f"/in/s-08.tar?sig={SECRET}")
    assert SECRET not in "".join(traceback.format_exception(raised.value))
    assert isinstance(raised.value, StorageError) == (fault in {"hang up", 500})


def test_an_untrusted_certificate_is_refused(tmp_path):
    with WebServer(FILES, write_certificate(tmp_path / "c.pem")) as server:
        with pytest.raises(StorageError, match=r"(?s)not trusted.*REQUESTS_CA_BUNDLE") as raised:
            contents(f"{server.url}/in/s-08.tar?sig={SECRET}")
        assert SECRET not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(
    "path",
    [
        f"gs://me:{SECRET}@bucket/a.png",
        f"az://container/a.png?sv=1&sig={SECRET}",
        f"hf://me:{SECRET}@datasets/a/b",
        f"https://me:{SECRET}/x@127.0.0.1/a.png",
        f"nowhere://me:{SECRET}@host/a.png",
    ],
)
def test_a_credential_in_the_wrong_place_is_refused_and_not_quoted(path):
    with pytest.raises(UsageError) as raised:
        locate(path)
    assert SECRET not in "".join(traceback.format_exception(raised.value))


def test_a_new_signature_is_the_same_file_but_another_query_is_not_taken_for_it():
    url = "https://127.0.0.1/a.tar"
    assert locate(f"{url}?n=1&X-Amz-Date=1&sig=a") == locate(f"{url}?n=1&X-Amz-Date=2&sig=b") == url
    assert access.with_access(url).endswith("sig=b")
    with pytest.raises(UsageError, match="cannot tell them apart"):
        locate(f"{url}?n=2&sig=c")


def test_workers_get_the_credentials_and_nothing_stored_has_them(shared_ray, server, tmp_path):
    import ray

    server.require_password("me", SECRET)
    server.query = f"token={SECRET}"
    pattern = server.url.replace("//", f"//me:{SECRET}@") + f"/in/s-{{08..10}}.tar?token={SECRET}"
    done = call("score", pattern, "-o", scores := tmp_path / "run", "--only", "edge_density")
    rows = pq.read_table(scores).to_pylist()
    assert {row["image"]: row["error"] for row in rows} == dict.fromkeys(SHARDS)
    assert rows[0]["source"] == f"{server.url}/in/s-08.tar!/e.png"
    logs = f"{ray._private.worker.global_worker.node.get_logs_dir_path()}/**"
    files = fsspec.open_files([f"{scores}/**", logs])
    stored = [file.fs.cat_file(file.path) for file in files if file.fs.isfile(file.path)]
    assert len(stored) > 10
    assert SECRET.encode() not in b"".join(
        [*stored, (done.stdout + done.stderr + str(rows)).encode()]
    )


def test_the_hub_is_asked_for_a_token_that_goes_nowhere_else(hub, server, monkeypatch):
    assert contents(f"hf://{REPOSITORY}/in/a b.png") == {"a b.png": png()}
    assert server.authorizations == {None}
    monkeypatch.setitem(fsspec.config.conf, "hf", {"endpoint": hub.url, "token": False})
    with pytest.raises(VcrayError, match="HF_TOKEN"):
        contents(f"hf://{REPOSITORY}/in")


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("gs://bucket/a", r"needs gcsfs.*\[gcs\]"),
        ("az://container/a", r"needs adlfs.*\[azure\]"),
        ("hf://datasets/a/b", r"needs huggingface_hub.*\[hf\]"),
        ("oci://bucket/a", "Install ocifs"),
    ],
)
def test_a_missing_package_is_named(monkeypatch, path, message):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(VcrayError, match=message):
        vcray.score(path)


def test_braces_on_disk_go_with_globs_and_yield_to_a_name_that_exists(tmp_path):
    write_files(tmp_path, {"a/1.png": png(1), "b/2.png": png(2), "{a,b}.png": png(3)})
    assert contents(tmp_path / "{a,b,a}/*.png") == {"a/1.png": png(1), "b/2.png": png(2)}
    assert contents(tmp_path / "{a,b}.png") == {"{a,b}.png": png(3)}
    with pytest.raises(UsageError, match="more than 1,000,000 names"):
        contents(tmp_path / "{0..1000}-{0..1000}.tar")
    with pytest.raises(UsageError, match="not in pairs"):
        contents(tmp_path / "{{0..9}.tar")
