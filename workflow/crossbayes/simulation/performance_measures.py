"""The performance measures of Morris, White and Crowther (2019), with Monte Carlo errors.

All are computed from errors (estimate minus truth), so they also apply when each replicate has its
own true value. With a common true value they equal the paper's.
"""

import math
from typing import NamedTuple

import numpy as np


class Measure(NamedTuple):
    value: float
    mcse: float
    replicates: int


def compute_performance(
    truth: np.ndarray, estimate: np.ndarray, sd: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> dict[str, Measure]:
    """Each argument has one element per replicate; `lower` and `upper` bound its interval."""
    error, count = estimate - truth, len(truth)
    bias, mse = estimate_mean(error), estimate_mean(error**2)
    error_sd = _compute_sd(error)
    empirical = Measure(error_sd, error_sd / math.sqrt(2 * max(1, count - 1)), count)
    model = _compute_sqrt(estimate_mean(sd**2))
    unbiased = truth + bias.value
    recentred = ((lower <= unbiased) & (unbiased <= upper))[np.isfinite(unbiased)]
    return {
        "bias": bias,
        "empirical_se": empirical,
        "model_se": model,
        "relative_error_model_se": _compute_relative_error(model, empirical),
        "mse": mse,
        "rmse": _compute_sqrt(mse),
        "coverage": estimate_proportion((lower <= truth) & (truth <= upper)),
        "bias_eliminated_coverage": estimate_proportion(recentred),
        "interval_width": estimate_mean(upper - lower),
        "power": estimate_proportion((lower > 0) | (upper < 0)),
    }


def compute_relative_precision(error: np.ndarray, reference: np.ndarray) -> Measure:
    """Return var(`reference`) / var(`error`) - 1, for errors on the same datasets."""
    count = len(error)
    if not (_compute_sd(error) > 0 and _compute_sd(reference) > 0):
        return Measure(math.nan, math.nan, count)
    ratio = (_compute_sd(reference) / _compute_sd(error)) ** 2
    unexplained = max(0, 1 - np.corrcoef(error, reference)[0, 1] ** 2)
    return Measure(ratio - 1, 2 * ratio * math.sqrt(unexplained / (count - 1)), count)


def estimate_mean(values: np.ndarray) -> Measure:
    if not (count := len(values)):
        return Measure(math.nan, math.nan, 0)
    return Measure(float(values.mean()), _compute_sd(values) / math.sqrt(count), count)


def estimate_proportion(events: np.ndarray) -> Measure:
    if not (count := len(events)):
        return Measure(math.nan, math.nan, 0)
    rate = float(events.mean())
    return Measure(rate, math.sqrt(rate * (1 - rate) / count), count)


def compute_required_replicates(sd: float, mcse: float) -> int:
    """Return the replicate count at which a mean of values with `sd` has the MCSE `mcse`."""
    return math.ceil(round((sd / mcse) ** 2, 6))


def _compute_sd(values: np.ndarray) -> float:
    return float(values.std(ddof=1)) if len(values) > 1 else math.nan


def _compute_sqrt(mean: Measure) -> Measure:
    """Return the square root of `mean`, with its MCSE by the delta method."""
    root = math.sqrt(mean.value)
    return Measure(root, mean.mcse / (2 * root) if root else math.nan, mean.replicates)


def _compute_relative_error(model: Measure, empirical: Measure) -> Measure:
    if not (model.value > 0 and empirical.value > 0):
        return Measure(math.nan, math.nan, model.replicates)
    ratio = model.value / empirical.value
    relative_mcse = math.hypot(model.mcse / model.value, empirical.mcse / empirical.value)
    return Measure(ratio - 1, ratio * relative_mcse, model.replicates)
