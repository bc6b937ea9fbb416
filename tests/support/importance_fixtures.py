"""Fixtures that the importance tests of several packages share."""

import shutil

import pytest

from tests.support.commands import call
from tests.support.importance import write_scenes

MARKUP = '<script>document.title = "ran"</script> <img src=x> {{ 7 * 7 }}'


@pytest.fixture(scope="session")
def abstract_scenes(data):
    """The real data set. WordNet lies beside it, so tests that need WordNet ask for this too."""
    return data / "abstract-scenes"


@pytest.fixture(scope="session")
def few_scenes(abstract_scenes, tmp_path_factory):
    """300 real scenes, each with markup in a sentence; then an empty one and an undescribed one."""
    folder = write_scenes(tmp_path_factory.mktemp("few") / "scenes", abstract_scenes, 300)
    shutil.copytree(abstract_scenes / "Pngs", folder / "Pngs", copy_function=shutil.copyfile)
    (folder / "SimpleSentences/more.txt").write_text(
        "".join(f"{scene}\t0\t{MARKUP}\r\n\r\n" for scene in range(300))
    )
    layouts = (folder / "Scenes_some.txt").read_text().replace("300", "302", 1)
    (folder / "Scenes_some.txt").write_text(f"{layouts}30\t0\n31\t1\na_2s.png\t4\t2\t9\t9\t0\t0\n")
    return folder


@pytest.fixture(scope="session")
def small_study(shared_ray, few_scenes):
    """A finished run on those scenes. Copy it before changing it."""
    call("importance", few_scenes, "-o", few_scenes.with_name("run"))
    return few_scenes.with_name("run")
