"""Moments of a truncated standard normal, without cancellation in a tail or a narrow interval.

An interval is (start, start + width), reflected so that its midpoint is not
negative. The width is passed separately because the difference of two large z-scores loses it.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)
# The direct variance has a relative error of about start**6 * eps.
CONTINUED_FRACTION_START, CONTINUED_FRACTION_DEPTH = 8.0, 16
MAX_QUADRATURE_SPAN = 0.25  # of width * (1 + midpoint)
NODES, WEIGHTS = np.polynomial.legendre.leggauss(6)
MAX_Z = 1e100  # replaces an infinite bound, so that no infinity is multiplied by zero


class Moments(NamedTuple):
    """`excess` is `mean - start`, computed without that subtraction where it would cancel.

    `end_density` is the truncated density at `start + width`, times `width`.
    """

    probability: np.ndarray
    mean: np.ndarray
    excess: np.ndarray
    variance: np.ndarray
    end_density: np.ndarray | float


def compute_truncated_moments(
    mean: np.ndarray, sigma: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> tuple[np.ndarray | int, np.ndarray, Moments]:
    """Return the sign of the reflection, `start`, and the moments of Z between the limits."""
    has_lower, has_upper = np.isfinite(lower).any(), np.isfinite(upper).any()
    if has_lower and has_upper:
        low, high = (lower - mean) / sigma, (upper - mean) / sigma
        sign, start, width = reflect_interval(low, high, (upper - lower) / sigma)
        return sign, start, compute_interval_moments(start, np.broadcast_to(width, start.shape))
    # Omitting the side that has no finite limit halves the cost.
    start = np.maximum((mean - upper if has_upper else lower - mean) / sigma, -MAX_Z)
    return -1 if has_upper else 1, start, compute_tail_moments(start)


def reflect_interval(
    low: np.ndarray, high: np.ndarray, width: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the sign of the reflection, and the finite `start` and `width` after it."""
    sign = np.where(low >= -high, 1.0, -1.0)
    return sign, np.maximum(np.maximum(low, -high), -MAX_Z), np.minimum(width, 2 * MAX_Z)


def compute_tail_moments(start: np.ndarray) -> Moments:
    """Return the moments of Z given Z > `start`, for a finite `start`."""
    probability = ndtr(-start)
    with np.errstate(divide="ignore", invalid="ignore"):  # only in elements replaced below
        mean = np.exp(-0.5 * start * start - LOG_ROOT_TWO_PI) / probability
    excess = mean - start
    variance = 1 - mean * excess
    if (in_tail := start > CONTINUED_FRACTION_START).any():
        # Laplace's continued fraction: mean = z + 1 / (z + 2 / (z + 3 / ...)).
        z = start[in_tail]
        remainder = np.zeros_like(z)
        for numerator in range(CONTINUED_FRACTION_DEPTH, 1, -1):
            remainder += z
            np.divide(numerator, remainder, out=remainder)
        tail_excess = 1 / (z + remainder)
        mean[in_tail], excess[in_tail] = z + tail_excess, tail_excess
        variance[in_tail] = tail_excess * (remainder - tail_excess)
    return Moments(probability, mean, excess, variance, 0.0)


def compute_interval_moments(start: np.ndarray, width: np.ndarray) -> Moments:
    """Return the moments of Z given `start` < Z < `start + width`, from `reflect_interval`."""
    outer, inner = compute_tail_moments(start), compute_tail_moments(start + width)
    midpoint = np.abs(start + width / 2)
    log_density_ratio = -width * midpoint
    density_ratio = np.exp(log_density_ratio)
    # The interval is the tail beyond its start minus the tail beyond its end.
    with np.errstate(divide="ignore", invalid="ignore"):  # only in narrow or unselected elements
        tail_ratio = np.where(
            start > 0,
            density_ratio * outer.mean / inner.mean,
            inner.probability / outer.probability,
        )
        fraction = 1 - tail_ratio
        odds, separation = tail_ratio / fraction, width + inner.excess - outer.excess
        start_density = outer.mean / fraction
        moments = Moments(
            outer.probability * fraction,
            -np.expm1(log_density_ratio) * start_density,
            outer.excess - odds * separation,
            outer.variance + odds * (outer.variance - inner.variance - separation**2 / fraction),
            start_density * density_ratio * width,
        )
    if (is_narrow := width * (1 + midpoint) < MAX_QUADRATURE_SPAN).any():
        integrated = _integrate_moments(start[is_narrow], width[is_narrow])
        for target, values in zip(moments, integrated, strict=True):
            np.place(np.asarray(target), is_narrow, values)
    return moments


def _integrate_moments(start: np.ndarray, width: np.ndarray) -> Moments:
    """Return the moments of narrow intervals by Gauss-Legendre quadrature about their midpoints."""
    radius = width / 2
    midpoint, offsets = start + radius, NODES[:, None] * radius
    density = WEIGHTS[:, None] * np.exp(-offsets * (midpoint + offsets / 2))
    total = density.sum(axis=0)
    shift = (density * offsets).sum(axis=0) / total
    return Moments(
        radius * total * np.exp(-(midpoint**2) / 2 - LOG_ROOT_TWO_PI),
        midpoint + shift,
        radius + shift,
        (density * (offsets - shift) ** 2).sum(axis=0) / total,
        2 * np.exp(-radius * (midpoint + radius / 2)) / total,
    )
