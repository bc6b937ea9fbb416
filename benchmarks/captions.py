"""BERT-base in captions a second, beside the paper's recipe and Hugging Face's own tools.

The weights are random and the captions are made up, with COCO's lengths. So this needs no network,
no data and no Ray: only torch, transformers and accelerate. It takes the GPU if there is one.
"""

import copy
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import torch
import transformers
from torch.optim.optimizer import register_optimizer_step_post_hook

from vcray.captions.model import Model
from vcray.captions.recipes import PAPER, Recipe, fast
from vcray.captions.training.loop import LabelledTokens, Training, fit
from vcray.system.hardware import find_device, has_bfloat16

# How many of 29,542 COCO captions have 9, 10, ... tokens. The few over 36 are counted at 36.
LENGTHS = [89, 1019, 3774, 5343, 5567, 4635, 3364, 2166, 1297, 761, 471, 306, 223, 138, 88, 79]
LENGTHS += [48, 40, 35, 24, 12, 13, 11, 6, 5, 4, 2, 22]
WORDS = [f"w{number}" for number in range(30_517)]
DEVICE = find_device()
ON_GPU = DEVICE.type == "cuda"
PRECISIONS = [torch.float32, torch.bfloat16][: 1 + has_bfloat16(DEVICE)]
# The recipe of full COCO on a GPU, and that of 22,000 captions on a CPU.
FAST = replace(fast(566_747 if ON_GPU else 22_090, 768), epochs=1)
WARM_UP, STEPS, TO_PREDICT = (20, 80, 32_768) if ON_GPU else (2, 5, 1024)


def captions(count: int) -> list[str]:
    chance = np.random.default_rng(0)
    lengths = 9 + chance.choice(len(LENGTHS), count, p=np.divide(LENGTHS, sum(LENGTHS)))
    words, ends = (
        np.array(WORDS, object)[chance.integers(3000, size=lengths.sum())],
        lengths.cumsum(),
    )
    return [
        " ".join(words[start : end - 2]) for start, end in zip(ends - lengths, ends, strict=True)
    ]


def bert_base(**changes: object) -> Model:
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    tokenizer = transformers.BertTokenizer(
        vocab={word: at for at, word in enumerate(vocabulary)}, model_max_length=128
    )
    config = transformers.BertConfig(num_labels=1, **changes)
    return Model(transformers.BertForSequenceClassification(config), tokenizer)


def now() -> float:
    if ON_GPU:
        torch.cuda.synchronize()
    return time.perf_counter()


def training_rate(train: Callable[[list[str]], None], batch_size: int, steps: int = STEPS) -> float:
    """Timed between steps of the optimiser, so that nobody's start or end counts."""
    times: list[float] = []

    def note(*_: object) -> None:
        times.append(now() if len(times) + 1 in {WARM_UP, WARM_UP + steps} else 0)

    with register_optimizer_step_post_hook(note):
        train(captions(batch_size * (WARM_UP + steps)))
    return batch_size * steps / (times[-1] - times[WARM_UP - 1])


def with_vcray(model: Model, recipe: Recipe, texts: list[str]) -> None:
    train, val = (LabelledTokens(model.tokenize(t), np.zeros(len(t))) for t in (texts, texts[:1]))
    fit(Training(copy.deepcopy(model.encoder), "regression", train, val, recipe), DEVICE)


def with_trainer(model: Model, bfloat16: bool, texts: list[str]) -> None:
    rows = [{"input_ids": ids, "labels": 0.0} for ids in model.tokenizer(texts)["input_ids"]]
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            per_device_train_batch_size=FAST.batch_size,
            num_train_epochs=1,
            bf16=bfloat16,
            use_cpu=not ON_GPU,
            save_strategy="no",
            disable_tqdm=True,
        )
        arguments._n_gpu = int(ON_GPU)  # One GPU, as the others have.
        trainer = transformers.Trainer(
            copy.deepcopy(model.encoder),
            arguments,
            transformers.DataCollatorWithPadding(model.tokenizer),
            rows,
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()


def prediction_rate(predict: Callable[[list[str]], object]) -> float:
    """From text to numbers, so with tokenising."""
    texts = captions(TO_PREDICT)
    predict(texts[: TO_PREDICT // 16])
    started = now()
    predict(texts)
    return len(texts) / (now() - started)


def show(title: str, rates: dict[str, float], unit: str = "captions") -> None:
    print(f"\n{title:<44}{unit:>8} a second  vcray is")
    ours = next(iter(rates.values()))
    for name, rate in rates.items():
        print(f"{name:<44}{rate:>17,.1f}  {ours / rate:>7.1f}x", flush=True)


def show_machine() -> None:
    transformers.logging.set_verbosity_error()
    where = torch.cuda.get_device_name() if ON_GPU else f"CPU, {torch.get_num_threads()} threads"
    print(f"{where}; torch {torch.__version__}, transformers {transformers.__version__}")


def show_training(model: Model) -> None:
    size = FAST.batch_size
    recipes = {
        "vcray, fast": FAST,
        "vcray, fast but with every layer learning": replace(FAST, frozen=0.0),
    }
    rates = {
        name: training_rate(partial(with_vcray, model, r), size) for name, r in recipes.items()
    }
    paper = partial(with_vcray, model, replace(PAPER, epochs=1))
    rates["the paper's recipe, batches of 10"] = training_rate(paper, PAPER.batch_size, STEPS // 2)
    for dtype in PRECISIONS:
        is_mixed = dtype == torch.bfloat16
        trainer, steps = partial(with_trainer, model, is_mixed), STEPS if is_mixed else STEPS // 2
        rates[f"Trainer, dynamic padding, {dtype}"] = training_rate(trainer, size, steps)
    show(f"Training, batches of {size}", rates)


def show_prediction(model: Model) -> None:
    size = FAST.batch_size
    rates = {"vcray": prediction_rate(lambda texts: model.predict(model.tokenize(texts), DEVICE))}
    for dtype in PRECISIONS:
        encoder = copy.deepcopy(model.encoder).to(dtype)
        pipeline = transformers.pipeline(
            "text-classification",
            encoder,
            tokenizer=model.tokenizer,
            device=DEVICE,
            batch_size=size,
        )
        rates[f"pipeline, batches of {size}, {dtype}"] = prediction_rate(pipeline)
    show("Prediction", rates)


def main() -> None:
    show_machine()
    model = bert_base()
    show_training(model)
    show_prediction(model)


if __name__ == "__main__":
    main()
