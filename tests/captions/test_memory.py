"""The estimate of a training's memory, and a trial's share of a GPU."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers

from vcray.captions.network import CaptionNetwork
from vcray.captions.recipes import PAPER, fast
from vcray.captions.settings import GridSettings
from vcray.captions.tokens import Tokens
from vcray.captions.training.memory import CUDA_BYTES, training_bytes
from vcray.captions.training.optimizer import freeze
from vcray.pipelines.captions.grid.gpu_share import Gpu, share_of
from vcray.pipelines.captions.grid.plan import Cell

FLOAT32 = replace(fast(20_000, 64), bfloat16=False)


def tokens_like_cocos(count):
    lengths = np.random.default_rng(0).integers(9, 19, count)
    lengths[0] = 50
    return Tokens(np.full(lengths.sum(), 5, np.int32), lengths.cumsum() - lengths, lengths)


@pytest.mark.parametrize(
    ("kind", "recipe"), [("bert", FLOAT32), ("roberta", FLOAT32), ("bert", PAPER)]
)
def test_the_estimate_is_a_little_above_what_the_backward_pass_keeps(kind, recipe):
    sizes = {"hidden_size": 64, "intermediate_size": 256, "num_attention_heads": 1}
    sizes |= {"vocab_size": 10, "num_hidden_layers": 12, "attention_probs_dropout_prob": 0}
    config = transformers.AutoConfig.for_model(kind, num_labels=1, **sizes)
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    freeze(model, recipe)
    tokens, kept = tokens_like_cocos(recipe.batch_size), {}

    def keep(tensor):
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda _: None):
        CaptionNetwork(model, padded_to=recipe.padded_to, exact=True)(tokens)
    found = sum(storage.nbytes() for storage in kept.values())
    estimate = training_bytes(model, recipe, tokens.lengths, has_bfloat16=False) - CUDA_BYTES
    assert found < estimate < 2.5 * found


@pytest.mark.parametrize(
    ("gigabytes", "has_bfloat16", "captions", "share"),
    [
        (80, True, 566_747, 1 / 4),
        (15.6, False, 566_747, 1 / 2),
        (15.6, False, 5000, 1 / 4),
        (4, True, 566_747, 1),
    ],
)
def test_a_trial_of_bert_base_gets_the_least_share_that_holds_it(
    gigabytes, has_bfloat16, captions, share
):
    with torch.device("meta"):
        encoder = transformers.BertForSequenceClassification(transformers.BertConfig())
    parcel = SimpleNamespace(
        settings=GridSettings(),
        cells=[Cell("regression", "all", 0, 0)],
        base=SimpleNamespace(model=SimpleNamespace(encoder=encoder)),
        splits={"train": SimpleNamespace(rows=lambda *_: np.arange(captions))},
        texts={0: {"train": SimpleNamespace(tokens=tokens_like_cocos(captions))}},
    )
    assert share_of(Gpu(int(gigabytes * 1e9), has_bfloat16), parcel) == share
