"""What people type before they have read the manual."""

import re
import sys
from types import SimpleNamespace

import pytest
from PIL import Image
from skimage import data as samples

import vcray
from tests.support.commands import call, run
from vcray.cli import app
from vcray.datasets.abstract_scenes import AbstractScenes
from vcray.importance import model
from vcray.importance.clip_art import ranking


def test_help_lists_every_command_once_under_a_heading():
    shown = call("--help").stdout
    headings = re.findall(r"^\W+ (\w[\w ']*) ─", shown, re.MULTILINE)
    assert headings[:2] == ["Score images", "Use the results"]
    assert "Commands" not in headings
    assert sorted(re.findall(r"^│ ([a-z-]+) ", shown, re.MULTILINE)) == sorted(set(app) - {"-h"})


def test_help_shows_only_the_defaults_that_say_something():
    shown = " ".join(call("grid", "--help").stdout.replace("│", "").split())
    assert "[default: 0]" in shown
    assert not re.search(r"\[default: (False|None|\(\))", shown)


@pytest.mark.parametrize("captions", [[], ["another one"]])
def test_a_sentence_in_the_models_place_says_that_the_model_is_missing(captions):
    assert "The model is missing" in run("predict", "a sentence", *captions, status=2).stderr


def test_importance_ranks_a_photograph_and_says_what_a_folder_needs(tmp_path):
    Image.fromarray(samples.chelsea()).save(photo := tmp_path / "photo.JPG")
    assert call("importance", photo).stdout.splitlines()[1].endswith("cat")
    assert "--model builtin" in call("importance", tmp_path, status=2).stderr
    for given in (photo, tmp_path):
        with pytest.raises(vcray.VcrayError, match="--model builtin"):
            AbstractScenes(given)


def test_on_macos_the_trees_get_one_thread(monkeypatch):
    def estimate(scenes, threads):
        raise LookupError(threads)

    monkeypatch.setattr(model, "sys", SimpleNamespace(platform="darwin"))
    with pytest.raises(LookupError, match=r"^1$"):
        ranking.rank(None, SimpleNamespace(estimate=estimate))


def test_a_missing_openmp_is_named(tmp_path, monkeypatch):
    (tmp_path / "lightgbm.py").write_text("raise OSError('Library not loaded: libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    with pytest.raises(vcray.VcrayError, match="brew install libomp"):
        model._lightgbm()
