"""Validation, rescaling and tabulation of series: the draws of one parameter in one chain."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from crossbayes.results.draws import Draws

MIN_SERIES_LENGTH = 10  # no variance or spectrum is estimated from fewer draws
BLOCK_VALUES = 2**19  # values per block of series, which bounds the working memory
BLOCK_SERIES = 8  # the minimum per block: one cache line of float64
ROUNDING_TOLERANCE = 4 * np.finfo(float).eps
CONSTANT_NOTE = "the draws are constant"
NOT_FINITE_NOTE = "some draws are missing or infinite"
FLAG_COLUMNS = ("passed", "stationary", "halfwidth_passed")  # boolean; the others are float

Columns = dict[str, np.ndarray]


class SeriesBlock(NamedTuple):
    """One series per row, rescaled: the draws are `origin + scale * values`."""

    values: np.ndarray
    origin: np.ndarray
    scale: np.ndarray


def describe_too_short(draw_count: int, min_length: int) -> str:
    return f"too short: needs {min_length:,} draws in a chain, and has {draw_count:,}"


def describe_invalid_series(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Return the reason that each series with these extremes is invalid, or "" if it is valid."""
    with np.errstate(invalid="ignore", over="ignore"):
        span = high - low
    notes = np.full(span.shape, "", dtype=object)
    notes[span <= ROUNDING_TOLERANCE * np.abs(high)] = CONSTANT_NOTE
    notes[~np.isfinite(span)] = NOT_FINITE_NOTE
    return notes


def map_series(
    draws: Draws,
    compute: Callable[[SeriesBlock], Columns],
    columns: Iterable[str],
    min_length: int = MIN_SERIES_LENGTH,
) -> pd.DataFrame:
    """Return a row per chain and parameter. `compute` receives only finite, non-constant series.

    It may return a `note` as well as `columns`. Values that it omits are NaN or False.
    """
    chain_count, draw_count, parameter_count = draws.values.shape
    shape = (chain_count, parameter_count)
    table = {name: np.full(shape, False if name in FLAG_COLUMNS else np.nan) for name in columns}
    table["note"] = np.full(shape, describe_too_short(draw_count, min_length), dtype=object)
    block_size = max(BLOCK_SERIES, BLOCK_VALUES // draw_count)
    for chain in range(chain_count if draw_count >= min_length else 0):
        for first in range(0, parameter_count, block_size):
            rows = np.array(draws.values[chain, :, first : first + block_size].T, order="C")
            low, high = rows.min(axis=1), rows.max(axis=1)
            notes = describe_invalid_series(low, high)
            table["note"][chain, first : first + block_size] = notes
            if (valid := np.flatnonzero(notes == "")).size:
                rows = rows if valid.size == len(rows) else rows[valid]
                # The origin is the last draw, since an extreme initial value would shift the mean.
                origin, scale = rows[:, -1].copy(), high[valid] - low[valid]
                rows -= origin[:, None]
                rows /= scale[:, None]
                for name, values in compute(SeriesBlock(rows, origin, scale)).items():
                    table[name][chain, first + valid] = values
    levels = [range(1, chain_count + 1), draws.names]
    index = pd.MultiIndex.from_product(levels, names=["chain", "parameter"])
    return pd.DataFrame({name: values.ravel() for name, values in table.items()}, index)
