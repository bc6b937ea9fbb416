import os
import subprocess
import sys
import zipfile
from unittest.mock import Mock

import pytest

from tests.support.pictures import (
    encoded,
    hugging_face,
    parquet,
    photograph,
    png,
    tarred,
    write_files,
    zipped,
)
from vcray.datasets.images.archives import ArchiveIndex
from vcray.datasets.images.finding import find_entries
from vcray.datasets.images.listing import Listing
from vcray.datasets.images.names import coco_id
from vcray.datasets.images.reading import read_images, read_scattered
from vcray.errors import ImageError, VcrayError

ODD_NAMES = [
    "a b.png",
    "é ü.png",
    "#1.png",
    "50%20.png",
    "[x].png",
    "'\".png",
    "a+b?.png",
    "猫.png",
]
IMAGES = {name: png(number) for number, name in enumerate([*ODD_NAMES, "x/1.JPG", "y/1.JPG"])}
LITTER = dict.fromkeys([".DS_Store", "._a.jpg", "__MACOSX/x/b.jpg", "Thumbs.db", "x/1.txt"], b"?")
ARCHIVES = {
    "stored.zip": zipped,
    "deflated.zip": lambda files: zipped(files, zipfile.ZIP_DEFLATED),
    "shard.tar": tarred,
    "shard.tar.gz": lambda files: tarred(files, "w:gz"),
}


@pytest.fixture(params=["disk", "s3"])
def put(request, tmp_path):
    """Stores files, and gives the location of their folder."""
    if request.param == "disk":
        return lambda files: str(write_files(tmp_path / "in [1]", files))
    bucket = request.getfixturevalue("bucket")
    return lambda files: bucket.put_folder("in [1]", write_files(tmp_path, files))


def contents(*inputs):
    found = list(read_images(Listing(inputs)))
    assert len({entry.source for entry, _ in found}) == len(found)
    return {entry.image: data if isinstance(data, bytes) else str(data) for entry, data in found}


def test_a_folder_gives_each_image_under_its_exact_name(put):
    folder = put(IMAGES | LITTER)
    assert contents(folder) == contents(folder + "/") == IMAGES
    listing = Listing([folder])
    assert {entry.source for entry in listing} == {f"{folder}/{name}" for name in IMAGES}
    assert listing.passed_over == {"hidden": 3, ".db": 1, ".txt": 1}


def test_files_are_taken_one_by_one_as_a_shell_gives_them(put):
    misnamed = {"download": png(), "photo.php": png()}
    folder = put(IMAGES | LITTER | misnamed)
    names = [*ODD_NAMES, *misnamed, "Thumbs.db", "._a.jpg", "x/1.txt"]
    expected = {name: IMAGES[name] for name in ODD_NAMES} | misnamed
    assert contents(*(f"{folder}/{name}" for name in names)) == expected


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("*.png", ["a.png"]),
        ("*/*.png", ["x/b.png", "y/d.png"]),
        ("**/*.png", ["a.png", "x/b.png", "x/z/c.png", "y/d.png"]),
        ("x/**/c.???", ["z/c.png"]),
        ("[xw]", ["x/b.png", "x/z/c.png"]),
        ("*/z", ["x/z/c.png"]),
    ],
)
def test_globs_match_as_in_a_shell(put, pattern, names):
    folder = put(dict.fromkeys(["a.png", "e.jpg", "x/b.png", "x/z/c.png", "y/d.png"], png()))
    assert sorted(contents(f"{folder}/{pattern}")) == names


def test_overlapping_inputs_give_an_image_once(put):
    folder = put(IMAGES)
    assert contents(folder, f"{folder}/x", f"{folder}/*.png", f"{folder}/a b.png") == IMAGES


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_counts_as_a_folder(put, name):
    folder = put({f"sub/{name}": ARCHIVES[name](IMAGES | LITTER)})
    assert contents(f"{folder}/sub/{name}") == IMAGES
    assert contents(folder) == {f"sub/{name}/{member}": data for member, data in IMAGES.items()}
    entries = list(Listing([folder]))
    assert entries[0].source == f"{folder}/sub/{name}!/a b.png"
    assert [data for _, data in read_images(entries[3::2])] == list(IMAGES.values())[3::2]


def test_a_hugging_face_table_gives_a_row_an_image(put):
    folder = put({"t.parquet": hugging_face(IMAGES, rows_per_group=4)})
    assert contents(f"{folder}/t.parquet") == IMAGES
    entries = list(Listing([folder]))
    assert [entry.source for entry in entries] == [f"{folder}/t.parquet!/{n}" for n in range(10)]
    assert [data for _, data in read_images(entries[1::2])] == list(IMAGES.values())[1::2]


def test_other_tables_are_read_passed_over_or_explained(tmp_path):
    no_bytes = [{"bytes": None, "path": "elsewhere.jpg"}, None, {"bytes": png(), "path": None}]
    tables = {
        "bytes.parquet": parquet({"hash": [b"1", b"2"], "jpg": [png(1), png(2)]}),
        "gaps.parquet": parquet({"image": no_bytes}),
        "labels.parquet": parquet({"image": ["a.jpg"]}),
        "two.parquet": parquet({"image_a": [png()], "image_b": [png()]}),
    }
    found = contents(write_files(tmp_path, tables))
    assert found == {
        "bytes.parquet/0": png(1),
        "bytes.parquet/1": png(2),
        "gaps.parquet/1": "unreadable: the row holds no image bytes",
        "gaps.parquet/2": png(),
        "two.parquet/0/image_a": png(),
        "two.parquet/0/image_b": png(),
    }


@pytest.mark.parametrize("name", [*ARCHIVES, "t.parquet"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_an_archive_that_is_cut_short_has_a_row_that_says_so(put, name, share):
    whole = ARCHIVES.get(name, hugging_face)(IMAGES)
    found = contents(put({name: whole[: int(share * len(whole))]}))
    assert "file cannot be listed" in found.pop(name)
    for member, data in found.items():
        assert data == IMAGES[member.removeprefix(f"{name}/")] or data.startswith("unreadable")


def test_a_tar_cut_between_two_members_is_noticed(tmp_path):
    end_of_first = 512 + -(-len(png()) // 512) * 512
    whole = tarred({"a.png": png(), "b.png": png()})
    found = contents(write_files(tmp_path, {"s.tar": whole[:end_of_first]}) / "s.tar")
    assert found.pop("a.png") == png()
    assert "breaks off" in found.pop("s.tar")


def test_a_damaged_zip_member_fails_alone(tmp_path):
    whole = bytearray(zipped({"a.png": png(1), "b.png": png(2)}))
    whole[500] ^= 1
    found = contents(write_files(tmp_path, {"z.zip": whole}) / "z.zip")
    assert "Bad CRC" in found["a.png"]
    assert found["b.png"] == png(2)


def test_archives_are_read_as_other_tools_write_them(tmp_path):
    unmarked = zipped({"xx.png": png()}).replace(b"xx.png", "é.png".encode())
    write_files(tmp_path, {"mac.zip": unmarked, "windows.zip": zipped({"a\\b.png": png()})})
    with (
        zipfile.ZipFile(tmp_path / "64.zip", "w") as big,
        big.open("c.png", "w", force_zip64=True) as member,
    ):
        member.write(png())
    os.link(write_files(tmp_path / ".in", {"d.png": png()}) / "d.png", tmp_path / ".in/e.png")
    subprocess.run(["tar", "cf", "../dot.tar", "."], cwd=tmp_path / ".in", check=True)
    names = [
        "mac.zip/é.png",
        "windows.zip/a/b.png",
        "64.zip/c.png",
        "dot.tar/d.png",
        "dot.tar/e.png",
    ]
    assert contents(tmp_path) == dict.fromkeys(names, png())


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("name", ARCHIVES)
def test_members_with_one_name_each_get_a_row_and_the_last_keeps_the_name(tmp_path, name):
    members = [("a.png", png(1)), ("b.png", png(2)), ("a.png", png(3)), ("a.png", png(4))]
    archive = write_files(tmp_path, {name: ARCHIVES[name](Mock(items=lambda: members))}) / name
    found = list(read_images(Listing([archive])))
    assert [(entry.image, content) for entry, content in found] == members
    sources = [f"{archive}!/{key}" for key in ("a.png#1", "b.png", "a.png#2", "a.png")]
    assert [entry.source for entry, _ in found] == sources
    assert find_entries(sources, ArchiveIndex())[sources[2]].offset == found[2][0].offset


def test_a_zip_in_deflate64_names_it_and_says_to_unpack(tmp_path):
    whole = bytearray(zipped({"a.png": png()}))
    whole[8] = whole[whole.rindex(b"PK\x01\x02") + 10] = 9  # The method, in both headers.
    (error,) = contents(write_files(tmp_path, {"z.zip": whole})).values()
    assert "Deflate64. Unpack the zip" in error


@pytest.mark.parametrize("system", [0, 3])
@pytest.mark.parametrize(
    "name", ["表.png".encode("shift_jis"), "功.png".encode("big5"), "é\\x.png".encode()]
)
def test_a_zip_name_in_another_encoding_is_not_taken_for_hidden(tmp_path, name, system):
    member = zipfile.ZipInfo("?" * len(name))
    member.create_system = system
    whole = zipped({member: png()}).replace(b"?" * len(name), name)
    ((image, content),) = contents(write_files(tmp_path, {"z.zip": whole}) / "z.zip").items()
    assert content == png()
    assert ("/" in image) == name.endswith(b"x.png")  # Only there is the backslash a separator.


@pytest.mark.parametrize("name", ["a.png", *ARCHIVES, "t.parquet"])
def test_a_file_that_is_replaced_after_the_listing_gives_no_bytes_under_its_old_version(put, name):
    def version(number):
        image = encoded(photograph(number), "BMP")  # All are of one size.
        pack = ARCHIVES.get(name, hugging_face)
        return {name: image if name == "a.png" else pack({"a.png": image})}

    entries = list(Listing([put(version(1))]))
    put(version(2))
    for read in (read_images, read_scattered):
        ((_, content),) = read(entries)
        assert isinstance(content, ImageError)
        assert str(content).startswith("changed") or name.endswith((".zip", ".gz", ".parquet"))


def test_a_damaged_list_of_a_tar_is_made_again(tmp_path):
    shard, run = write_files(tmp_path, {"s.tar": tarred(IMAGES)}) / "s.tar", str(tmp_path / "run")
    entries = list(Listing([shard], ArchiveIndex(run, saves=True)))
    (saved,) = tmp_path.glob("run/_archives/*")
    whole = saved.read_bytes()
    for at in range(0, len(whole), 3):
        saved.write_bytes(whole[:at] + bytes([whole[at] ^ 8]) + whole[at + 1 :])
        assert list(Listing([shard], ArchiveIndex(run))) == entries


def test_a_tar_is_not_read_through_again_until_it_changes(tmp_path):
    shard, run = write_files(tmp_path, {"s.tar": tarred(IMAGES)}) / "s.tar", str(tmp_path / "run")
    entries = list(Listing([shard], ArchiveIndex(run, saves=True)))
    status = shard.stat()
    shard.write_bytes(bytes(status.st_size))
    os.utime(shard, ns=(0, status.st_mtime_ns))
    assert list(Listing([shard], ArchiveIndex(run))) == entries
    shard.write_bytes(tarred({"new.png": png()}))
    assert [e.image for e in Listing([shard], ArchiveIndex(run))] == ["new.png"]


def test_links_are_followed_once_and_loops_end(tmp_path):
    folder = write_files(tmp_path / "in", {"z/a.png": png()})
    write_files(tmp_path, {"outside/b.png": png(1)})
    links = {"z/loop": "..", "alias": "z", "out": "../outside", "c.png": "z/a.png", "gone.png": "?"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.png")
    found = contents(folder)
    assert found == contents(f"{folder}/**/*.png")
    assert found.pop("gone.png").startswith("unreadable")
    assert found == {"z/a.png": png(), "out/b.png": png(1), "c.png": png()}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_is_escaped(tmp_path):
    write_files(tmp_path, {os.fsdecode(b"caf\xe9.png"): png()})
    assert contents(tmp_path) == {"caf\\xe9.png": png()}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
@pytest.mark.parametrize("pack", [dict, lambda files: {"s.tar": tarred(files)}])
def test_names_that_differ_only_in_escapes_never_share_a_row(tmp_path, pack):
    names = [b"\xe9", b"\xe8", rb"\xe9", rb"\x5cxe9", b"\\\xe9", rb"\\xe9", "é".encode(), rb"\n"]
    files = {os.fsdecode(name + b".png"): png(number) for number, name in enumerate(names)}
    assert sorted(contents(write_files(tmp_path, pack(files))).values()) == sorted(files.values())
    listed = {entry.source: content for entry, content in read_images(Listing([tmp_path]))}
    found = find_entries(listed, ArchiveIndex()).values()
    assert {entry.source: content for entry, content in read_scattered(list(found))} == listed


def test_missing_and_imageless_inputs_are_errors(put):
    folder = put({"a.txt": b"?", "x/b.png": png()})
    for missing in ("nothing", "*.jpg", "nothing/*.png"):
        with pytest.raises(VcrayError, match="Nothing is at"):
            contents(f"{folder}/x", f"{folder}/{missing}")
    with pytest.raises(VcrayError, match=r"no images in .* only other files \(1 .txt\)"):
        contents(f"{folder}/*.txt")


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("val2017/000000000139.jpg", 139),
        ("COCO_train2014_000000581921.jpg", 581921),
        ("139.jpg", None),
        ("IMG_202401011200.jpg", None),
        ("000000000139.jpg/a.jpg", None),
    ],
)
def test_only_a_coco_name_has_an_id(name, number):
    assert coco_id(name) == number
