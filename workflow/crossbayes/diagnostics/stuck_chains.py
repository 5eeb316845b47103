"""Detection of stuck chains and of chains in separate modes. A longer run corrects neither."""

import math
from typing import NamedTuple

import numpy as np

from crossbayes.diagnostics.spectrum import estimate_within_chain_ess

MIN_RUN_LENGTH, MIN_RUN_FRACTION = 30, 0.05
MIN_RUN_RATIO = 30  # to the mean run length: a geometric run length exceeds it with p = exp(-30)
MIN_CONTINUOUS_VALUES = 20
MIN_REFERENCE_RUNS = 10
MAX_RANGE_RATIO = 0.01  # of a stuck chain's range to the other chains' interquartile range
MIN_ESS_IN_MODE = 30
MIN_MODE_SEPARATION = 2  # in within-chain standard deviations


class StuckRun(NamedTuple):
    """Indices from 0. The draws from `start` up to, but excluding, `stop` do not move."""

    chain: int
    parameter: int
    start: int
    stop: int


def find_constant_runs(values: np.ndarray) -> list[StuckRun]:
    """Return the runs of one value that chance cannot explain, for (chain, draw, parameter)."""
    min_length = max(MIN_RUN_LENGTH, math.ceil(MIN_RUN_FRACTION * values.shape[1]))
    # Every run of `min_length` draws includes two consecutive draws of this subsample.
    subsample = values[:, :: min_length // 2]
    candidates = np.flatnonzero((subsample[:, 1:] == subsample[:, :-1]).any(axis=(0, 1)))
    return [
        StuckRun(chain, int(index), start, stop)
        for index in candidates
        if np.isfinite(values[:, :, index]).all()
        for chain, start, stop in _find_outlying_runs(values[:, :, index], min_length)
    ]


def _find_outlying_runs(chains: np.ndarray, min_length: int) -> list[tuple[int, int, int]]:
    """Compare each long run with other runs of its value, which a discrete parameter has."""
    chain_count, draw_count = chains.shape
    starts = np.flatnonzero(np.diff(chains, prepend=np.nan) != 0)
    lengths, levels = np.diff(starts, append=chains.size), chains.ravel()[starts]
    if len(starts) == chain_count:  # one value in all chains may be a constant by design
        return [(chain, 0, draw_count) for chain in range(chain_count) if np.ptp(levels)]
    is_continuous = len(np.unique(levels)) >= MIN_CONTINUOUS_VALUES
    runs = []
    for index in np.flatnonzero(lengths >= min_length):
        is_other = (lengths < draw_count) & (np.arange(len(starts)) != index)
        reference = lengths[is_other & (levels == levels[index])]
        if len(reference) < (1 if is_continuous else MIN_REFERENCE_RUNS):
            if not is_continuous:
                continue
            reference = lengths[is_other]
        if lengths[index] >= MIN_RUN_RATIO * reference.mean():
            chain, start = divmod(int(starts[index]), draw_count)
            runs.append((chain, start, start + int(lengths[index])))
    return runs


def find_collapsed_chains(values: np.ndarray, indices: np.ndarray) -> list[StuckRun]:
    """Return the chains that move by negligible steps in the parameters at `indices`."""
    chain_count, draw_count, _ = values.shape
    if chain_count == 1 or not len(indices):
        return []
    low, q25, q75, high = np.quantile(values[:, :, indices], [0, 0.25, 0.75, 1], axis=1)
    runs = []
    for chain, ranges in enumerate(high - low):
        reference = np.median(np.delete(q75 - q25, chain, axis=0), axis=0)
        collapsed = indices[(ranges > 0) & (ranges < MAX_RANGE_RATIO * reference)]
        runs += [StuckRun(chain, int(index), 0, draw_count) for index in collapsed]
    return runs


def group_chains_by_mode(chains: np.ndarray) -> list[np.ndarray]:
    """Return the chain indices of each mode, or no groups if a chain is itself poorly mixed."""
    scaled = (chains - np.median(chains)) / np.ptp(chains)
    if any(estimate_within_chain_ess(chain[None])[0] < MIN_ESS_IN_MODE for chain in scaled):
        return []
    order = np.argsort(np.median(scaled, axis=1))
    medians, sds = np.median(scaled[order], axis=1), scaled[order].std(axis=1)
    is_gap = np.diff(medians) > MIN_MODE_SEPARATION * (sds[1:] + sds[:-1]) / 2
    return [np.sort(group) for group in np.split(order, np.flatnonzero(is_gap) + 1)]
