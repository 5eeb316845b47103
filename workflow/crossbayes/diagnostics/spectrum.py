"""Autocovariances, autoregressions and spectral densities, with one series per row."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# A series is linear if a straight line leaves at most this fraction of its variance.
MIN_RESIDUAL_VARIANCE_RATIO = 1e-13


def compute_autocovariance(rows: np.ndarray, max_lag: int) -> np.ndarray:
    """Return lags 0 to `max_lag`, with divisor n. For few lags this is faster than an FFT."""
    length = rows.shape[1]
    padded = np.zeros((len(rows), length + max_lag))
    centred = np.subtract(rows, rows.mean(axis=1, keepdims=True), out=padded[:, :length])
    return np.vecdot(sliding_window_view(padded, length, axis=1), centred[:, None, :]) / length


def iter_autoregressions(covariance: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield Yule–Walker coefficients and innovation variance by order, from 0 (Durbin, 1960)."""
    coefficients, variance = np.empty((len(covariance), 0)), covariance[:, 0]
    yield coefficients, variance
    for order in range(1, covariance.shape[1]):
        predicted = np.vecdot(coefficients, covariance[:, order - 1 : 0 : -1])
        partial = ((covariance[:, order] - predicted) / variance)[:, None]
        coefficients = np.hstack([coefficients - partial * coefficients[:, ::-1], partial])
        variance = variance * (1 - partial[:, 0] ** 2)
        yield coefficients, variance


def estimate_spectrum_at_zero(rows: np.ndarray) -> np.ndarray:
    """Return S(0) from the autoregression of lowest AIC; NaN for a constant or linear series."""
    length = rows.shape[1]
    covariance = compute_autocovariance(rows, min(length - 1, math.floor(10 * math.log10(length))))
    covariance[_is_linear(rows, covariance[:, 0])] = np.nan
    fitted = [(c.sum(axis=1), variance) for c, variance in iter_autoregressions(covariance)]
    sums, variances = np.array(fitted).transpose(1, 0, 2)
    with np.errstate(invalid="ignore", divide="ignore"):
        aic = length * np.log(variances) + 2 * np.arange(len(fitted))[:, None]
        order, row = aic.argmin(axis=0), np.arange(len(rows))
        unbiased = variances[order, row] * length / (length - order - 1)
        density = unbiased / (1 - sums[order, row]) ** 2
    return np.where(np.isfinite(density) & (density > 0), density, np.nan)


def _is_linear(rows: np.ndarray, variance: np.ndarray) -> np.ndarray:
    time = np.arange(rows.shape[1]) - (rows.shape[1] - 1) / 2
    explained = (rows @ time) ** 2 / (time @ time) / rows.shape[1]
    is_constant = np.ptp(rows, axis=1) == 0
    return is_constant | (variance - explained <= MIN_RESIDUAL_VARIANCE_RATIO * variance)


def estimate_within_chain_ess(chains: np.ndarray) -> tuple[float, float]:
    """Return the total ESS of (chain, draw) values about each chain's mean, and an upper bound.

    The ESS is from Geyer's initial monotone sequence. The bound is the ESS of an AR(1) process
    with the same lag-1 autocorrelation, which a reversible chain cannot exceed.
    """
    draw_count = chains.shape[1]
    transform = np.fft.rfft(chains - chains.mean(axis=1, keepdims=True), 2 * draw_count)
    covariance = np.fft.irfft((np.abs(transform) ** 2).sum(axis=0))[: draw_count // 2 * 2]
    if not covariance[0] > 0:
        return 0.0, 0.0
    correlation = covariance / covariance[0]
    pair_sums = np.minimum.accumulate(correlation[::2] + correlation[1::2])
    min_time = max(1, (1 + correlation[1]) / (1 - correlation[1]))
    time = max(min_time, 2 * pair_sums[pair_sums > 0].sum() - 1)
    return chains.size / time, chains.size / min_time
