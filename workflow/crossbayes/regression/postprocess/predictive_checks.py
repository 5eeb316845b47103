"""Posterior predictive checks and residuals that respect censoring."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crossbayes.regression.censoring.response_data import INTERVAL, LEFT, RIGHT, classify_censoring
from crossbayes.regression.postprocess.analysis import Analysis
from crossbayes.regression.postprocess.heteroscedasticity import build_covariates, run_score_tests

CELL_BUDGET = 3e7  # rows × replicates
MIN_REPLICATES, MAX_REPLICATES = 100, 1_000  # with fewer, no p-value could be small
GRID_POINTS = 120
MAX_RESIDUAL_ROWS = 30_000  # chosen at random, for the shape of the residuals
MAX_SCORE_TEST_CELLS = 2_000_000  # rows × coefficients
COLUMNS = ["check", "observed", "mean", "q2.5", "q97.5", "p_value", "replicates"]
RESIDUAL_CHECKS = ("skewness of the residuals", "kurtosis of the residuals")
ECDF_CHECK = "largest gap between curves"
KINDS = {LEFT: "left-censored", RIGHT: "right-censored", INTERVAL: "interval-censored"}


@dataclass(frozen=True)
class Replicates:
    """Index 0 of each array is the data's, and the others are replicates, censored likewise.

    `proportions` is by censoring type, and `curves` is the ECDF of the upper bounds on `grid`.
    """

    proportions: dict[str, np.ndarray]
    grid: np.ndarray
    curves: np.ndarray

    @property
    def count(self) -> int:
        return len(self.curves) - 1

    def to_table(self) -> pd.DataFrame:
        """`p_value` is two-sided for a proportion, and the upper tail for the ECDF distance."""
        distance = np.abs(self.curves - self.curves[1:].mean(axis=0)).max(axis=1)
        checks = {f"share {kind}": values for kind, values in self.proportions.items()}
        rows = []
        for check, values in (checks | {ECDF_CHECK: distance}).items():
            above, below = (values >= values[0]).mean(), (values <= values[0]).mean()
            p_value = min(1, 2 * min(above, below)) if check in checks else above
            rows.append(_summarise_check(check, values[0], values[1:], p_value))
        return pd.DataFrame(rows, columns=COLUMNS)


def simulate_replicates(
    analysis: Analysis, seed: int, max_replicates: int = MAX_REPLICATES
) -> Replicates:
    """Simulate datasets, and censor them by `analysis.scheme`."""
    regression, matrix, scheme = analysis.regression, analysis.matrix, analysis.scheme
    bounds, row_count, rng = regression.bounds, regression.row_count, np.random.default_rng(seed)
    replicate_count = np.clip(CELL_BUDGET / row_count, MIN_REPLICATES, max_replicates)
    predictor = analysis.predictor.thin_draws(replicate_count, seed)
    y, levels = bounds.upper[np.isfinite(bounds.upper)], np.linspace(0, 1, GRID_POINTS // 2)
    grid = np.unique([np.quantile(y, levels, method="nearest"), y.min() + levels * np.ptp(y)])

    def summarise_bounds(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
        counts = np.bincount(classify_censoring(lower, upper) - LEFT, minlength=4)
        return np.append(counts, np.searchsorted(np.sort(upper), grid, side="right")) / row_count

    summaries = [summarise_bounds(bounds.lower, bounds.upper)]
    for beta, sigma in zip(predictor.coefficients, predictor.sigma, strict=True):
        latent = matrix @ beta + sigma * predictor.family.sample(rng, row_count)
        summaries.append(summarise_bounds(*scheme.censor_values(latent)))
    table = np.array(summaries)
    proportions = {name: table[:, kind - LEFT] for kind, name in KINDS.items()}
    return Replicates({name: p for name, p in proportions.items() if p.any()}, grid, table[:, 4:])


def compute_residuals(analysis: Analysis, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the fitted means and the standardised residuals, imputed for censored rows."""
    predictor, rng = analysis.predictor, np.random.default_rng(seed)
    mean, sigma = analysis.matrix @ predictor.coefficients.mean(axis=0), np.median(predictor.sigma)
    return mean, _impute_residuals(analysis, mean, sigma, rng)


def check_residual_shapes(
    analysis: Analysis, seed: int, max_replicates: int = MAX_REPLICATES
) -> pd.DataFrame:
    """Compare the imputed residuals at each draw with simulated noise, by two-sided p-values.

    Variation in the predictors can hide skewed noise, which biases censored estimates, from the
    checks of the response's marginal distribution.
    """
    rng, family = np.random.default_rng(seed), analysis.predictor.family
    sample = analysis.sample_rows(MAX_RESIDUAL_ROWS, rng)
    replicate_count = np.clip(CELL_BUDGET / 10 / len(sample.matrix), MIN_REPLICATES, max_replicates)
    predictor = analysis.predictor.thin_draws(replicate_count, seed)
    mean, sigma = predictor.coefficients @ sample.matrix.T, predictor.sigma[:, None]
    residuals = _impute_residuals(sample, mean, sigma, rng)
    statistics = map(_compute_shape_statistics, (residuals, family.sample(rng, mean.shape)))
    rows = []
    for check, observed, replicated in zip(RESIDUAL_CHECKS, *statistics, strict=True):
        tail_count = min((replicated >= observed).sum(), (replicated <= observed).sum())
        p_value = min(1, 2 * (tail_count + 1) / (len(observed) + 1))
        rows.append(_summarise_check(check, observed.mean(), replicated, p_value))
    return pd.DataFrame(rows, columns=COLUMNS)


def check_residual_variance(
    analysis: Analysis, seed: int, max_replicates: int = MAX_REPLICATES
) -> pd.DataFrame:
    """Return the score tests of constant variance, with p-values adjusted for their number.

    Given one posterior draw, the data and its replicates are exchangeable, so the p-values are
    calibrated. Averaging over draws would make them conservative.
    """
    predictor, family = analysis.predictor, analysis.predictor.family
    rng, is_fixed = np.random.default_rng(seed), ~predictor.design.is_group_column
    max_row_count = min(MAX_RESIDUAL_ROWS, MAX_SCORE_TEST_CELLS // max(1, is_fixed.sum()))
    sample = analysis.sample_rows(max_row_count, rng)
    matrix, bounds = sample.matrix, sample.regression.bounds
    replicate_count = int(np.clip(CELL_BUDGET / 10 / len(matrix), MIN_REPLICATES, max_replicates))
    draw = rng.integers(len(predictor))
    mean, sigma = matrix @ predictor.coefficients[draw], predictor.sigma[draw]
    noise = family.sample(rng, (replicate_count, len(matrix)))
    if sample.scheme.kind == "unknown":  # replicates cannot be censored, so the data are imputed
        low = high = np.vstack([_impute_residuals(sample, mean, sigma, rng), noise])
    else:
        lower, upper = sample.scheme.censor_values(mean + sigma * noise)
        low = (np.vstack([bounds.lower, lower]) - mean) / sigma
        high = (np.vstack([bounds.upper, upper]) - mean) / sigma
    covariates = build_covariates(sample.regression, mean)
    tests = run_score_tests(family, low, high, matrix[:, is_fixed], covariates)
    rows = [_summarise_check(check, values[0], values[1:], p) for check, values, p in tests]
    return pd.DataFrame(rows, columns=COLUMNS)


def _summarise_check(check: str, observed: float, replicated: np.ndarray, p_value: float) -> tuple:
    """Return a table row, in the order of `COLUMNS`."""
    low, high = np.quantile(replicated, [0.025, 0.975])
    return check, observed, replicated.mean(), low, high, p_value, len(replicated)


def _impute_residuals(
    analysis: Analysis, mean: np.ndarray, sigma: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    bounds, family = analysis.regression.bounds, analysis.predictor.family
    z, high = (bounds.lower - mean) / sigma, (bounds.upper - mean) / sigma
    is_censored = z != high
    z[is_censored] = family.sample_truncated(rng, z[is_censored], high[is_censored])
    return z


def _compute_shape_statistics(noise: np.ndarray) -> list[np.ndarray]:
    """Return the skewness and the kurtosis of `noise`, by draw."""
    z = (noise - noise.mean(axis=1, keepdims=True)) / noise.std(axis=1, keepdims=True)
    square = z * z
    return [(square * z).mean(axis=1), (square * square).mean(axis=1)]
