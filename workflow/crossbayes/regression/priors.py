"""Default priors that follow the data's units.

The scales come from a pilot fit of the censored normal likelihood. The recorded values alone would
understate the latent sd under heavy censoring, and overstate sigma when the residuals are small.
Rows with an extreme predictor value are downweighted, so that they do not dominate a variance.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from crossbayes.data.dataset import Data
from crossbayes.regression.censoring.response_data import EXACT, build_response_data
from crossbayes.regression.families.normal import TAU_SHAPE
from crossbayes.regression.formula.outliers import (
    WEIGHT_POWER,
    compute_column_scales,
    compute_shrinkage,
)
from crossbayes.regression.model_frame import ModelFrame
from crossbayes.regression.posterior_mode import CONFLICT_THRESHOLD_SDS, Mode, find_regression_mode
from crossbayes.utils.errors import UserError, suggest_choice

PRIOR_SD_MULTIPLIER = 2.5  # prior sds, in sds of the latent response, as in rstanarm
PILOT_SD_MULTIPLIER = 1_000
MIN_RELATIVE_SIGMA = 1e-8  # of the response's sd


@dataclass(frozen=True)
class PriorScales:
    """Normal priors on `prior_map @ beta`, and estimates from the fit `pilot`.

    `noise_is_bounded` is false if the likelihood allows a sigma of zero.
    """

    beta_mean: np.ndarray
    beta_sd: np.ndarray
    prior_map: np.ndarray
    latent_sd: float
    sigma: float
    noise_is_bounded: bool
    pilot: Mode


def estimate_prior_scales(regression: ModelFrame) -> PriorScales:
    """Estimate the scales of the default priors from the data of `regression`."""
    matrix, (row_count, width) = regression.matrix, regression.matrix.shape
    # A coefficient is at most the response's sd over its column's partial sd. With the column's
    # marginal sd, a calendar year's square or interaction would be strongly shrunk.
    columns = compute_column_scales(regression.design, regression.values, matrix)
    weights, prior_map, is_first = columns.row_weights, np.eye(width), np.arange(width) == 0
    prior_map[0] += columns.centre

    def estimate_moments(y: np.ndarray, weights: np.ndarray, sigma: float) -> tuple[float, float]:
        mean = np.average(y, weights=weights) if regression.design.has_intercept else 0.0
        return mean, float(np.sqrt(np.average((y - mean) ** 2, weights=weights) + sigma**2))

    data = build_response_data(regression.bounds.lower, regression.bounds.upper)
    bounds, bound_weights = _get_weighted_bounds(data, weights)
    response_sd = float(np.sqrt(np.cov(bounds, aweights=bound_weights, ddof=0)))
    mean, sd = estimate_moments(bounds, bound_weights, 0)
    data |= {"X": matrix, "prior_map": prior_map, "beta_mean": is_first * mean}
    data["beta_sd"] = PILOT_SD_MULTIPLIER * sd / columns.partial_sds

    def fit_pilot(shape: float, sigma: float) -> tuple[Mode, float]:
        mode = find_regression_mode(data | {"tau_shape": shape, "tau_rate": shape * sigma**2})
        return mode, float(np.exp(-mode.centre[-1] / 2))

    mode, sigma = fit_pilot(0.01, 1e-12 * response_sd)
    noise_is_bounded = sigma > MIN_RELATIVE_SIGMA * response_sd
    if not noise_is_bounded:
        if np.count_nonzero(data["side"] == EXACT) > width:
            raise UserError(
                f"The formula fits {regression.response_name} exactly, so there is no noise to "
                "estimate. Remove the term that repeats the response."
            )
        mode, sigma = fit_pilot(TAU_SHAPE, response_sd)
    mean, latent_sd = estimate_moments(matrix @ mode.centre[:-1], weights, sigma)
    beta_mean, beta_sd = is_first * mean, PRIOR_SD_MULTIPLIER * latent_sd / columns.partial_sds
    sigma *= np.sqrt(row_count / (row_count - width))
    return PriorScales(beta_mean, beta_sd, prior_map, latent_sd, sigma, noise_is_bounded, mode)


def _get_weighted_bounds(data: Data, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the response's finite bounds and their row `weights`, reduced for an extreme limit."""
    limit_weights = compute_shrinkage([data["y"]], data["n"]) ** WEIGHT_POWER
    weights = weights * np.where(np.abs(data["side"]) == 1, limit_weights, 1)
    bounds = np.concatenate([data["lower"], data["upper"]])
    is_finite = np.isfinite(bounds)
    return bounds[is_finite], np.tile(weights, 2)[is_finite]


def build_coefficient_priors(
    scales: PriorScales, labels: list[str], overrides: dict[str, Any]
) -> tuple[Data, list[bool]]:
    """Return the prior data after the overrides `beta` and `terms`, and which priors those set."""
    mean, sd, prior_map = scales.beta_mean.copy(), scales.beta_sd.copy(), scales.prior_map.copy()
    terms = overrides.get("terms") or {}
    for label in terms:
        if label not in labels:
            hint = suggest_choice(label, labels)
            raise UserError(f"there is no term '{label}'.", hint, key="priors.terms")
    custom_priors = [terms.get(label) or overrides.get("beta") for label in labels]
    for j, prior in enumerate(custom_priors):
        if prior:
            # A user's prior is on the coefficient as reported, the intercept included.
            mean[j], sd[j], prior_map[j] = prior["mean"], prior["sd"], np.eye(len(labels))[j]
    priors = {"beta_mean": mean, "beta_sd": sd, "prior_map": prior_map}
    return priors, [bool(prior) for prior in custom_priors]


def describe_prior_conflicts(
    scales: PriorScales, labels: list[str], priors: Data, is_custom: list[bool]
) -> list[str]:
    """Describe each custom prior that the data contradict, which power-scaling can miss."""
    estimates, pilot_sds = scales.pilot.centre, np.linalg.norm(scales.pilot.scale, axis=1)
    means, sds = priors["beta_mean"], priors["beta_sd"]
    return [
        f"The prior for {labels[j]}, with mean {means[j]:g} and sd {sds[j]:g}, contradicts the "
        f"data, which alone put it near {estimates[j]:.4g}. The posterior may follow either, and "
        "sigma may grow to cover the gap. Check the prior's units."
        for j in np.flatnonzero(is_custom)
        if abs(estimates[j] - means[j]) > CONFLICT_THRESHOLD_SDS * np.hypot(pilot_sds[j], sds[j])
    ]
