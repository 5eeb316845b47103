"""One Student t sample. README.md explains the data."""

from typing import Any

import numpyro
import numpyro.distributions as dist

FIXED = ()


def model(data: dict[str, Any]) -> None:
    mu = numpyro.sample("mu", dist.Normal(data["mu_mean"], data["mu_sd"]))
    tau = numpyro.sample("tau", dist.Gamma(data["tau_shape"], rate=data["tau_rate"]))
    nu = numpyro.sample("nu", dist.Uniform(data["nu_lower"], data["nu_upper"]))
    numpyro.sample("y", dist.StudentT(nu, mu, tau**-0.5), obs=data["y"])
