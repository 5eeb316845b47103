"""Whether the tails of a quantity's draws are too heavy for a mean or a standard deviation.

A tail of Pareto shape k has moments of order below 1/k. The Cauchy (k = 1) and t(2) (k = 1/2)
lie on those boundaries, so no test can show that their shape exceeds them. A moment is instead
reported as undefined if the tail is significantly heavier than that of a lognormal with log-sd 1,
and the shape's upper confidence limit reaches the moment's boundary.
"""

import math

import numpy as np
from scipy.special import gammainccinv, gammaincinv, ndtri

from crossbayes.diagnostics.spectrum import estimate_within_chain_ess

MIN_TAIL_COUNT = 20
MAX_SPACING = 4.0  # bounds the influence of one gap, such as that between two modes
UPPER_LIMIT_ALPHA = 0.001
TAIL_FRACTIONS = (1, 1 / 4, 1 / 16)


def find_lowest_undefined_moment(chains: np.ndarray, alpha: float) -> float:
    """Return 1 (no mean), 2 (no sd) or infinity, for finite (chain, draw) values.

    `alpha` is the nominal false positive rate for the lognormal. Lighter tails have a lower one.
    """
    distances = np.abs(chains - np.median(chains))
    tail_size = int(min(chains.size / 10, 3 * math.sqrt(chains.size)))
    # A rejected proposal repeats a draw without adding information on the shape.
    tail = np.unique(np.partition(distances, -tail_size - 1, axis=None)[-tail_size - 1 :])[::-1]
    if len(tail) <= MIN_TAIL_COUNT or tail[-1] == 0:
        return math.inf
    # In a Pareto tail these are independent exponentials, and their mean is Hill's estimate.
    spacings = np.minimum(-np.diff(np.log(tail)) * np.arange(1, len(tail)), MAX_SPACING)
    shape, null_shape = spacings.mean(), _compute_lognormal_shape(tail_size / chains.size)
    if shape <= null_shape:
        return math.inf
    effective_count = min(len(spacings), tail_size * _estimate_efficiency(distances, tail[-1]))
    if shape <= null_shape * gammainccinv(effective_count, alpha) / effective_count:
        return math.inf
    upper_limits = []
    for fraction in TAIL_FRACTIONS:
        count = effective_count * fraction
        estimate = spacings[: math.ceil(len(spacings) * fraction)].mean()
        upper_limits.append(estimate * count / gammaincinv(count, UPPER_LIMIT_ALPHA))
    # A tail that becomes lighter outwards, as in a spike-and-slab mixture, is not a power law.
    if min(upper_limits) < np.clip(shape, 1 / 2, 1):
        return math.inf
    return 1 if min(upper_limits) >= 1 else 2


def _compute_lognormal_shape(tail_probability: float) -> float:
    """Return the expected Hill estimate for distances from a standard lognormal's median."""
    levels = tail_probability * np.append((np.arange(200) + 0.5) / 200, 1)
    log_distances = np.log(np.expm1(-ndtri(levels)))
    return float(log_distances[:-1].mean() - log_distances[-1])


def _estimate_efficiency(distances: np.ndarray, threshold: float) -> float:
    """Return the ESS per draw of the log excess over `threshold`, with chains concatenated."""
    log_excess = np.log(np.maximum(distances / threshold, 1))
    return estimate_within_chain_ess(log_excess.reshape(1, -1))[0] / distances.size
