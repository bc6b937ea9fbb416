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
from vcray.captions.network import Network
from vcray.captions.recipes import Recipe, Task
from vcray.captions.tokens import Rows, Tokens
from vcray.captions.training.batches import shuffled
from vcray.captions.training.events import Checkpoint, Epoch, Event, Progress
from vcray.captions.training.optimizer import (
    freeze,
    make_head_neutral,
    make_optimizer,
    set_learning_rate,
)
from vcray.captions.training.state import State
from vcray.captions.transfer import to_device
from vcray.errors import VcrayError

_SECONDS_BETWEEN_REPORTS = 0.5  # Reading the loss makes a GPU's queue run dry.


class Lessons(NamedTuple):
    """Captions, and what the model should answer to each."""

    tokens: Tokens
    truth: metrics.Floats


@dataclass(frozen=True)
class Job:
    """All that decides the weights. `model` is a `transformers` model with one output."""

    model: Any
    task: Task
    train: Lessons
    val: Lessons
    recipe: Recipe
    seed: int = 0
    chances: metrics.Floats | None = None
    """How likely each training caption is to be drawn. Default: each once an epoch."""


class Outcome(NamedTuple):
    """Each epoch's figures, and the best epoch's values of the weights that learnt."""

    epochs: list[Epoch]
    weights: dict[str, Tensor]


def fit(
    job: Job,
    device: torch.device,
    tell: Callable[[Event], None] = lambda _: None,
    *,
    resume: Checkpoint | None = None,
    checkpoint_seconds: float = math.inf,
) -> Outcome:
    """Fine-tune `job.model` in place, and leave it at its best epoch. Only rank 0 tells."""
    learner = _Learner(job, device)
    state, recipe, lengths = learner.state, job.recipe, job.train.tokens.lengths
    if resume:
        state.restore(resume)
    by_length = not (learner.network.is_packed or recipe.padded_to)
    losses: list[Tensor] = []
    reported = saved = time.monotonic()

    for epoch in range(len(state.epochs), recipe.epochs):
        batches = shuffled(
            lengths, recipe.batch_size, (job.seed, epoch), by_length=by_length, chances=job.chances
        )
        done = epoch * len(lengths) + np.cumsum([len(batch) for batch in batches])
        for number in range(state.step - epoch * len(batches), len(batches)):
            losses.append(learner.learn(batches[number], recipe.epochs * len(batches)))
            is_last = number == len(batches) - 1
            if is_last or time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                loss = _finite(torch.stack(losses).mean().item())
                losses, reported = [], time.monotonic()
                if learner.rank == 0:
                    tell(Progress(int(done[number]), loss))
            if learner.rank == 0 and time.monotonic() - saved > checkpoint_seconds:
                tell(state.to_checkpoint())
                saved = time.monotonic()
        state.end_epoch(learner.validate(epoch + 1))
        if learner.rank == 0:
            tell(state.epochs[-1])

    state.optimizer.zero_grad()
    job.model.load_state_dict(state.best, strict=False)
    return Outcome(state.epochs, state.best)


class _Learner:
    """One worker's share of each step."""

    def __init__(self, job: Job, device: torch.device) -> None:
        self.job, self.device = job, device
        self.rank, self.workers = (
            (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)
        )
        if job.recipe.neutral_head:
            make_head_neutral(job.model, float(np.average(job.train.truth, weights=job.chances)))
        self.network = Network(
            job.model.to(device), padded_to=job.recipe.padded_to, exact=not job.recipe.bfloat16
        ).eval()
        self.frozen = freeze(job.model, job.recipe)
        self.state = State(job.model, make_optimizer(job.model, job.recipe))
        self.replica: nn.Module = self.network
        if self.workers > 1:
            self.replica = nn.parallel.DistributedDataParallel(
                self.network,
                broadcast_buffers=False,
                find_unused_parameters=not self.network.is_packed,
            )

    def learn(self, batch: Rows, steps: int) -> Tensor:
        """Take the next of `steps` steps. The value is the mean loss of this worker's captions."""
        job, state = self.job, self.state
        set_learning_rate(state.optimizer, job.recipe, state.step, steps)
        tokens = self._disturb(job.train.tokens[batch], state.step < steps * (1 - job.recipe.calm))
        share = np.arange(self.rank, len(batch), self.workers)
        rows = share if len(share) else np.arange(1)  # With no weight: all must join in each step.
        truth = to_device(job.train.truth[batch[rows]].astype(np.float32), self.device)
        logits = self.replica(tokens[rows])
        if job.task == "regression":
            loss = functional.mse_loss(logits.sigmoid(), truth)
        else:
            loss = functional.binary_cross_entropy_with_logits(logits, truth)
        # Workers' gradients are averaged, so this weight makes them those of the whole batch.
        torch.autograd.backward(loss * (len(share) * self.workers / len(batch)))
        state.optimizer.step()
        state.optimizer.zero_grad()
        state.step += 1
        return loss.detach()

    def _disturb(self, tokens: Tokens, is_noisy: bool) -> Tokens:
        """Seed this step's dropout, in the layers that learn, and leave out its words."""
        if self.network.training != is_noisy:
            self.network.train(is_noisy)
            for module in self.frozen:
                module.eval()
        if not is_noisy:
            return tokens
        seed = (self.job.seed, self.state.step)
        torch.manual_seed(np.random.SeedSequence((*seed, self.rank)).generate_state(1)[0])
        share = self.job.recipe.word_dropout
        return tokens.thinned(share, np.random.default_rng(seed)) if share else tokens

    def validate(self, number: int) -> Epoch:
        """The figures on val."""
        task, (tokens, truth) = self.job.task, self.job.val
        share = np.arange(self.rank, len(tokens), self.workers)
        predictions = np.zeros(len(tokens))
        predictions[share] = self.network.predict(tokens[share])
        if self.workers > 1:
            total = torch.from_numpy(predictions).to(self.device)
            dist.all_reduce(total)
            predictions = total.cpu().numpy()
        loss = _finite(float(metrics.losses(task, predictions, truth).mean()))
        accuracy = float(np.mean((predictions > 0.5) == truth))
        return Epoch(number, loss, accuracy if task == "classification" else None)


def _finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise VcrayError("The loss is no longer a number. Train with a lower --learning-rate.")
    return loss
