"""The mirror is a folder, since NLTK's downloader refuses servers on this machine."""

import hashlib
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import nltk
import pytest

from tests.support.commands import run
from vcray.errors import VcrayError
from vcray.system import nltk_data

REQUIRE = (
    sys.executable,
    "-c",
    "import vcray.system.nltk_data, nltk; vcray.system.nltk_data.require('corpora/tiny');"
    "print(nltk.data.load('corpora/tiny/words.txt'))",
)


@pytest.fixture
def env(tmp_path):
    mirror = tmp_path / "mirror"
    mirror.mkdir()
    with zipfile.ZipFile(mirror / "tiny.zip", "w") as archive:
        archive.writestr("tiny/", "")
        archive.writestr("tiny/words.txt", "hello")
    content = (mirror / "tiny.zip").read_bytes()
    (mirror / "index.xml").write_text(
        f'<nltk_data><packages><package id="tiny" subdir="corpora" unzip="0" unzipped_size="5" '
        f'url="{(mirror / "tiny.zip").as_uri()}" size="{len(content)}" '
        f'checksum="{hashlib.md5(content).hexdigest()}" '
        f'sha256_checksum="{hashlib.sha256(content).hexdigest()}"/></packages></nltk_data>'
    )
    return {
        "NLTK_DATA": f"{tmp_path / 'data'}:{mirror}",
        "NLTK_DOWNLOAD_URL": (mirror / "index.xml").as_uri(),
    }


def test_workers_that_start_together_fetch_once(env):
    with ThreadPoolExecutor() as pool:
        workers = list(pool.map(lambda _: run(command=REQUIRE, env=env), range(3)))
    assert [worker.stdout for worker in workers] == ["hello\n"] * 3
    assert sum("Fetching" in worker.stderr for worker in workers) == 1


def test_without_a_source_the_message_says_what_to_put_where(few_scenes, tmp_path):
    env = {"NLTK_DATA": str(tmp_path / "data"), "HOME": str(tmp_path)}
    done = run("importance", few_scenes, "-o", tmp_path / "run", env=env, status=1)
    assert "NLTK's wordnet is missing, and cannot be fetched" in done.stderr
    assert f"Put wordnet.zip from nltk.org/nltk_data in {tmp_path}/data/corpora" in done.stderr


@pytest.mark.parametrize("is_there", [False, True])
def test_a_umask_that_lets_the_group_write_is_no_obstacle(env, tmp_path, is_there):
    folder = tmp_path / "new/data"
    if is_there:
        folder.mkdir(parents=True)
        folder.chmod(0o775)
    env["NLTK_DATA"] = f"{folder}:{tmp_path / 'mirror'}"
    assert run(command=REQUIRE, env=env, umask=0o002).stdout == "hello\n"


def test_behind_a_proxy_the_message_names_the_setting_that_allows_it(tmp_path, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    monkeypatch.setattr(nltk_data, "getproxies", lambda: {"https": "a proxy"})
    monkeypatch.delenv("NLTK_ALLOW_PROXIED_URLOPEN", raising=False)
    with pytest.raises(VcrayError, match="set NLTK_ALLOW_PROXIED_URLOPEN=1"):
        nltk_data.require("corpora/tiny")
