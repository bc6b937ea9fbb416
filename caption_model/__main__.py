"""Refit the caption model in the package, from the real data. One core takes a few minutes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from caption_model import data
from caption_model.fitting import fit
from vcray.captions.builtin.model import WEIGHTS, Matrix, words_of
from vcray.system.hardware import has_bfloat16

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_TOKENS_AT_ONCE = 2048


@torch.inference_mode()
def embed(texts: Sequence[str]) -> Matrix:
    """The mean of MiniLM's tokens. A batch has texts of one length, and so no padding."""
    dtype = torch.bfloat16 if has_bfloat16(torch.device("cpu")) else torch.float32
    encoder = AutoModel.from_pretrained(MINILM, dtype=dtype)
    ids = AutoTokenizer.from_pretrained(MINILM)(list(texts))["input_ids"]
    lengths = np.array([*map(len, ids)])
    embeddings = np.empty((len(ids), encoder.config.hidden_size), np.float32)
    for length in np.unique(lengths):
        rows, size = np.flatnonzero(lengths == length), _TOKENS_AT_ONCE // length
        for batch in np.split(rows, range(size, len(rows), size)):
            states = encoder(torch.tensor([ids[row] for row in batch])).last_hidden_state
            embeddings[batch] = states.float().mean(dim=1).numpy()
    return embeddings


def vocabulary_of(captions: Sequence[str]) -> list[str]:
    """The captions' words, and each whole word of three letters or more that MiniLM has."""
    pieces = AutoTokenizer.from_pretrained(MINILM).get_vocab()
    whole = {piece for piece in pieces if piece.isascii() and piece.isalpha() and len(piece) > 2}
    return sorted(whole.union(*map(words_of, captions)))


def main() -> None:
    """Write the weights into the package."""
    images = data.training_images()
    captions, ids = data.by_caption(images)
    files = {n: file for n, file in data.photographs("coco-val").items() if n in images}
    complexity, perceived = data.complexities(), data.perceived(files)
    words = vocabulary_of(captions)
    model = fit(
        captions,
        ids,
        embed(captions),
        dict(zip(words, embed(words), strict=True)),
        data.values_at(complexity, ids),
        data.values_at(perceived, ids),
    )
    size = Path(str(WEIGHTS)).write_bytes(model.to_bytes())
    print(
        f"{len(words):,} words in {size / 1e6:.1f} MB, from {len(captions):,} captions of "
        f"{len(images):,} images: {len(images.keys() & complexity.keys()):,} with a count, "
        f"and {len(perceived):,} with a photograph"
    )


if __name__ == "__main__":
    main()
