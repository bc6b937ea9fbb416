"""Planning by sections and shards, with sizes so small that a few images make many of each."""

import io
import os
import random
import shutil
import tarfile
from collections import Counter
from itertools import count

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vcray
from tests.pipelines.runs import expected_rows, pictures, record, stored_rows, without_ray
from tests.support.pictures import hugging_face, png, tarred, write_files, zipped
from vcray.pipelines import scoring
from vcray.pipelines.score import comparison, entries, shards, worker
from vcray.storage import blocks, local, score_files, score_folder
from vcray.storage.blocks import Block
from vcray.storage.file import File

QUICK = {"only": "luminance"}
PACKS = {".zip": zipped, ".tar": tarred, ".tgz": lambda files: tarred(files, "w:gz")}
PACKS[".parquet"] = hugging_face


@pytest.fixture(autouse=True)
def decoded(monkeypatch):
    """The bytes of each image that is decoded."""
    for module, name, value in [
        (blocks, "SECTION_WEIGHT", 7),
        (entries, "_ROWS_AT_ONCE", 5),
        (comparison, "_ROWS_A_BLOCK", 4),
        (score_files, "_ROWS_PER_GROUP", 3),
        (score_folder, "_BYTES_IN_MEMORY", 0),
        (worker, "_SECONDS_BETWEEN_PARTS", 0),
    ]:
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(os, "fsync", lambda _: None)
    seen, decode = [], scoring.decode
    monkeypatch.setattr(scoring, "decode", lambda data, how: seen.append(data) or decode(data, how))
    return seen


@pytest.fixture
def opened(monkeypatch):
    """How often each archive is opened."""
    counts, open_file = Counter(), local.open_file

    def counting(file, **options):
        counts[file.name] += 1
        return open_file(file, **options)

    monkeypatch.setattr(local, "open_file", counting)
    return counts


def in_order(rows):
    return sorted(rows, key=lambda row: row["source"])


@given(st.lists(st.tuples(st.integers(1, 700), st.integers(0, 90)), max_size=4), st.integers(1, 64))
def test_every_image_is_in_exactly_one_shard(sizes, workers):
    stretches = [
        shards.Rows(Block(File(str(number)), size, "", ()), 0, size, fewest)
        for number, (size, fewest) in enumerate(sizes)
    ]
    cut = [piece for shard in shards.cut_for(stretches, workers) for piece in shard.split(16)]
    places = [(shard.block, at) for shard in cut for at in range(shard.start, shard.stop)]
    assert places == [(rows.block, at) for rows in stretches for at in range(rows.stop)]


def test_shards_shrink_towards_the_end_and_a_stream_has_few():
    whole = shards.Rows(Block(File(""), 10_000, "", ()), 0, 10_000)
    sizes = [shard.size for shard in shards.cut_for([whole], 2)]
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[0] > 20 * sizes[-1]
    assert len(list(shards.cut_for([whole._replace(fewest=1250)], 64))) == 8


@pytest.mark.parametrize("seed", range(4))
def test_a_run_follows_any_changes_through_any_deaths_of_workers(tmp_path, seed):
    chance, images, run = random.Random(seed), tmp_path / "in", tmp_path / "run"
    # Some of these names lie between an archive's own and those of its members.
    names = [f"{a}{b}" for a in ("a", "a.tar ", "a.zip!", "b/c", "b!/") for b in (".png", *PACKS)]
    names = [name for name in names if "/." not in name]
    write_files(images, pictures(6))
    ever = {}
    for step in range(4):
        for name in chance.sample(names, 7):
            members = {f"{n}.png": png(chance.randrange(20)) for n in range(chance.randint(1, 9))}
            pack = PACKS.get(os.path.splitext(name)[1], lambda files: files["0.png"])
            if (images / name).exists() and chance.random() < 0.5:
                (images / name).unlink()
            else:
                write_files(images, {name: pack(members)})
        deaths = iter(chance.sample([True] * 2 + [False] * 12, 14))
        # An image that was alone in its shard at two deaths would be taken for their cause.
        with without_ray(lambda report, d=deaths: report.images and next(d, False)):
            summary = vcray.score(images, run, prune=step == 3, **QUICK).summary
        present = expected_rows(images, **QUICK)
        ever = {s: row | {"away": True} for s, row in ever.items() if step < 3}
        ever |= {row["source"]: row for row in present}
        assert stored_rows(run) == in_order(ever.values())
        assert (summary.scored, summary.away) == (len(ever), len(ever) - len(present))
        assert record(run)["inputs"] == {str(images): len(present)}
        assert {path.name[:6] for path in run.iterdir()} <= {"scores", "_run.j", "_archi"}
    assert len(list(run.glob("scores-*"))) > 2


def test_one_more_file_is_all_that_is_decoded_and_most_files_stay(tmp_path, decoded):
    images, run = write_files(tmp_path / "in", pictures(40)), tmp_path / "run"
    with without_ray():
        vcray.score(images, run, **QUICK)
        before = set(run.glob("scores-*"))
        decoded.clear()
        vcray.score(write_files(images, {"0020a.png": png(25)}), run, **QUICK)
    assert decoded == [png(25)]
    assert len(before - set(run.glob("scores-*"))) == 1 < len(before)


def test_a_tar_is_opened_once_and_a_finished_run_opens_no_archive(tmp_path, opened):
    files = pictures(5)
    images = write_files(tmp_path / "in", {f"a{end}": pack(files) for end, pack in PACKS.items()})
    write_files(images, {"a.tar": tarred(files | {"0000.txt": b"A caption"})})
    with without_ray():
        first = vcray.score(images, tmp_path / "run", **QUICK).summary
    assert opened["a.tar"] == opened["a.tgz"] == 1
    opened.clear()
    again = vcray.score(images, tmp_path / "run", **QUICK).summary
    assert opened == {"a.parquet": 1}  # The first of a series of tables, in case it lists files.
    assert again.counts == first.counts | {"kept": first.scored}
    assert again.percentiles == first.percentiles


def test_a_tar_that_is_too_large_for_one_worker_is_shared(tmp_path, monkeypatch, opened):
    monkeypatch.setattr(shards, "_SMALLEST_SHARED_TAR", 0)
    images = write_files(tmp_path / "in", {"a.tar": tarred(pictures(20)), "b.tar": tarred({})})
    with without_ray():
        vcray.score(images, tmp_path / "run", **QUICK)
    assert opened["a.tar"] > 2
    assert stored_rows(tmp_path / "run") == expected_rows(images, **QUICK)


@pytest.mark.parametrize("mode", ["w", "w:gz"])
@pytest.mark.parametrize("stop", [2, None])
def test_links_and_repeated_names_in_a_tar_get_their_own_scores(tmp_path, mode, stop):
    same_size = [png(1), png(2)]
    same_size = [content.ljust(max(map(len, same_size)), b"\0") for content in same_size]
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode=mode) as tar:
        for name, content in [("a.png", same_size[0]), ("b.png", png(3)), ("a.png", same_size[1])]:
            (info := tarfile.TarInfo(name)).size = len(content)
            tar.addfile(info, io.BytesIO(content))
        link = tarfile.TarInfo("link.png")
        link.type, link.linkname = tarfile.LNKTYPE, "b.png"
        tar.addfile(link)
    images, run = write_files(tmp_path / "in", {"s.tar": packed.getvalue()}), tmp_path / "run"
    if stop:
        with pytest.raises(KeyboardInterrupt), without_ray(interrupt_at(stop)):
            vcray.score(images, run, **QUICK)
        shutil.rmtree(run / "_archives", ignore_errors=True)
    with without_ray():
        vcray.score(images, run, **QUICK)
    assert stored_rows(run) == expected_rows(images, **QUICK)
    assert len(stored_rows(run)) == 4


def interrupt_at(number, error=KeyboardInterrupt):
    reports = count(1)

    def is_lost(_report):
        if next(reports) == number:
            raise error

    return is_lost


def test_an_interrupted_tar_goes_on_from_what_was_published(tmp_path, decoded):
    images, run = write_files(tmp_path / "in", {"s.tar": tarred(pictures(9))}), tmp_path / "run"
    with pytest.raises(KeyboardInterrupt), without_ray(interrupt_at(4)):
        vcray.score(images, run, **QUICK)
    assert len(pq.read_table(run)) == 4
    decoded.clear()
    with without_ray():
        vcray.score(images, run, **QUICK)
    assert decoded == [png(number) for number in range(4, 9)]
    assert stored_rows(run) == expected_rows(images, **QUICK)


def test_a_lost_report_costs_the_tars_that_had_not_begun_no_second_read(tmp_path, opened):
    images = write_files(tmp_path / "in", {f"{n}.tar": tarred(pictures(5)) for n in range(3)})
    with without_ray(interrupt_at(3, worker.ReportLostError)):
        vcray.score(images, tmp_path / "run", **QUICK)
    assert opened["0.tar"] > opened["1.tar"] == opened["2.tar"] == 1
    assert stored_rows(tmp_path / "run") == expected_rows(images, **QUICK)


def test_tars_without_images_are_refused_and_leave_the_folder_free(tmp_path):
    texts = write_files(tmp_path / "texts", {"s.tar": tarred({"a.txt": b"?"})})
    images, run = write_files(tmp_path / "in", pictures(1)), tmp_path / "run"
    with without_ray():
        with pytest.raises(vcray.VcrayError, match=r"only other files \(1 .txt\)"):
            vcray.score(texts, run, **QUICK)
        assert vcray.score(images, run, **QUICK).summary.scored == 1
