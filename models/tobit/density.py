"""The reference log density, against which every implementation is checked.

Each parameter arrives with a leading axis of points: `beta` is (points, k), `tau` is (points,).
"""

import numpy as np

from crossbayes.authoring import (
    NORMAL,
    Data,
    Parameter,
    Values,
    find_regression_mode,
    gamma_logpdf,
    normal_logpdf,
)


def parameters(data: Data) -> dict[str, Parameter]:
    return {
        "beta": Parameter((data["k"],), labels=data["terms"]),
        "tau": Parameter(lower=0, shown="formula" not in data),
    }


def log_prior(values: Values, data: Data) -> np.ndarray:
    beta = normal_logpdf(values["beta"] @ data["prior_map"].T, data["beta_mean"], data["beta_sd"])
    return beta.sum(axis=1) + gamma_logpdf(values["tau"], data["tau_shape"], data["tau_rate"])


def log_likelihood(values: Values, data: Data) -> np.ndarray:
    mean, sigma = values["beta"] @ data["X"].T, values["tau"] ** -0.5
    return NORMAL.log_likelihood(mean, sigma, data["lower"], data["upper"], data["side"])


def derive(values: Values, data: Data) -> Values:
    sigma = {"sigma": values["tau"] ** -0.5}
    return sigma if "formula" in data else sigma | {"sigma2": 1 / values["tau"]}


def tail_index(data: Data) -> dict[str, float]:
    # Near 0, tau's density is a Gamma's with this shape: one-sided rows do not bound sigma.
    bounded = np.isfinite(data["lower"]) & np.isfinite(data["upper"])
    shape = data["tau_shape"] + bounded.sum() / 2
    return {"sigma": 2 * shape, "sigma2": shape}


def recover(reported: Values) -> Values:
    """Return `tau` for a port that reports `sigma` or `sigma2` instead."""
    if "sigma" in reported:
        return {"tau": reported["sigma"] ** -2}
    return {"tau": 1 / reported["sigma2"]} if "sigma2" in reported else {}


def guess(data: Data) -> tuple[np.ndarray, np.ndarray]:
    mode = find_regression_mode(data)
    return mode.centre, mode.scale
