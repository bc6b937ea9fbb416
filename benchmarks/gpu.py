"""Check each GPU path against the CPU's results, and measure its speed and memory.

The weights are random and the inputs made up. So this needs no network, no data and no Ray: only
torch, transformers and accelerate. Every check runs, whichever fails. It takes about two minutes.
"""

import copy
import gc
import tempfile
import traceback
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import transformers

from benchmarks import captions as speed
from benchmarks.captions import DEVICE, FAST, ON_GPU, PRECISIONS, bert_base, captions, now
from vcray.captions.model import Model
from vcray.captions.network import CaptionNetwork
from vcray.captions.recipes import PAPER, Recipe
from vcray.captions.training.loop import LabelledTokens, Training, fit
from vcray.captions.training.memory import CUDA_BYTES, training_bytes
from vcray.complexity.learned.dinov2 import Dinov2
from vcray.system.hardware import has_bfloat16

CPU = torch.device("cpu")
LIMITS = {torch.float32: 0.01, torch.bfloat16: 0.15}
SMALL = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
SMALL |= {"intermediate_size": 128, "initializer_range": 0.1, "num_labels": 1, "vocab_size": 32}
NO_DROPOUT = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}

Check = tuple[str, float, float]
"""What was measured, its value, and the most that it may be."""


def distance(found: np.ndarray, expected: np.ndarray) -> float:
    """As a share of how much the inputs' results differ, so one answer to all would score 1."""
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected - expected.mean(0)))


def check_prediction(model: Model) -> Iterator[Check]:
    texts = captions(256 if ON_GPU else 16)
    with torch.inference_mode():
        inputs = model.tokenizer(texts, padding=True, return_tensors="pt")
        expected = model.encoder.cpu().eval()(**inputs).logits[:, 0].sigmoid().numpy()
    for dtype in PRECISIONS:
        network = CaptionNetwork(model.encoder.to(DEVICE), exact=dtype == torch.float32)
        found = network.predict(model.tokenize(texts))
        yield f"BERT-base's predictions, {dtype}", distance(found, expected), LIMITS[dtype]
    model.encoder.cpu()


def small_training(model: Model, recipe: Recipe, kind: str = "bert", **changes: object) -> Training:
    """The answer is the share of a caption's words that are among the first few."""
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SMALL, **changes)
    tokens = model.tokenize(captions(24 * recipe.batch_size + 200))
    tokens = replace(tokens, ids=tokens.ids % 20 + 5)
    ids, is_real = tokens.padded(0)
    truth = np.mean(ids < 15, axis=1, where=is_real)
    val, train = (
        LabelledTokens(tokens[r], truth[r]) for r in np.split(np.arange(len(truth)), [200])
    )
    encoder = transformers.AutoModelForSequenceClassification.from_config(config)
    return Training(
        encoder, "regression", train, val, replace(recipe, epochs=2, learning_rate=3e-4)
    )


def trained(training: Training, device: torch.device, **options: object) -> np.ndarray:
    """What the CPU predicts for val, with the weights that `fit` hands back."""
    weights = fit(replace(training, model=copy.deepcopy(training.model)), device, **options).weights
    encoder = copy.deepcopy(training.model)
    encoder.load_state_dict(weights, strict=False)
    return CaptionNetwork(encoder, exact=True).predict(training.val.tokens)


def check_training(model: Model) -> Iterator[Check]:
    """Without dropout in the layers, since a GPU draws other random numbers."""
    exact = replace(FAST, batch_size=32, bfloat16=False)
    for kind, name, recipe in [
        ("bert", "fast", exact),
        ("roberta", "fast", exact),
        ("bert", "paper", PAPER),
    ]:
        training = small_training(model, recipe, kind, **NO_DROPOUT)
        expected = trained(training, CPU)
        for dtype in PRECISIONS if name == "fast" else PRECISIONS[:1]:
            training = replace(
                training, recipe=replace(training.recipe, bfloat16=dtype == torch.bfloat16)
            )
            found = distance(trained(training, DEVICE), expected)
            yield f"A small {kind} trained by {name}, {dtype}", found, LIMITS[dtype]


def check_resuming(model: Model) -> Iterator[Check]:
    exact = replace(FAST, batch_size=32, bfloat16=False)
    for device, changes in ((DEVICE, {}), (CPU, NO_DROPOUT)):
        training, reports = small_training(model, exact, **changes), []
        whole = trained(training, DEVICE, report=reports.append, checkpoint_seconds=0)
        checkpoint = reports[10].checkpoint
        found = distance(trained(training, device, resume=checkpoint), whole)
        yield f"A checkpoint resumed on {device.type}", found, LIMITS[torch.float32]


def random_dinov2() -> tuple[torch.nn.Module, bytes]:
    """DINOv2-small, and its checkpoint."""
    config = transformers.Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    model = transformers.Dinov2Model(config).eval()
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        return model, Path(folder, "model.safetensors").read_bytes()


def noise(count: int) -> np.ndarray:
    return np.random.default_rng(0).integers(256, size=(count, 224, 224, 3), dtype=np.uint8)


def check_dinov2(checkpoint: bytes) -> Iterator[Check]:
    images = noise(32 if ON_GPU else 3)
    expected = Dinov2(checkpoint, 224, CPU, torch.float32)(images)
    for dtype in PRECISIONS:
        found = Dinov2(checkpoint, 224, DEVICE, dtype)(images)
        yield f"DINOv2's features, {dtype}", distance(found, expected), LIMITS[dtype]


def check_memory(model: Model) -> Iterator[Check]:
    """The estimate that gives a trial its share of a GPU has to be the larger."""
    for name, recipe in {
        "fast": FAST,
        "fast in float32": replace(FAST, bfloat16=False),
        "fast at batch size 64": replace(FAST, batch_size=64),
        "paper": replace(PAPER, epochs=1),
    }.items():
        tokens = model.tokenize(captions(40 * recipe.batch_size))
        labelled = LabelledTokens(tokens, np.zeros(len(tokens)))
        gc.collect()
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        fit(
            Training(copy.deepcopy(model.encoder), "regression", labelled, labelled, recipe), DEVICE
        )
        taken = CUDA_BYTES + torch.cuda.max_memory_reserved()
        estimate = training_bytes(
            model.encoder, recipe, tokens.lengths, has_bfloat16=has_bfloat16(DEVICE)
        )
        yield f"GB that BERT-base takes, {name}", taken / 1e9, estimate / 1e9


def show_dinov2(peer: torch.nn.Module, checkpoint: bytes) -> None:
    """From squeezed pixels in main memory to features there, so without decoding."""
    images, repeats = (noise(32), 50) if ON_GPU else (noise(1), 1)

    def rate(embed: Callable[[np.ndarray], object]) -> float:
        embed(images)
        started = now()
        for _ in range(repeats):
            embed(images)
        return repeats * len(images) / (now() - started)

    @torch.inference_mode()
    def with_transformers(images: np.ndarray) -> np.ndarray:
        pixels = torch.from_numpy(images).to(DEVICE).permute(0, 3, 1, 2) / 255
        parts = []
        for states in peer(pixels.to(peer.dtype), output_hidden_states=True).hidden_states[1:]:
            patches = torch.nn.functional.layer_norm(states.float(), (384,))[:, 1:]
            parts += [patches.mean(1), patches.std(1), states[:, 0]]
        return torch.cat(parts, 1).cpu().numpy()

    rates = {"vcray": rate(Dinov2(checkpoint, 224, DEVICE, PRECISIONS[-1]))}
    for dtype in PRECISIONS:
        peer.to(DEVICE, dtype)
        rates[f"transformers, {dtype}"] = rate(with_transformers)
    speed.show(f"DINOv2, batches of {len(images)}", rates, "images")


def passes(checks: Iterator[Check]) -> bool:
    verdicts = []
    try:
        for name, value, limit in checks:
            verdicts.append(value <= limit)
            print(f"{name:<52}{value:>9.3g}{limit:>9.3g}  {'ok' if verdicts[-1] else 'FAILED'}")
    except Exception:
        traceback.print_exc()
        return False
    return all(verdicts)


def main() -> None:
    if not ON_GPU:
        raise SystemExit("torch finds no GPU.")
    speed.show_machine()
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    model, (peer, checkpoint) = bert_base(), random_dinov2()
    print(f"\n{'Distance from the CPU, and memory':<52}{'found':>9}{'limit':>9}")
    checks = [check(model) for check in (check_prediction, check_training, check_resuming)]
    verdicts = [passes(each) for each in (*checks, check_dinov2(checkpoint), check_memory(model))]
    speed.show_training(model)
    speed.show_prediction(model)
    show_dinov2(peer, checkpoint)
    if not all(verdicts):
        raise SystemExit("A check failed.")


if __name__ == "__main__":
    main()
