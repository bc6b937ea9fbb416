"""How a model's training went."""

from typing import Any

from pydantic import BaseModel, ValidationError

from vcray.storage.run_folder import RunFolder

HISTORY = "_training.json"


class History(BaseModel):
    """The recipe as it was worked out, and each epoch's figures on val."""

    recipe: dict[str, Any]
    epochs: list[dict[str, Any]]

    @classmethod
    def read(cls, folder: RunFolder) -> "History":
        """From a model's folder."""
        try:
            return cls.model_validate_json(folder.read(HISTORY))
        except ValidationError:
            raise folder.damage(HISTORY) from None
