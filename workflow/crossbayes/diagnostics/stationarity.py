"""Stationarity tests of single chains."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import binom, kv, ndtr

from crossbayes.diagnostics.inputs import as_draws, require_fraction, require_positive
from crossbayes.diagnostics.series import MIN_SERIES_LENGTH, Columns, SeriesBlock, map_series
from crossbayes.diagnostics.spectrum import estimate_spectrum_at_zero
from crossbayes.utils.errors import UserError

DEGENERATE_NOTE = "part of the chain is constant or a straight line"
NOT_STATIONARY_NOTE = "not stationary, even with the first 40% discarded"
ALPHA = 0.05
Z_95 = 1.96
MAX_CRAMER_STATISTIC = 8.0  # above it, the Cramér–von Mises tail probability is below 1e-17
CRAMER_TERMS = 16


def geweke(
    chains: Any, first: float = 0.1, last: float = 0.5, *, alpha: float = ALPHA
) -> pd.DataFrame:
    """Return Geweke's (1992) `z`, its two-sided `p` and `passed`, by chain and parameter.

    Args:
        chains: The draws, in any form that `crossbayes.diagnostics` lists.
        first: The fraction of each chain in the initial window.
        last: The fraction in the final window, whose mean is compared with the initial one's.
        alpha: The significance level for `passed`.
    """
    require_fraction(first=first, last=last, alpha=alpha)
    if first + last > 1:
        raise UserError(f"`first` ({first}) and `last` ({last}) overlap. Their sum must be <= 1.")
    draws = as_draws(chains)
    start, end = draws.start, int(draws.iterations[-1])
    # As in coda, the windows' inner edges round outward to a whole iteration.
    early = int((draws.iterations <= math.ceil(start + first * (end - start))).sum())
    late = int((draws.iterations >= math.floor(end - last * (end - start))).sum())

    def compute_block(block: SeriesBlock) -> Columns:
        head, tail = block.values[:, :early], block.values[:, -late:]
        variance = estimate_spectrum_at_zero(head) / early + estimate_spectrum_at_zero(tail) / late
        z = (head.mean(axis=1) - tail.mean(axis=1)) / np.sqrt(variance)
        p = 2 * ndtr(-np.abs(z))
        note = np.where(np.isnan(z), DEGENERATE_NOTE, "")
        return {"z": z, "p": p, "passed": p > alpha, "note": note}

    min_length = math.ceil((MIN_SERIES_LENGTH - 1) / min(first, last)) + 1
    return map_series(draws, compute_block, ["z", "p", "passed"], min_length)


def heidelberger_welch(chains: Any, eps: float = 0.1, alpha: float = ALPHA) -> pd.DataFrame:
    """Run Heidelberger and Welch's (1983) test, discarding 10% at a time, up to 40%.

    Args:
        chains: The draws, in any form that `crossbayes.diagnostics` lists.
        eps: The maximum ratio of `halfwidth` to `abs(mean)` for `halfwidth_passed`.
        alpha: The significance level for `stationary`.

    Returns:
        By chain and parameter: `stationary`, the stationary part's `start` (a draw, from 1), the
        last test's `p`, that part's `mean`, its 95% `halfwidth`, and `halfwidth_passed`.
    """
    require_fraction(alpha=alpha)
    require_positive(eps=eps)
    columns = ["stationary", "start", "p", "mean", "halfwidth", "halfwidth_passed"]

    def compute_block(block: SeriesBlock) -> Columns:
        series_count, draw_count = block.values.shape
        p, start, mean, error = np.full((4, series_count), np.nan)
        # The null variance comes from the second half, which a transient has not inflated.
        density = estimate_spectrum_at_zero(block.values[:, math.ceil(draw_count / 2) - 1 :])
        pending = np.flatnonzero(np.isfinite(density))
        for tenths in range(5):
            discarded = math.ceil(tenths * draw_count / 10)
            retained = block.values[pending, discarded:]
            statistic = _integrate_squared_bridge(retained) / density[pending]
            p[pending] = compute_cramer_von_mises_tail(statistic)
            passed = p[pending] > alpha
            accepted, retained, pending = pending[passed], retained[passed], pending[~passed]
            if accepted.size:
                start[accepted], mean[accepted] = discarded + 1, retained.mean(axis=1)
                error[accepted] = np.sqrt(estimate_spectrum_at_zero(retained) / retained.shape[1])
        mean, halfwidth = block.origin + block.scale * mean, Z_95 * block.scale * error
        note = np.where(np.isnan(error), DEGENERATE_NOTE, "")
        note = np.where(np.isnan(start) & ~np.isnan(p), NOT_STATIONARY_NOTE, note)
        values = (np.isfinite(start), start, p, mean, halfwidth, halfwidth <= eps * np.abs(mean))
        return dict(zip(columns, values, strict=True), note=note)

    return map_series(as_draws(chains), compute_block, columns, 2 * MIN_SERIES_LENGTH)


def _integrate_squared_bridge(rows: np.ndarray) -> np.ndarray:
    """Return the integral of the squared bridge of partial sums, not divided by the spectrum."""
    bridge = rows - rows.mean(axis=1, keepdims=True)
    np.cumsum(bridge, axis=1, out=bridge)
    return np.vecdot(bridge, bridge) / rows.shape[1] ** 2


def compute_cramer_von_mises_tail(statistic: np.ndarray) -> np.ndarray:
    """Return the asymptotic P(X > `statistic`), by Anderson and Darling's (1952) series."""
    x = np.clip(statistic, 1e-3, MAX_CRAMER_STATISTIC)[:, None]
    j = np.arange(CRAMER_TERMS)
    argument = (4 * j + 1) ** 2 / (16 * x)
    weights = binom(2 * j, j) / 4.0**j * np.sqrt(4 * j + 1)
    terms = weights * np.exp(-argument) * kv(0.25, argument) / (np.pi * np.sqrt(x))
    return np.where(statistic >= MAX_CRAMER_STATISTIC, 0, np.clip(1 - terms.sum(axis=1), 0, 1))
