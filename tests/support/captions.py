"""Small data sets and a small real encoder, for the tests of the caption models."""

import csv
import json
import random
from functools import cache

import numpy as np

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
BUSY = ["market", "crowd", "fruit", "parade", "shelves", "traffic"]
PLAIN = ["sky", "snow", "sea", "airplane", "kite", "wave"]


def scenes(count):
    """Image, regions and three captions. The more busy words they have, the more regions."""
    chance = random.Random(0)
    for number in range(count):
        busy = chance.random()
        captions = [
            "a "
            + " and ".join(
                chance.choice(BUSY if chance.random() < busy else PLAIN)
                for _ in range(chance.randint(2, 6))
            )
            for _ in range(3)
        ]
        yield f"{number}.png", round(5 + 120 * busy), captions


def write_csv(path, header, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_tables(folder, count):
    """A table of scores and one of captions."""
    images = list(scenes(count))
    captions = [(image, text) for image, _, texts in images for text in texts]
    return (
        write_csv(folder / "scores.csv", ["image", "distinct_regions"], [im[:2] for im in images]),
        write_csv(folder / "captions.csv", ["image", "caption"], captions),
    )


@cache
def small_encoder(folder):
    """MiniLM's first two layers, with its own weights. Dropout would set workers apart."""
    from transformers import AutoModel, AutoTokenizer

    encoder = AutoModel.from_pretrained(MINILM, num_hidden_layers=2, hidden_dropout_prob=0)
    encoder.save_pretrained(folder)
    AutoTokenizer.from_pretrained(MINILM).save_pretrained(folder)
    return str(folder)


def weights(folder):
    from safetensors.numpy import load_file

    return load_file(folder / "model.safetensors")


def same_weights(one, other):
    return one.keys() == other.keys() and all(np.array_equal(one[k], other[k]) for k in one)


def record(folder):
    return json.loads((folder / "_run.json").read_text())


def logged(folder):
    """Each tag's steps and values in a run of TensorBoard's, by TensorBoard's own reader."""
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = EventAccumulator(str(folder)).Reload()
    return {
        tag: [(e.step, e.value) for e in events.Scalars(tag)] for tag in events.Tags()["scalars"]
    }
