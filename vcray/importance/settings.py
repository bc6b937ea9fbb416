"""Everything that decides the study's numbers."""

from typing import Literal, get_args

from pydantic import Field

from vcray.settings import Settings

Rule = Literal["strict", "paper"]
RULES: tuple[Rule, ...] = get_args(Rule)


class ImportanceSettings(Settings):
    """How objects are labelled, and how the scenes are split."""

    rule: Rule = "strict"
    """What counts as a mention: the object's name (strict), or any similar word (paper)."""
    threshold: float = Field(default=0.5, gt=0, le=1)
    """An object is important if at least this share of its scene's sentences mention it."""
    paper_size: bool = False
    """Use only as many scenes as the paper: 300, 100 and 100, with edge statistics from 5,000."""
    seed: int = Field(default=0, ge=0, lt=2**31)
    """Seeds the split, the learners and the resampling."""


class RankSettings(Settings):
    """Which of a study's models ranks."""

    rule: Rule


class DetectSettings(Settings):
    """How the objects in photographs are found."""

    detector: str = Field(default="facebook/detr-resnet-50", min_length=1)
    """An object detector's name at Hugging Face, or its folder."""
    confidence: float = Field(default=0.7, ge=0, lt=1)
    """Drop the boxes in which the detector has less confidence than this."""
