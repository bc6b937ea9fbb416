"""The importance study: labelling beside NLTK, the whole command, and ten times the scenes."""

import argparse
import filecmp
import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from nltk.corpus import wordnet

from tests.support.commands import VCRAY
from tests.support.importance import mention_by_nltk, write_scenes
from vcray.datasets.abstract_scenes import AbstractScenes
from vcray.importance.occurrence import soft_occurrence

PEER_SCENES = 100


def labelling(source: Path) -> None:
    data = AbstractScenes(source)
    scenes, sentences = data.scenes, data.sentences
    wordnet.ensure_loaded()
    started = time.perf_counter()
    ours = soft_occurrence(scenes, sentences, ["paper"])["paper"]
    our_rate = len(ours) / (time.perf_counter() - started)

    # The peer would take minutes over all the scenes. It goes second, so its senses are loaded.
    picked = np.random.default_rng(0).permutation(len(scenes.sizes))[:PEER_SCENES]
    texts = {s: [sentences.text[n] for n in np.flatnonzero(sentences.scene == s)] for s in picked}
    rows = scenes.objects_of(picked)
    started = time.perf_counter()
    theirs = [
        np.mean([mention_by_nltk(scenes.kind[row], text) for text in texts[scenes.scene[row]]])
        for row in rows
    ]
    their_rate = len(rows) / (time.perf_counter() - started)
    np.testing.assert_allclose(ours[rows], theirs, atol=1e-9)
    print(
        f"labelling: {our_rate:,.0f} objects a second; NLTK for each pair of words, "
        f"{their_rate:,.0f}; {our_rate / their_rate:,.0f} times as fast, with the same values"
    )


def timed(title: str, *arguments: object, quiet: bool = True) -> float:
    """Memory is the greatest sum of the proportional set sizes of the command and all of Ray."""
    started, peak = time.perf_counter(), 0
    stdout = subprocess.DEVNULL if quiet else None
    command = psutil.Popen([*VCRAY, "importance", *arguments], stdout=stdout)
    while command.poll() is None:
        with suppress(psutil.Error):
            family = [command, *command.children(recursive=True)]
            peak = max(peak, sum(process.memory_full_info().pss for process in family))
        time.sleep(0.25)
    seconds = time.perf_counter() - started
    if command.returncode:
        raise SystemExit(command.returncode)
    print(f"{title}: {seconds:.1f} s, {peak / 1e6:,.0f} MB", flush=True)
    return seconds


def study(source: Path, output: Path) -> float:
    return timed(f"{len(AbstractScenes(source).scenes.sizes):,} scenes", source, "-o", output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    known, parts = os.environ.get("VCRAY_TEST_DATA"), ["labelling", "again", "tenfold"]
    parser.add_argument("--data", default=known, required=not known)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    source = Path(options.data, "abstract-scenes")
    if "labelling" in options.only:
        labelling(source)
    if options.only == ["labelling"]:
        return
    with tempfile.TemporaryDirectory() as folder:
        first, second, many = (Path(folder, name) for name in ("first", "second", "many"))
        seconds = study(source, first)
        if "again" in options.only:
            study(source, second)
            names = sorted(path.name for path in first.iterdir() if path.name != "_run.json")
            same, _, _ = filecmp.cmpfiles(first, second, names, shallow=False)
            print(f"{len(same)} of the {len(names)} files are the same, byte for byte")
        if "tenfold" in options.only:
            write_scenes(many, source, copies=10)
            print(f"{study(many, Path(folder, 'tenfold')) / seconds:.1f} times the time")


if __name__ == "__main__":
    main()
