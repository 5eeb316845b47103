"""Normal regression with censored rows integrated out. README.md explains the data."""

from typing import Any

import pymc as pm
import pytensor.tensor as pt

from crossbayes.authoring import compute_log_probability

FIXED = ("k", "any_interval")


def inputs(data: dict[str, Any]) -> dict[str, Any]:
    return data | {"any_interval": data["n_interval"] > 0}


def model(data: dict[str, Any]) -> pm.Model:
    def get_data(name: str) -> Any:
        return pm.Data(name, data[name])

    def log_cdf(x: Any) -> Any:
        return pm.logcdf(pm.Normal.dist(), x)

    with pm.Model(check_bounds=False) as tobit:
        z = pm.Flat("z", shape=data["k"] + 1)
        beta = pm.Deterministic("beta", get_data("beta_centre") + get_data("beta_scale") @ z)
        log_tau = get_data("log_tau_centre") + get_data("log_tau_scale") * z[-1]
        tau = pm.Deterministic("tau", pt.exp(log_tau))
        sigma = pt.exp(-log_tau / 2)

        beta_prior = pm.Normal.dist(get_data("beta_mean"), get_data("beta_sd"))
        tau_prior = pm.Gamma.dist(alpha=get_data("tau_shape"), beta=get_data("tau_rate"))
        pm.Potential("beta_prior", pm.logp(beta_prior, get_data("prior_map") @ beta))
        pm.Potential("tau_prior", pm.logp(tau_prior, tau) + log_tau)  # with the Jacobian

        residual = get_data("exact_gap") - get_data("exact_slope") @ z
        pm.Potential("exact", (get_data("n_exact") * log_tau - tau * (residual**2).sum()) / 2)
        pm.Potential("tail", log_cdf((get_data("tail_gap") - get_data("tail_slope") @ z) / sigma))
        if data["any_interval"]:
            midpoint = (get_data("interval_gap") - get_data("interval_slope") @ z) / sigma
            radius = get_data("interval_radius") / sigma
            pm.Potential("interval", compute_log_probability(midpoint, radius, log_cdf, pt))
    return tobit
