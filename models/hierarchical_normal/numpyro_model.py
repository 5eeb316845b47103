"""Collapsed meta-analysis. README.md explains the data, and the three variants."""

from typing import Any

import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from numpyro.distributions.constraints import positive, real

FIXED = ("J",)


def model(data: dict[str, Any]) -> None:
    y, se, mu_mean, mu_sd = (data[name] for name in ("y", "se", "mu_mean", "mu_sd"))
    tau = numpyro.sample("tau", dist.ImproperUniform(positive, (), ()))
    z = numpyro.sample("z", dist.ImproperUniform(real, (), ()))
    eta = numpyro.sample("eta", dist.Normal().expand([data["J"]]))

    weight = 1 / (se**2 + tau**2)
    # Given tau, mu is normal with this precision. Given both, so is each theta.
    precision = weight.sum() + mu_sd**-2
    centre = ((weight * y).sum() + mu_mean / mu_sd**2) / precision
    mu = numpyro.deterministic("mu", centre + z / jnp.sqrt(precision))
    shrunk = mu + tau**2 * weight * (y - mu)
    numpyro.deterministic("theta", shrunk + tau * se * jnp.sqrt(weight) * eta)

    # Normal and half-Cauchy, written out so that an infinite scale leaves them flat.
    numpyro.factor("mu_prior", -0.5 * ((mu - mu_mean) / mu_sd) ** 2)
    numpyro.factor("tau_prior", -jnp.log1p((tau / data["tau_scale"]) ** 2))
    numpyro.factor("jacobian", -0.5 * jnp.log(precision))  # from z to mu
    numpyro.sample("y", dist.Normal(mu, weight**-0.5), obs=y)  # theta is integrated out
