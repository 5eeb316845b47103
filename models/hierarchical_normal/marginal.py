"""The exact posterior of tau: mu and theta integrate out in closed form."""

from collections.abc import Sequence

import numpy as np

from crossbayes.authoring import Data


def compute_tau_quantiles(data: Data, levels: Sequence[float]) -> np.ndarray:
    y, se, mu_precision = data["y"], data["se"], data["mu_sd"] ** -2.0
    smallest = min(se.min(), data["tau_scale"])
    largest = max(se.max(), np.ptp(y), abs(y.mean() - data["mu_mean"]) * (mu_precision > 0))
    log_tau = np.linspace(np.log(smallest) - 14, np.log(largest) + 14, 6_000)
    tau = np.exp(log_tau)
    weight = 1 / (se**2 + tau[:, None] ** 2)
    precision = weight.sum(axis=1) + mu_precision
    mu = (weight @ y + mu_precision * data["mu_mean"]) / precision
    sum_of_squares = (weight * (y - mu[:, None]) ** 2).sum(axis=1)
    sum_of_squares += mu_precision * (mu - data["mu_mean"]) ** 2
    log_density = (np.log(weight).sum(axis=1) - np.log(precision) - sum_of_squares) / 2
    log_density += log_tau - np.log1p((tau / data["tau_scale"]) ** 2)
    mass = np.exp(log_density - log_density.max())
    return np.exp(np.interp(levels, (mass.cumsum() - mass / 2) / mass.sum(), log_tau))


def compute_tau_tail_power(data: Data) -> int:
    """The density falls as tau to minus this power. A mean needs over 2, and a variance over 3."""
    return data["J"] - (data["mu_sd"] == np.inf) + 2 * (data["tau_scale"] < np.inf)
