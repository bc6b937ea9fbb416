"""Where training stands, and that as a checkpoint."""

from dataclasses import dataclass, field

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors import torch as safetensors
from torch import Tensor, nn

from vcray.captions.training.progress import Epoch, best_epoch
from vcray.errors import VcrayError


@dataclass
class State:
    """No generator's state is here: each epoch's order and each step's dropout are seeded anew."""

    model: nn.Module
    optimizer: torch.optim.AdamW
    step: int = 0
    epochs: list[Epoch] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)

    def end_epoch(self, epoch: Epoch) -> None:
        """Keep the weights if they are the best so far."""
        self.epochs.append(epoch)
        if best_epoch(self.epochs) is epoch:
            self.best = {name: p.detach().to("cpu", copy=True) for name, p in self._learning()}

    def to_checkpoint(self) -> bytes:
        """Frozen weights are left out, as the base model has them."""
        tensors = {
            "step": torch.tensor(self.step),
            "epochs": torch.from_numpy(np.array(self.epochs, float).reshape(-1, 3)),
            **{f"best/{name}": weights for name, weights in self.best.items()},
        }
        for name, parameter in self._learning():
            tensors[f"weights/{name}"] = parameter.detach()
            for kind, value in self.optimizer.state[parameter].items():
                tensors[f"optimizer/{name}/{kind}"] = value
        return safetensors.save(tensors)

    def restore(self, checkpoint: bytes) -> None:
        """Go back to where `to_checkpoint` was called."""
        try:
            tensors = safetensors.load(checkpoint)
        except SafetensorError as error:
            raise VcrayError("The checkpoint is damaged. Train afresh with --overwrite.") from error

        def below(prefix: str) -> dict[str, Tensor]:
            return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

        self.step, self.best = int(tensors["step"]), below("best/")
        self.epochs = [
            Epoch(int(number), loss, None if np.isnan(accuracy) else accuracy)
            for number, loss, accuracy in tensors["epochs"].tolist()
        ]
        self.model.load_state_dict(below("weights/"), strict=False)
        names = {parameter: name for name, parameter in self._learning()}
        in_order = (p for group in self.optimizer.param_groups for p in group["params"])
        moments = {at: below(f"optimizer/{names[p]}/") for at, p in enumerate(in_order)}
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})

    def _learning(self) -> list[tuple[str, nn.Parameter]]:
        return [(name, p) for name, p in self.model.named_parameters() if p.requires_grad]
