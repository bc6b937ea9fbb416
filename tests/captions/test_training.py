"""The loop and the packed network, against plain `transformers` and torch."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from vcray.captions.network import CaptionNetwork
from vcray.captions.recipes import PAPER, fast
from vcray.captions.tokens import Tokens
from vcray.captions.training.batches import shuffled
from vcray.captions.training.loop import LabelledTokens, Training, fit
from vcray.captions.training.progress import Epoch, best_epoch
from vcray.errors import VcrayError

CPU = torch.device("cpu")
FAST = replace(fast(100, 32), epochs=3, batch_size=8, learning_rate=3e-3)


def tiny(kind="bert", **changes):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    sizes |= {"intermediate_size": 64, "hidden_dim": 64, "initializer_range": 0.2}
    config = transformers.AutoConfig.for_model(kind, vocab_size=50, num_labels=1, **sizes | changes)
    return transformers.AutoModelForSequenceClassification.from_config(config)


def tokens_of(lengths, seed=0):
    lengths = np.array(lengths)
    ids = np.random.default_rng(seed).integers(2, 12, lengths.sum(), dtype=np.int32)
    return Tokens(ids, lengths.cumsum() - lengths, lengths)


def labelled(count, seed=0):
    """The answer is in the first token."""
    tokens = tokens_of(np.random.default_rng(seed).integers(2, 12, count), seed)
    return LabelledTokens(tokens, (tokens.ids[tokens.starts] > 6).astype(float))


def one_by_one(model, tokens):
    rows = (tokens.ids[s : s + n] for s, n in zip(tokens.starts, tokens.lengths, strict=True))
    return torch.cat([model(torch.tensor(row).long()[None]).logits[0] for row in rows])


@given(st.lists(st.integers(1, 20), min_size=1, max_size=6))
def test_packed_logits_and_gradients_are_those_of_transformers(lengths):
    model, tokens = tiny().double().eval(), tokens_of(lengths)
    model.bert.pooler.register_forward_pre_hook(lambda _, inputs: inputs[0].double())
    ours, theirs = CaptionNetwork(model, exact=True)(tokens), one_by_one(model, tokens)
    gradients = [torch.autograd.grad(x.square().sum(), model.parameters()) for x in (ours, theirs)]
    torch.testing.assert_close((ours, gradients[0]), (theirs, gradients[1]), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert"])
def test_any_encoder_learns_and_predicts_in_the_order_given(kind):
    model, val = tiny(kind), labelled(300, seed=1)
    outcome = fit(Training(model, "classification", labelled(400), val, FAST), CPU)
    predictions = CaptionNetwork(model, exact=True).predict(val.tokens)
    assert predictions == pytest.approx(one_by_one(model, val.tokens).sigmoid().tolist(), abs=1e-4)
    assert np.mean((predictions > 0.5) == val.truth) > 0.75
    assert CaptionNetwork(model).predict(val.tokens) == pytest.approx(predictions, abs=0.1)
    assert [epoch.epoch for epoch in outcome.epochs] == [1, 2, 3]


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_the_papers_recipe_is_sections_5_2_and_5_3(task):
    model = tiny(hidden_dropout_prob=0, attention_probs_dropout_prob=0)
    plain, train, shapes = copy.deepcopy(model), labelled(25), []
    hook = model.register_forward_pre_hook(
        lambda module, _, inputs: shapes.append((module.training, *inputs["input_ids"].shape)),
        with_kwargs=True,
    )
    outcome = fit(Training(model, task, train, train, PAPER), CPU)
    hook.remove()
    assert [s[1:] for s in shapes if s[0]] == [(10, 128), (10, 128), (5, 128)] * 4

    optimizer = torch.optim.AdamW(plain.parameters(), lr=2e-5, eps=1e-8)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, 0, 12)
    loss = torch.nn.MSELoss() if task == "regression" else torch.nn.BCELoss()
    for epoch in range(best_epoch(outcome.epochs).epoch):
        for rows in shuffled(train.tokens.lengths, 10, (0, epoch), by_length=False):
            predicted = one_by_one(plain, train.tokens[rows]).sigmoid()
            loss(predicted, torch.tensor(train.truth[rows]).float()).backward()
            optimizer.step(), schedule.step(), optimizer.zero_grad()
    before, after, expected = (one_by_one(m.eval(), train.tokens) for m in (tiny(), model, plain))
    assert (after - expected).abs().max() < 0.01 * (before - expected).abs().max()


@pytest.mark.parametrize("recipe", [FAST, replace(PAPER, epochs=3)], ids=["fast", "paper"])
def test_going_on_from_any_checkpoint_gives_the_same_weights(recipe):
    def run(report=lambda _: None, seed=0, **options):
        training = Training(tiny(), "regression", labelled(20), labelled(10, 1), recipe, seed)
        return fit(training, CPU, report, **options)

    reports = []
    whole = run(reports.append, checkpoint_seconds=0)
    checkpoints = [progress.checkpoint for progress in reports]
    assert len(checkpoints) >= 6
    for checkpoint in [None, *checkpoints]:
        resumed = run(resume=checkpoint)
        assert resumed.epochs == whole.epochs
        torch.testing.assert_close(resumed.weights, whole.weights, atol=0, rtol=0)
    with pytest.raises(VcrayError, match="checkpoint is damaged"):
        run(resume=checkpoints[0][:-9])
    assert run(seed=1).epochs != whole.epochs


def test_the_best_epoch_is_kept_and_not_the_last():
    model, train = tiny(), labelled(200)
    opposite = LabelledTokens(train.tokens, 1 - train.truth)
    first, *_, last = fit(Training(model, "regression", train, opposite, FAST), CPU).epochs
    kept = np.mean((CaptionNetwork(model).predict(train.tokens) - opposite.truth) ** 2)
    assert kept == pytest.approx(first.loss)
    assert first.loss < last.loss
    assert best_epoch([Epoch(1, 0.3, 0.8), Epoch(2, 0.4, 0.9)]).epoch == 2


def test_a_loss_that_is_not_a_number_ends_training():
    model = tiny()
    torch.nn.init.constant_(model.bert.pooler.dense.bias, torch.nan)
    with pytest.raises(VcrayError, match="lower --learning-rate"):
        fit(Training(model, "regression", labelled(20), labelled(5), FAST), CPU)


@given(st.lists(st.integers(1, 30), min_size=1), st.integers(1, 9), st.booleans())
def test_an_epoch_has_each_caption_once(lengths, size, by_length):
    batches = shuffled(np.array(lengths), size, (0, 0), by_length=by_length)
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert len(batches) == -(-len(lengths) // size)


@given(st.lists(st.integers(1, 30), min_size=1), st.floats(0, 1))
def test_thinning_keeps_the_order_and_both_ends(lengths, share):
    lengths = np.array(lengths)
    tokens = Tokens(np.arange(lengths.sum(), dtype=np.int32), lengths.cumsum() - lengths, lengths)
    thin = tokens.thinned(share, np.random.default_rng(0))
    assert np.all(np.diff(thin.ids) > 0)
    assert list(thin.ids[thin.starts]) == list(tokens.starts)
    assert list(thin.ids[thin.starts + thin.lengths - 1]) == list(tokens.starts + lengths - 1)


def test_dropout_is_in_the_layers_that_learn_and_stops_before_the_end():
    model, steps, train = tiny(), [], LabelledTokens(tokens_of([52] * 80), np.zeros(80))
    frozen, learning = (layer.output for layer in model.bert.encoder.layer)
    frozen.register_forward_pre_hook(
        lambda _, inputs: steps.append((frozen.training, learning.training, len(inputs[0])))
    )
    fit(
        Training(
            model, "regression", train, labelled(1), replace(FAST, epochs=1, no_dropout_share=0.2)
        ),
        CPU,
    )
    assert [step[:2] for step in steps[:10]] == [(False, True)] * 8 + [(False, False)] * 2
    assert np.mean([step[2] for step in steps[:8]]) / 8 == pytest.approx(2 + 50 * 0.9, abs=1)
    assert steps[9][2] == 8 * 52


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no GPU")
def test_a_gpu_learns_what_a_cpu_then_predicts():
    model, val = tiny(), labelled(300, seed=1)
    fit(Training(model, "classification", labelled(400), val, FAST), torch.device("cuda"))
    on_gpu = CaptionNetwork(model).predict(val.tokens)
    assert np.mean((on_gpu > 0.5) == val.truth) > 0.75
    assert CaptionNetwork(model.cpu(), exact=True).predict(val.tokens) == pytest.approx(
        on_gpu, abs=0.1
    )
