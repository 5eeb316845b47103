"""The reference log density. Each parameter has a leading axis of points."""

import numpy as np

from crossbayes.authoring import Data, Parameter, Values, gamma_logpdf, normal_logpdf


def parameters(data: Data) -> dict[str, Parameter]:
    return {"mu": Parameter(), "sigma": Parameter(lower=0)}


def log_prior(values: Values, data: Data) -> np.ndarray:
    mu = normal_logpdf(values["mu"], data["mu_mean"], data["mu_sd"])
    return mu + gamma_logpdf(values["sigma"], data["sigma_shape"], data["sigma_rate"])


def log_likelihood(values: Values, data: Data) -> np.ndarray:
    return normal_logpdf(data["y"], values["mu"][:, None], values["sigma"][:, None])


def guess(data: Data) -> tuple[np.ndarray, np.ndarray]:
    sd = data["y"].std() or 1.0
    return np.array([data["y"].mean(), np.log(sd)]), np.diag([sd, 0.7]) / np.sqrt(data["n"])
