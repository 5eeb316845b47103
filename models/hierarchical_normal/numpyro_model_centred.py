"""Centred meta-analysis. README.md explains the data, and the three variants."""

from typing import Any

import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from numpyro.distributions.constraints import positive, real

FIXED = ("J",)


def model(data: dict[str, Any]) -> None:
    mu = numpyro.sample("mu", dist.ImproperUniform(real, (), ()))
    tau = numpyro.sample("tau", dist.ImproperUniform(positive, (), ()))
    # Normal and half-Cauchy, written out so that an infinite scale leaves them flat.
    numpyro.factor("mu_prior", -0.5 * ((mu - data["mu_mean"]) / data["mu_sd"]) ** 2)
    numpyro.factor("tau_prior", -jnp.log1p((tau / data["tau_scale"]) ** 2))

    theta = numpyro.sample("theta", dist.Normal(mu, tau).expand([data["J"]]))
    numpyro.sample("y", dist.Normal(theta, data["se"]), obs=data["y"])
