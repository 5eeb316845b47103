"""Non-centred meta-analysis. README.md explains the data, and the three variants."""

from typing import Any

import pymc as pm
import pytensor.tensor as pt

FIXED = ("J",)


def model(data: dict[str, Any]) -> pm.Model:
    with pm.Model() as meta_analysis:
        shared = {name: pm.Data(name, value) for name, value in data.items()}
        mu, tau = pm.Flat("mu"), pm.HalfFlat("tau")
        # Normal and half-Cauchy, written out so that an infinite scale leaves them flat.
        pm.Potential("mu_prior", -0.5 * ((mu - shared["mu_mean"]) / shared["mu_sd"]) ** 2)
        pm.Potential("tau_prior", -pt.log1p((tau / shared["tau_scale"]) ** 2))

        eta = pm.Normal("eta", shape=data["J"])
        theta = pm.Deterministic("theta", mu + tau * eta)
        pm.Normal("observed", theta, sigma=shared["se"], observed=shared["y"])
    return meta_analysis
