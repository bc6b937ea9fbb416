import csv
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.support.importance import mentions
from vcray.importance.by_complexity import by_complexity
from vcray.importance.intervals import Bootstrap
from vcray.importance.labels import Labelled
from vcray.importance.order import judge_order
from vcray.importance.photos.boxes import BOXES, IMAGES, Boxes
from vcray.importance.photos.context_features import context_features
from vcray.importance.photos.objects import VOCABULARY
from vcray.importance.photos.ranking import rank_boxes, with_captions
from vcray.importance.photos.scenes import Photos
from vcray.importance.scenes import Sentences
from vcray.pipelines.importance.models import Fitted

MEANS = np.linspace(0, 1, 80)
SIDE = 64
names = st.sampled_from(["person", "man", "dog", "cup", "chair", "unicorn"])
boxes = st.tuples(names, *[st.integers(-8, SIDE)] * 2, *[st.integers(0, SIDE)] * 2)
layouts = st.lists(st.lists(boxes, max_size=6), min_size=1, max_size=4)


def boxes_of(*layouts, side=SIDE):
    images = [[f"{n}.jpg", n, side, side] for n in range(len(layouts))]
    rows = [[n, *box] for n, layout in enumerate(layouts) for box in layout]
    return Boxes(
        *(
            pa.Table.from_pylist([dict(zip(schema.names, r, strict=True)) for r in some], schema)
            for some, schema in ((images, IMAGES), (rows, BOXES))
        )
    )


@pytest.mark.parametrize(
    ("sentence", "objects"),
    [
        ("Two women eat hot dogs.", {"person", "hot dog"}),
        ("A baby elephant and a teddy bear", {"elephant", "teddy bear"}),
        ("BUSES near a train station", {"bus"}),
        ("A couple of knives on a cutting board", {"knife"}),
        ("a skier's T.V.", {"person", "skis", "tv"}),
        ("a bike", {"bicycle", "motorcycle"}),
        ("A baseball game, and toilet paper", set()),
    ],
)
def test_the_strict_rule_finds_what_a_caption_names(sentence, objects):
    found = np.flatnonzero(mentions([sentence], "strict", VOCABULARY))
    assert {VOCABULARY.names[kind] for kind in found} == objects


def test_the_kinds_are_cocos_own_and_no_name_means_two(data):
    content = json.loads((data / "coco-mini/annotations/instances_val2017.json").read_text())
    theirs = [(row["name"], row["supercategory"]) for row in content["categories"]]
    assert [kind[:2] for kind in VOCABULARY.kinds] == theirs
    assert [VOCABULARY.kind_called(name) for name, _ in theirs] == list(range(80))
    assert max(len(meaning.names) for meaning in VOCABULARY.lexicon.values()) == 1


def test_the_names_agree_with_the_model_labelled_pairs(data):
    content = json.loads((data / "coco-val/annotations/captions_val2017.json").read_text())
    texts = {str(row["id"]): row["caption"] for row in content["annotations"]}
    with Path(__file__).with_name("model_labelled_coco_pairs.csv").open() as file:
        pairs = list(csv.DictReader(file))
    captions = [texts[pair["caption_id"]] for pair in pairs]
    kinds = [VOCABULARY.names.index(pair["object"]) for pair in pairs]
    labels = np.array([pair["mentioned"] == "1" for pair in pairs])
    right = {
        rule: ((mentions(captions, rule, VOCABULARY)[kinds, range(200)] >= 0.5) == labels).sum()
        for rule in ("strict", "paper")
    }
    assert right == {"strict": 198, "paper": 117}  # As the manual says.


@given(layouts)
def test_features_ignore_other_scenes_the_order_of_boxes_and_the_scale(layouts):
    scenes = Photos.of(boxes_of(*layouts))
    doubled = [[(name, *(2 * v for v in box)) for name, *box in some[::-1]] for some in layouts]
    others = Photos.of(boxes_of(*doubled, side=2 * SIDE))
    apart = [context_features(batch, MEANS) for batch in others.batches(pairs=1)]
    for name, values in context_features(scenes, MEANS).items():
        np.testing.assert_array_equal(values, np.concatenate([part[name] for part in apart]), name)


@given(layouts)
def test_covered_is_the_share_of_pixels(layouts):
    scenes = Photos.of(boxes_of(*layouts))
    masks = np.zeros((len(scenes.boxes), SIDE, SIDE), bool)
    for mask, (left, top, right, bottom) in zip(
        masks, (scenes.boxes * SIDE).astype(int), strict=True
    ):
        mask[top:bottom, left:right] = True
    for first, second, share in zip(*scenes.pairs, scenes.covered, strict=True):
        own, theirs = masks[scenes.largest[first]], masks[scenes.boxes_of(np.array([second]))]
        assert share == pytest.approx((own & theirs).sum(axis=(1, 2)).max() / max(own.sum(), 1))


@given(layouts)
def test_every_box_has_a_row_and_kinds_are_ranked_from_1_by_probability(layouts):
    rows = rank_boxes(boxes_of(*layouts), Fitted.load("builtin", None).model).to_pylist()
    assert [row["scene"] for row in rows] == [n for n, b in enumerate(layouts) for _ in b or [0]]
    for scene, layout in enumerate(layouts):
        own = [row for row in rows if row["scene"] == scene and row["name"]]
        sides = ("name", "x", "y", "width", "height")
        assert sorted(tuple(row[side] for side in sides) for row in own) == sorted(layout)
        ranks = {row["name"].replace("man", "person"): row["rank"] for row in own}
        assert ranks.pop("unicorn", None) is None
        assert list(ranks.values()) == list(range(1, len(ranks) + 1))
        chances = [row["probability"] for row in own if row["rank"]]
        assert chances == sorted(chances, reverse=True)


def test_a_kind_is_no_likelier_to_be_mentioned_than_its_surest_box_is_to_be_there():
    found = boxes_of([("dog", 8, 8, 48, 48), ("dog", 0, 0, 9, 9), ("unicorn", 0, 0, 9, 9)])
    detected = found._replace(boxes=found.boxes.append_column("confidence", [[0.2, 0.4, 1.0]]))
    model = Fitted.load("builtin", None).model
    sure, unsure = (rank_boxes(some, model).to_pylist()[0] for some in (found, detected))
    assert unsure["probability"] == pytest.approx(0.4 * sure["probability"])
    assert (sure["important"], unsure["important"]) == (True, False)


def test_each_caption_is_checked_against_its_own_image():
    dog, cup = ("dog", 8, 8, 48, 48), ("cup", 0, 0, 2, 2)
    found = boxes_of([cup, dog, ("unicorn", 0, 0, 9, 9)], [dog], [])
    captions = Sentences(np.array([0, 2, 0]), ["A mug.", "A dog.", "Two puppies."])
    table = with_captions(rank_boxes(found, Fitted.load("builtin", None).model), captions)
    columns = table.select(["caption", "name", "mentioned", "left_out"])
    assert [tuple(row.values()) for row in columns.to_pylist()] == [
        ("A mug.", "dog", False, True),
        ("A mug.", "cup", True, False),
        ("A mug.", "unicorn", None, None),
        ("Two puppies.", "dog", True, False),
        ("Two puppies.", "cup", False, False),
        ("Two puppies.", "unicorn", None, None),
        (None, "dog", None, None),
        ("A dog.", None, None, None),
    ]


def test_the_order_is_judged_over_all_objects_and_by_each_scenes_first():
    scenes = Photos.of(boxes_of(*[[("dog", 0, 0, 1, 1), ("cup", 0, 0, 1, 1)]] * 2, []))
    truth = Labelled(scenes, np.array([1.0, 0.0, 1.0, 0.0]), 0.5)
    figures = judge_order(truth, np.array([4.0, 1.0, 2.0, 3.0]))
    assert figures == pytest.approx({"average_precision": (1 + 2 / 3) / 2, "first_important": 0.5})


def test_an_interval_over_very_many_images_is_the_normal_one():
    values = np.random.default_rng(0).normal(size=50_000)
    means = Bootstrap(np.arange(len(values)), 0).mean(values)
    assert means[0] == pytest.approx(values.mean())
    assert means[1:].std() == pytest.approx(stats.sem(values), rel=0.08)


def test_images_are_grouped_by_complexity_and_equal_counts_stay_together():
    regions = np.repeat([5.0, 9.0, 30.0], [40, 10, 10])
    trend = by_complexity(regions, regions, np.full(60, 2.0), seed=0)
    assert [(g["images"], g["least"], g["most"]) for g in trend.groups] == [(40, 5, 5), (20, 9, 30)]
    assert [g["share"] for g in trend.groups] == pytest.approx([2 / 5, (2 / 9 + 2 / 30) / 2])
    assert trend.spearman == pytest.approx({"present": 1, "mentioned": None, "share": -1})
