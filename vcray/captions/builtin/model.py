"""A caption's words have vectors, whose sum goes through one hidden layer.

`make caption-model` fits it, and docs/captions.md has the method.
"""

import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Matrix = NDArray[np.float32]

OUTPUTS = ("complexity", "perceived")
WEIGHTS = files(__package__) / "weights.npz"
FEWEST_WORDS = 8
"""COCO's captions have at least so many. In a shorter one, a word counts no more than in those."""

_WORD, _ACCENT = re.compile(r"[^\W_]+"), re.compile(r"[\u0300-\u036f]")
_CAPTIONS_AT_ONCE = 1024


def words_of(caption: str) -> list[str]:
    """Runs of letters and digits, in lower case and without accents."""
    return _WORD.findall(_ACCENT.sub("", unicodedata.normalize("NFKD", caption)).casefold())


def word_counts(captions: Iterable[str], vocabulary: Mapping[str, int]) -> sparse.csr_array:
    """A row for each caption, and a column for each word of the vocabulary."""
    rows = [[vocabulary[w] for w in words_of(caption) if w in vocabulary] for caption in captions]
    columns = np.fromiter(chain.from_iterable(rows), np.intp)
    content = np.ones(len(columns), np.float32), columns, np.cumsum([0, *map(len, rows)])
    return sparse.csr_array(content, shape=(len(rows), len(vocabulary)))


def features_of(sums: Matrix, directions: Matrix) -> Matrix:
    """Each sum of word vectors at length 1, and how far beyond 1 it reaches in each direction."""
    units = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
    return np.hstack([units, np.maximum(units @ directions - 1, 0)])


@dataclass(frozen=True)
class BuiltinModel:
    """Wherever there is a column for each output, they are in the order of `OUTPUTS`."""

    vocabulary: Mapping[str, int]
    vectors: Matrix
    word_weights: Matrix
    """What each word adds by itself, as a mean over the caption."""
    directions: Matrix
    weights: Matrix
    bias: Matrix
    means: Matrix
    """Of the training captions: what is expected when no word is known."""

    def predict(
        self, captions: Sequence[str], advance: Callable[[int], None] = lambda _: None
    ) -> NDArray[np.float64]:
        """A row for each caption, which is not a number if none of its words is known."""
        predictions = np.empty((len(captions), len(OUTPUTS)))
        for start in range(0, len(captions), _CAPTIONS_AT_ONCE):
            rows = slice(start, start + _CAPTIONS_AT_ONCE)
            predictions[rows] = self._outputs(self._sums(captions[rows]), np.nan)
            advance(len(predictions[rows]))
        return predictions

    def effects(self, words: Sequence[str]) -> list[float]:
        """The caption's predicted complexity, less the one without each of its words."""
        each = self._sums([*words, ""])
        *without, whole = self._outputs(each.sum(axis=0) - each, self.means)[:, 0].tolist()
        return [whole - prediction for prediction in without]

    def _sums(self, captions: Sequence[str]) -> Matrix:
        """Over each caption's known words: their vectors, their weights, and their number."""
        counts = word_counts(captions, self.vocabulary)
        parts = counts @ self.vectors, counts @ self.word_weights, counts.sum(axis=1)
        return np.column_stack(parts)

    def _outputs(self, sums: Matrix, if_unknown: Matrix | float) -> Matrix:
        vectors, word_weights, known = np.split(sums, [self.vectors.shape[1], -1], axis=1)
        lines = features_of(vectors, self.directions) @ self.weights + self.bias
        lines += word_weights / np.maximum(known, FEWEST_WORDS)
        return np.where(known > 0, lines.clip(0, 1), if_unknown)

    def to_bytes(self) -> bytes:
        """NumPy's archive, with a byte for each number of a word's vector."""
        scales = np.abs(self.vectors).max(axis=1, keepdims=True) / 127
        arrays: dict[str, Any] = vars(self) | {
            "vocabulary": np.frombuffer("\n".join(self.vocabulary).encode(), np.uint8),
            "vectors": np.rint(self.vectors / scales).astype(np.int8),
            "scales": scales,
        }
        np.savez(content := io.BytesIO(), **arrays)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "BuiltinModel":
        """What `to_bytes` wrote."""
        arrays = dict(np.load(io.BytesIO(content)))
        words = arrays.pop("vocabulary").tobytes().decode().split("\n")
        arrays["vectors"] = arrays["vectors"] * arrays.pop("scales")
        return cls({word: at for at, word in enumerate(words)}, **arrays)


@cache
def shipped_model() -> BuiltinModel:
    """The one in the package."""
    return BuiltinModel.from_bytes(WEIGHTS.read_bytes())
