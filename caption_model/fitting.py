"""The model from embeddings and scores. Each step is a ridge regression.

The penalties and the share were chosen by cross-validation over the training images.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from vcray.captions.builtin.model import (
    FEWEST_WORDS,
    BuiltinModel,
    Matrix,
    features_of,
    word_counts,
)
from vcray.captions.metrics import Floats

WIDTH, HIDDEN = 128, 1024
_WORDS_SHARE = 0.3  # Of complexity, beside what the vectors say.


def fit(
    captions: Sequence[str],
    images: np.ndarray,
    embeddings: Matrix,
    words: Mapping[str, Matrix],
    complexity: Floats,
    perceived: Floats,
) -> BuiltinModel:
    """Each array has a row for each caption. A score that its image lacks is not a number."""
    vocabulary = {word: at for at, word in enumerate(words)}
    counts = word_counts(captions, vocabulary)
    counts.sum_duplicates()
    lengths = np.maximum(counts.sum(axis=1), FEWEST_WORDS)
    vectors = word_vectors(
        sparse.diags_array(lengths**-0.5) @ counts,
        normalize(np.array([*words.values()])),
        image_embeddings(embeddings, images),
    )
    directions = np.random.default_rng(0).standard_normal((WIDTH, HIDDEN), np.float32)
    # The penalty is the same for all features, so the many hidden ones are scaled down.
    scales = np.repeat(np.float32([1, (8 / HIDDEN) ** 0.5]), [WIDTH, HIDDEN])
    features = features_of(counts @ vectors, directions) * scales
    shares = sparse.diags_array(1 / lengths) @ counts

    by_vectors, by_words = _ridge(features, complexity, 20), _ridge(shares, complexity, 0.5)
    weights, word_weights = (1 - _WORDS_SHARE) * by_vectors.coef_, _WORDS_SHARE * by_words.coef_
    bias = (1 - _WORDS_SHARE) * by_vectors.intercept_ + _WORDS_SHARE * by_words.intercept_

    # Few photographs are to be had, all of people. So perceived is a line through the predicted
    # complexity, which has learnt from every kind of image, and only the rest is fitted to them.
    predicted = features @ weights + shares @ word_weights + bias
    line = _ridge(predicted[:, None], perceived, 0)
    rest = _ridge(features, perceived - line.predict(predicted[:, None]), 30)
    both = np.array([1, line.coef_[0]])
    arrays = {
        "word_weights": np.outer(word_weights, both),
        "weights": (np.outer(weights, both) + np.outer(rest.coef_, [0, 1])) * scales[:, None],
        "bias": bias * both + [0, line.intercept_ + rest.intercept_],
        "means": np.nanmean([complexity, perceived], axis=1),
    }
    single = {name: array.astype(np.float32) for name, array in arrays.items()}
    return BuiltinModel(vocabulary, vectors, directions=directions, **single)


def image_embeddings(embeddings: Matrix, images: np.ndarray) -> Matrix:
    """For each caption, the mean of its image's, since together they say more about the image."""
    reduced = PCA(WIDTH, svd_solver="covariance_eigh").fit_transform(normalize(embeddings))
    _, owners, sizes = np.unique(images, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), WIDTH), np.float32)
    np.add.at(sums, owners, reduced)
    return (sums / np.float32(sizes[:, None]))[owners]


def word_vectors(counts: sparse.csr_array, embeddings: Matrix, targets: Matrix) -> Matrix:
    """Vectors whose sums come near the targets.

    Each starts as a linear map of the word's own embedding, which also serves for a word that no
    caption has. It then moves as far as its captions ask.
    """
    embeddings = embeddings - embeddings.mean(axis=0)
    start = embeddings @ Ridge(1, fit_intercept=False).fit(counts @ embeddings, targets).coef_.T
    seen = np.unique(counts.indices)
    moves = Ridge(1, fit_intercept=False, solver="sparse_cg", tol=1e-3)
    start[seen] += moves.fit(counts[:, seen], targets - counts @ start).coef_.T
    return start.astype(np.float32)


def _ridge(features: Matrix | sparse.csr_array, targets: Floats, penalty: float) -> Ridge:
    known = np.flatnonzero(~np.isnan(targets))
    return Ridge(penalty).fit(features[known], targets[known])
