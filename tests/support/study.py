"""A study small enough for tests: an encoder with random weights, and a grid of two cells."""

import json
import re
import shlex
from collections import Counter

from tests.support.cluster import PROJECT
from tests.support.pictures import zipped


def small_settings(encoder):
    return {
        "train": {"base_model": str(encoder), "epochs": 2, "batch_size": 64},
        "grid": {"task": "regression", "domain": "all", "level": [0, 1]},
    }


def tiny_encoder(folder, coco):
    """One narrow layer of BERT, which knows the commonest words of the captions."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    rows = json.loads((coco / "annotations/captions_train2017.json").read_text())["annotations"]
    counts = Counter(word for row in rows for word in re.findall(r"\w+", row["caption"].lower()))
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *dict(counts.most_common(500))]
    BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "max_position_embeddings": 64}
    torch.manual_seed(0)
    config = BertConfig(vocab_size=len(words), num_hidden_layers=1, num_attention_heads=2, **sizes)
    BertModel(config).save_pretrained(folder)
    return folder


def as_published(coco):
    """The three zips of a COCO folder, by name."""
    names = {"train2017": "train2017", "val2017": "val2017"}
    names["annotations"] = "annotations_trainval2017"
    return {
        f"{name}.zip": zipped({f"{part}/{p.name}": p.read_bytes() for p in (coco / part).iterdir()})
        for part, name in names.items()
    }


def documented_job(command, bucket):
    """What follows `ray job submit` in that command's line of jobs/README.md."""
    text = (PROJECT / "jobs/README.md").read_text().replace("$BUCKET", bucket)
    (line,) = re.findall(
        rf"^ray job submit (--runtime-env .* -m vcray {command} .*)$", text, re.MULTILINE
    )
    return shlex.split(line)
