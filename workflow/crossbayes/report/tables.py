"""Conversion of a data frame to a table block."""

from numbers import Integral, Real

import pandas as pd

from crossbayes.report.blocks import Table
from crossbayes.utils.formatting import MISSING_TEXT, format_number


def build_table_block(frame: pd.DataFrame, caption: str = "") -> Table:
    """Return a block of `frame`, without its index, above `caption`. Numbers are formatted."""
    rows = [[_format_cell(value) for value in row] for row in frame.itertuples(index=False)]
    numeric = [all(_is_numeric_cell(row[i]) for row in rows) for i in range(frame.shape[1])]
    return Table(header=list(map(str, frame.columns)), rows=rows, numeric=numeric, caption=caption)


def _format_cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real):
        return format_number(float(value))
    return MISSING_TEXT if pd.isna(value) else str(value)


def _is_numeric_cell(cell: str) -> bool:
    return not cell.strip(f"0123456789.,e+-%×<>() {MISSING_TEXT}")
