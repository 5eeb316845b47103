"""A port of the left-censored model. `mistake` selects a bug: see test_density_check.py."""

import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from jax.scipy.special import log_ndtr

FIXED = ("n", "k")


def model(data):
    def select_branch(number, faulty, correct):
        return jnp.where(data["mistake"] == number, faulty, correct)

    beta = numpyro.sample("beta", dist.Normal(data["beta_mean"], data["beta_sd"]))
    rate = select_branch(2, 1 / data["tau_rate"], data["tau_rate"])
    scale = numpyro.sample("scale", dist.Gamma(data["tau_shape"], rate))
    tau = select_branch(3, 1 / scale, scale)
    numpyro.deterministic("sigma", tau**-0.5)
    sigma = select_branch(1, tau, tau**-0.5)
    z = (data["y"] - data["X"] @ beta) / sigma
    tail = log_ndtr(select_branch(4, -z, z))
    tail = select_branch(7, jnp.maximum(tail, -36.04), tail)
    rows = jnp.where(data["censored"], select_branch(5, 0, tail), -(z**2) / 2 - jnp.log(sigma))
    numpyro.factor("rows", rows @ select_branch(6, jnp.arange(data["n"]) != 16, 1))
