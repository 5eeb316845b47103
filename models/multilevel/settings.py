"""The `data` and `priors` blocks of a multilevel study."""

from typing import Self

from pydantic import Field, model_validator

from crossbayes.authoring import (
    REGRESSION_TABLES,
    VARYING_TERM_TABLES,
    Count,
    FileData,
    Number,
    Positive,
    RegressionPriors,
    Settings,
    require_exactly_one,
)

TABLES = REGRESSION_TABLES + VARYING_TERM_TABLES
UNSUITED = {"laplace": "its density grows without limit as an sd goes to 0, so it has no mode"}
# One divergence rules out the verdict `agrees`, and a smaller step size costs little here.
OPTIONS = {"target_accept": 0.95}
# The default of `crossbayes fit`. It is short because each draw holds every group's coefficients.
SAMPLING = {"iterations": 4_000}


class Simulate(Settings):
    groups: Count = Field(20, ge=2)
    """Groups of y ~ x + (1 + x | group), where x is standard normal."""
    rows_per_group: Count = Field(8, ge=2, le=10_000)
    """Rows in each."""
    coefficients: tuple[Number, Number] = (1.0, 1.0)
    """The mean intercept and slope."""
    sds: tuple[Positive, Positive] = (1.0, 0.5)
    """Their standard deviations between groups."""
    correlation: Number = Field(0.3, gt=-1, lt=1)
    """Their correlation."""
    sigma: Positive = 1.0
    """The standard deviation of the noise."""
    limit: Number = 0.0
    """Values at or below this are censored."""


class Data(FileData):
    simulate: Simulate | None = None
    """Simulate the data from the study's seed."""

    @model_validator(mode="after")
    def validate_source(self) -> Self:
        require_exactly_one(self, "file", "simulate")
        return self


class Priors(RegressionPriors):
    has_varying_terms = True
