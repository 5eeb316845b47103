"""Vectorized Monte Carlo standard errors of means, with their degrees of freedom."""

import numpy as np

from crossbayes.diagnostics.spectrum import compute_autocovariance

MAX_BATCH_COUNT = 1_000


def estimate_means(series: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the mean, its standard error and that error's degrees of freedom, for each row.

    Each row of `series` holds concatenated chains, so an offset between them widens the error.
    The estimator is Geyer's (1992) initial positive sequence on batch means. Batching makes it
    fast for hundreds of parameters, and adds no bias, since it includes the batches' correlation.
    """
    length = series.shape[1]
    width = -(-length // MAX_BATCH_COUNT)
    count = length // width
    batches = series[:, : count * width].reshape(len(series), count, width).mean(axis=2)
    covariance = compute_autocovariance(batches, 2 * max(1, count // 8) - 1)
    pairs = covariance[:, ::2] + covariance[:, 1::2]
    positive = np.logical_and.accumulate(pairs > 0, axis=1)
    variance = np.maximum(2 * (pairs * positive).sum(axis=1) - covariance[:, 0], covariance[:, 0])
    lags = np.maximum(1, 4 * positive.sum(axis=1) - 1)
    error = np.sqrt(variance * width / length * count / max(1, count - 1))
    return series.mean(axis=1), error, np.maximum(1, (count - 1) / lags)


def select_thinned_indices(length: int, max_count: int) -> np.ndarray:
    """Return at most `max_count` evenly spaced indices below `length`."""
    return np.linspace(0, length - 1, min(length, max_count)).astype(int)
