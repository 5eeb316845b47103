"""The ECDF test of rank uniformity of Säilynoja, Bürkner and Vehtari (2022).

The statistic is the smallest pointwise tail probability along the ECDF. Its distribution is
computed exactly, so the p-value and the simultaneous band are one test: the ECDF leaves the band
of level alpha when, and only when, the p-value is below alpha.
"""

from functools import lru_cache

import numpy as np
from scipy.stats import binom, poisson

from crossbayes.simulation.statuses import Miscalibration

ROUNDING_TOLERANCE = 1e-9  # bounds the error of 1 - p for p near 1


def count_ranks_below(ranks: np.ndarray, draws: int) -> np.ndarray:
    """Count the `ranks` below 1, 2, ..., `draws`. A rank is between 0 and `draws`."""
    return np.bincount(ranks, minlength=draws + 1).cumsum()[:-1]


def compute_ecdf_positions(draws: int) -> np.ndarray:
    """Return the expected proportions of `count_ranks_below` for uniform ranks."""
    return np.arange(1, draws + 1) / (draws + 1)


def compute_p_value(ranks: np.ndarray, draws: int) -> float:
    counts, total = count_ranks_below(ranks, draws), len(ranks)
    expected = compute_ecdf_positions(draws)
    tails = binom.cdf(counts, total, expected), binom.sf(counts - 1, total, expected)
    tail = float(np.min(tails))
    # Below the rounding error of the exact computation, use the union bound.
    if (bound := 2 * draws * tail) < ROUNDING_TOLERANCE:
        return bound
    p_value = _compute_crossing_probability(total, draws, tail * (1 + ROUNDING_TOLERANCE))
    return float(np.clip(p_value, tail, 1))


@lru_cache(maxsize=16)
def compute_simultaneous_band(total: int, draws: int, alpha: float) -> tuple[np.ndarray, ...]:
    """Return count limits that `total` uniform ranks cross with probability below `alpha`."""
    lower_tail, upper_tail = alpha / (2 * draws), 0.5
    for _ in range(30):
        middle = np.sqrt(lower_tail * upper_tail)
        if _compute_crossing_probability(total, draws, middle) < alpha:
            lower_tail = middle
        else:
            upper_tail = middle
    return _compute_count_limits(total, draws, lower_tail)


def _compute_count_limits(total: int, draws: int, tail: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the minimum and maximum counts whose tail probabilities both exceed `tail`."""
    expected = compute_ecdf_positions(draws)
    low = binom.ppf(tail, total, expected)
    low += binom.cdf(low, total, expected) <= tail
    return low.astype(int), total - low[::-1].astype(int)


def _compute_crossing_probability(total: int, draws: int, tail: float) -> float:
    """Return the probability that uniform ranks cross `_compute_count_limits`.

    The rank counts are independent Poisson variables conditional on summing to `total`.
    """
    rate = total / (draws + 1)
    pmf, min_count = np.ones(1), 0
    limits = zip(*_compute_count_limits(total, draws, tail), strict=True)
    for low, high in [*limits, (total, total)]:
        if low > high:
            return 1.0
        steps = np.arange(low - min_count - len(pmf) + 1, high - min_count + 1)
        pmf, min_count = np.convolve(poisson.pmf(steps, rate), pmf, "valid"), low
    return 1 - float(pmf[0] / poisson.pmf(total, total))


def classify_miscalibration(ranks: np.ndarray, draws: int) -> Miscalibration:
    """Return the error in the posteriors that best explains non-uniform `ranks`."""
    uniform = np.arange(draws + 1) - draws / 2
    centred = ranks - draws / 2
    shift = centred.mean() / uniform.std()
    dispersion = (np.abs(centred).mean() - np.abs(uniform).mean()) / np.abs(uniform).std()
    if 2 * abs(shift) >= abs(dispersion):  # a large shift also pushes ranks to the edge
        return Miscalibration.TOO_LOW if shift > 0 else Miscalibration.TOO_HIGH
    return Miscalibration.TOO_NARROW if dispersion > 0 else Miscalibration.TOO_WIDE
