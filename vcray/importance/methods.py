"""Under one labelling rule: fit every method on train, tune on val, and judge on val and test."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from vcray.importance.baselines import baselines
from vcray.importance.crf import MOST_ENUMERATED, Crf
from vcray.importance.edges import POTENTIALS, EdgeModel
from vcray.importance.intervals import Bootstrap, judge
from vcray.importance.labels import Labelled, Prediction
from vcray.importance.model import Estimate, ImportanceModel
from vcray.importance.nodes import NodeModel
from vcray.importance.order import judge_order
from vcray.importance.split import SceneSplit
from vcray.importance.tables import Row
from vcray.importance.topology import TOPOLOGIES


class Comparison(NamedTuple):
    """Rows of results and of CRFs, the default model, and what it says of every object."""

    results: list[Row]
    crfs: list[Row]
    model: ImportanceModel
    estimate: Estimate


class _Trial:
    """The scenes of val or of test, and what each method says of them."""

    def __init__(
        self, truth: Labelled, train: Labelled, nodes: NodeModel, edges: EdgeModel
    ) -> None:
        self.truth = truth
        self._nodes, self._edges = nodes.potentials(truth.scenes), edges.potentials(truth.scenes)
        self.predictions = baselines(train, truth.scenes) | {
            f"svm_{name}": Prediction(margins > 0, confidence=margins)
            for name, margins in self._nodes._asdict().items()
        }

    def crf(self, topology: str, potential: str) -> Crf:
        is_joined = TOPOLOGIES[topology](self.truth.scenes)
        return Crf(
            self.truth.scenes, self._nodes, self._edges[potential] * is_joined[:, None, None]
        )

    def results(self, seed: int) -> Iterator[Row]:
        scenes, instance = self.truth.scenes, self.predictions["instance"]
        draws = Bootstrap(scenes.classes[scenes.scene], seed)
        for method, prediction in self.predictions.items():
            figures = judge(self.truth, prediction, instance, draws)
            if prediction.confidence is not None:
                figures |= judge_order(self.truth, prediction.confidence)
            yield {"method": method, "objects": len(scenes.kind), **figures}


def compare_methods(labelled: Labelled, split: SceneSplit, seed: int) -> Comparison:
    """The baselines, the SVMs, the CRFs and the default model."""
    train = labelled.take(split.train)
    nodes, edges = NodeModel(train), EdgeModel(labelled.take(split.edges))
    val, test = (
        _Trial(labelled.take(part), train, nodes, edges) for part in (split.val, split.test)
    )
    crfs = [_try_crf(val, test, *design) for design in product(TOPOLOGIES, POTENTIALS)]

    model = ImportanceModel.fit(train, seed)
    estimate = model.estimate(labelled.scenes)
    results = []
    for name, trial, scenes in (("val", val, split.val), ("test", test, split.test)):
        rows = labelled.scenes.objects_of(scenes)
        trial.predictions["default"] = Prediction(
            estimate.important[rows], estimate.score[rows], estimate.probability[rows]
        )
        results += [row | {"split": name} for row in trial.results(seed)]
    return Comparison(results, crfs, model, estimate)


def _try_crf(val: _Trial, test: _Trial, topology: str, potential: str) -> Row:
    """Add one CRF's predictions to both trials, and check its ICM on test against enumeration."""
    method = f"crf_{topology}_{potential}"
    on_val, on_test = val.crf(topology, potential), test.crf(topology, potential)
    weights = on_val.best_weights(val.truth.important)
    for trial, crf in ((val, on_val), (test, on_test)):
        trial.predictions[method] = Prediction(crf.icm([weights])[0])
    scenes = test.truth.scenes
    icm = test.predictions[method].important
    exact = on_test.exact(weights, icm)
    return {
        "method": method,
        **dict(zip(("alpha", "beta", "lambda"), weights, strict=True)),
        "scenes": int((scenes.sizes <= MOST_ENUMERATED).sum()),
        "icm_differs": len(np.unique(scenes.scene[exact != icm])),
        "exact_accuracy": float((exact == test.truth.important).mean()),
    }
