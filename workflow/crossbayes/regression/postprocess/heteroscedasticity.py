"""Score tests of constant residual variance along the fitted mean and along each predictor.

Under censoring, a coefficient absorbs most of a difference in variance, so imputed residuals barely
show it. These tests use the censored likelihood's score for log sigma, with the scores of the
coefficients and of the common sigma projected out (Neyman's C(alpha) test).
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from crossbayes.data.variables import VariableUse
from crossbayes.regression.families.family import Family
from crossbayes.regression.model_frame import ModelFrame

FITTED_MEAN_CHECK = "trend in the residuals' spread"
PREDICTOR_CHECK_PREFIX = "residuals' spread by "
MAX_LEVEL_COUNT = 50  # a factor's rarer levels are pooled
MAX_ABS_Z = 1e8  # replaces an infinite bound, whose product with a zero density is NaN
RANK_TOLERANCE = 1e-7
CATEGORICAL_USES = (VariableUse.FACTOR, VariableUse.LABEL)

type Covariates = Iterator[tuple[str, np.ndarray]]


def build_covariates(regression: ModelFrame, mean: np.ndarray) -> Covariates:
    """Yield each check's name, and the columns along which it lets log sigma vary.

    Ranks keep an outlier from dominating, and their square detects a U-shaped variance.
    """
    yield FITTED_MEAN_CHECK, _compute_ranks(mean)[:, None]
    uses = regression.formula.predictors
    for name, column in regression.values.items():
        if isinstance(column, pd.Categorical) or uses[name] in CATEGORICAL_USES:
            codes = pd.factorize(column)[0]
            columns = codes[:, None] == np.argsort(-np.bincount(codes))[:MAX_LEVEL_COUNT]
        else:
            columns = _compute_ranks(column)[:, None] ** [1, 2]
        yield PREDICTOR_CHECK_PREFIX + name, columns


def run_score_tests(
    family: Family, low: np.ndarray, high: np.ndarray, matrix: np.ndarray, covariates: Covariates
) -> list[tuple[str, np.ndarray, float]]:
    """Return each testable check's name, its statistic for each dataset, and its p-value.

    The z-scores `low` and `high` are (datasets, rows): the data first, then replicates. Each
    check is compared with the most extreme of all checks in each dataset (Westfall and Young's
    single-step adjustment), so the type I error rate does not grow with the number of predictors.
    """
    mean_scores, sigma_scores = _compute_scores(family, low, high)
    scores, mean_loadings, sigma_loadings = _whiten_scores(mean_scores, sigma_scores)
    mean_columns = np.vstack([mean_loadings[:, None] * matrix, np.zeros_like(matrix)])
    nuisance = _find_basis(_normalise_columns(np.column_stack([mean_columns, sigma_loadings])))
    # As in Koenker's test, this keeps heavy tails from being detected as a change in variance.
    dispersion = (sigma_scores**2).mean(axis=1) / (sigma_scores**2).mean()
    statistics, tails = {}, []
    for name, columns in covariates:
        loadings = _normalise_columns(sigma_loadings[:, None] * np.vstack([columns, columns]))
        basis = _find_basis(loadings - nuisance @ (nuisance.T @ loadings))
        if degrees_of_freedom := basis.shape[1]:
            statistics[name] = ((scores @ basis) ** 2).sum(axis=1) / dispersion
            # The chi-squared tail only puts the checks on one scale. The replicates calibrate it.
            tails.append(chdtrc(degrees_of_freedom, statistics[name]))
    min_tails = np.min(tails, axis=0, initial=1)
    return [
        (name, values, float((min_tails <= tail[0]).mean()))
        for (name, values), tail in zip(statistics.items(), tails, strict=True)
    ]


def _compute_scores(family: Family, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the censored likelihood's scores for the mean, times sigma, and for log sigma."""
    mean_scores, is_censored = family.score(low).copy(), low != high
    sigma_scores = low * mean_scores - 1
    start, end = (np.clip(z[is_censored], -MAX_ABS_Z, MAX_ABS_Z) for z in (low, high))
    log_probability = family.log_interval_probability(start, end, end - start)
    start_density, end_density = (np.exp(family.logpdf(z, log_probability)) for z in (start, end))
    mean_scores[is_censored] = start_density - end_density
    sigma_scores[is_censored] = start * start_density - end * end_density
    return mean_scores, sigma_scores


def _whiten_scores(mean_scores: np.ndarray, sigma_scores: np.ndarray) -> tuple[np.ndarray, ...]:
    """Factor each row's 2 × 2 information matrix, estimated over the datasets, by Cholesky.

    Return the uncorrelated scores, of shape (datasets, 2 × rows), the mean score's loadings on
    their first half, and the sigma score's loadings on both halves.
    """

    def standardise_scores(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scale = np.sqrt((scores**2).mean(axis=0))
        return scores / np.where(scale > 0, scale, 1), scale

    first, mean_loadings = standardise_scores(mean_scores)
    cross_loadings = (first * sigma_scores).mean(axis=0)
    second, residual_loadings = standardise_scores(sigma_scores - cross_loadings * first)
    return np.hstack([first, second]), mean_loadings, np.append(cross_loadings, residual_loadings)


def _compute_ranks(column: Any) -> np.ndarray:
    return pd.Series(column).rank(pct=True).to_numpy()


def _normalise_columns(matrix: np.ndarray) -> np.ndarray:
    norms = np.linalg.norm(matrix, axis=0)
    return matrix / np.where(norms > 0, norms, 1)


def _find_basis(matrix: np.ndarray) -> np.ndarray:
    """Return an orthonormal basis of the span of `matrix`, whose column norms are at most 1."""
    vectors, singular_values, _ = np.linalg.svd(matrix, full_matrices=False)
    return vectors[:, singular_values > RANK_TOLERANCE]
