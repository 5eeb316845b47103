"""One sample of numbers, from a study's `values` or from a column of its `file`."""

from pathlib import Path
from typing import Any

import numpy as np

from crossbayes.data.cells import to_numbers
from crossbayes.data.dataset import Dataset, flatten_priors
from crossbayes.data.tabular import find_column, read_tabular
from crossbayes.utils.errors import UserError, suggest_choice


def build_sample_dataset(y: np.ndarray, priors: dict[str, Any], **truth: float) -> Dataset:
    """Return the sample `y` with the flattened `priors`, and true parameter values `truth`."""
    return Dataset({"n": len(y), "y": y} | dict(flatten_priors(priors)), truth, table={"y": y})


def read_sample(data: dict[str, Any]) -> np.ndarray:
    """Return the `values` of a study's `data` block, or the `column` of its `file` and `sheet`."""
    y = _read_column(data) if data["file"] else np.array(data["values"], dtype=float)
    if np.ptp(y) == 0:
        raise UserError(f"Every value is {y[0]:g}.", "Estimating the sd needs two distinct values.")
    return y


def _read_column(data: dict[str, Any]) -> np.ndarray:
    frame = read_tabular(Path(data["file"]), data["sheet"])
    if data["column"] is None and frame.shape[1] > 1:
        raise UserError("Name the column to fit.", suggest_choice("", frame), key="data.column")
    return to_numbers(find_column(frame, data["column"] or frame.columns[0]), missing=False)
