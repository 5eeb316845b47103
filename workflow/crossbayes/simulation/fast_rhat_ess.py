"""Rank-normalised R-hat, bulk and tail ESS, and the MCSE of the mean (Vehtari et al. 2021).

The values equal ArviZ's, whose cost would be many times the sampler's in each replicate. Here one
sort gives all ranks, and autocovariances are computed only up to the last lag that is used.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from crossbayes.diagnostics.rhat_ess import MIXING_COLUMNS, TAIL_PROBABILITIES

MIN_DRAWS = 4
MAX_DIRECT_LAG = 96  # above this lag, one FFT is cheaper than a dot product per lag


def compute_fast_mixing_statistics(values: np.ndarray) -> dict[str, np.ndarray]:
    """`values` is (chain, draw, parameter). A constant or non-finite parameter gives NaN."""
    result = np.full((len(MIXING_COLUMNS), values.shape[2]), np.nan)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        for i in range(values.shape[2] if values.shape[1] >= MIN_DRAWS else 0):
            chains = np.array(values[:, :, i], dtype=float, order="C")
            low, high = chains.min(axis=1), chains.max(axis=1)
            if np.isfinite(width := high.max() - low.min()) and (low < high).any():
                # Rescale so that no square overflows or underflows; a power of 2 is exact.
                scale = 2.0 ** (math.frexp(width)[1] - 1)
                chains /= scale
                result[:, i] = _compute_statistics(chains)
                result[0, i] *= scale
    return dict(zip(MIXING_COLUMNS, result, strict=True))


def _compute_statistics(chains: np.ndarray) -> tuple[float, float, float, float]:
    halves = _split_chains(chains)
    ordered, scores, folded = _compute_normal_scores(halves)
    if halves.size < chains.size:
        ordered = np.sort(chains, axis=None)
    quantiles = [ordered[int(tail * (chains.size - 1))] for tail in TAIL_PROBABILITIES]
    mcse = chains.std(ddof=1) / math.sqrt(_compute_ess(halves))
    bulk, tail = _compute_ess(scores), min(_compute_ess(halves <= q) for q in quantiles)
    if len(chains) == 1:  # treat the halves as two chains, and split those again
        if halves.shape[1] < MIN_DRAWS:
            return mcse, bulk, tail, math.nan
        halves = chains[0, : halves.size].reshape(2, -1)
        if chains.size % 4:
            _, scores, folded = _compute_normal_scores(_split_chains(halves))
        scores, folded = scores.reshape(4, -1), folded.reshape(4, -1)
    return mcse, bulk, tail, max(_compute_rhat(scores), _compute_rhat(folded))


def _split_chains(chains: np.ndarray) -> np.ndarray:
    """Return each chain's halves as rows, without the middle draw of an odd count."""
    half, odd = divmod(chains.shape[1], 2)
    return (np.delete(chains, half, axis=1) if odd else chains).reshape(-1, half)


def _compute_normal_scores(halves: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the sorted draws, their normal scores, and the scores of |draw - median|."""
    flat, middle = halves.ravel(), halves.size // 2
    order = flat.argsort()
    ordered = flat[order]
    # Outwards from the median the distances form two sorted runs, which a stable sort merges.
    outwards = np.concatenate([order[middle - 1 :: -1], order[middle:]])
    distances = np.abs(flat[outwards] - (ordered[middle - 1] + ordered[middle]) / 2)
    nearest = distances.argsort(kind="stable")
    scores, folded = np.empty((2, halves.size))
    scores[order] = _compute_sorted_scores(ordered)
    folded[outwards[nearest]] = _compute_sorted_scores(distances[nearest])
    return ordered, scores.reshape(halves.shape), folded.reshape(halves.shape)


def _compute_sorted_scores(ordered: np.ndarray) -> np.ndarray:
    """Equal values share the score of their mean rank."""
    table = _build_score_table(len(ordered))
    scores = table[::2].copy()
    if (tied := np.flatnonzero(ordered[1:] == ordered[:-1])).size:
        gaps = np.flatnonzero(tied[1:] - tied[:-1] > 1)
        first, last = tied[np.append(0, gaps + 1)], tied[np.append(gaps, -1)] + 1
        scores[tied] = scores[tied + 1] = np.repeat(table[first + last], last - first)
    return scores


@lru_cache(maxsize=2)
def _build_score_table(size: int) -> np.ndarray:
    """Return Blom's normal scores of the ranks 1, 1.5, 2, ..., size."""
    return ndtri((np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4))


def _compute_rhat(scores: np.ndarray) -> float:
    length, means = scores.shape[1], scores.sum(axis=1) / scores.shape[1]
    centred = (scores - means[:, None]).ravel()
    within = centred @ centred / (len(scores) * (length - 1))
    return np.sqrt(_compute_variance(means) / within + (length - 1) / length)


def _compute_ess(halves: np.ndarray) -> float:
    """Estimate the ESS by Geyer's initial monotone sequence."""
    (count, length), size = halves.shape, halves.size
    means = halves.sum(axis=1) / length
    # With zeros between the chains, one dot product of the flat array sums over all chains.
    padded = np.zeros((count, length + MAX_DIRECT_LAG))
    np.subtract(halves, means[:, None], out=padded[:, :length])
    flat, fft_products = padded.ravel(), np.empty(0)
    variance = float(flat @ flat) / size
    within, pooled = variance * length / (length - 1), variance + _compute_variance(means)
    if pooled == 0:
        return size

    def compute_autocorrelation(lag: int) -> float:
        nonlocal fft_products
        if lag > MAX_DIRECT_LAG and not fft_products.size:
            fft_products = _compute_lagged_products(padded[:, :length])
        product = fft_products[lag] if lag > MAX_DIRECT_LAG else flat[lag:] @ flat[:-lag]
        return 1 - (within - float(product) / size) / pooled

    lag, even, total, min_pair = 1, 1.0, 0.0, math.inf
    pair = even + compute_autocorrelation(1)
    while lag < length - 3 and pair > 0:
        min_pair = min(min_pair, pair)
        total, lag = total + min_pair, lag + 2
        even = compute_autocorrelation(lag - 1)
        pair = even + compute_autocorrelation(lag)
    last = even if pair >= 0 or even > 0 else 0
    return size / max(2 * total - 1 + last, 1 / math.log10(size))


def _compute_lagged_products(centred: np.ndarray) -> np.ndarray:
    from scipy.fft import irfft, next_fast_len, rfft

    size = next_fast_len(2 * centred.shape[1], real=True)
    return irfft((np.abs(rfft(centred, size)) ** 2).sum(axis=0), size)


def _compute_variance(means: np.ndarray) -> float:
    centred = means - means.sum() / len(means)
    return float(centred @ centred) / (len(means) - 1)
