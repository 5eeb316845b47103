"""Spectral effective sample size, and estimates of the required chain length."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, xlogy

from crossbayes.diagnostics.inputs import as_draws, require_fraction, require_positive
from crossbayes.diagnostics.series import MIN_SERIES_LENGTH, Columns, SeriesBlock, map_series
from crossbayes.diagnostics.spectrum import compute_autocovariance, estimate_spectrum_at_zero
from crossbayes.utils.errors import UserError, suggest_choice

DEFAULT_ERROR_IN_SDS = 0.05  # the standard error of 400 independent draws
NO_CROSSING_NOTE = "the chain does not cross the quantile in both directions"
NOT_MARKOV_NOTE = "no thinning makes the crossings of the quantile a mixing Markov chain"


def spectral_ess(chains: Any) -> pd.DataFrame:
    """Return `ess` = n var / S(0), by chain and parameter. Sum over chains for the total.

    Args:
        chains: The draws, in any form that `crossbayes.diagnostics` lists.
    """

    def compute_block(block: SeriesBlock) -> Columns:
        rows = block.values
        ess = rows.shape[1] * rows.var(axis=1, ddof=1) / estimate_spectrum_at_zero(rows)
        return {"ess": ess, "note": np.where(np.isnan(ess), "the draws lie on a straight line", "")}

    return map_series(as_draws(chains), compute_block, ["ess"])


def run_length(
    chains: Any, standard_error: float | Mapping[str, float] | None = None
) -> pd.DataFrame:
    """Return the AR(1) chain length for a standard error T of the mean: (s²/T²)(1 + r)/(1 - r).

    Args:
        chains: The draws, in any form that `crossbayes.diagnostics` lists.
        standard_error: T, as one number or by parameter name. The default is 5% of the sd.

    Returns:
        By chain and parameter: `sd` s, lag-1 `autocorrelation` r, `standard_error` T and `draws`.
    """

    def compute_block(block: SeriesBlock) -> Columns:
        covariance = compute_autocovariance(block.values, 1)
        sd = block.scale * block.values.std(axis=1, ddof=1)
        return {"sd": sd, "autocorrelation": covariance[:, 1] / covariance[:, 0]}

    draws = as_draws(chains)
    table = map_series(draws, compute_block, ["sd", "autocorrelation"])
    target = DEFAULT_ERROR_IN_SDS * table["sd"]
    if standard_error is not None and not isinstance(standard_error, Mapping):
        standard_error = dict.fromkeys(draws.names, standard_error)
    for name, error in (standard_error or {}).items():
        if name not in draws.names:
            hint = suggest_choice(name, draws.names)
            raise UserError(f"`standard_error`: `chains` has no parameter '{name}'. {hint}")
        require_positive(standard_error=error)
        target.loc[:, name] = error
    r = table["autocorrelation"]
    table.insert(2, "standard_error", target)
    table.insert(3, "draws", np.ceil((table["sd"] / target) ** 2 * (1 + r) / (1 - r)))
    return table


def raftery_lewis(
    chains: Any, q: float = 0.025, r: float = 0.005, s: float = 0.95, eps: float = 0.001
) -> pd.DataFrame:
    """Return Raftery and Lewis's (1992) chain length for estimating a quantile.

    Args:
        chains: The draws, in any form that `crossbayes.diagnostics` lists.
        q: The quantile's probability.
        r: The required accuracy, as ± on the probability scale.
        s: The required probability of that accuracy.
        eps: The maximum distance from the stationary distribution after `burn_in`.

    Returns:
        By chain and parameter: `burn_in` and `total`, in iterations; the `lower_bound` for
        independent draws; and `dependence` = total / lower_bound, to three significant digits.
    """
    require_fraction(q=q, r=r, s=s, eps=eps)
    draws = as_draws(chains)
    precision = float(ndtri((1 + s) / 2) / r) ** 2
    lower_bound = math.ceil(q * (1 - q) * precision)

    def compute_block(block: SeriesBlock) -> Columns:
        # The order statistic below the interpolated quantile gives the same indicators.
        rank = math.floor((block.values.shape[1] - 1) * q + 1e-9)
        below = block.values <= np.partition(block.values, rank, axis=1)[:, [rank]]
        step, enter, leave = np.array([_fit_two_state_chain(row) for row in below.view(np.uint8)]).T
        step, rate = step * draws.thin, enter + leave
        note = np.where(enter * leave > 0, "", NO_CROSSING_NOTE)
        note = np.where(np.isnan(step) | (rate == 2), NOT_MARKOV_NOTE, note)
        step[note != ""] = np.nan
        with np.errstate(invalid="ignore", divide="ignore"):
            burn_in_steps = np.log(eps * rate / np.maximum(enter, leave)) / np.log(np.abs(1 - rate))
            sampling_steps = precision * enter * leave * (2 - rate) / rate**3
            burn_in = step * np.maximum(np.ceil(burn_in_steps), 0)
            total = burn_in + step * np.ceil(sampling_steps)
        dependence = np.array([float(f"{ratio:.3g}") for ratio in total / lower_bound])
        return {"burn_in": burn_in, "total": total, "dependence": dependence, "note": note}

    columns = ["burn_in", "total", "dependence"]
    table = map_series(draws, compute_block, columns, max(lower_bound, MIN_SERIES_LENGTH))
    table.insert(2, "lower_bound", lower_bound)
    return table


def _fit_two_state_chain(below: np.ndarray) -> tuple[float, float, float]:
    """Return the least thinning at which BIC prefers order 1 to 2, P(0 → 1) and P(1 → 0)."""
    for step in range(1, len(below) // 3):
        states = below[::step]
        codes = 4 * states[:-2] + 2 * states[1:-1] + states[2:]
        triples = np.bincount(codes, minlength=8).reshape(2, 2, 2)
        pairs = triples.sum(axis=2)
        # G² for "the first and third states are independent, given the second".
        counts = (triples, triples.sum(axis=(0, 2)), pairs, triples.sum(axis=0))
        full, middle, left, right = (xlogy(count, count).sum() for count in counts)
        if 2 * (full + middle - left - right) < 2 * math.log(len(codes)):
            pairs[states[-2], states[-1]] += 1
            visits = np.maximum(pairs.sum(axis=1), 1)
            return step, pairs[0, 1] / visits[0], pairs[1, 0] / visits[1]
    return math.nan, math.nan, math.nan
