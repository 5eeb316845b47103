"""Leave-one-out cross-validation of the censored likelihood, by ArviZ's importance sampling."""

import warnings
from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats

from crossbayes.regression.postprocess.analysis import Analysis
from crossbayes.regression.postprocess.linear_predictor import CELLS_PER_CHUNK
from crossbayes.regression.response_transform import compute_log_jacobian

MAX_DRAWS = 4_000
MAX_ROWS = 3_000  # beyond this, a random sample of the rows corrects a plug-in estimate for all
MIN_LOG_WEIGHT_RANGE = 0.1  # below this, importance sampling is reliable at any Pareto k


@dataclass(frozen=True)
class LooResult:
    """`rows` are the indices of the held-out rows, each with its `elpd_i` and `pareto_k`.

    The elpd is in the file's units, unless the Jacobian is undefined: see `is_in_file_units`.
    """

    elpd: float
    se: float
    p_loo: float
    subsampling_se: float
    draws: int
    rows: np.ndarray
    elpd_i: np.ndarray
    pareto_k: np.ndarray
    is_in_file_units: bool

    @property
    def max_reliable_k(self) -> float:
        return min(0.7, 1 - 1 / np.log10(self.draws))


def compute_loo(analysis: Analysis, seed: int) -> LooResult:
    regression, matrix = analysis.regression, analysis.matrix
    predictor, row_count = analysis.predictor.thin_draws(MAX_DRAWS, seed), len(matrix)
    beta, sigma, family = predictor.coefficients, predictor.sigma, predictor.family
    response = regression.bounds.lower, regression.bounds.upper, regression.side
    rng, results = np.random.default_rng(seed), []
    rows = np.sort(rng.choice(row_count, min(row_count, MAX_ROWS), replace=False))
    for chunk in np.array_split(rows, -(-len(rows) * len(predictor) // CELLS_PER_CHUNK)):
        mean = beta @ matrix[chunk].T
        pointwise = family.log_likelihood(mean, sigma, *(column[chunk] for column in response))
        results += [_compute_row_loo(column) for column in pointwise.T]
    elpd_i, pareto_k, p_loo_i = np.array(results).T
    log_jacobian = compute_log_jacobian(regression)
    is_in_file_units = log_jacobian is not None
    offsets = np.zeros(row_count) if log_jacobian is None else log_jacobian
    elpd_i += offsets[rows]
    elpd, se, p_loo, _ = array_stats.loo_summary(elpd_i, p_loo_i)
    subsampling_se = 0.0
    if len(rows) < row_count:
        mean = matrix @ beta.mean(axis=0)
        proxy = family.log_likelihood(mean[None], sigma.mean(keepdims=True), *response)[0] + offsets
        estimate = array_stats.diff_srs_estimator(elpd_i, proxy[rows], proxy, row_count)
        elpd, subsampling_se, se = estimate
        p_loo *= row_count / len(rows)
    return LooResult(
        elpd, se, p_loo, subsampling_se, len(predictor), rows, elpd_i, pareto_k, is_in_file_units
    )


def _compute_row_loo(pointwise: np.ndarray) -> tuple[float, float, float]:
    # A row far beyond its limit has probability 1 at every draw, and no tail to fit.
    if np.ptp(pointwise) < 1e-8:
        return float(pointwise.mean()), 0.0, 0.0
    with warnings.catch_warnings(action="ignore"):  # the Pareto k is reported instead
        elpd, k, p_loo = array_stats.loo(pointwise[None])
    return float(elpd), float(k) if np.ptp(pointwise) > MIN_LOG_WEIGHT_RANGE else 0.0, float(p_loo)
