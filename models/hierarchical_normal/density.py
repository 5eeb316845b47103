"""The reference log density. Each parameter has a leading axis of points."""

import numpy as np

from crossbayes.authoring import Data, Parameter, Values, half_t_logpdf, normal_logpdf

from .marginal import compute_tau_tail_power


def parameters(data: Data) -> dict[str, Parameter]:
    return {"mu": Parameter(), "tau": Parameter(lower=0), "theta": Parameter((data["J"],))}


def log_prior(values: Values, data: Data) -> np.ndarray:
    mu, tau = values["mu"], values["tau"]
    total = normal_logpdf(values["theta"], mu[:, None], tau[:, None]).sum(axis=1)
    if data["mu_sd"] < np.inf:
        total += normal_logpdf(mu, data["mu_mean"], data["mu_sd"])
    if data["tau_scale"] < np.inf:
        total += half_t_logpdf(tau, 1, data["tau_scale"])
    return total


def log_likelihood(values: Values, data: Data) -> np.ndarray:
    return normal_logpdf(data["y"], values["theta"], data["se"])


def tail_index(data: Data) -> dict[str, float]:
    # Under a flat prior, mu spreads in proportion to tau and so has the same tail.
    heavy_tailed = ["mu", "tau"] if data["mu_sd"] == np.inf else ["tau"]
    return dict.fromkeys(heavy_tailed, compute_tau_tail_power(data) - 1)


def guess(data: Data) -> tuple[np.ndarray, np.ndarray]:
    y, se = data["y"], data["se"]
    sd = np.hypot(y.std(), se.min())
    centre = np.array([y.mean(), np.log(sd), *y])
    return centre, np.diag([sd / np.sqrt(len(y)), 0.5, *np.minimum(se, sd)])
