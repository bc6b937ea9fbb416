"""Captions as token ids, laid end to end."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Texts = Sequence[str] | NDArray[np.object_]

_CAPTIONS_AT_ONCE = 4096
_LETTERS_PER_TOKEN = 100  # WordPiece's longest word. What lies further on is cut unread.


@dataclass(frozen=True)
class Tokens:
    """Caption `i` is `ids[starts[i] : starts[i] + lengths[i]]`."""

    ids: NDArray[np.int32]
    starts: Rows
    lengths: Rows
    cut: int = 0
    """How many captions were longer than the limit."""

    @classmethod
    def of(cls, captions: Texts, tokenizer: Any, limit: int) -> "Tokens":
        """Tokenise, to at most `limit` tokens a caption."""
        ids, cut = [np.empty(0, np.int32)], 0
        lengths: list[int] = []
        for start in range(0, len(captions), _CAPTIONS_AT_ONCE):
            texts = captions[start : start + _CAPTIONS_AT_ONCE]
            encoded = tokenizer(
                [text[: limit * _LETTERS_PER_TOKEN] for text in texts],
                truncation=True,
                max_length=limit,
                return_attention_mask=False,
                return_token_type_ids=False,
            )
            rows = encoded["input_ids"]
            cut += sum(bool(encoding.overflowing) for encoding in encoded.encodings or [])
            ids.append(np.fromiter(chain.from_iterable(rows), np.int32))
            lengths += map(len, rows)
        sizes = np.array(lengths, np.intp)
        return cls(np.concatenate(ids), np.cumsum(sizes) - sizes, sizes, cut)

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, rows: Rows) -> "Tokens":
        return Tokens(self.ids, self.starts[rows], self.lengths[rows])

    def thinned(self, share: float, generator: np.random.Generator) -> "Tokens":
        """With each token left out by this chance, but for a caption's first and last."""
        ids, is_real = self.padded(0)
        is_kept = is_real & (generator.random(ids.shape) >= share)
        is_kept[:, 0] = is_kept[np.arange(len(self)), self.lengths - 1] = True
        lengths = is_kept.sum(axis=1)
        return Tokens(ids[is_kept].astype(np.int32), lengths.cumsum() - lengths, lengths)

    def padded(self, padding: int, width: int = 0) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """A row of ids a caption, at least `width` wide, and which of them are real."""
        columns = np.arange(max(width, int(self.lengths.max())))
        is_real = columns < self.lengths[:, None]
        ids = np.full(is_real.shape, padding, np.int64)
        ids[is_real] = self.ids[(self.starts[:, None] + columns)[is_real]]
        return ids, is_real
