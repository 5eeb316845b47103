"""Normal regression with censored rows integrated out. README.md explains the data."""

from typing import Any

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax.scipy.special import log_ndtr

from crossbayes.authoring import compute_log_probability

FIXED = ("k",)
PER_ROW = ("X", "y", "censored", "side", "lower", "upper")


def inputs(data: dict[str, Any]) -> dict[str, Any]:
    """Repeat censored rows up to a round count, so that similar datasets share a compilation."""
    padded = {name: value for name, value in data.items() if name not in PER_ROW}
    for name, rows in data.items():
        if name.startswith(("tail_", "interval_")):
            step = max(16, 2 ** (len(rows).bit_length() - 3))
            padded[name] = np.resize(rows, (-(-len(rows) // step) * step, *rows.shape[1:]))
    return padded


def model(data: dict[str, Any]) -> None:
    def add_rows(name: str, log_probabilities: Any) -> None:
        is_original = jnp.arange(len(log_probabilities)) < data[f"n_{name}"]
        numpyro.factor(name, jnp.where(is_original, log_probabilities, 0).sum())

    z = numpyro.sample("z", dist.ImproperUniform(dist.constraints.real, (), (data["k"] + 1,)))
    beta = numpyro.deterministic("beta", data["beta_centre"] + data["beta_scale"] @ z)
    log_tau = data["log_tau_centre"] + data["log_tau_scale"] * z[-1]
    tau = numpyro.deterministic("tau", jnp.exp(log_tau))
    sigma = jnp.exp(-log_tau / 2)

    beta_prior = dist.Normal(data["beta_mean"], data["beta_sd"])
    tau_prior = dist.Gamma(data["tau_shape"], rate=data["tau_rate"])
    numpyro.factor("beta_prior", beta_prior.log_prob(data["prior_map"] @ beta).sum())
    numpyro.factor("tau_prior", tau_prior.log_prob(tau) + log_tau)  # with the Jacobian

    residual = data["exact_gap"] - data["exact_slope"] @ z
    numpyro.factor("exact", (data["n_exact"] * log_tau - tau * (residual**2).sum()) / 2)
    add_rows("tail", log_ndtr((data["tail_gap"] - data["tail_slope"] @ z) / sigma))

    midpoint = (data["interval_gap"] - data["interval_slope"] @ z) / sigma
    radius = data["interval_radius"] / sigma
    add_rows("interval", compute_log_probability(midpoint, radius, log_ndtr, jnp))
