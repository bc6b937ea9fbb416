"""The training loop, for one process or for each process of a `torch.distributed` group."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn import functional

from vcray.captions import metrics
from vcray.captions.network import CaptionNetwork
from vcray.captions.recipes import Recipe, Task
from vcray.captions.tokens import Rows, Tokens
from vcray.captions.training.batches import shuffled
from vcray.captions.training.optimizer import (
    freeze,
    make_head_neutral,
    make_optimizer,
    set_learning_rate,
)
from vcray.captions.training.progress import Epoch, Progress
from vcray.captions.training.state import State
from vcray.captions.transfer import to_device
from vcray.errors import VcrayError

_SECONDS_BETWEEN_REPORTS = 2  # Each one makes a GPU's queue run dry, and waits for Ray.


class LabelledTokens(NamedTuple):
    """Captions, and what the model should answer to each."""

    tokens: Tokens
    truth: metrics.Floats


@dataclass(frozen=True)
class Training:
    """All that decides the weights. `model` is a `transformers` model with one output."""

    model: Any
    task: Task
    train: LabelledTokens
    val: LabelledTokens
    recipe: Recipe
    seed: int = 0
    sample_weights: metrics.Floats | None = None
    """How likely each training caption is to be drawn. Default: each once an epoch."""


class Trained(NamedTuple):
    """Each epoch's figures, and the best epoch's values of the weights that learnt."""

    epochs: list[Epoch]
    weights: dict[str, Tensor]


def fit(
    training: Training,
    device: torch.device,
    report: Callable[[Progress], None] = lambda _: None,
    *,
    resume: bytes | None = None,
    checkpoint_seconds: float = math.inf,
) -> Trained:
    """Fine-tune `training.model` in place, and leave it at its best epoch.

    All workers call `report` at the same steps. Only rank 0 has checkpoints.
    """
    learner = _Learner(training, device)
    state, recipe, lengths = learner.state, training.recipe, training.train.tokens.lengths
    if resume:
        state.restore(resume)
    by_length = not (learner.network.is_packed or recipe.padded_to)
    meter = _Meter(learner, checkpoint_seconds)

    for epoch in range(len(state.epochs), recipe.epochs):
        batches = shuffled(
            lengths,
            recipe.batch_size,
            (training.seed, epoch),
            by_length=by_length,
            sample_weights=training.sample_weights,
        )
        done = epoch * len(lengths) + np.cumsum([len(batch) for batch in batches])
        for number in range(state.step - epoch * len(batches), len(batches)):
            meter.losses.append(learner.learn(batches[number], recipe.epochs * len(batches)))
            if meter.is_due and number < len(batches) - 1:
                report(meter.read(int(done[number])))
        state.end_epoch(learner.validate(epoch + 1))
        report(meter.read(int(done[-1]), state.epochs[-1]))

    state.optimizer.zero_grad()
    training.model.load_state_dict(state.best, strict=False)
    return Trained(state.epochs, state.best)


class _Learner:
    """One worker's share of each step."""

    def __init__(self, training: Training, device: torch.device) -> None:
        self.training, self.device = training, device
        self.rank, self.workers = (
            (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)
        )
        if training.recipe.neutral_head:
            make_head_neutral(
                training.model,
                float(np.average(training.train.truth, weights=training.sample_weights)),
            )
        self.network = CaptionNetwork(
            training.model.to(device),
            padded_to=training.recipe.padded_to,
            exact=not training.recipe.bfloat16,
        ).eval()
        self.frozen = freeze(training.model, training.recipe)
        self.state = State(training.model, make_optimizer(training.model, training.recipe))
        self.replica: nn.Module = self.network
        if self.workers > 1:
            self.replica = nn.parallel.DistributedDataParallel(
                self.network,
                broadcast_buffers=False,
                find_unused_parameters=not self.network.is_packed,
            )

    def learn(self, batch: Rows, steps: int) -> Tensor:
        """Take the next of `steps` steps. The value is the mean loss of this worker's captions."""
        training, state = self.training, self.state
        set_learning_rate(state.optimizer, training.recipe, state.step, steps)
        has_dropout = state.step < steps * (1 - training.recipe.no_dropout_share)
        tokens = self._with_dropout(training.train.tokens[batch], has_dropout)
        share = np.arange(self.rank, len(batch), self.workers)
        rows = share if len(share) else np.arange(1)  # With no weight: all must join in each step.
        truth = to_device(training.train.truth[batch[rows]].astype(np.float32), self.device)
        logits = self.replica(tokens[rows])
        if training.task == "regression":
            loss = functional.mse_loss(logits.sigmoid(), truth)
        else:
            loss = functional.binary_cross_entropy_with_logits(logits, truth)
        # Workers' gradients are averaged, so this weight makes them those of the whole batch.
        torch.autograd.backward(loss * (len(share) * self.workers / len(batch)))
        state.optimizer.step()
        state.optimizer.zero_grad()
        state.step += 1
        return loss.detach()

    def _with_dropout(self, tokens: Tokens, has_dropout: bool) -> Tokens:
        """Seed this step's dropout, in the layers that learn, and leave out its words."""
        if self.network.training != has_dropout:
            self.network.train(has_dropout)
            for module in self.frozen:
                module.eval()
        if not has_dropout:
            return tokens
        seed = (self.training.seed, self.state.step)
        torch.manual_seed(np.random.SeedSequence((*seed, self.rank)).generate_state(1)[0])
        share = self.training.recipe.word_dropout
        return tokens.thinned(share, np.random.default_rng(seed)) if share else tokens

    def validate(self, number: int) -> Epoch:
        """The figures on val."""
        task, (tokens, truth) = self.training.task, self.training.val
        share = np.arange(self.rank, len(tokens), self.workers)
        predictions = np.zeros(len(tokens))
        predictions[share] = self.network.predict(tokens[share])
        predictions = self.sum_over_workers(predictions)
        loss = _finite(float(metrics.losses(task, predictions, truth).mean()))
        accuracy = float(np.mean((predictions > 0.5) == truth))
        return Epoch(number, loss, accuracy if task == "classification" else None)

    def sum_over_workers(self, values: metrics.Floats) -> metrics.Floats:
        """All must call this together."""
        if self.workers == 1:
            return values
        total = torch.from_numpy(values).to(self.device)
        dist.all_reduce(total)
        return np.asarray(total.cpu())


class _Meter:
    """Workers' clocks differ, so at each report they agree on how many steps precede the next."""

    def __init__(self, learner: _Learner, checkpoint_seconds: float) -> None:
        self.losses: list[Tensor] = []
        self._learner, self._checkpoint_seconds, self._steps = learner, checkpoint_seconds, 1
        self._read_at = self._saved_at = time.monotonic()

    @property
    def is_due(self) -> bool:
        return len(self.losses) >= self._steps

    def read(self, captions: int, epoch: Epoch | None = None) -> Progress:
        learner, steps = self._learner, len(self.losses)
        loss = torch.stack(self.losses).mean().item() if steps else 0.0
        seconds = time.monotonic() - self._read_at
        loss, seconds = learner.sum_over_workers(np.array([loss, seconds])) / learner.workers
        interval = min(_SECONDS_BETWEEN_REPORTS, self._checkpoint_seconds)
        self.losses, self._steps = [], int(steps * interval / max(seconds, 1e-3))
        progress = Progress(captions, _finite(float(loss)), epoch)
        self._read_at = time.monotonic()
        if learner.rank == 0 and self._read_at - self._saved_at >= self._checkpoint_seconds:
            self._saved_at = self._read_at
            return progress._replace(checkpoint=learner.state.to_checkpoint())
        return progress


def _finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise VcrayError("The loss is no longer a number. Train with a lower --learning-rate.")
    return loss
