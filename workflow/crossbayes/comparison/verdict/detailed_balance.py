"""A test of draws against a log density, in any dimension and with no other fit.

If draws come from the density p, then Barker's rule, which accepts with the probability
p(new) / (p(old) + p(new)), accepts a forward step in any direction as often as a backward step.
As the step tends to 0, this becomes the identity that the score has mean zero. A finite step needs
no gradient, and its terms are bounded, so their Monte Carlo error is valid for heavy tails too.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular
from scipy.special import expit, stdtrit

from crossbayes.comparison.verdict.monte_carlo_error import estimate_means, select_thinned_indices
from crossbayes.comparison.verdict.multiple_testing import (
    FAMILYWISE_ALPHA,
    Comparison,
    evaluate_tests,
)
from crossbayes.model.log_density import LogDensity
from crossbayes.results.reference import compute_robust_sd

STEP = 0.5  # in sds of a whitened coordinate
DRAWS_PER_PARAMETER = 8  # the minimum for a usable covariance
SCALARS_PER_CHUNK = 2**21  # in the points of one call of the log density


def check_balance(
    density: LogDensity,
    draws: np.ndarray,
    names: Sequence[str],
    reported: Collection[str],
    max_draws: int,
    tolerance: float,
) -> Comparison | None:
    """`draws` holds concatenated unconstrained chains. Return None if too few or collinear.

    The density is evaluated at no more than `max_draws` draws. The others contribute through the
    same terms under a normal approximation, as a control variate. `tolerance` is in sds.
    """
    length, size = draws.shape
    if length < max(100, DRAWS_PER_PARAMETER * size):
        return None
    centre, indices = np.median(draws, axis=0), select_thinned_indices(length, max_draws)
    offsets = draws - centre
    z, log_ratios = np.empty_like(draws), np.empty((2, len(indices), size))
    # Each half is whitened by the other, so that no step depends on the draw that takes it.
    for half in (np.arange(length) < length // 2, np.arange(length) >= length // 2):
        if (cholesky := compute_robust_cholesky(offsets[~half])) is None:
            return None
        z[half] = solve_triangular(cholesky, offsets[half].T, lower=True).T
        in_half = half[indices]
        log_ratios[:, in_half] = _compute_log_ratios(density, draws[indices[in_half]], cholesky)
    actual = _compute_balance_terms(z[indices], *log_ratios)
    normal = _compute_normal_terms(z)

    # Terms with a smaller mean square than a normal's respond less to the same shift.
    gain = np.mean(actual[0] ** 2, axis=0) / np.mean(normal[0][indices] ** 2, axis=0)
    response = _compute_normal_response()[:, None] * np.maximum(gain, 1e-3)
    if (cholesky := compute_robust_cholesky(offsets)) is None:
        return None
    marginal = (cholesky / np.linalg.norm(cholesky, axis=1, keepdims=True)).T

    def convert_to_sds(terms: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        location, log_sd = terms[0] / response[0], terms[1] / response[1]
        return np.vstack([(location @ marginal).T, location.T, log_sd.T])

    control = convert_to_sds(normal)
    residual = convert_to_sds(actual) - control[:, indices]
    shifts, errors, dfs = np.stack([estimate_means(residual), estimate_means(control)], axis=1)
    # The two parts may be correlated, and the sum of their errors is a bound that always holds.
    error = errors.sum(axis=0)
    df = error / (errors / dfs).sum(axis=0)
    tests = {"shift": shifts.sum(axis=0), "error": error, "tolerance": tolerance, "df": df}
    statistics = ["location", "conditional location", "conditional spread"]
    index = pd.MultiIndex.from_product([statistics, names]).swaplevel()
    table = pd.DataFrame(tests, index)
    sensitivity = _estimate_sensitivity(control[:size], residual[:size], offsets, indices)
    table.iloc[:size, :3] /= sensitivity[:, None]
    comparison = evaluate_tests(table, reported)
    return comparison and replace(comparison, min_shift_sd=_estimate_min_shift(actual[0]))


def _estimate_min_shift(location_terms: np.ndarray) -> float:
    """Return a lower bound on the largest shift in a whitened direction, from the net flow alone.

    The terms saturate, so this understates a shift. It omits the corrections for gain and
    sensitivity, which would magnify the flow across the edge of a region that the sampler missed.
    """
    flows, errors, df = estimate_means(location_terms.T)
    critical = -stdtrit(df, FAMILYWISE_ALPHA / len(flows) / 2)
    return float((np.abs(flows) - critical * errors).max() / _compute_normal_response()[0])


def _estimate_sensitivity(
    control: np.ndarray, residual: np.ndarray, offsets: np.ndarray, indices: np.ndarray
) -> np.ndarray:
    """Return a lower bound on the fraction of each parameter's shift that its term measures.

    An incorrect prior reweights the draws, and a term then changes by its covariance with the
    parameter. That is 1 for a normal posterior, and about 0.1 for the scale of a funnel.
    """
    z = ((offsets - offsets.mean(axis=0)) / offsets.std(axis=0)).T
    correction, error, _ = estimate_means(residual * z[:, indices])
    return np.clip((control * z).mean(axis=1) + correction - error, 0.01, 1)


def compute_robust_cholesky(offsets: np.ndarray) -> np.ndarray | None:
    """Return a Cholesky factor of the covariance with outliers shrunk, or None if singular."""
    robust_sd = compute_robust_sd(*np.quantile(offsets, [0.25, 0.75], axis=0))
    if not (robust_sd > 0).all():
        return None
    scaled = offsets / robust_sd
    scaled /= np.maximum(1, np.abs(scaled).max(axis=1, keepdims=True) / 5)
    triangle = np.linalg.qr(scaled - scaled.mean(axis=0), mode="r") / np.sqrt(len(scaled))
    if len(triangle) < len(robust_sd) or not np.abs(np.diag(triangle)).min() > 1e-12:
        return None
    return robust_sd[:, None] * triangle.T * np.sign(np.diag(triangle))


def _compute_log_ratios(density: LogDensity, draws: np.ndarray, cholesky: np.ndarray) -> np.ndarray:
    """Return the log density ratios of a forward and a backward step: (2, draw, direction)."""
    size = draws.shape[1]
    steps = np.vstack([np.zeros(size), STEP * cholesky.T, -STEP * cholesky.T])
    parts = np.array_split(draws, -(-len(draws) * steps.size // SCALARS_PER_CHUNK))
    batches = ((part[:, None] + steps).reshape(-1, size) for part in parts)
    values = np.concatenate([density.log_density_unconstrained(batch) for batch in batches])
    values = values.reshape(len(draws), -1)
    with np.errstate(invalid="ignore"):
        ratios = values[:, 1:] - values[:, :1]
    return np.array(np.split(np.where(np.isnan(ratios), -np.inf, ratios), 2, axis=1))


def _compute_balance_terms(
    z: np.ndarray, forward: np.ndarray, backward: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the net backward flow, unweighted and weighted by position. Both have mean zero."""
    p_forward, p_backward = expit(forward), expit(backward)
    forward_weight, backward_weight = (np.clip(z + s * STEP / 2, -3, 3) for s in (1, -1))
    return p_backward - p_forward, backward_weight * p_backward - forward_weight * p_forward


def _compute_normal_terms(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return _compute_balance_terms(z, -STEP * z - STEP**2 / 2, STEP * z - STEP**2 / 2)


def _compute_normal_response() -> np.ndarray:
    """Return the derivatives of the terms' means by the mean and the log sd of normal draws."""
    z, weights = np.polynomial.hermite_e.hermegauss(40)
    location, log_sd = _compute_normal_terms(z)
    return np.array([location * z, log_sd * (z**2 - 1)]) @ weights / weights.sum()
