"""ArviZ's rank-normalised R-hat, bulk and tail ESS, and MCSE of the mean."""

import numpy as np

from crossbayes.diagnostics.table_specs import MIXING_COLUMNS

TAIL_PROBABILITIES = (0.05, 0.95)


def compute_mixing_statistics(values: np.ndarray) -> dict[str, np.ndarray]:
    """Return statistics of (chain, draw, parameter) values; NaN if constant or not finite."""
    from arviz_stats.base import array_stats

    result = np.full((len(MIXING_COLUMNS), values.shape[2]), np.nan)
    for i in range(values.shape[2]):
        chains = np.ascontiguousarray(values[:, :, i], dtype=float)
        if not np.isfinite(chains).all() or (chains == chains[:, :1]).all():
            continue
        # Squares of extreme values under- or overflow. A power of 2 rescales without rounding.
        scale = 2.0 ** np.frexp(np.ptp(chains))[1]
        chains, half = chains / scale, chains.shape[1] // 2
        rhat_chains = chains if len(chains) > 1 else chains[0, : 2 * half].reshape(2, half)
        with np.errstate(invalid="ignore", divide="ignore"):
            result[:, i] = (
                array_stats.mcse(chains, method="mean") * scale,
                array_stats.ess(chains, method="bulk"),
                array_stats.ess(chains, method="tail", prob=TAIL_PROBABILITIES),
                array_stats.rhat(rhat_chains),
            )
    return dict(zip(MIXING_COLUMNS, result, strict=True))
