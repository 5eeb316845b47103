"""The schemas of prior distributions. No parameter has a default."""

from typing import Self

from pydantic import model_validator

from crossbayes.config.schema import Number, Positive, Settings


class Normal(Settings):
    mean: Number
    """The prior's mean."""
    sd: Positive
    """Its standard deviation."""


class Gamma(Settings):
    shape: Positive
    """The prior's shape."""
    rate: Positive
    """Its rate: the mean is shape / rate."""


class HalfT(Settings):
    df: Positive
    """Degrees of freedom. 1 gives the half-Cauchy."""
    scale: Positive
    """The prior's scale."""


class PositiveUniform(Settings):
    lower: Positive
    """The smallest value."""
    upper: Positive
    """The largest value."""

    @model_validator(mode="after")
    def validate_order(self) -> Self:
        if self.lower >= self.upper:
            raise ValueError("lower must be below upper")
        return self
