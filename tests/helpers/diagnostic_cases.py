"""The public diagnostics, each with the numeric columns that tests check."""

import numpy as np
from scipy.signal import lfilter

from crossbayes import diagnostics

BY_PARAMETER = {
    diagnostics.geweke: ["z", "p"],
    diagnostics.heidelberger_welch: ["p"],
    diagnostics.raftery_lewis: ["burn_in", "total", "dependence"],
    diagnostics.spectral_ess: ["ess"],
    diagnostics.run_length: ["draws"],
    diagnostics.autocorrelation: ["lag_1", "lag_50"],
    diagnostics.partial_autocorrelation: ["lag_1", "lag_50"],
    diagnostics.gelman_rubin: ["psrf", "upper"],
}
SCALE_INVARIANT = BY_PARAMETER | {
    diagnostics.multivariate_psrf: ["mpsrf", "mpsrf_published"],
    diagnostics.lagged_cross_correlation: ["correlation"],
    diagnostics.cross_correlation: ["x[1]", "x[2]"],
}


def simulate_chains(shape=(2, 4000, 2), r=0.5, seed=0):
    return lfilter([1], [1, -r], np.random.default_rng(seed).normal(size=shape), axis=1)
