"""What the further metrics cost: beside the default, and beside a plain transformers loop."""

import argparse
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel

import vcray
from benchmarks.measure import measure
from benchmarks.photographs import coco_files
from vcray.complexity.learned.head import shipped_head
from vcray.complexity.metrics.perceived import MODEL, REVISION, SIDE

LIGHT = ["compression_ratio", "edge_density", "clutter"]
LARGE = {"only": "perceived", "head": "dinov2", "device": "cpu"}


def timed(score: Callable[[list[Path]], object], files: list[Path]) -> tuple[float, object]:
    """Seconds an image, once warm, and the result."""
    score(files[:8])
    started = time.perf_counter()
    result = score(files)
    return (time.perf_counter() - started) / len(files), result


def plain_loop(model: torch.nn.Module, files: list[Path]) -> list[float]:
    """The same score, an image at a time, as transformers' documentation would have it."""
    line, scores = shipped_head("perceived", "dinov2").line, []
    for file in files:
        image = Image.open(file).convert("RGB").resize((SIDE, SIDE), Image.Resampling.BICUBIC)
        colors = (np.asarray(image) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        with torch.no_grad():
            pixels = torch.tensor(colors, dtype=torch.float32).permute(2, 0, 1)[None]
            layers = model(pixel_values=pixels, output_hidden_states=True).hidden_states[1:]
        parts = []
        for (tokens,) in layers:
            patches = torch.nn.functional.layer_norm(tokens[1:], (384,))
            parts += [patches.mean(0), patches.std(0, correction=0), tokens[0]]
        scores.append(float(line(torch.cat(parts).numpy())))
    return scores


def light_metrics(files: list[Path]) -> None:
    default, _ = timed(vcray.score, files)
    print(f"default: {1 / default:.0f} images a second")
    for metrics in [*([name] for name in LIGHT), LIGHT]:
        seconds, _ = timed(partial(vcray.score, metric=metrics), files)
        print(f"with {', '.join(metrics)}: {seconds / default:.2f} times as long", flush=True)


def perceived(files: list[Path], *, float32: bool) -> float:
    model = AutoModel.from_pretrained(MODEL, revision=REVISION)
    plain, theirs = timed(partial(plain_loop, model), files)
    no_bfloat16 = mock.patch("vcray.system.hardware.has_bfloat16", return_value=False)
    with no_bfloat16 if float32 else nullcontext():
        seconds, ours = timed(partial(vcray.score, **LARGE), files)
    print(f"transformers loop: {1 / plain:.1f} images a second, {torch.get_num_threads()} threads")
    print(
        f"--head dinov2: {1 / seconds:.1f} a second, {plain / seconds:.2f} times as "
        f"fast, Pearson {np.corrcoef(ours.table['perceived'], theirs)[0, 1]:.5f}",
        flush=True,
    )
    return plain


def on_ray(files: list[Path], plain: float) -> None:
    """Start-up is measured on 16 images, and subtracted."""
    with tempfile.TemporaryDirectory() as scratch:
        costs = []
        for count in (16, 616):
            (folder := Path(scratch, str(count))).mkdir()
            for number in range(count):
                (folder / f"{number}.jpg").symlink_to(files[number % len(files)].resolve())
            options = [f"--{name}={value}" for name, value in LARGE.items()]
            costs.append(measure("score", folder, "-o", f"{folder}-run", *options))
    seconds = (costs[1].seconds - costs[0].seconds) / 600
    print(
        f"in Ray's actors: {1 / seconds:.1f} a second, {plain / seconds:.2f} times as fast, after "
        f"{costs[0].seconds:.0f} s of start-up; largest worker {costs[1].worker_mb:.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--float32", action="store_true", help="as on a CPU without bfloat16")
    files = coco_files()
    if parser.parse_args().float32:
        perceived(files[:100], float32=True)
    else:
        light_metrics(files)
        on_ray(files, perceived(files[:100], float32=False))


if __name__ == "__main__":
    main()
