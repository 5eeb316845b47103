"""Tables as CSV files that are safe to open in a spreadsheet."""

import re
from pathlib import Path

import pandas as pd

from crossbayes.utils.files import write_atomically

# A spreadsheet runs text that starts like a formula; a leading apostrophe keeps it text.
FORMULA = re.compile(r"'*[=+\-@\t\r]")
# Columns that hold names, which stay text even when a name reads "1" or "NA".
NAME_COLUMNS = ("fit", "parameter", "term", "quantity", "other", "note")


def write_table(frame: pd.DataFrame, path: Path) -> None:
    safe = frame.rename(columns=_escape_formula)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(_escape_formula)
    with write_atomically(path) as partial:
        safe.to_csv(partial, index=False)


def read_table(path: Path) -> pd.DataFrame:
    """The frame that `write_table` was given."""
    frame = pd.read_csv(
        path,
        dtype=dict.fromkeys(NAME_COLUMNS, str),
        keep_default_na=False,
        na_values=[""],
    )
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = frame[name].map(_restore_formula)
    return frame.rename(columns=_restore_formula)


def _escape_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def _restore_formula(cell: object) -> object:
    return cell.removeprefix("'") if isinstance(cell, str) and FORMULA.match(cell) else cell
