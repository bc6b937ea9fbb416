"""Scores go with their own images' captions, or else the error says why not."""

import json

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vcray
from tests.support.pictures import parquet, png, write_files
from tests.support.stored_runs import scored_run
from vcray.datasets.captions.reading import read_captions
from vcray.datasets.keys import Key, Numbered, places_among
from vcray.errors import VcrayError


def coco_name(number):
    return f"{number:012}.jpg"


def write_coco(path, images):
    """Each image is an id and a name. Its caption is its name."""
    coco = {
        "images": [{"id": number, "file_name": name} for number, name in images],
        "annotations": [{"image_id": number, "caption": name} for number, name in images],
    }
    path.write_text(json.dumps(coco))
    return path


def write_scores(path, images, column="image"):
    """The count of regions is the image's place."""
    rows = "".join(f"{image},{place}\n" for place, image in enumerate(images))
    path.write_text(f"{column},distinct_regions\n{rows}")
    return path


def joined(scores, captions):
    table = vcray.split(scores, captions, captions.parent / "dataset").table
    return {row["caption"]: row["distinct_regions"] for row in table.to_pylist()}


RENUMBERED = [*enumerate(map(coco_name, range(50, 89)), 1), (40, coco_name(999))]


def test_renumbered_images_are_joined_by_name(tmp_path):
    scores = write_scores(tmp_path / "scores.csv", map(coco_name, range(100)))
    found = joined(scores, write_coco(tmp_path / "captions.json", RENUMBERED))
    assert found == {coco_name(number): number for number in range(50, 89)}


def test_a_selection_of_renumbered_images_keeps_their_own_annotations(tmp_path):
    photos = write_files(tmp_path / "photos", {coco_name(n): png() for n in (1, 2, 50)})
    run, coco = scored_run(tmp_path / "run", photos), write_coco(tmp_path / "c.json", RENUMBERED)
    vcray.select(run, tmp_path / "picked.json", coco=coco)
    picked = json.loads((tmp_path / "picked.json").read_text())
    assert picked["annotations"] == [{"image_id": 1, "caption": coco_name(50)}]
    with pytest.raises(VcrayError, match="No image of"):
        vcray.select(run, tmp_path / "none.json", coco=coco, where="image_id < 3")
    with pytest.raises(VcrayError, match="the id 7 to both"):
        vcray.select(run, tmp_path / "x.json", coco=write_coco(coco, [(7, "a.jpg"), (7, "b.jpg")]))


@pytest.mark.parametrize("name", ["cat{}.jpg", "img_{:04}.jpg", "5{:011}.jpg"])
def test_another_data_sets_ids_are_not_taken_for_cocos(tmp_path, name):
    scores = write_scores(tmp_path / "scores.csv", map(coco_name, range(40)))
    captions = write_coco(tmp_path / "captions.json", [(n, name.format(n)) for n in range(40)])
    with pytest.raises(VcrayError, match="No image of"):
        joined(scores, captions)


@pytest.mark.parametrize("name", ["COCO_val2014_{:012}.jpg", "{}.jpg", "{:012}.png"])
def test_other_names_of_the_same_ids_are_joined(tmp_path, name):
    scores = write_scores(tmp_path / "scores.csv", map(coco_name, range(40)))
    captions = write_coco(tmp_path / "captions.json", [(n, name.format(n)) for n in range(40)])
    assert joined(scores, captions) == {name.format(n): n for n in range(40)}


def test_ids_alone_are_refused_where_they_fit_two_numberings(tmp_path):
    captions = write_coco(tmp_path / "captions.json", RENUMBERED)
    with pytest.raises(VcrayError, match="ids alone do not say"):
        joined(write_scores(tmp_path / "scores.csv", range(100), "image_id"), captions)
    found = joined(write_scores(tmp_path / "scores.csv", range(41), "image_id"), captions)
    assert found == {name: number for number, name in RENUMBERED}


@given(st.permutations(range(8)), st.sets(st.integers(0, 11), min_size=1))
def test_no_numbering_gives_an_image_anothers_place(ids, scored):
    annotated = [Numbered(coco_name(number), ids[number]) for number in range(8)]
    others = [Key.of(coco_name(number), "") for number in scored]
    found = [[others[at].image for at in places] for places in places_among(annotated, others)]
    assert found == [[coco_name(number)] * (number in scored) for number in range(8)]


@pytest.mark.parametrize("again", [3, 3.0, "003"])
def test_one_id_for_two_images_is_named(tmp_path, again):
    captions = write_coco(tmp_path / "captions.json", [(3, "a.jpg"), (again, "b.jpg")])
    with pytest.raises(VcrayError, match=r"the id 3 to both 'a\.jpg' and 'b\.jpg'"):
        read_captions(str(captions))


def test_instances_with_their_own_numbering_give_the_right_domains(tmp_path):
    write_coco(tmp_path / "captions.json", [(1, "a.jpg"), (2, "b.jpg")])
    instances = {
        "images": [{"id": 1, "file_name": "b.jpg"}],
        "annotations": [{"image_id": 1, "category_id": 1}],
        "categories": [{"id": 1, "supercategory": "food"}],
    }
    (tmp_path / "instances.json").write_text(json.dumps(instances))
    assert [image.domains for image in read_captions(str(tmp_path))] == [set(), {"food"}]


@pytest.fixture(scope="module")
def pictures():
    return [png(number) for number in range(30)]


@pytest.mark.parametrize(
    ("column", "spell", "name"),
    [
        ("image_id", int, coco_name),
        ("image_id", float, "photo {}.jpg".format),
        ("file_name", coco_name, coco_name),
    ],
)
def test_a_tables_rows_are_joined_by_its_own_ids(tmp_path, pictures, column, spell, name):
    ids = range(30, 0, -1)
    (tmp_path / "t.parquet").write_bytes(parquet({column: list(map(spell, ids)), "jpg": pictures}))
    run = scored_run(tmp_path / "run", tmp_path / "t.parquet")
    counts = pq.read_table(run)["distinct_regions"].to_pylist()
    captions = write_coco(tmp_path / "captions.json", [(n, name(n)) for n in ids])
    assert len(set(counts)) > 10
    assert joined(run, captions) == dict(zip(map(name, ids), counts, strict=True))


def test_row_numbers_never_pass_for_ids(tmp_path, pictures):
    (tmp_path / "t.parquet").write_bytes(parquet({"jpg": pictures[:3]}))
    run = scored_run(tmp_path / "run", tmp_path / "t.parquet")
    (tmp_path / "ids.csv").write_text("image_id,caption\n1,a dog\n")
    for captions in (tmp_path / "ids.csv", write_coco(tmp_path / "c.json", [(1, coco_name(1))])):
        with pytest.raises(VcrayError, match="No image of"):
            joined(run, captions)


QUOTED = ["a dog", '"a sign that was cut short', "a cat", 'a ruler of 12"', "a kite"]


def write_plain(path, captions, delimiter, name="p{}.jpg", step=1):
    rows = [("image", "caption"), *((name.format(n), text) for n, text in enumerate(captions))]
    path.write_text("".join(delimiter.join(row[::step]) + "\r\n" for row in rows))
    return str(path)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("captions", [QUOTED, QUOTED[:3], QUOTED[1::2], ['"Stop" it says', '"a"']])
def test_in_a_plain_tsv_a_quote_is_a_character(tmp_path, captions, step):
    found = read_captions(write_plain(tmp_path / "c.tsv", captions, "\t", "photo {}", step))
    assert [image.captions for image in found] == [[caption] for caption in captions]


@pytest.mark.parametrize("name", ["p{}.jpg", "{}"])
@pytest.mark.parametrize("delimiter", ",;|")
def test_a_quote_that_takes_in_rows_is_named(tmp_path, delimiter, name):
    with pytest.raises(VcrayError, match="line 3: a quote takes in the next 2 rows"):
        read_captions(write_plain(tmp_path / "c.csv", QUOTED, delimiter, name))


@pytest.mark.parametrize("delimiter", ",\t")
def test_a_quoted_caption_may_have_several_lines(tmp_path, delimiter):
    caption = "A dog, asleep.\n\nBehind it, a cat."
    (image,) = read_captions(write_plain(tmp_path / "c.csv", [f'"{caption}"'], delimiter))
    assert image.captions == [caption]
