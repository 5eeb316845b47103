"""The `data` and `priors` blocks of a Tobit study."""

from typing import Any, Self

from pydantic import Field, ValidationInfo, model_validator

from crossbayes.authoring import (
    REGRESSION_TABLES,
    Count,
    FileData,
    Number,
    Positive,
    Probability,
    RegressionPriors,
    Settings,
)

TABLES = REGRESSION_TABLES
DRAWN_FROM_PRIOR = ("precision",)
SIMULATION_PRIORS = {"beta": {"sd": 10.0}, "tau": {"rate": 0.1}}


class Simulate(Settings):
    n: Count = Field(100, le=10_000_000)
    """Rows."""
    x_range: tuple[Number, Number] = (1.5, 3.0)
    """Each predictor is uniform on this range."""
    coefficients: list[Number] = Field([-2.0, 2.0], min_length=1, max_length=100)
    """The intercept, then one slope for each predictor."""
    precision: Positive = 1.0
    """One over the variance of the noise."""
    limit: Number = 0.0
    """Values at or below this are censored."""
    censoring: Probability | None = None
    """The expected share of censored rows, from which the limit follows in place of `limit`."""
    from_prior: bool = False
    """Draw the coefficients and precision from their priors. `calibration: true` sets this."""

    @model_validator(mode="after")
    def validate_x_range(self) -> Self:
        if self.x_range[0] >= self.x_range[1]:
            raise ValueError("x_range must be [low, high], with low below high")
        return self

    @model_validator(mode="after")
    def validate_limit(self) -> Self:
        if self.censoring and self.limit != 0:
            raise ValueError("give `limit` or `censoring`, not both")
        return self


class Data(FileData):
    simulate: Simulate | None = Simulate()
    """Simulate the data from the study's seed. This is the default, if there is no `file`.

    `priors.beta.sd` then defaults to 10, and `priors.tau.rate` to 0.1.
    """

    @model_validator(mode="before")
    @classmethod
    def resolve_source(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        if values.get("file") and values.get("simulate") is not None:
            raise ValueError("give `simulate` or `file`, not both")
        return values | {"simulate": None if values.get("file") else values.get("simulate") or {}}


class Priors(RegressionPriors):
    @model_validator(mode="before")
    @classmethod
    def apply_simulation_defaults(cls, values: Any, info: ValidationInfo) -> Any:
        """A fixed default has no meaning in a file's units, so only simulated data get these."""
        if not isinstance(values, dict) or (info.context or {}).get("data", {}).get("formula"):
            return values
        if values.get("terms"):
            raise ValueError("`terms` needs a `file` and a `formula`. Use `beta`")
        priors = {key: block for key, block in values.items() if block is not None}
        for key, defaults in SIMULATION_PRIORS.items():
            if isinstance(block := priors.get(key, {}), dict):
                priors[key] = defaults | block
        return priors
