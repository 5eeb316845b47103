"""The reference log density. Each parameter has a leading axis of points."""

import numpy as np

from crossbayes.authoring import (
    Data,
    Parameter,
    Values,
    gamma_logpdf,
    normal_logpdf,
    student_t_logpdf,
)


def parameters(data: Data) -> dict[str, Parameter]:
    return {
        "mu": Parameter(),
        "tau": Parameter(lower=0, shown=False),
        "nu": Parameter(lower=data["nu_lower"], upper=data["nu_upper"]),
    }


def log_prior(values: Values, data: Data) -> np.ndarray:
    return (
        normal_logpdf(values["mu"], data["mu_mean"], data["mu_sd"])
        + gamma_logpdf(values["tau"], data["tau_shape"], data["tau_rate"])
        - np.log(data["nu_upper"] - data["nu_lower"])
    )


def log_likelihood(values: Values, data: Data) -> np.ndarray:
    mu, tau, nu = (values[name][:, None] for name in ("mu", "tau", "nu"))
    return student_t_logpdf(data["y"], nu, mu, tau**-0.5)


def derive(values: Values, data: Data) -> Values:
    return {"sigma": values["tau"] ** -0.5}


def predict(values: Values, data: Data, rng: np.random.Generator) -> Values:
    return {"y_new": values["mu"] + rng.standard_t(values["nu"]) / np.sqrt(values["tau"])}


def tail_index(data: Data) -> dict[str, float]:
    return {"y_new": data["nu_lower"]}


def recover(reported: Values) -> Values:
    """Return `tau` for an implementation that reports `sigma` instead."""
    return {"tau": reported["sigma"] ** -2} if "sigma" in reported else {}


def guess(data: Data) -> tuple[np.ndarray, np.ndarray]:
    centre, root_n = np.median(data["y"]), np.sqrt(data["n"])
    scale = np.abs(data["y"] - centre).mean() or 1.0
    return np.array([centre, -2 * np.log(scale), 0]), np.diag([scale / root_n, 2 / root_n, 1])
