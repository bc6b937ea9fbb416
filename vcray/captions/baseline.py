"""The baseline that stands beside each model: ridge regression on TF-IDF."""

from collections.abc import Callable

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from vcray.captions.examples import Examples
from vcray.captions.metrics import Floats
from vcray.captions.recipes import Task
from vcray.captions.tokens import Texts

_PENALTIES = (1, 3, 10, 30)
_WORD = r"\w+|[^\w\s.,]"  # Also single letters and emoji, which may be all that a caption has.
_SUREST = 0.99  # A line leaves 0 to 1, and a sure miss would cost an endless cross-entropy.


def fit_baseline(
    task: Task, train: Examples, val: Examples, sample_weights: Floats | None = None
) -> Callable[[Texts], Floats]:
    """Fit on train, with the penalty that does best on val. The result predicts."""
    words = TfidfVectorizer(token_pattern=_WORD, sublinear_tf=True)
    features, held_out = words.fit_transform(train.captions), words.transform(val.captions)
    weights = None if sample_weights is None else sample_weights / sample_weights.mean()
    best = min(
        (Ridge(penalty).fit(features, train.truth(task), weights) for penalty in _PENALTIES),
        key=lambda ridge: np.mean((ridge.predict(held_out) - val.truth(task)) ** 2),
    )
    top = 1 if task == "regression" else _SUREST
    return lambda captions: np.clip(best.predict(words.transform(captions)), 1 - top, top)
