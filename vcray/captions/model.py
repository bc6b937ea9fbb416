"""A model's folder, which `transformers` also loads by itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from vcray.captions.hypernyms.masking import Masking
from vcray.captions.metrics import Floats
from vcray.captions.network import CaptionNetwork
from vcray.captions.recipes import Task
from vcray.captions.tokens import Texts, Tokens
from vcray.errors import VcrayError
from vcray.system.transformers_logging import quiet_transformers

_FEWEST_IN_BFLOAT16 = 1000


@dataclass(frozen=True)
class Model:
    """An encoder with one output, and its tokenizer. `config.vcray` says what the output means."""

    encoder: Any
    tokenizer: Any

    @classmethod
    def from_base(cls, source: str, max_tokens: int, seed: int) -> "Model":
        """A pretrained encoder under a new head."""
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            model = cls._read(
                source,
                id2label={0: "output"},
                label2id={"output": 0},
                problem_type="multi_label_classification",  # Has a pipeline apply the sigmoid.
                ignore_mismatched_sizes=True,
            )
        config, tokenizer = model.encoder.config, model.tokenizer
        positions = getattr(config, "max_position_embeddings", max_tokens)
        tokenizer.model_max_length = min(max_tokens, tokenizer.model_max_length, positions)
        return model

    def describe(self, task: Task, metric: str, seed: int, domain: str, masking: Masking) -> None:
        """Note in the config what the output will mean, and what the model learns from."""
        name, config = metric if task == "regression" else "complex", self.encoder.config
        config.id2label, config.label2id = {0: name}, {name: 0}
        config.vcray = {"task": task, "metric": metric, "seed": seed, "domain": domain}
        config.vcray["masking"] = masking._asdict()

    @classmethod
    def load(cls, folder: str) -> "Model":
        """What `save` wrote."""
        return cls._read(folder)

    @classmethod
    def _read(cls, source: str, **config: Any) -> "Model":
        try:
            with quiet_transformers():
                encoder = AutoModelForSequenceClassification.from_pretrained(
                    source,
                    dtype=torch.float32,
                    use_safetensors=True,  # Never a pickle.
                    trust_remote_code=False,
                    **config,
                )
                tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        except (OSError, ValueError, SafetensorError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise VcrayError(
                f"Cannot load {source}: {reason}\nA model is a name at Hugging Face, "
                "or a folder with config.json, model.safetensors and a tokenizer."
            ) from error
        if len(tokenizer) <= len(tokenizer.all_special_ids):  # What transformers makes of no files.
            raise VcrayError(f"{source} has no tokenizer. Save it there beside the weights.")
        return cls(encoder, tokenizer)

    def save(self, folder: str) -> None:
        """Write the weights as safetensors, the config and the tokenizer to a local folder."""
        with quiet_transformers():
            self.encoder.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    @property
    def task(self) -> Task:
        """What it was trained for."""
        task: Task = self.encoder.config.vcray["task"]
        return task

    @property
    def metric(self) -> str:
        """The score that it learnt from."""
        return str(self.encoder.config.vcray["metric"])

    @property
    def seed(self) -> int:
        """The seed of its training."""
        return int(self.encoder.config.vcray["seed"])

    @property
    def domain(self) -> str:
        """The domain that it learnt from."""
        return str(self.encoder.config.vcray.get("domain", "all"))

    @property
    def masking(self) -> Masking:
        """What is to be done to a caption before `tokenize`."""
        return Masking(**self.encoder.config.vcray.get("masking", {}))

    @property
    def max_tokens(self) -> int:
        """Where captions are cut."""
        return int(self.tokenizer.model_max_length)

    def tokenize(self, captions: Texts) -> Tokens:
        """Cut at the model's limit."""
        return Tokens.of(captions, self.tokenizer, self.max_tokens)

    def predict(
        self, tokens: Tokens, device: torch.device, advance: Callable[[int], None] = lambda _: None
    ) -> Floats:
        """From 0 to 1. A few captions get full precision, which then costs no time to speak of."""
        network = CaptionNetwork(self.encoder.to(device), exact=len(tokens) < _FEWEST_IN_BFLOAT16)
        return network.predict(tokens, advance)
