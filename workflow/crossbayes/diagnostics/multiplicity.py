"""Which failures of the R-hat and ESS limits are sampling noise among many parameters.

Both statistics are estimates, so some of 10,000 well-mixed parameters miss any fixed limit. Wider
limits would also pass a parameter that mixes slowly, so each failing parameter is retested.
"""

import math

import numpy as np
from scipy.special import chdtri, ndtri, rel_entr

from crossbayes.diagnostics.rhat_ess import TAIL_PROBABILITIES
from crossbayes.diagnostics.spectrum import estimate_within_chain_ess

# At most one parameter in this many may fail by chance, so smaller fits get no allowance.
PARAMETERS_PER_CHANCE_FAILURE = 20
FAMILYWISE_ALPHA = 0.002
LOG_ESS_STANDARD_ERROR = 0.25  # of Geyer's estimate, in its lower tail, at an ESS of 400


def find_chance_failures(values: np.ndarray, failing: np.ndarray, ess_limit: float) -> np.ndarray:
    """Return the part of the mask `failing` that chance explains, for (chain, draw, parameter)."""
    by_chance = np.zeros_like(failing)
    if failing.sum() * PARAMETERS_PER_CHANCE_FAILURE <= len(failing):
        for index in np.flatnonzero(failing):
            by_chance[index] = _is_retest_passed(values[:, :, index], len(failing), ess_limit)
    return by_chance


def _is_retest_passed(chains: np.ndarray, parameter_count: int, ess_limit: float) -> bool:
    """Test the four series behind R-hat and ESS for autocorrelation and for unequal means."""
    from scipy.stats import rankdata

    half_length = chains.shape[1] // 2
    halves = np.vstack([chains[:, :half_length], chains[:, -half_length:]])
    scores = [
        ndtri((rankdata(series).reshape(halves.shape) - 3 / 8) / (halves.size + 1 / 4))
        for series in (halves, np.abs(halves - np.median(halves)))
    ]
    indicators = [halves <= quantile for quantile in np.quantile(halves, TAIL_PROBABILITIES)]
    # A discrete parameter's indicator can be constant.
    all_series = [series for series in scores + indicators if series.min() < series.max()]
    critical_value = chdtri(len(halves) - 1, FAMILYWISE_ALPHA / (4 * parameter_count))
    extra_z = ndtri(1 / PARAMETERS_PER_CHANCE_FAILURE) - ndtri(1 / parameter_count)
    adjusted_limit = ess_limit * math.exp(-LOG_ESS_STANDARD_ERROR * extra_z)
    for series in all_series:
        ess, ess_upper_bound = estimate_within_chain_ess(series)
        if ess < adjusted_limit or ess_upper_bound < ess_limit:
            return False
        if ess * _compute_deviance(series) > critical_value:
            return False
    return True


def _compute_deviance(series: np.ndarray) -> float:
    """Return the deviance per draw between the rows' means. Times the ESS, it is chi-squared."""
    means = series.mean(axis=1)
    if series.dtype != bool:
        return float(means.var() / series.var(axis=1).mean())
    pooled = means.mean()
    return float(2 * (rel_entr(means, pooled) + rel_entr(1 - means, 1 - pooled)).mean())
