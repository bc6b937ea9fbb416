"""Each page's examples, run from top to bottom in a folder and a bucket of their own.

They share this process and one Ray, as starting both for each line would take most of the time.
"""

import io
import re
from contextlib import chdir, redirect_stdout
from functools import cache

import pytest

import vcray
from tests.manual.names import ENCODERS, copy, write_inputs
from tests.support import manual
from tests.support.commands import run
from tests.support.s3 import Bucket
from vcray.cli import app
from vcray.pipelines.session import one_session

MADE_BY = {"run": "docs/scoring.md"}
"""A page that reads one of these without making it gets that page's."""


def runnable(page):
    return [example for example in manual.examples(page) if manual.is_run(example)]


def needed(code, prefix):
    """The first parts of the paths with this prefix, less those that the code writes."""
    name = rf"{prefix}(\w[\w.-]*)"
    return set(re.findall(rf"(?<!vcray)[\s\"']{name}", code)) - set(re.findall(f"-o {name}", code))


def run_line(words):
    """What it prints. Only the vcray of another environment gets a process."""
    if words[0] != "vcray":
        if not (program := manual.ROOT / words[0]).exists():
            pytest.skip(f"{words[0]} is not installed: run `make reference`")
        return run(*words[1:], command=[program]).stdout
    with redirect_stdout(io.StringIO()) as printed:
        app(words[1:], exit_on_error=False)
    return printed.getvalue()


def run_example(example, variables, scope):
    if example.language == "python":
        exec(example.code, scope)
    elif words := manual.shell_words(example.code, variables):
        printed = run_line(words)
        assert example.prints in {None, printed}


def upload(source, bucket):
    if source.is_dir():
        bucket.put_folder(source.name, source)
    else:
        bucket.put(source.name, source.read_bytes())


@pytest.fixture(scope="module")
def follow(data, s3_server, tmp_path_factory):
    """Runs a page's examples, once, and gives their folder."""
    inputs = write_inputs(tmp_path_factory.mktemp("inputs"), data)

    def sources(names, folder):
        for name in sorted(names):
            if (folder / name).exists():
                yield folder / name
            elif name in MADE_BY:
                yield follow(MADE_BY[name]) / name
            elif (inputs / name).exists():
                yield inputs / name

    @cache
    def follow(page):
        folder = tmp_path_factory.mktemp("page")
        bucket = Bucket(s3_server.client, f"manual-{folder.name}")
        code = "\n".join(re.sub(r"# .*", "", example.code) for example in runnable(page))
        for source in sources(needed(code, ""), folder):
            copy(source, folder / source.name)
        for name in ENCODERS:
            copy(inputs / name, folder / name)
        variables, scope = {"VCRAY_TEST_DATA": data}, {"vcray": vcray}
        for example in runnable(page):
            print(f"{page}: {example.code}")
            code = example.code.replace("s3://bucket", bucket.uri).replace("$BUCKET", bucket.name)
            code = code.replace(" --address auto", "")  # The shared Ray stands in for the cluster.
            for source in sources(needed(code, f"{bucket.uri}/"), folder):
                upload(source, bucket)
            with chdir(folder):
                run_example(example._replace(code=code), variables, scope)
        return folder

    with pytest.MonkeyPatch.context() as patch, one_session():
        for name, value in (s3_server.environment | {"OMP_NUM_THREADS": "1"}).items():
            patch.setenv(name, value)
        yield follow


@pytest.mark.long
@pytest.mark.parametrize("page", [page for page in manual.PAGES if runnable(page)])
def test_the_examples_run_and_write_what_they_name(follow, page):
    folder = follow(page)
    lines = [example.code for example in runnable(page) if "--dry-run" not in example.code]
    outputs = re.findall(r" (?:-o|--show) (?!s3:)(\S+)", "\n".join(lines))
    assert [name for name in outputs if not (folder / name).exists()] == []
