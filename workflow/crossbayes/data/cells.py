"""Conversion of a table's cells to numbers, booleans and normalized text."""

import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from crossbayes.data.number_formats import find_ambiguous_mark, normalize_number_formats
from crossbayes.utils.errors import UserError

MISSING_VALUES = ["", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL"]
NUMBER_PATTERN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:[-+]?inf(?:inity)?)"
MAX_LABELS = 5_000
# TRUE and FALSE as R abbreviates them, and as spreadsheets export them in other languages.
LOGICAL_WORDS = {
    **dict.fromkeys(["true", "t", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"], 1.0),
    **dict.fromkeys(["false", "f", "falsch", "faux", "falso", "onwaar"], 0.0),
}
# Keys of a frame's `attrs`, which its columns inherit.
FILE_NAME = "file_name"
STORED_VALUES = "stored_values"  # by labelled column, the number that each level stands for
MERGED_VALUES = "merged"  # by column, two distinct cells that parse to one number
# A label that marks its number as a code for a missing or censored value.
SPECIAL_CODE_LABEL = (
    r"(?i)missing|refus|unknown|\b(?:don.?t|not) know|\bnot (?:appl|ask|avail|detect|stat)"
    r"|no (?:answer|response)|^(?:dk|n\.?[ad]\.?)$|[<>≤≥]|\+$|\b(?:below|above|or more|or less)\b"
)


def clean_name(name: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(name)).split())


def make_column_error(source: pd.Series | pd.DataFrame, cause: str, hint: str) -> UserError:
    """Return an error that names the file, if any, from which `source` was read."""
    return UserError(cause, hint, file=source.attrs.get(FILE_NAME, ""))


def check_cells(column: pd.Series, is_invalid: np.ndarray, problem: str, hint: str = "") -> None:
    """Raise `make_cell_error` if `is_invalid` marks any cell."""
    if is_invalid.any():
        raise make_cell_error(column, is_invalid, problem, hint)


def make_cell_error(
    column: pd.Series, is_invalid: np.ndarray, problem: str, hint: str = ""
) -> UserError:
    """Return an error that names the file, row, column and value of the first invalid cell.

    Args:
        column: A column of a table from `read_tabular`.
        is_invalid: A boolean mask of the invalid rows.
        problem: The text that follows the value, such as "is not positive."
        hint: How to correct the cell.
    """
    index, other_count = int(np.argmax(is_invalid)), int(np.sum(is_invalid)) - 1
    value = column.iloc[index]
    text = "an empty cell" if pd.isna(value) else repr(str(value)[:40].removesuffix(".0"))
    cause = f"Row {column.index[index]}, column '{column.name}': {text} {problem}"
    if other_count:
        cause += f" The same error is in {other_count:,} more row{'s' * (other_count > 1)}."
    return make_column_error(column, cause, hint)


def to_numbers(
    column: pd.Series, *, missing: bool = True, infinite: bool = False, extra_hint: str = ""
) -> np.ndarray:
    """Return `column` as floats. TRUE and FALSE become 1 and 0, and value labels their numbers.

    Args:
        column: A column of a table from `read_tabular`.
        missing: Whether to allow empty cells, which become NaN.
        infinite: Whether to allow infinities.
        extra_hint: Text to append to the error for a non-numeric cell.
    """
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
    elif has_value_labels(column):
        values = _read_stored_values(column)
    elif is_logical(column):
        values = column.astype("str").str.lower().map(LOGICAL_WORDS).to_numpy(dtype=float)
    else:
        text = column.astype("str")
        if (is_invalid := (text.notna() & ~text.str.fullmatch(NUMBER_PATTERN)).to_numpy()).any():
            problem = "is not a number."
            hint = "Correct it, or empty the cell." if missing else "Correct it."
            if mark := find_ambiguous_mark(text[is_invalid].iloc[0]):
                problem = f"may have a decimal {mark} or a thousands {mark}."
                hint = "Write thousands without it, and decimals with a fourth digit."
            raise make_cell_error(column, is_invalid, problem, hint + extra_hint)
        values = _cast_column(text, pa.float64()).to_numpy()
    if not infinite:
        check_cells(column, np.isinf(values), "is not finite.", "Correct it.")
    if not missing:
        check_cells(column, np.isnan(values), "is not allowed.", "Fill it, or delete the row.")
    return values


def has_value_labels(column: pd.Series) -> bool:
    return column.dtype == "category" and column.name in column.attrs.get(STORED_VALUES, {})


def is_logical(column: pd.Series) -> bool:
    """Return whether every non-empty cell is TRUE or FALSE."""
    if column.dtype.kind in "biuf":
        return column.dtype.kind == "b"
    return all(str(cell).lower() in LOGICAL_WORDS for cell in column.dropna().unique())


def _read_stored_values(column: pd.Series) -> np.ndarray:
    stored_values = column.attrs[STORED_VALUES][column.name]
    levels = column.cat.categories
    if "mixed" in levels.inferred_type:  # only some values have a label
        is_special = column.astype("str").str.contains(SPECIAL_CODE_LABEL).to_numpy()
        hint = "Set such values to missing, or remove the label to use the stored number."
        check_cells(column, is_special, "labels a code for a missing or censored value.", hint)
    return np.array([*(stored_values[level] for level in levels), np.nan])[column.cat.codes]


def clean_frame(frame: pd.DataFrame, decimal: str | None = None) -> pd.DataFrame:
    """Return `frame` with normalized names and cells, and the narrowest dtype for each column.

    `decimal` is the expected decimal mark, and the result's `attrs["decimal"]` the detected one.
    """
    names = pd.Index([clean_name(name) for name in frame.columns])
    if names.has_duplicates:
        raise UserError(f"Duplicate column name '{names[names.duplicated()][0]}'.", "Rename one.")
    frame = frame.set_axis(names, axis=1)
    columns = {name: _clean_column(frame[name]) for name in names}
    text = {name: column for name, column in columns.items() if column.dtype == "str"}
    strings = {name: _select_text_cells(column, frame[name]) for name, column in text.items()}
    normalized, decimal = normalize_number_formats(strings, decimal)
    text |= {name: column.where(column.notna(), text[name]) for name, column in normalized.items()}
    columns |= {name: _infer_column_type(column) for name, column in text.items()}
    cleaned = pd.DataFrame({name: column.array for name, column in columns.items()}, frame.index)
    merged = {name: _find_merged_values(text[name], columns[name]) for name in text}
    cleaned.attrs = {"decimal": decimal, MERGED_VALUES: {k: v for k, v in merged.items() if v}}
    return cleaned


def _clean_column(column: pd.Series) -> pd.Series:
    if column.dtype in ("float32", "Float32", "float32[pyarrow]"):
        # A stored 0.1 must equal a limit of 0.1, which its widened value would exceed.
        return _cast_column(_cast_column(column, pa.string()), pa.float64())
    if isinstance(column.dtype, pd.CategoricalDtype):
        missing_levels = [level for level in column.cat.categories if level in MISSING_VALUES]
        return column.cat.remove_categories(missing_levels)
    if column.dtype != object and not isinstance(column.dtype, pd.StringDtype):
        return column
    if pd.api.types.infer_dtype(column) == "bytes":  # such as a GeoParquet file's shapes
        return column
    text = column.astype("str").str.strip()
    if not text.str.isascii().all():
        text = text.str.normalize("NFC").str.replace(r"^([<>≤≥= ]*)−", r"\1-", regex=True)
    if text.str.startswith('"').any():  # a quoted cell that followed a space
        text = text.str.replace(r'^"(.*)"$', r"\1", regex=True)
    return text.mask(text.isin(MISSING_VALUES))


def _select_text_cells(text: pd.Series, original: pd.Series) -> pd.Series:
    """Mask a workbook's numeric cells, whose text format says nothing about the user's locale."""
    return text.where(original.map(type).eq(str)) if original.dtype == object else text


def _cast_column(column: pd.Series, data_type: pa.DataType) -> pd.Series:
    return pc.cast(pa.array(column), data_type).to_pandas().set_axis(column.index)


def _infer_column_type(text: pd.Series) -> pd.Series:
    for data_type in (pa.int64(), pa.float64()):
        try:
            _cast_column(text.head(100), data_type)  # a failure on a whole column is slow
            return _cast_column(text, data_type)
        except pa.ArrowInvalid:
            continue
    if text.dropna().str.fullmatch("(?i:true|false)").all():
        return text.str.lower().eq("true").astype("boolean").mask(text.isna())
    return text


def _find_merged_values(text: pd.Series, parsed: pd.Series) -> list[str]:
    """Return two cells that parse to one number, such as 1.1 and 1.10, if they might be labels."""
    if parsed.dtype.kind not in "if" or parsed.head(2 * MAX_LABELS).nunique() > MAX_LABELS:
        return []
    is_first = text.notna() & ~text.duplicated()
    duplicates = parsed[is_first][parsed[is_first].duplicated()]
    return text[is_first & parsed.isin(duplicates.head(1))].tolist()[:2]
