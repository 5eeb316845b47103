"""Censored normal regression with group terms and smooths. See README.md."""

from typing import Any

import pymc as pm
import pytensor.tensor as pt

from crossbayes.authoring import compute_log_probability

from .whitening import transform_varying_coefficients


def model(data: dict[str, Any]) -> pm.Model:
    def add_prior(name: str, distribution: Any, value: Any) -> None:
        pm.Potential(f"{name}_prior", pm.logp(distribution, value))

    def log_cdf(x: Any) -> Any:
        return pm.logcdf(pm.Normal.dist(), x)

    with pm.Model(check_bounds=False) as multilevel:
        sigma = pm.Deterministic("sigma", data["sigma_unit"] * pm.HalfFlat("sigma_in_units"))
        sd = pm.Deterministic("sd", data["sd_unit"] * pm.HalfFlat("sd_in_units", shape=data["q"]))
        add_prior("sigma", pm.HalfStudentT.dist(data["sigma_df"], sigma=data["sigma_scale"]), sigma)
        add_prior("sd", pm.HalfStudentT.dist(data["sd_df"], sigma=data["sd_scale"]), sd)
        partial = None
        if data["n_pairs"]:
            partial = pm.Uniform("partial", -1, 1, shape=data["n_pairs"])
            shape = data["partial_shape"]
            add_prior("lkj", pm.Beta.dist(shape, shape), (1 + partial) / 2)

        z_u = pm.Flat("z_u", shape=data["m"])
        u, u_log_prior = transform_varying_coefficients(z_u, sd, partial, data, pt)
        pm.Deterministic("u", u)
        pm.Potential("u_prior", u_log_prior)

        whitened = data["beta_centre"] + data["beta_scale"] @ pm.Flat("z_beta", shape=data["k"])
        beta = pm.Deterministic("beta", whitened - data["overlap"] @ u)
        beta_prior = pm.Normal.dist(data["beta_mean"], data["beta_sd"])
        add_prior("beta", beta_prior, data["prior_map"] @ beta)

        mean = data["X"] @ beta + (data["Z_value"] * u[data["Z_position"] - 1]).sum(axis=1)
        gap = data["y"] - mean
        if data["n_exact"]:
            pm.Potential("exact", pm.logp(pm.Normal.dist(0, sigma), gap[data["exact"] - 1]))
        if data["n_tail"]:
            pm.Potential("tail", log_cdf(data["mirror"] * gap[data["tail"] - 1] / sigma))
        if data["n_interval"]:
            midpoint, radius = gap[data["interval"] - 1] / sigma, data["radius"] / sigma
            pm.Potential("interval", compute_log_probability(midpoint, radius, log_cdf, pt))
    return multilevel
