"""One normal sample. README.md explains the data."""

from typing import Any

import numpyro
import numpyro.distributions as dist

FIXED = ()


def model(data: dict[str, Any]) -> None:
    mu = numpyro.sample("mu", dist.Normal(data["mu_mean"], data["mu_sd"]))
    sigma = numpyro.sample("sigma", dist.Gamma(data["sigma_shape"], rate=data["sigma_rate"]))
    numpyro.sample("y", dist.Normal(mu, sigma), obs=data["y"])
