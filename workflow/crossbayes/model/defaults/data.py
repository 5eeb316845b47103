"""The default loader: a file's columns or arrays, `data.values` and `priors`, by name."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crossbayes.data.arrays import read_json, to_array
from crossbayes.data.cells import (
    NUMBER_PATTERN,
    clean_frame,
    has_value_labels,
    is_logical,
    make_cell_error,
    to_numbers,
)
from crossbayes.data.dataset import COUNTED_KEY, Data, Dataset, flatten_priors
from crossbayes.data.tabular import find_column, read_tabular
from crossbayes.data.variables import NAMED_MONTH_DATE, VariableUse, read_variable
from crossbayes.utils.errors import UserError


def load(data: dict[str, Any], priors: dict[str, Any], seed: int) -> Dataset:
    entries: Data = {}
    counts: Data = {}
    notes: dict[str, str] = {}

    def add_entry(name: str, value: Any, note: str) -> None:
        if name in entries:
            raise UserError(f"'{name}' is given twice: {notes[name]}, and {note}.", "Rename one.")
        entries[name], notes[name] = to_array(name, value), note

    file = Path(data["file"]) if data.get("file") else None
    if file and file.suffix.lower() == ".json":
        for name, value in read_json(file).items():
            add_entry(name, value, f"from {file.name}")
    elif file:
        frame = read_tabular(file, data.get("sheet"))
        counts = dict.fromkeys("Nn", (len(frame), "the number of rows"))
        for column in (find_column(frame, name) for name in data.get("columns") or frame):
            name, value = re.sub(r"[^\w.]+", "_", str(column.name)), _read_column(column, file)
            note = f"the column '{column.name}'"
            if isinstance(value, pd.Categorical):
                levels = [f"{code} = {level}" for code, level in enumerate(value.categories, 1)]
                note += f", with {', '.join(levels[:12])}{', ...' * (len(levels) > 12)}"
                counts[f"n_{name}"] = (len(levels), f"the number of levels of {name}")
                value = np.where(value.codes < 0, np.nan, value.codes + 1.0)
            elif column.dtype.kind not in "iuf":
                note += _describe_conversion(column)
                codes = np.unique(value[~np.isnan(value)])
                if column.dtype == "category" and (codes == np.arange(len(codes)) + 1).all():
                    counts[f"n_{name}"] = (len(codes), f"the number of levels of {name}")
            add_entry(name, value, note)
    for block, values in (("data.values", data.get("values", {})), ("priors", priors)):
        for name, value in flatten_priors(values):
            add_entry(name, value, f"from the study's {block}")
    count_names = [name for name in counts if name not in entries]
    for name in count_names:
        add_entry(name, *counts[name])
    model_data = entries | ({COUNTED_KEY: count_names} if count_names else {})
    # Nullable columns keep their dtype when they are padded to the length of the longest.
    columns = {name: pd.Series(pd.array(np.ravel(value))) for name, value in entries.items()}
    return Dataset(model_data, metadata={"inputs": notes}, table=pd.DataFrame(columns))


def _read_column(column: pd.Series, file: Path) -> Any:
    try:
        if has_value_labels(column) or is_logical(column):
            return to_numbers(column)
        _check_logical_cells(column)
        return read_variable(_decode_categorical(column), VariableUse.EITHER, in_formula=False)
    except UserError as error:
        hint = f"{error.hint} Or name only the columns that the model needs, in `data.columns`."
        raise error.replace(file=file.name, hint=hint.lstrip()) from None


def _check_logical_cells(column: pd.Series) -> None:
    """Reject other text among TRUE and FALSE, which would turn them into the codes 2 and 1."""
    if column.dtype != "str":
        return
    is_other = column.notna() & ~column.str.lower().isin(["true", "false"])
    if 2 * is_other.sum() < column.count():
        problem = "is neither TRUE nor FALSE. Correct it, or empty the cell."
        raise make_cell_error(column, is_other.to_numpy(), problem)


def _decode_categorical(column: pd.Series) -> pd.Series:
    """Return a categorical of numbers or dates as plain values, so that none becomes its rank."""
    if column.dtype != "category" or column.cat.categories.inferred_type == "interval":
        return column
    frame = pd.DataFrame({column.name: np.asarray(column)}, column.index)
    decoded = clean_frame(frame)[column.name]
    if decoded.dtype != "str":
        return decoded
    levels = column.cat.categories.astype("str")
    is_date = levels.str.fullmatch(NAMED_MONTH_DATE) | levels.str.match(r"\d+[-/.]\d+[-/.]\d")
    is_number = levels.str.fullmatch(NUMBER_PATTERN) & (not column.cat.ordered)
    return decoded if (is_date | is_number).mean() > 0.5 else column


def _describe_conversion(column: pd.Series) -> str:
    if has_value_labels(column):
        return ", as the numbers behind its value labels"
    return ", with 0 = FALSE, 1 = TRUE" if is_logical(column) else ""
