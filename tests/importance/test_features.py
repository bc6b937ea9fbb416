import numpy as np
from hypothesis import given
from PIL import Image

from tests.support.importance import layouts, scenes_of
from vcray.importance.clip_art.context_features import context_features
from vcray.importance.clip_art.objects import VOCABULARY
from vcray.importance.clip_art.pieces import PIECES
from vcray.importance.clip_art.scenes import Relations
from vcray.importance.nodes import location_features, semantic_features
from vcray.importance.topology import interaction

NAMES = VOCABULARY.names
MEANS = np.linspace(0, 1, 58)
PICNIC = [
    ("hb0_2s.png", 200, 250, 0, 0),  # Mike smiles, and holds his hands out to the right.
    ("c_1s.png", 182, 150, 0, 0),
    ("e_0s.png", 250, 250, 0, 0),
    ("a_0s.png", 480, 220, 1, 1),
    ("s_3s.png", 450, 20, 2, 0),
    ("t_4s.png", 20, 330, 0, 0),
]


def related_to_the_first(scenes, is_related):
    first, second = scenes.pairs
    return {NAMES[kind] for kind in scenes.kind[second[is_related & (first == 0)]]}


def test_a_person_wears_holds_and_faces_what_the_picture_shows():
    mirrored = [(png, 500 - x, y, depth, 1 - flip) for png, x, y, depth, flip in PICNIC]
    for scenes in (scenes_of(PICNIC), scenes_of(mirrored)):
        relations = Relations(scenes)
        assert related_to_the_first(scenes, relations.wears) == {"crown"}
        assert related_to_the_first(scenes, relations.holds) == {"pie"}
        assert related_to_the_first(scenes, relations.faces) == {"pie", "bear"}
        assert related_to_the_first(scenes, interaction(scenes)) == {"crown", "pie"}


def test_the_papers_features_count_poses_expressions_and_gazes():
    scenes = scenes_of([*PICNIC, ("hb1_17s.png", 60, 250, 0, 0)], ["a_2s.png"])
    semantic, location = semantic_features(scenes), location_features(scenes)
    hold_and_run, two_smiles, food = [1, 0, 0, 1, 0, 0, 0], [0, 0, 2, 0, 0], np.eye(8)[6]
    assert semantic[2].tolist() == [*hold_and_run, *two_smiles, 3, *food]
    assert not semantic[-1, :13].any()
    assert location.shape == (8, 61)
    assert location[3].tolist() == [0.96, 0.55, 0.5, *np.eye(58)[NAMES.index("bear")]]


@given(layouts)
def test_an_objects_features_depend_on_its_own_scene_alone(layouts):
    together = context_features(scenes_of(*layouts), MEANS)
    apart = [context_features(batch, MEANS) for batch in scenes_of(*layouts).batches(pairs=1)]
    for name, values in together.items():
        np.testing.assert_array_equal(values, np.concatenate([part[name] for part in apart]), name)


def test_the_sizes_are_those_of_the_clip_art(abstract_scenes):
    assert len(PIECES) == 126
    for piece in PIECES:
        with Image.open(abstract_scenes / "Pngs" / piece.png) as picture:
            np.testing.assert_allclose(
                (piece.width, piece.height), picture.size, 0.05, 0, piece.png
            )
