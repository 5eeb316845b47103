"""One normal sample. README.md explains the data."""

from typing import Any

import pymc as pm

FIXED = ()


def model(data: dict[str, Any]) -> pm.Model:
    with pm.Model() as normal:
        shared = {name: pm.Data(name, value) for name, value in data.items()}
        mu = pm.Normal("mu", shared["mu_mean"], sigma=shared["mu_sd"])
        sigma = pm.Gamma("sigma", alpha=shared["sigma_shape"], beta=shared["sigma_rate"])
        pm.Normal("observed", mu, sigma=sigma, observed=shared["y"])
    return normal
