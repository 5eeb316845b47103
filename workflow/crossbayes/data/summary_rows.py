"""Detection of rows of totals or means, which would be fitted as observations."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from crossbayes.data.number_formats import is_number_text
from crossbayes.utils.errors import UserError

SUMMARY_WORDS = ("total", "totals", "grand total", "sum", "mean", "average")
LABELS = {
    "sum": r"(?i)\b(?:sum|(?:sub)?totals?)\b",
    "mean": r"(?i)^(?:mean|average):?$",
    "median": r"(?i)^median:?$",
}
FOOTER_ROWS = 7


def reject_summary_rows(frame: pd.DataFrame) -> None:
    """A label is not sufficient: "Total" may be a chemical fraction, and "Average" a rating."""
    numbers = frame.select_dtypes("number")
    # Notes may follow the last row of numbers.
    last = len(frame) - 1 - int(np.argmax(numbers.notna().any(axis=1).to_numpy()[::-1]))
    rows = [row for row in range(last + 1)[-FOOTER_ROWS:] if _is_mean_row(numbers, row)]
    if _is_sum_row(numbers, last) or _has_only_summary_label(frame, last):
        rows.append(last)
    for row, statistic, is_unique in _iter_labelled_rows(frame):
        others = numbers.iloc[:row] if row else numbers.iloc[1:]
        cells, expected = numbers.iloc[row].astype(float), others.agg(statistic).astype(float)
        rounded = np.array([expected.round(digits) for digits in range(12)])
        matches = np.isclose(rounded, cells.to_numpy(), rtol=1e-6, atol=0).any(axis=0)
        matches = matches[(cells.notna() & (others.nunique() > 1)).to_numpy()]
        # One value may equal a mean by chance, and a row of sums may include some means.
        is_match = matches.any() and (statistic == "sum" or matches.all())
        if _is_sum_row(numbers, row) or (is_unique and is_match):
            rows.append(row)
    if rows:
        raise UserError(f"Row {frame.index[min(rows)]} looks like a row of totals.", "Delete it.")


def _iter_labelled_rows(frame: pd.DataFrame) -> Iterator[tuple[int, str, bool]]:
    """Yield each column's first row that names a statistic, and whether its label is unique."""
    for _, column in frame.select_dtypes("str").items():
        for statistic, label in LABELS.items():
            if len(rows := np.flatnonzero(column.str.contains(label))):
                yield int(rows[0]), statistic, column.eq(column.iloc[rows[0]]).sum() == 1


def _has_only_summary_label(frame: pd.DataFrame, row: int) -> bool:
    cells = frame.iloc[row].items()
    words = [(name, c) for name, c in cells if isinstance(c, str) and not is_number_text(c)]
    if len(words) != 1:
        return False
    [(name, word)] = words
    return word.casefold().rstrip(":") in SUMMARY_WORDS and frame[name].eq(word).sum() == 1


def _is_sum_row(numbers: pd.DataFrame, row: int) -> bool:
    cells = numbers.iloc[row].dropna().astype(float)
    above = numbers.iloc[:row][cells.index]
    if len(cells) < 2 or row < 5 or not np.allclose(above.sum(), cells, rtol=1e-9, atol=0):
        return False
    return bool((above.abs().max() < cells.abs()).any())


def _is_mean_row(numbers: pd.DataFrame, row: int) -> bool:
    """Unrounded means need no label: only a round number equals a mean by chance."""
    cells = numbers.iloc[row].dropna().astype(float)
    above = numbers.iloc[:row][cells.index]
    is_mean = np.allclose(above.mean().astype(float), cells, rtol=1e-9, atol=0)
    return is_mean and bool(((cells != cells.round(4)) & (above.nunique() > 1)).any())
