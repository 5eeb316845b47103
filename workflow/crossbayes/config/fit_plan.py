"""The resolved settings of one fit."""

from operator import not_
from typing import Any

from pydantic import BaseModel, Field

from crossbayes.config.sampling import Sampling


class FitPlan(BaseModel):
    """The settings that determine a fit's draws, together with the data and the study's seed."""

    name: str
    engine: str
    file: str | None
    sampling: Sampling
    options: dict[str, Any]
    parameters: list[str] = []
    remedies: dict[str, str] = {}
    shortcut: str | None = None
    # Omitted when empty, so that they do not enter the job key of a fit without them.
    rename: dict[str, str] = Field(default_factory=dict, exclude_if=not_)
    derive: dict[str, str] = Field(default_factory=dict, exclude_if=not_)
    exclude: list[str] = Field(default_factory=list, exclude_if=not_)
