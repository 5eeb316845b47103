"""The data of a meta-analysis."""

from pathlib import Path
from typing import Any

import pandas as pd

from crossbayes.authoring import Dataset, find_column, make_cell_error, read_tabular, to_numbers

from .simulate import simulate_dataset
from .study_data import build_dataset

# Labels of a pooled estimate in RevMan, metafor, Stata and publications.
POOLED_LABEL_PATTERN = (
    r"(?i)(?:(?:sub)?total|overall|pooled|summary|combined|[rfce]e|random|fixed|common)"
    r"(?:[ -](?:effects?|estimate|model))*(?:\s*[(,].*)?"
)


def load(data: dict[str, Any], priors: dict[str, Any], seed: int) -> Dataset:
    if data["simulate"]:
        return simulate_dataset(data["simulate"], priors, seed)
    frame = read_tabular(Path(data["file"]), data["sheet"])
    estimates, errors = (find_column(frame, data[key]) for key in ("estimate", "se"))
    y, se = (to_numbers(column, missing=False) for column in (estimates, errors))
    if (se <= 0).any():
        raise make_cell_error(
            errors, se <= 0, "is no standard error, which is above 0. Correct it."
        )
    _reject_pooled_rows(frame)
    labels = list(map(str, find_column(frame, data["label"]))) if data["label"] else None
    return build_dataset(y, se, labels, priors)


def _reject_pooled_rows(frame: pd.DataFrame) -> None:
    """A column that names the studies has mostly different values, unlike one of subgroups."""
    for _, column in frame.select_dtypes("str").items():
        pooled = column.str.fullmatch(POOLED_LABEL_PATTERN).to_numpy()
        if pooled.any() and 2 * column[~pooled].nunique() > len(column):
            problem = "looks like a pooled result. Delete the row, or rename it if it is a study."
            raise make_cell_error(column, pooled, problem)
