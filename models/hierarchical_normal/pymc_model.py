"""Collapsed meta-analysis. README.md explains the data, and the three variants."""

from typing import Any

import pymc as pm
import pytensor.tensor as pt

FIXED = ("J",)


def model(data: dict[str, Any]) -> pm.Model:
    with pm.Model() as meta_analysis:
        shared = {name: pm.Data(name, value) for name, value in data.items()}
        y, se, mu_mean, mu_sd = (shared[name] for name in ("y", "se", "mu_mean", "mu_sd"))
        tau, z, eta = pm.HalfFlat("tau"), pm.Flat("z"), pm.Normal("eta", shape=data["J"])

        weight = 1 / (se**2 + tau**2)
        # Given tau, mu is normal with this precision. Given both, so is each theta.
        precision = weight.sum() + mu_sd**-2
        centre = ((weight * y).sum() + mu_mean / mu_sd**2) / precision
        mu = pm.Deterministic("mu", centre + z / pt.sqrt(precision))
        shrunk = mu + tau**2 * weight * (y - mu)
        pm.Deterministic("theta", shrunk + tau * se * pt.sqrt(weight) * eta)

        # Normal and half-Cauchy, written out so that an infinite scale leaves them flat.
        pm.Potential("mu_prior", -0.5 * ((mu - mu_mean) / mu_sd) ** 2)
        pm.Potential("tau_prior", -pt.log1p((tau / shared["tau_scale"]) ** 2))
        pm.Potential("jacobian", -0.5 * pt.log(precision))  # from z to mu
        pm.Normal("observed", mu, sigma=weight**-0.5, observed=y)  # theta is integrated out
    return meta_analysis
