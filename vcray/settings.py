"""What the settings of every stage have in common."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from vcray.errors import UsageError

Device = Literal["auto", "cpu", "gpu"]


class Settings(BaseModel):
    """Frozen and validated. One subclass is a stage's options, its keywords and its run record."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    @classmethod
    def of(cls, /, **values: Any) -> Self:
        """Build from keywords; what is wrong with them is a one-line `UsageError`."""
        try:
            return cls(**values)
        except ValidationError as error:
            raise UsageError(explain(error)) from None

    def differences(self, earlier: Self) -> list[str]:
        """Each setting that was otherwise before, in words."""
        return [
            f"{_option(name)} was {getattr(earlier, name)}, and is now {value}"
            for name, value in self
            if value != getattr(earlier, name)
        ]


def explain(error: ValidationError) -> str:
    """Say on one line which settings are wrong, and why."""
    return "; ".join(
        f"{_option(str(problem['loc'][0]))} is {problem['input']!r}: {problem['msg']}"
        for problem in error.errors()
    )


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")
