"""Three learners on the default model's features, judged on val alone."""

import argparse
import os
import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from vcray.datasets.abstract_scenes import AbstractScenes
from vcray.importance.baselines import baselines, kind_means
from vcray.importance.clip_art.context_features import UNORDERED, context_features
from vcray.importance.intervals import Bootstrap, judge
from vcray.importance.labels import Labelled, Prediction
from vcray.importance.model import ImportanceModel, feature_matrix
from vcray.importance.occurrence import soft_occurrence
from vcray.importance.settings import RULES, ImportanceSettings
from vcray.importance.split import split_by_class

NETWORK = {"hidden_layer_sizes": (128,), "alpha": 0.3, "early_stopping": True, "random_state": 0}
NETWORK |= {"max_iter": 30, "n_iter_no_change": 4}
PEERS = {
    "linear": (LogisticRegression(C=0.1), Ridge(alpha=10)),
    "neural network": (MLPClassifier(**NETWORK), MLPRegressor(**NETWORK)),
}


def predictions(train: Labelled, val: Labelled) -> Iterator[tuple[str, Prediction]]:
    estimate = ImportanceModel.fit(train, seed=0).estimate(val.scenes)
    yield "boosted trees", Prediction(estimate.important, estimate.score)

    means = kind_means(train.scenes, train.occurrence)
    features = [context_features(part.scenes, means) for part in (train, val)]
    names = list(features[0])
    encoder = make_column_transformer(
        (OneHotEncoder(sparse_output=False, dtype=np.float32), [names.index(n) for n in UNORDERED]),
        remainder=make_pipeline(SimpleImputer(), StandardScaler()),
    )
    known = encoder.fit_transform(feature_matrix(features[0], names))
    unknown = encoder.transform(feature_matrix(features[1], names))
    offset = (train.occurrence - means[train.scenes.kind]).astype(np.float32)
    for name, (classifier, regressor) in PEERS.items():
        important = classifier.fit(known, train.important).predict(unknown)
        score = regressor.fit(known, offset / offset.std()).predict(unknown) * offset.std()
        yield name, Prediction(important, means[val.scenes.kind] + score)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    known = os.environ.get("VCRAY_TEST_DATA")
    parser.add_argument("--data", default=known, required=not known)
    data = AbstractScenes(f"{parser.parse_args().data}/abstract-scenes")
    warnings.simplefilter("ignore", ConvergenceWarning)
    settings = ImportanceSettings()
    split = split_by_class(data.scenes, data.sentences, settings)
    for rule in RULES:
        occurrence = soft_occurrence(data.scenes, data.sentences, [rule])[rule]
        truth = Labelled(data.scenes, occurrence, settings.threshold)
        train, val = truth.take(split.train), truth.take(split.val)
        instance = baselines(train, val.scenes)["instance"]
        draws = Bootstrap(val.scenes.classes[val.scenes.scene], settings.seed)
        for name, prediction in predictions(train, val):
            figures = judge(val, prediction, instance, draws)
            print(
                f"{rule} rule, {name}: {100 * figures['accuracy_gain']:+.1f} points over instance, "
                f"squared error cut by {figures['mse_cut']:.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
