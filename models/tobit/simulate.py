"""Simulated Tobit data. R gives the same from `set.seed`, then `runif`, then `rnorm`."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import gammaincinv

from crossbayes.authoring import Dataset, RStream, UserError, build_response_data

MAX_REDRAWS = 1_000
MAX_TERMS = 100_000  # of the Fourier series; the share is then right to 1e-5 even if sigma is 0


def simulate_dataset(settings: dict[str, Any], priors: dict[str, Any], seed: int) -> Dataset:
    stream = RStream(seed)
    if settings.get("from_prior"):
        return _simulate_from_prior(settings, priors, stream)
    beta, tau = np.array(settings["coefficients"]), settings["precision"]
    design, latent = _draw_rows(settings, beta, tau, stream)
    limit, truth = _resolve_limit(settings), {"beta": beta, "tau": tau}
    return _build_dataset(design, latent, limit, latent <= limit, truth, priors)


def _simulate_from_prior(
    settings: dict[str, Any], priors: dict[str, Any], stream: RStream
) -> Dataset:
    """Calibration stays valid because every choice here depends only on the observed data.

    A wholly censored dataset is drawn again together with its truth, which leaves the posterior of
    every other dataset as it was.
    """
    n, k = settings["n"], len(settings["coefficients"])
    for redrawn in range(MAX_REDRAWS):
        beta = stream.rnorm(k, priors["beta"]["mean"], priors["beta"]["sd"])
        tau = gammaincinv(priors["tau"]["shape"], stream.runif(1)[0]) / priors["tau"]["rate"]
        if tau == 0:  # underflow, under a shape such as 0.001
            continue
        design, latent = _draw_rows(settings, beta, tau, stream)
        if share := settings.get("censoring"):
            # A limit computed from the true values would depend on them. One at an observed
            # value (type II censoring) has the same likelihood as a fixed limit.
            limit = np.sort(latent)[min(round(share * n), n - 1)]
            censored = latent < limit
        else:
            limit = settings["limit"]
            censored = latent <= limit
        if not censored.all():
            truth = {"beta": beta, "tau": tau}
            dataset = _build_dataset(design, latent, limit, censored, truth, priors)
            dataset.metadata["redrawn"] = redrawn
            return dataset
    raise UserError(
        f"data.simulate.limit: {MAX_REDRAWS:,} datasets in a row from the prior were wholly "
        "censored. Lower `limit`, or set `censoring`."
    )


def _draw_rows(
    settings: dict[str, Any], beta: np.ndarray, tau: float, stream: RStream
) -> tuple[np.ndarray, np.ndarray]:
    """Return the design matrix and the latent response."""
    n = settings["n"]
    predictors = [stream.runif(n, *settings["x_range"]) for _ in beta[1:]]
    design = np.column_stack([np.ones(n), *predictors])
    # Summed term by term, as R would, so that the result does not depend on the BLAS.
    return design, stream.rnorm(n, (design * beta).sum(axis=1), 1 / np.sqrt(tau))


def _build_dataset(
    design: np.ndarray,
    latent: np.ndarray,
    limit: float,
    censored: np.ndarray,
    truth: dict[str, Any],
    priors: dict[str, Any],
) -> Dataset:
    k, y = design.shape[1], np.maximum(latent, limit)
    data = build_response_data(np.where(censored, -np.inf, y), y) | {
        "k": k,
        "X": design,
        "terms": [f"beta{j}" for j in range(k)],
        "beta_mean": np.full(k, priors["beta"]["mean"]),
        "beta_sd": np.full(k, priors["beta"]["sd"]),
        "prior_map": np.eye(k),
        "tau_shape": priors["tau"]["shape"],
        "tau_rate": priors["tau"]["rate"],
    }
    predictors = {"x" if k == 2 else f"x{j}": design[:, j] for j in range(1, k)}
    return Dataset(data, truth=truth, table=predictors | {"y": y, "censored": data["censored"]})


def _resolve_limit(settings: dict[str, Any]) -> float:
    if not (share := settings.get("censoring")):
        return settings["limit"]
    coefficients, sigma = tuple(settings["coefficients"]), settings["precision"] ** -0.5
    return compute_latent_quantile(share, coefficients, tuple(settings["x_range"]), sigma)


@lru_cache(maxsize=1)
def compute_latent_quantile(
    share: float, coefficients: tuple[float, ...], x_range: tuple[float, float], sigma: float
) -> float:
    """Return the value below which `share` of the latent response lies.

    The response is a sum of uniforms and a normal, so its cdf is a Fourier series in their
    characteristic functions.
    """
    from scipy.optimize import brentq

    slopes, (low, high) = np.array(coefficients[1:]), x_range
    radii = np.abs(slopes) * (high - low) / 2
    half_period = radii.sum() + 9 * sigma
    terms = np.arange(1, min(MAX_TERMS, 3 * half_period / sigma) + 1)
    weights = np.exp(-0.5 * (np.pi * terms * sigma / half_period) ** 2) / (np.pi * terms)
    for radius in radii:
        weights *= np.sinc(terms * radius / half_period)

    def compute_cdf_error(x: float) -> float:
        return (1 + x) / 2 + (weights * np.sin(np.pi * terms * x)).sum() - share

    centre = coefficients[0] + slopes.sum() * (low + high) / 2
    # Rounded, so that processors whose sines differ in the last digit give the same data.
    return float(centre + half_period * round(brentq(compute_cdf_error, -1, 1, xtol=1e-14), 10))
