"""The `data` and `priors` blocks of a normal study."""

from pydantic import Field

from crossbayes.authoring import Count, Gamma, Normal, Number, Positive, SampleData, Settings

# A small sample leaves a mild funnel between mu and sigma.
OPTIONS = {"target_accept": 0.95}


class Simulate(Settings):
    n: Count = Field(100, le=10_000_000)
    """Observations."""
    mu: Number = 0.0
    """Their mean."""
    sigma: Positive = 1.0
    """Their standard deviation."""


class Data(SampleData):
    simulate: Simulate | None = None
    """Simulate the data from the study's seed."""


class Priors(Settings):
    mu: Normal
    """The mean."""
    sigma: Gamma
    """The standard deviation."""
