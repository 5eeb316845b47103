"""The normal family, in closed forms that stay accurate far into either tail."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from crossbayes.regression.families.family import Array, Family
from crossbayes.regression.families.truncated_normal import (
    LOG_ROOT_TWO_PI,
    compute_truncated_moments,
)

# Below this radius * (1 + |midpoint|), an interval's log probability is a series in its radius.
MAX_SERIES_SPAN = 1e-3
TAU_SHAPE = 0.5  # the weight of one row


def log_interval_probability(low: Array, high: Array, width: Array | None = None) -> Array:
    """Return log P(low < Z < high). Pass `width` if it has more digits than `high - low`."""
    width = high - low if width is None else width
    end = np.minimum(high, -low)  # reflect into the lower tail, where the cdf is accurate
    near, far = log_ndtr(end), log_ndtr(np.minimum(low, -high))
    with np.errstate(all="ignore"):  # infinite bounds give NaN in the unselected operands
        radius = width / 2
        distance = radius - end
        # The log ratio is below -width * distance, which stays exact where far - near cancels.
        result = near + np.log(-np.expm1(np.fmin(far - near, -width * distance)))
        if (is_narrow := radius * (1 + distance) < MAX_SERIES_SPAN).any():
            series = np.log(width) - distance**2 / 2 + radius**2 * (distance**2 - 1) / 6
            result = np.where(is_narrow, series - LOG_ROOT_TWO_PI, result)
    return result


def compute_log_probability(
    midpoint: Any, radius: Any, log_cdf: Callable[[Any], Any], xp: Any
) -> Any:
    """Return log P(|Z - `midpoint`| < `radius`), as an expression that an engine differentiates.

    `log_cdf` is the engine's standard normal log cdf, and `xp` its array namespace.
    """
    distance = xp.abs(midpoint)
    is_narrow = radius * (1 + distance) < MAX_SERIES_SPAN
    series = xp.log(2 * radius) - midpoint**2 / 2 + radius**2 * (midpoint**2 - 1) / 6
    # An infinite value in the unselected branch would make the gradient NaN.
    radius = xp.where(is_narrow, 1.0, radius)
    near, far = log_cdf(radius - distance), log_cdf(-radius - distance)
    log_ratio = xp.minimum(far - near, -2 * radius * distance)
    return xp.where(is_narrow, series - LOG_ROOT_TWO_PI, near + xp.log(-xp.expm1(log_ratio)))


def compute_truncated_quantiles(probability: Array, low: Array, high: Array) -> Array:
    """Return quantiles of the truncated Z, with `probability` from the bound farther from 0."""
    is_reflected = low > -high
    start = log_ndtr(np.where(is_reflected, -high, low))
    log_cdf = np.logaddexp(start, log_interval_probability(low, high) + np.log(probability))
    z = ndtri_exp(np.minimum(log_cdf, 0))
    return np.clip(np.where(is_reflected, -z, z), low, high)


def _compute_moments(mean: Array, sigma: Array, lower: Array, upper: Array) -> tuple[Array, Array]:
    sign, start, moments = compute_truncated_moments(mean, sigma, lower, upper)
    # Where `mean` is beyond a limit, adding the shift to it would cancel: add to the limit.
    offset = np.where(start > 0, moments.excess, moments.mean)
    return moments.probability, np.clip(mean, lower, upper) + sign * sigma * offset


def _compute_derivatives(
    mean: Array, sigma: Array, lower: Array, upper: Array
) -> tuple[Array, ...]:
    sign, _, moments = compute_truncated_moments(mean, sigma, lower, upper)
    return moments.probability, moments.variance, moments.probability * moments.mean * sign / sigma


NORMAL = Family(
    default_priors={  # `tau` is 1 / sigma², and a model samples one of the two
        "sigma": lambda _, latent_sd: {"df": 3.0, "scale": latent_sd},
        "tau": lambda sigma, _: {"shape": TAU_SHAPE, "rate": TAU_SHAPE * sigma**2},
    },
    logpdf=lambda z, log_scale: -0.5 * z**2 - (log_scale + LOG_ROOT_TWO_PI),
    score=lambda z: z,
    logcdf=log_ndtr,
    logsf=lambda z: log_ndtr(-z),
    cdf=ndtr,
    ppf=ndtri,
    sample=np.random.Generator.standard_normal,
    log_interval_probability=log_interval_probability,
    sample_truncated=lambda rng, a, b: compute_truncated_quantiles(1 - rng.random(a.shape), a, b),
    truncated_moments=_compute_moments,
    expectation_derivatives=_compute_derivatives,
)
