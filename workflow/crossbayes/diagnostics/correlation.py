"""Autocorrelation and cross-correlation. Lags are in kept draws."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from crossbayes.diagnostics.inputs import as_draws
from crossbayes.diagnostics.rescaling import RescaledDraws
from crossbayes.diagnostics.series import Columns, SeriesBlock, describe_too_short, map_series
from crossbayes.diagnostics.spectrum import compute_autocovariance, iter_autoregressions
from crossbayes.utils.errors import UserError

DEFAULT_LAGS = (0, 1, 5, 10, 50)


def autocorrelation(chains: Any, lags: Iterable[int] = DEFAULT_LAGS) -> pd.DataFrame:
    """Return the autocorrelations `lag_0`, `lag_1`, ..., by chain and parameter.

    Args:
        chains: The draws, in any form that `crossbayes.diagnostics` lists.
        lags: Non-negative integers, in kept draws.
    """
    lags = _validate_lags(lags, min_lag=0)

    def compute_block(block: SeriesBlock) -> Columns:
        draw_count = block.values.shape[1]
        rows = block.values - block.values.mean(axis=1, keepdims=True)
        squares = np.vecdot(rows, rows)
        return _build_excess_lag_note(lags, draw_count) | {
            f"lag_{lag}": np.vecdot(rows[:, lag:], rows[:, : draw_count - lag]) / squares
            for lag in lags
            if lag < draw_count
        }

    return map_series(as_draws(chains), compute_block, [f"lag_{lag}" for lag in lags])


def partial_autocorrelation(chains: Any, lags: Iterable[int] = DEFAULT_LAGS[1:]) -> pd.DataFrame:
    """Return the partial autocorrelations `lag_1`, `lag_5`, ..., by chain and parameter.

    Args:
        chains: The draws, in any form that `crossbayes.diagnostics` lists.
        lags: Positive integers, in kept draws.
    """
    lags = _validate_lags(lags, min_lag=1)

    def compute_block(block: SeriesBlock) -> Columns:
        draw_count = block.values.shape[1]
        covariance = compute_autocovariance(block.values, min(max(lags), draw_count - 1))
        return _build_excess_lag_note(lags, draw_count) | {
            f"lag_{lag}": coefficients[:, -1].copy()
            for lag, (coefficients, _) in enumerate(iter_autoregressions(covariance))
            if lag in lags
        }

    return map_series(as_draws(chains), compute_block, [f"lag_{lag}" for lag in lags])


def cross_correlation(chains: Any) -> pd.DataFrame:
    """Return the pooled chains' correlation matrix. `attrs["notes"]` explains its NaN rows.

    Args:
        chains: The draws, in any form that `crossbayes.diagnostics` lists.
    """
    draws = as_draws(chains)
    rescaled = RescaledDraws(draws.values)
    means, scatter = rescaled.compute_scatter()
    offsets = means - means.mean(axis=0)
    scatter += draws.values.shape[1] * offsets.T @ offsets
    norm = np.where(rescaled.usable, np.sqrt(np.diag(scatter)), np.nan)
    names = pd.Index(draws.names, name="parameter")
    matrix = pd.DataFrame(np.clip(scatter / np.outer(norm, norm), -1, 1), names, draws.names)
    matrix.attrs["notes"] = pd.Series(rescaled.notes, names)[~rescaled.usable].to_dict()
    return matrix


def lagged_cross_correlation(chains: Any, lags: Iterable[int] = DEFAULT_LAGS) -> pd.DataFrame:
    """Return the `correlation` of `parameter` with `other` at `lag` draws earlier, by chain.

    Args:
        chains: The draws, in any form that `crossbayes.diagnostics` lists.
        lags: Non-negative integers, in kept draws.
    """
    draws, lags = as_draws(chains), _validate_lags(lags, min_lag=0)
    chain_count, draw_count, parameter_count = draws.values.shape
    values = np.full((chain_count, len(lags), parameter_count, parameter_count), np.nan)
    notes = np.empty(values.shape, dtype=object)
    for chain in range(chain_count):
        rescaled = RescaledDraws(draws.values[chain : chain + 1])
        [(_, x)] = rescaled.iter_centred_chains()
        norm = np.where(rescaled.usable, np.sqrt(np.einsum("ij,ij->j", x, x)), np.nan)
        notes[chain] = np.where(rescaled.usable[:, None], rescaled.notes, rescaled.notes[:, None])
        for i, lag in enumerate(lags):
            if lag < draw_count:
                values[chain, i] = x[lag:].T @ x[: draw_count - lag] / np.outer(norm, norm)
            else:
                notes[chain, i] = describe_too_short(draw_count, lag + 1)
    levels = [range(1, chain_count + 1), lags, draws.names, draws.names]
    index = pd.MultiIndex.from_product(levels, names=["chain", "lag", "parameter", "other"])
    return pd.DataFrame({"correlation": values.ravel(), "note": notes.ravel()}, index)


def _validate_lags(lags: Iterable[int], min_lag: int) -> list[int]:
    unique = list(dict.fromkeys(lags)) if isinstance(lags, Iterable) else []
    if not unique or not all(isinstance(lag, Integral) and lag >= min_lag for lag in unique):
        raise UserError(f"`lags` must be a list of integers >= {min_lag}, such as [1, 5].")
    return [int(lag) for lag in unique]


def _build_excess_lag_note(lags: list[int], draw_count: int) -> Columns:
    if max(lags) < draw_count:
        return {}
    return {"note": np.array(f"too short for lags of {draw_count:,} and more", dtype=object)}
