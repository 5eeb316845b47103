"""The `data` and `priors` blocks of a Student t study."""

from pydantic import Field

from crossbayes.authoring import (
    Count,
    Gamma,
    Normal,
    Number,
    Positive,
    PositiveUniform,
    SampleData,
    Settings,
)

UNSUITED = {"gibbs": "nu has no standard conditional distribution to draw from"}


class Simulate(Settings):
    n: Count = Field(100, le=10_000_000)
    """Observations."""
    mu: Number = 0.0
    """Their centre."""
    sigma: Positive = 1.0
    """Their scale."""
    nu: Positive = 4.0
    """Degrees of freedom."""


class Data(SampleData):
    simulate: Simulate | None = None
    """Simulate the data from the study's seed."""


class Priors(Settings):
    mu: Normal
    """The centre."""
    tau: Gamma
    """One over the square of the scale."""
    nu: PositiveUniform
    """The degrees of freedom."""
