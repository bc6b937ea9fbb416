import json
import os
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec

import pytest

from tests.fuzz.targets import TARGETS
from vcray.errors import VcrayError

pytestmark = pytest.mark.usefixtures("data")  # For NLTK's tagger and WordNet.


@pytest.mark.parametrize("name", TARGETS)
def test_the_fuzzer_starts_from_input_that_is_read(name, tmp_path):
    function, seeds = TARGETS[name]
    function(seeds[-1], tmp_path)


def with_one_value(whole, value):
    """Copies of some JSON, each with this value in another place."""
    yield value
    if isinstance(whole, dict):
        for key, part in whole.items():
            yield from (whole | {key: new} for new in with_one_value(part, value))
    elif isinstance(whole, list) and whole:
        yield from ([new, *whole[1:]] for new in with_one_value(whole[0], value))


@pytest.mark.parametrize(
    "name", ["coco", "records", "settings", "caption_files", "card", "saved_data_set", "metadata"]
)
def test_any_kind_of_value_anywhere_in_json_gives_a_result_or_a_message(name, tmp_path):
    """A fuzzer of bytes seldom changes a value's type and leaves the file whole."""
    function, seeds = TARGETS[name]
    for seed in (seed for seed in seeds if seed.startswith(b"{") and b"}\n{" not in seed):
        for value in None, True, -1, 10**400, float("nan"), "", "\ud83d", [[]], {"cls": {}}:
            for changed in with_one_value(json.loads(seed), value):
                with suppress(VcrayError):
                    function(json.dumps(changed).encode(), tmp_path)


@pytest.mark.parametrize("name", ["coco", "records"])
def test_json_that_is_nested_without_end_is_refused(name, tmp_path):
    with pytest.raises(VcrayError):
        TARGETS[name][0](b"[" * 100_000, tmp_path)


@pytest.mark.long
@pytest.mark.skipif(not find_spec("atheris"), reason="atheris is not installed")
@pytest.mark.parametrize("name", TARGETS)
def test_any_input_gives_a_result_or_a_message(name, tmp_path, pytestconfig):
    seconds = os.environ.get("VCRAY_FUZZ_SECONDS", "120")
    command = [sys.executable, "-m", "tests.fuzz.engine", name, seconds, tmp_path]
    done = subprocess.run(command, cwd=pytestconfig.rootpath)
    assert (done.returncode, list(tmp_path.glob("finding-*"))) == (0, [])
