"""Censored normal regression with group terms and smooths. See README.md."""

from typing import Any

import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from jax.scipy.special import log_ndtr
from numpyro.distributions.constraints import interval, positive, real

from crossbayes.authoring import compute_log_probability

from .whitening import transform_varying_coefficients

FIXED = ("k", "q", "m", "n_pairs", "first", "last", "reach", "earlier", "later")


def model(data: dict[str, Any]) -> None:
    def sample_flat(name: str, support: Any, *shape: int) -> Any:
        return numpyro.sample(name, dist.ImproperUniform(support, (), shape))

    def add_prior(name: str, distribution: Any, value: Any) -> None:
        numpyro.factor(f"{name}_prior", distribution.log_prob(value).sum())

    sigma = data["sigma_unit"] * sample_flat("sigma_in_units", positive)
    sd = data["sd_unit"] * sample_flat("sd_in_units", positive, data["q"])
    numpyro.deterministic("sigma", sigma)
    numpyro.deterministic("sd", sd)
    add_prior("sigma", dist.StudentT(data["sigma_df"], 0, data["sigma_scale"]), sigma)
    add_prior("sd", dist.StudentT(data["sd_df"], 0, data["sd_scale"]), sd)
    partial = None
    if data["n_pairs"]:
        partial = sample_flat("partial", interval(-1, 1), data["n_pairs"])
        add_prior("lkj", dist.Beta(data["partial_shape"], data["partial_shape"]), (1 + partial) / 2)

    z_u = sample_flat("z_u", real, data["m"])
    u, u_log_prior = transform_varying_coefficients(z_u, sd, partial, data, jnp)
    numpyro.deterministic("u", u)
    numpyro.factor("u_prior", u_log_prior)

    whitened = data["beta_centre"] + data["beta_scale"] @ sample_flat("z_beta", real, data["k"])
    beta = numpyro.deterministic("beta", whitened - data["overlap"] @ u)
    add_prior("beta", dist.Normal(data["beta_mean"], data["beta_sd"]), data["prior_map"] @ beta)

    mean = data["X"] @ beta + (data["Z_value"] * u[data["Z_position"] - 1]).sum(axis=1)
    gap = data["y"] - mean
    numpyro.factor("exact", dist.Normal(0, sigma).log_prob(gap[data["exact"] - 1]).sum())
    numpyro.factor("tail", log_ndtr(data["mirror"] * gap[data["tail"] - 1] / sigma).sum())
    midpoint, radius = gap[data["interval"] - 1] / sigma, data["radius"] / sigma
    numpyro.factor("interval", compute_log_probability(midpoint, radius, log_ndtr, jnp).sum())
