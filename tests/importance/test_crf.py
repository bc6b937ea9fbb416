from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.importance import layouts, scenes_of
from vcray.importance.crf import GRID, Crf, Weights
from vcray.importance.edges import POTENTIALS, EdgeModel
from vcray.importance.labels import Labelled
from vcray.importance.nodes import NodePotentials
from vcray.importance.topology import TOPOLOGIES

CAT, DOG, SUN = "a_1s.png", "a_2s.png", "s_3s.png"


def random_potentials(scenes, seed):
    random = np.random.default_rng(seed)
    edges = random.normal(size=(len(scenes.pairs.first), 2, 2))
    edges = edges + edges[scenes.reverse].transpose(0, 2, 1)
    return NodePotentials(*random.normal(size=(2, len(scenes.piece)))), edges


def equation_1(scenes, nodes, edges, weights, rows, labels):
    tables = dict(zip(zip(*scenes.pairs, strict=True), edges, strict=True))
    y = dict(zip(rows, map(int, labels), strict=True))
    own = (weights.alpha * nodes.semantic[i] + weights.beta * nodes.location[i] for i in y if y[i])
    return sum(own) + weights.lambda_ * sum(tables[i, j][y[i], y[j]] for i, j in combinations(y, 2))


@given(layouts, st.integers(0, 999), st.sampled_from(GRID))
def test_icm_ends_at_a_local_best_and_enumeration_at_the_best(layouts, seed, weights):
    scenes = scenes_of(*layouts)
    nodes, edges = random_potentials(scenes, seed)
    crf = Crf(scenes, nodes, edges)
    icm = crf.icm([weights])[0]
    exact = crf.exact(weights, icm)
    for number in range(len(layouts)):
        rows = np.flatnonzero(scenes.scene == number)
        scores = {
            labels: equation_1(scenes, nodes, edges, weights, rows, labels)
            for labels in product((False, True), repeat=len(rows))
        }
        assert scores[tuple(exact[rows])] == pytest.approx(max(scores.values()))
        for flip in np.eye(len(rows), dtype=bool):
            assert scores[tuple(icm[rows] ^ flip)] <= scores[tuple(icm[rows])] + 1e-8


def test_enumeration_leaves_the_trap_that_icm_stays_in():
    nodes = NodePotentials(np.array([1.0, -0.1]), np.zeros(2))
    crf = Crf(scenes_of([CAT, DOG]), nodes, np.array([np.eye(2)] * 2))
    assert crf.icm([Weights(1, 0, 3)]).tolist() == [[False, False]]
    assert crf.exact(Weights(1, 0, 3), np.array([False, False])).tolist() == [True, True]


def test_the_grid_search_finds_the_potential_that_is_right():
    scenes = scenes_of(*[[CAT, DOG, SUN]] * 200)
    nodes, edges = random_potentials(scenes, 0)
    assert Crf(scenes, nodes, edges).best_weights(nodes.location > 0) == (0, 1, 0.01)


def test_text_potentials_come_from_the_scenes_that_have_both_objects():
    cat, dog = np.random.default_rng(0).random((2, 9))
    occurrence = np.concatenate([np.column_stack([cat, dog]).ravel(), [1.0, 0.0]])
    known = Labelled(scenes_of(*[[CAT, DOG]] * 9, [CAT, SUN]), occurrence, 0.5)
    potentials = EdgeModel(known).potentials(scenes_of([CAT, DOG, SUN]))
    assert tuple(potentials) == POTENTIALS
    cat_dog, cat_sun, dog_sun = 0, 1, 3

    correlation = np.corrcoef(cat, dog)[0, 1]
    np.testing.assert_allclose(potentials["correlation"][cat_dog], correlation * np.eye(2))
    joint = np.array([1 - cat, cat]) @ np.array([1 - dog, dog]).T / 9
    np.testing.assert_allclose(potentials["probability"][cat_dog], joint)
    assert not potentials["correlation"][[cat_sun, dog_sun]].any()  # One scene, and none.
    assert not potentials["probability"][dog_sun].any()


def test_the_image_potential_rewards_agreement_of_near_and_like_objects():
    scenes = scenes_of([CAT, DOG, (DOG, 300, 0, 0, 0), SUN])
    image = EdgeModel(Labelled(scenes, np.zeros(4), 0.5)).potentials(scenes)["image"][:3]
    np.testing.assert_allclose(
        image, np.exp(-np.array([0, 0.6, 2**0.5]))[:, None, None] * np.eye(2)
    )


@given(layouts)
def test_the_interaction_topology_lies_between_the_papers_two(layouts):
    scenes = scenes_of(*layouts)
    full, category, between = (TOPOLOGIES[n](scenes) for n in ("full", "category", "interaction"))
    assert (category <= between).all()
    assert full.sum() == sum(len(layout) * (len(layout) - 1) for layout in layouts)
    assert (between == between[scenes.reverse]).all()
