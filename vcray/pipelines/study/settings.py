"""Everything that decides a study: a section for each stage, which is that stage's own settings."""

from difflib import get_close_matches
from typing import Any, Self

from pydantic import Field, ValidationError, ValidationInfo, field_validator

from vcray.captions.settings import GridSettings, SplitSettings, TrainSettings
from vcray.complexity.settings import ScoreSettings
from vcray.errors import UsageError
from vcray.importance.settings import ImportanceSettings
from vcray.settings import Settings

_AXES = {"task", "domain", "level"}  # One value in `train`, and a grid's own choice of cells.


class StudySettings(Settings):
    """A section that is left out has its stage's defaults."""

    score: ScoreSettings = Field(default=ScoreSettings(), validate_default=True)
    """Colour profiles are ignored, as in the paper, unless `profiles` is set."""
    split: SplitSettings = SplitSettings()
    train: TrainSettings = TrainSettings()
    """For both models, so without `task`."""
    grid: GridSettings = Field(default=GridSettings(), validate_default=True)
    """The encoder and the recipe are those of `train`, unless they are set here."""
    importance: ImportanceSettings = ImportanceSettings()

    @classmethod
    def of(cls, /, **sections: Any) -> Self:
        """Each section is a mapping or a settings object. All that is wrong is one `UsageError`."""
        try:
            return cls(**{name: value for name, value in sections.items() if value is not None})
        except ValidationError as error:
            raise UsageError("; ".join(map(_explain, error.errors()))) from None

    def as_recorded(self) -> dict[str, Any]:
        """As a settings file would have them."""
        return self.model_dump(mode="json", exclude={"train": {"task"}})

    @field_validator("score")
    @classmethod
    def _counts_as_the_paper(cls, score: ScoreSettings) -> ScoreSettings:
        is_chosen = "profiles" in score.model_fields_set
        return score if is_chosen else score.model_copy(update={"profiles": "ignore"})

    @field_validator("train")
    @classmethod
    def _has_no_task(cls, train: TrainSettings) -> TrainSettings:
        if "task" in train.model_fields_set:
            raise ValueError("a study trains both tasks, so leave out task")
        return train

    @field_validator("grid")
    @classmethod
    def _follows_train(cls, grid: GridSettings, info: ValidationInfo) -> GridSettings:
        shared = set(GridSettings.model_fields) - _AXES - grid.model_fields_set
        if "hypernyms" not in shared and grid.hypernyms != "wordnet":
            shared.discard("depth")
        return grid.model_copy(update={k: v for k, v in info.data.get("train", ()) if k in shared})


def _explain(problem: Any) -> str:
    section, *rest = map(str, problem["loc"])
    place = ".".join([section, *rest[:1]])
    if problem["type"] == "value_error":
        return f"{place}: {problem['ctx']['error']}"
    if problem["type"] == "model_type":
        return f"{place} is {problem['input']!r}, but should hold lines of `name: value`"
    if problem["type"] != "extra_forbidden":
        return f"{place} is {problem['input']!r}: {problem['msg']}"
    owner: Any = StudySettings.model_fields[section].annotation if rest else StudySettings
    known = list(owner.model_fields)
    if near := get_close_matches(place.rpartition(".")[2].lower(), known, 1):
        return f"{place} is not a {'setting' if rest else 'section'}: is it {near[0]}?"
    return f"{place} is not one of {', '.join(known)}"
