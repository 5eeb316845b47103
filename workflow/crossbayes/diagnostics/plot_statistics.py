"""Statistics for figures: Geweke's z and the PSRF by iteration, and rank histograms."""

from dataclasses import replace

import numpy as np

from crossbayes.diagnostics.between_chains import gelman_rubin
from crossbayes.diagnostics.series import MIN_SERIES_LENGTH
from crossbayes.diagnostics.stationarity import geweke
from crossbayes.results.draws import Draws

STEP_COUNT = 20


def compute_geweke_path(draws: Draws) -> tuple[np.ndarray, np.ndarray]:
    """Return counts of discarded draws, up to half, and z at each: (step, chain, parameter)."""
    chain_count, draw_count, parameter_count = draws.values.shape
    discarded = np.unique(np.linspace(0, draw_count // 2, STEP_COUNT).astype(int))
    z = np.array([geweke(draws.discard_first(count))["z"] for count in discarded])
    return discarded, z.reshape(-1, chain_count, parameter_count)


def compute_psrf_path(draws: Draws) -> tuple[np.ndarray, np.ndarray]:
    """Return iterations, and the PSRF and its upper limit up to each: (step, parameter, 2)."""
    draw_count = draws.values.shape[1]
    first = min(draw_count, max(MIN_SERIES_LENGTH, draw_count // STEP_COUNT))
    ends = np.unique(np.linspace(first, draw_count, STEP_COUNT).astype(int))
    tables = [gelman_rubin(replace(draws, values=draws.values[:, :end])) for end in ends]
    return draws.iterations[ends - 1], np.array([table[["psrf", "upper"]] for table in tables])


def compute_rank_histogram(values: np.ndarray, bin_count: int) -> np.ndarray:
    """Return each chain's observed over expected count per rank bin, for (chain, draw) values.

    Tied values are distributed uniformly over their ranks.
    """
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = np.concatenate([[0], counts.cumsum()])
    edges = np.linspace(0, values.size, bin_count + 1)
    cumulative_counts = [
        np.interp(edges, ranks, np.append(0, np.bincount(chain, minlength=len(distinct)).cumsum()))
        for chain in codes
    ]
    return np.diff(cumulative_counts, axis=1) * bin_count / values.shape[1]
