"""Draws from a table with a column for each parameter."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from crossbayes.chains.sampler_stats import STAT_COLUMNS, standardize_stats
from crossbayes.data.cells import check_cells, to_numbers
from crossbayes.data.tabular import read_tabular
from crossbayes.results.draws import Draws
from crossbayes.utils.errors import UserError

# As ArviZ, R's posterior package and CmdStanPy write them. The first match in each is used.
CHAIN_COLUMNS = ("chain", ".chain", "chain__")
DRAW_COLUMNS = ("iteration", ".iteration", "iter", "iter__", "draw", ".draw", "draw__")
CHAIN_TAG = re.compile(r"(?i)chain[.:_ ]?\d+|^X?\d+(?=\.)")


def read_draws_table(path: Path) -> Draws:
    frame = read_tabular(path)
    try:
        return convert_frame_to_draws(frame)
    except UserError as error:
        raise error.replace(file=path.name) from None


def convert_frame_to_draws(frame: pd.DataFrame) -> Draws:
    """Return the draws in `frame`. With `chain` and `draw` columns, rows may be in any order."""
    levels = [n for n in frame.index.names if str(n).casefold() in CHAIN_COLUMNS + DRAW_COLUMNS]
    frame = (frame.reset_index(levels) if levels else frame).rename(columns=str)
    if frame.columns.has_duplicates:
        duplicate = frame.columns[frame.columns.duplicated()][0]
        raise UserError(f"Duplicate column name '{duplicate}'.", "Rename one.")
    chain_columns, draw_columns = (
        [name for key in keys for name in frame.columns if name.casefold() == key]
        for keys in (CHAIN_COLUMNS, DRAW_COLUMNS)
    )
    names = [n for n in frame.columns if n not in {*chain_columns, *draw_columns, *STAT_COLUMNS}]
    if not names or frame.empty:
        hint = "Give one column per parameter and one row per draw."
        raise UserError("There are no draws.", hint)
    for name in names:
        if frame[name].dtype == "str" and not frame[name].str.contains(r"\d").any():
            raise UserError(f"Column '{name}' holds text, not draws.", "Delete it.")
    rows, start, thin = np.arange(len(frame))[None], 1, 1
    if chain_columns:
        rows = _group_rows_by_chain(frame[chain_columns[0]])
    elif all(map(CHAIN_TAG.search, names)):
        _reject_wide_chains(names)
    if draw_columns:
        rows, start, thin = _sort_rows_by_draw(frame[draw_columns[0]], rows)
    values = np.empty((*rows.shape, len(names)))
    for i, name in enumerate(names):
        values[:, :, i] = to_numbers(frame[name], infinite=True)[rows]
    stats = {n: to_numbers(frame[n], infinite=True)[rows] for n in STAT_COLUMNS if n in frame}
    return Draws(tuple(names), values, standardize_stats(stats), start, thin)


def _reject_wide_chains(names: list[str]) -> None:
    """rstan's `as.array` saves a column per chain. Read as one chain, they are never compared."""
    first_names: dict[str, str] = {}
    for name in names:
        if (first := first_names.setdefault(CHAIN_TAG.sub("", name, 1), name)) != name:
            hint = "Stack the chains with a `chain` column, or save one file per chain."
            raise UserError(f"'{first}' and '{name}' look like two chains of one parameter.", hint)


def _group_rows_by_chain(labels: pd.Series) -> np.ndarray:
    """Return row indices of shape (chain, draw)."""
    check_cells(labels, labels.isna().to_numpy(), "is not a chain label.", "Fill it.")
    codes, chains = pd.factorize(labels, sort=pd.api.types.is_numeric_dtype(labels))
    lengths = np.bincount(codes)
    if lengths.min() < lengths.max():
        raise UserError(
            f"Chain {chains[lengths.argmin()]} has {lengths.min():,} draws, and chain "
            f"{chains[lengths.argmax()]} has {lengths.max():,}.",
            "Truncate the chains to one length.",
        )
    return np.argsort(codes, kind="stable").reshape(len(chains), -1)


def _sort_rows_by_draw(column: pd.Series, rows: np.ndarray) -> tuple[np.ndarray, int, int]:
    """Return `rows` sorted by the draw numbers in `column`, the first number and the step."""
    numbers = to_numbers(column, missing=False)
    check_cells(column, numbers % 1 != 0, "is not a draw number.", "Rename the column.")
    rows = np.take_along_axis(rows, np.argsort(numbers[rows], axis=1, kind="stable"), axis=1)
    steps = np.diff(numbers[rows], axis=1)
    thin = int(steps.min()) if steps.size else 1
    row_steps = np.full(len(numbers), np.nan)
    row_steps[rows[:, 1:]] = steps
    hint = "Add a `chain` column, or correct the number."
    check_cells(column, row_steps == 0, "occurs twice in one chain.", hint)
    check_cells(column, row_steps > thin, "follows a gap.", "Give every draw, at equal steps.")
    return rows, int(numbers[rows[0, 0]]), thin
