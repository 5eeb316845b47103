"""A validated study, with defaults applied and absolute paths."""

from pathlib import Path

from pydantic import BaseModel

from crossbayes.config.fit_plan import FitPlan
from crossbayes.config.study import Study
from crossbayes.model.loader import ModelSpec


class CheckedStudy(BaseModel):
    """`skipped_fits` maps the name of a fit to the reason that its engine is unavailable."""

    settings: Study
    fits: list[FitPlan]
    skipped_fits: dict[str, str] = {}

    @property
    def model(self) -> ModelSpec:
        return ModelSpec(Path(self.settings.model))
